"""How well one class's probability ranks the rows: the area under the ROC curve, and the lift table."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.measuring.outcomes import Outcomes

_LIFT_STEPS = np.array([0.01, 0.05, *np.arange(1, 11) / 10])


@dataclass(frozen=True, eq=False)
class Ranking:
    """For each distinct probability, highest first, the weight in the class and the weight outside it."""

    thresholds: Array
    inside: Array
    outside: Array

    @classmethod
    def of(cls, outcomes: Outcomes, positive: int) -> Self:
        """Rank by the probability of the class at this position."""
        negated, rank = np.unique(-outcomes.probabilities[:, positive], return_inverse=True)
        is_inside = outcomes.actual == positive
        return cls(
            -negated, *(np.bincount(rank, outcomes.weights * side) for side in (is_inside, ~is_inside))
        )

    def auc(self) -> float:
        """The chance that a row in the class outranks a row outside it, a tie counting half."""
        if not (self.inside.any() and self.outside.any()):
            return math.nan
        inside, outside = self.inside / self.inside.sum(), self.outside / self.outside.sum()
        return float(outside @ (np.cumsum(inside) - inside / 2))

    def lift_table(self) -> list[dict[str, float]]:
        """What some thresholds would do, from the first that flags 1% of the rows to one that flags all."""
        found, flagged = np.cumsum(self.inside), np.cumsum(self.inside + self.outside)
        if not found[-1]:
            return []
        precision = found / flagged
        columns = {
            "threshold": self.thresholds,
            "flagged": flagged / flagged[-1],
            "precision": precision,
            "recall": found / found[-1],
            "lift": precision / precision[-1],
        }
        steps = np.unique(np.searchsorted(columns["flagged"], _LIFT_STEPS))
        return [{name: float(column[step]) for name, column in columns.items()} for step in steps]
