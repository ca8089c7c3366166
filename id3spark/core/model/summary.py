"""The account of a training run."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from id3spark.core.data.planning import ColumnReport
from id3spark.core.model.conditions import in_words

_MOST_COLUMNS_SHOWN = 40


@dataclass(frozen=True)
class TrainingSummary:
    """What training read, decided and grew. `str()` gives it in words."""

    rows: int
    nodes: int
    depth: int
    reader: str
    columns: dict[str, ColumnReport]
    notes: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)  # By phase.

    @property
    def left_out(self) -> dict[str, str]:
        """Why each column that was left out was."""
        return {name: column.reason for name, column in self.columns.items() if column.kind == "left out"}

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_dict(saved: dict[str, Any]) -> "TrainingSummary":
        columns = {name: ColumnReport(**column) for name, column in saved["columns"].items()}
        return replace(TrainingSummary(**saved), columns=columns)

    def __str__(self) -> str:
        used = [name for name in self.columns if name not in self.left_out]
        lines = [f"{self.rows:,} rows ({self.reader}) gave {self.nodes:,} nodes, depth {self.depth}."]
        for name in [*used[:_MOST_COLUMNS_SHOWN], *self.left_out]:
            lines.append(f"  {in_words(name)}: {self.columns[name].kind}, {self.columns[name].reason}")
        if rest := [self.columns[name].kind for name in used[_MOST_COLUMNS_SHOWN:]]:
            ordered = rest.count("ordered")
            lines.append(
                f"  and {len(rest) - ordered:,} more categorical and {ordered:,} more ordered columns"
            )
        phases = ", ".join(f"{phase} {seconds:.1f} s" for phase, seconds in self.seconds.items())
        return "\n".join([*lines, *self.notes, f"Time: {phases}."])
