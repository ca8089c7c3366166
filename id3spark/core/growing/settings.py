"""The settings of one growth, in the form that is sent to tasks."""

from dataclasses import dataclass

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.data.encoding import Layout
from id3spark.core.errors import ID3Error
from id3spark.core.params import FEWEST_ROWS_TO_WEIGH, Params

_MOST_CLASS_COUNTS = 100_000_000


@dataclass(frozen=True)
class Settings:
    params: Params
    layout: Layout

    @property
    def weighs_evidence(self) -> bool:
        return self.params.pruning == "evidence" and self.layout.rows >= FEWEST_ROWS_TO_WEIGH

    @property
    def memory(self) -> float:
        """Bytes for one task's count tables."""
        return self.params.maxMemoryInMB * (1 << 20)

    @property
    def most_nodes(self) -> int:
        return min(self.params.maxNodes, _MOST_CLASS_COUNTS // self.layout.classes)

    def may_split(self, counts: Array, depth: Array) -> Array:
        """Which nodes are worth counting. `counts` is (nodes, planes, classes)."""
        rows = counts[:, -1]
        allowed: Array = np.count_nonzero(rows, axis=1) > 1
        allowed &= rows.sum(axis=1) >= 2 * self.params.minInstancesPerNode
        return allowed if self.params.maxDepth is None else allowed & (depth < self.params.maxDepth)

    def check_size(self, nodes: int) -> None:
        """Refuse a tree that has outgrown its limit."""
        if nodes <= self.most_nodes:
            return
        remedy = "Set maxDepth, minInstancesPerNode or minInfoGain"
        if nodes > self.params.maxNodes:
            raise ID3Error(
                f"The tree grew past maxNodes ({self.params.maxNodes:,}). {remedy}, or raise maxNodes."
            )
        raise ID3Error(
            f"The tree grew past {self.most_nodes:,} nodes, the limit for {self.layout.classes:,} classes. "
            f"{remedy}."
        )
