"""Limits on a run's figures. A run that fails one exits with status 3 and publishes nothing."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from id3spark.commands.run import Run
from id3spark.core.errors import ID3Error, suggestion


class GateFailed(Exception):
    """The run worked, and its result is not good enough."""


@dataclass(frozen=True)
class Gate:
    metric: str
    bound: str  # "min" or "max"
    limit: float
    origin: str = ""  # Where the limit comes from, if not from a flag.

    def passes(self, value: float) -> bool:
        """An undefined figure passes no gate."""
        return value >= self.limit if self.bound == "min" else value <= self.limit

    def complaint(self, value: float) -> str:
        limit = f"{self.origin or f'--{self.bound}'} {self.limit:.10g}"
        if math.isnan(value):
            return f"{self.metric} is undefined on these rows, so it cannot meet {limit}"
        return f"{self.metric} is {value:.10g}, {'below' if self.bound == 'min' else 'above'} {limit}"


def gates_of(run: Run) -> list[Gate]:
    """The gates that --min and --max set."""
    return [
        Gate(metric, bound, _number(limit, f"--{bound} {metric}"))
        for bound in ("min", "max")
        for metric, limit in run.settings[bound].items()
    ]


def check_known(gates: Sequence[Gate], names: Collection[str]) -> None:
    """Refuse a gate on a figure that the run will not have."""
    for gate in gates:
        if gate.metric not in names:
            raise ID3Error(
                f"This run has no figure {gate.metric!r} for --{gate.bound}. {suggestion(gate.metric, names)}"
            )


def enforce(run: Run, gates: Sequence[Gate], figures: Mapping[str, float], outcome: str = "") -> None:
    """Record the figures and every gate's verdict, and stop the run if one fails."""
    run.found["figures"] = dict(figures)
    judged = [(gate, figures[gate.metric]) for gate in gates]
    run.found["gates"] = [
        {"metric": gate.metric, gate.bound: gate.limit, "value": value, "passed": gate.passes(value)}
        for gate, value in judged
    ]
    if complaints := [gate.complaint(value) for gate, value in judged if not gate.passes(value)]:
        raise GateFailed(f"Gate failed: {'; '.join(complaints)}. {outcome}".rstrip())


def _number(text: str, called: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ID3Error(f"The limit of {called} is {text!r}. Give a number, such as 0.8 for 80%.")
