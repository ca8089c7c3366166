"""The measures of a model's predictions against the true labels, and their report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array
from id3spark.core.errors import some
from id3spark.core.measuring.figures import BY_CLASS, for_json, shown, table
from id3spark.core.measuring.outcomes import Outcomes
from id3spark.core.measuring.ranking import Ranking
from id3spark.core.model.parts import TreeParts, class_position

_LEAST_PROBABILITY = np.finfo(np.float64).eps  # As in scikit-learn: a sure miss costs 36, not infinity.
_WIDEST_MATRIX = 20


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a model did on labelled rows. `figures()` gives the numbers and `str()` the report."""

    outcomes: Outcomes
    positive: int = 1  # Of two classes, the one that AUC and the lift table are about.
    weight_col: str | None = None

    @classmethod
    def of_nodes(
        cls,
        tree: TreeParts,
        nodes: Array,
        labels: pa.Array,
        rows: Array,
        weights: Array,
        weight_col: str | None = None,
    ) -> Self:
        """From groups of rows: the node that each group reached, its true label, its size and its weight."""
        outcomes = Outcomes.of(
            tree.label, labels, tree.predicted[nodes], tree.probabilities[nodes], rows, weights
        )
        positive = 1 if tree.positive_label is None else class_position(tree.label, tree.positive_label)
        return cls(outcomes, positive, weight_col)

    @cached_property
    def confusion(self) -> Array:
        """The weight of each true label (down) and prediction (across), in the order of `outcomes.labels`."""
        size = len(self.outcomes.labels)
        cells = self.outcomes.actual * size + self.outcomes.predicted
        return np.bincount(cells, self.outcomes.weights, size * size).reshape(size, size)

    def figures(self) -> dict[str, float]:
        """Every figure by name. `auc` is NaN when the rows are all in the positive class, or none is."""
        right, actual, predicted = self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        f1 = _ratio(2 * right, actual + predicted)
        figures: dict[str, float] = {
            "rows": int(self.outcomes.rows.sum()),
            "accuracy": float(right.sum() / actual.sum()),
            "baseline": float(actual.max() / actual.sum()),
            "log_loss": self._log_loss(),
            **({"auc": self._ranking.auc()} if self._ranking else {}),
            "macro_f1": float(f1[actual + predicted > 0].mean()),
        }
        by_class = np.stack([_ratio(right, predicted), _ratio(right, actual), f1], axis=1).tolist()
        for label, values in zip(self.outcomes.labels, by_class, strict=True):
            figures.update(zip((f"{measure}.{label}" for measure in BY_CLASS), values, strict=True))
        return figures

    def to_dict(self) -> dict[str, Any]:
        """The figures, the confusion matrix and, for two classes, the lift table, ready for JSON."""
        labels, classes = self.outcomes.labels, self.outcomes.classes
        return {
            "figures": for_json(self.figures()),
            "weight_col": self.weight_col,
            "unseen_labels": labels[len(classes) :],
            "confusion": {"actual": labels, "predicted": classes, "matrix": self._matrix.tolist()},
            "positive_label": classes[self.positive] if self._ranking else None,
            "lift": self._ranking.lift_table() if self._ranking else [],
        }

    def __str__(self) -> str:
        figures = self.figures()
        parts = [self._overview(figures), self._by_class(figures), self._confusion_text(), self._lift_text()]
        return "\n\n".join(filter(None, parts))

    @cached_property
    def _ranking(self) -> Ranking | None:
        return Ranking.of(self.outcomes, self.positive) if len(self.outcomes.classes) == 2 else None

    @property
    def _matrix(self) -> Array:
        """The confusion matrix without the columns of labels that are never predicted."""
        matrix = self.confusion[:, : len(self.outcomes.classes)]
        return matrix if self.weight_col else matrix.astype(np.int64)

    def _log_loss(self) -> float:
        outcomes = self.outcomes
        known = np.flatnonzero(outcomes.actual < len(outcomes.classes))
        given = np.zeros(len(outcomes.actual))
        given[known] = outcomes.probabilities[known, outcomes.actual[known]]
        return abs(float(np.average(np.log(np.maximum(given, _LEAST_PROBABILITY)), weights=outcomes.weights)))

    def _overview(self, figures: dict[str, float]) -> str:
        labels = self.outcomes.labels
        remarks = {
            "rows": f"weighted by {self.weight_col!r}" if self.weight_col else "",
            "accuracy": f"baseline {shown(figures['baseline'])}, "
            f"from always answering {labels[self.confusion.sum(1).argmax()]!r}",
            "macro_f1": "",
            "log_loss": "",
            **({"auc": ""} if self._ranking else {}),
        }
        rows = table((name, figures[name]) for name in remarks).split("\n")
        lines = [f"{row}  {remark}".rstrip() for row, remark in zip(rows, remarks.values(), strict=True)]
        if unseen := labels[len(self.outcomes.classes) :]:
            count = self.outcomes.rows[self.outcomes.actual >= len(self.outcomes.classes)].sum()
            lines.append(f"Labels that training never saw count as wrong: {some(unseen)} ({count:,} rows).")
        return "\n".join(lines)

    def _by_class(self, figures: dict[str, float]) -> str:
        labels = self.outcomes.labels
        counts = np.bincount(self.outcomes.actual, self.outcomes.rows, len(labels))
        rows: list[Sequence[str | float]] = [
            (label, int(count), *(figures[f"{measure}.{label}"] for measure in BY_CLASS))
            for label, count in zip(labels, counts, strict=True)
        ]
        return table([("class", "rows", *BY_CLASS), *rows])

    def _confusion_text(self) -> str:
        labels, classes = self.outcomes.labels, self.outcomes.classes
        if len(classes) <= _WIDEST_MATRIX:
            rows = [(label, *row) for label, row in zip(labels, self._matrix.tolist(), strict=True)]
            return table([("actual \\ predicted", *classes), *rows])
        wrong = self._matrix * (1 - np.eye(*self._matrix.shape, dtype=np.int64))
        largest = np.argsort(-wrong, axis=None, kind="stable")[: min(_WIDEST_MATRIX, np.count_nonzero(wrong))]
        cells = zip(*np.unravel_index(largest, wrong.shape), strict=True)
        mistakes = [(labels[down], classes[across], wrong[down, across].item()) for down, across in cells]
        header = ("actual", "predicted", "weight" if self.weight_col else "rows")
        return f"The largest mistakes in the confusion matrix:\n{table([header, *mistakes])}"

    def _lift_text(self) -> str:
        if not (steps := self._ranking.lift_table() if self._ranking else []):
            return ""
        # Rounded down, so that the threshold as printed still flags the rows of its line.
        rows = [list((step | {"threshold": _rounded_down(step["threshold"])}).values()) for step in steps]
        title = f"Predicting {self.outcomes.classes[self.positive]!r} from each probability up:"
        return f"{title}\n{table([list(steps[0]), *rows])}"


def _ratio(above: Array, below: Array) -> Array:
    ratio: Array = above / np.where(below > 0, below, 1)
    return ratio


def _rounded_down(value: float) -> float:
    return nearest if (nearest := round(value, 4)) <= value else math.floor(value * 1e4) / 1e4
