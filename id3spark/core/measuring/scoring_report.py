"""What can be said of scored rows without their labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.data.values import as_text
from id3spark.core.measuring.figures import table
from id3spark.core.model.parts import TreeParts

_MOST_COLUMNS_SHOWN = 20


@dataclass(frozen=True)
class ScoringReport:
    """The mix of predictions, and for each tested column its unseen values and its drift."""

    predictions: dict[str, int]  # Rows by class.
    unseen: dict[str, int]  # By column, the rows that stopped because its value had no branch.
    drift: dict[str, float]

    @classmethod
    def of_nodes(cls, tree: TreeParts, nodes: Array, rows: Array, drift: Sequence[float]) -> Self:
        """From the rows that stopped at each of these nodes, and the drift of each of the tree's features."""
        classes, columns = map(as_text, tree.classes), [feature.name for feature in tree.features]
        predictions = np.bincount(tree.predicted[nodes], rows, len(tree.classes))
        unseen = np.bincount(tree.nodes.feature[nodes] + 1, rows, len(columns) + 1)[1:]
        return cls(
            dict(zip(classes, map(int, predictions), strict=True)),
            dict(zip(columns, map(int, unseen), strict=True)),
            dict(zip(columns, drift, strict=True)),
        )

    @property
    def rows(self) -> int:
        """How many rows were scored."""
        return sum(self.predictions.values())

    def figures(self) -> dict[str, float]:
        """Every figure by name. With no rows, all are zero."""
        total = self.rows or 1
        return {
            "rows": self.rows,
            **{f"share.{label}": rows / total for label, rows in self.predictions.items()},
            "unseen_rate": sum(self.unseen.values()) / total,
            **{f"unseen_rate.{column}": rows / total for column, rows in self.unseen.items()},
            "drift": max(self.drift.values(), default=0.0),
            **{f"drift.{column}": drift for column, drift in self.drift.items()},
        }

    def to_dict(self) -> dict[str, Any]:
        """The figures and the counts behind them, ready for JSON."""
        return {"figures": self.figures(), "predictions": self.predictions, "unseen": self.unseen}

    def __str__(self) -> str:
        figures = self.figures()
        mix = [(label, rows, figures[f"share.{label}"]) for label, rows in self.predictions.items()]
        columns = [(name, figures[f"unseen_rate.{name}"], drift) for name, drift in self.drift.items()]
        columns.sort(key=lambda column: -max(column[1:]))
        parts = [
            table((name, figures[name]) for name in ("rows", "unseen_rate", "drift")),
            table([("prediction", "rows", "share"), *mix]),
        ]
        if columns:
            hidden = len(columns) - _MOST_COLUMNS_SHOWN
            more = f"\nand {hidden:,} more that have moved less" if hidden > 0 else ""
            parts.append(table([("column", "unseen_rate", "drift"), *columns[:_MOST_COLUMNS_SHOWN]]) + more)
        return "\n\n".join(parts)
