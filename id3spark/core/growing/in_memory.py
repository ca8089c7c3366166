"""Training rows in this process: all of `fit_local`'s, or those of the small nodes that a task finishes."""

import numpy as np

from id3spark.core.arrays import Array, runs
from id3spark.core.growing.counting import SortedRows, batch_numbers, count
from id3spark.core.growing.grower import Growth
from id3spark.core.growing.nodes import Nodes
from id3spark.core.growing.settings import Settings


class RowsInMemory:
    """Keeps the rows of the open leaves sorted by leaf, and drops the rest."""

    local_rows = 0

    def __init__(self, rows: Array, root_of_row: Array, roots: int, settings: Settings) -> None:
        self._settings = settings
        self._leaves = np.arange(roots)
        self._sorted = SortedRows.of(rows, root_of_row, roots, settings.layout.classes)

    def split(self, nodes: Nodes, leaves: Array) -> list[Growth]:
        if leaves[0] != self._leaves[0]:
            self._descend(nodes, leaves)
        layout, growths = self._settings.layout, []
        for batch in runs(batch_numbers(self._sorted.sizes, layout, self._settings.memory)):
            table = count(self._sorted.of_nodes(batch), layout)
            growths.append(
                Growth.from_counts(leaves[batch], nodes.depth[leaves[batch]], table, self._settings)
            )
        return growths

    def finish(self, nodes: Nodes, leaves: Array) -> list[Growth]:
        raise AssertionError("no leaf is empty, so none is put aside")

    def _descend(self, nodes: Nodes, leaves: Array) -> None:
        layout, rows = self._settings.layout, self._sorted.rows
        children = nodes.step(np.repeat(self._leaves, self._sorted.sizes), rows["codes"], layout.null_codes)
        self._sorted = SortedRows.of(
            rows, nodes.positions_among(leaves).take(children), len(leaves), layout.classes
        )
        self._leaves = leaves
