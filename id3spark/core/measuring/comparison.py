"""Two models on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from id3spark.core.measuring.evaluation import Evaluation
from id3spark.core.measuring.figures import evaluation_figure_names, for_json, table


def comparison_figure_names(candidate_classes: Sequence[Any], live_classes: Sequence[Any]) -> list[str]:
    """The figures that every `Comparison` of models with these classes has."""
    live = [f"live.{name}" for name in evaluation_figure_names(live_classes)]
    return [*evaluation_figure_names(candidate_classes), "changed", *live]


@dataclass(frozen=True)
class Comparison:
    """A candidate beside the live model. `changed` is the share of rows on which they disagree."""

    candidate: Evaluation
    live: Evaluation
    changed: float

    def figures(self) -> dict[str, float]:
        """The candidate's figures under their own names, `changed`, and the live model's as `live.NAME`."""
        live = {f"live.{name}": value for name, value in self.live.figures().items()}
        return {**self.candidate.figures(), "changed": self.changed, **live}

    def to_dict(self) -> dict[str, Any]:
        """The figures and both evaluations, ready for JSON."""
        figures = for_json(self.figures())
        return {"figures": figures, "candidate": self.candidate.to_dict(), "live": self.live.to_dict()}

    def __str__(self) -> str:
        candidate, live = self.candidate.figures(), self.live.figures()
        rows: list[Sequence[str | float]] = [("", "candidate", "live", "difference")]
        for name in candidate | live:
            difference = f"{candidate[name] - live[name]:+.4f}" if name in candidate and name in live else "-"
            sides = (candidate.get(name, "-"), live.get(name, "-"))
            rows.append((name, *sides, "-" if name == "rows" or "nan" in difference else difference))
        weighted = f" Figures are weighted by {self.live.weight_col!r}." if self.live.weight_col else ""
        return f"{table(rows)}\n\nThe prediction changes for {self.changed:.2%} of the rows.{weighted}"
