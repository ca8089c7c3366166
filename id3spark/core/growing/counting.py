"""Count tables: the sums of (node, feature, value, label) over some rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from id3spark.core.arrays import Array, run_starts, stable_order
from id3spark.core.data.encoding import Layout

_DENSE_CELLS_A_ROW = 12  # Up to here, filling a whole table is quicker than sorting the rows' codes.
_CODES_AT_A_TIME = 1 << 18
_BATCH_BYTES = 4 << 20  # Tables past the size of the processor's cache are only slower.
_WORKING_COPIES = 16  # Choosing splits makes several arrays the size of a table.


@dataclass(frozen=True)
class CountTable:
    """The cells that hold any rows, in order of their key: node * layout.slots + feature's offset + code."""

    keys: Array  # (cells,)
    counts: Array  # (planes, classes, cells)

    @staticmethod
    def sum(tables: Sequence["CountTable"]) -> "CountTable":
        """Add up tables, whose keys may repeat and come in any order."""
        keys = np.concatenate([table.keys for table in tables])
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        starts = run_starts(keys)
        counts = np.concatenate([table.counts for table in tables], axis=2).take(order, axis=2)
        return CountTable(
            keys[starts], counts if len(starts) == len(keys) else np.add.reduceat(counts, starts, 2)
        )


class RunningSum:
    """A sum of count tables. Adding only when those waiting outweigh it keeps the work linear."""

    def __init__(self) -> None:
        self._tables: list[CountTable] = []
        self._bytes = 0

    def add(self, table: CountTable) -> int:
        """Add a table, and return by how many bytes that changed what is held."""
        before = self._bytes
        self._tables.append(table)
        self._bytes += table.counts.nbytes
        if self._bytes > 3 * self._tables[0].counts.nbytes:
            self._tables = [self.total()]
            self._bytes = self._tables[0].counts.nbytes
        return self._bytes - before

    def total(self) -> CountTable:
        return self._tables[0] if len(self._tables) == 1 else CountTable.sum(self._tables)


@dataclass(frozen=True)
class SortedRows:
    """Records in order of node and then label."""

    rows: Array
    starts: Array  # (nodes * classes + 1,) where each (node, label) begins
    classes: int

    @staticmethod
    def of(rows: Array, nodes: Array, node_count: int, classes: int) -> "SortedRows":
        """Sort rows by their node. Those at `node_count` are dropped."""
        groups = nodes * classes + rows["label"]
        sizes = np.bincount(groups, minlength=node_count * classes)[: node_count * classes]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        order = stable_order(groups, (node_count + 1) * classes)[: starts[-1]]
        return SortedRows(rows.take(order), starts, classes)

    def of_nodes(self, nodes: slice) -> "SortedRows":
        starts = self.starts[nodes.start * self.classes : nodes.stop * self.classes + 1]
        return SortedRows(self.rows[starts[0] : starts[-1]], starts - starts[0], self.classes)

    @property
    def sizes(self) -> Array:
        """The number of records in each node."""
        return np.diff(self.starts[:: self.classes])


def batch_numbers(rows: Array, layout: Layout, memory: float) -> Array:
    """Share out nodes of these sizes, in order, among batches whose count tables fit the memory."""
    widths = np.sort(layout.widths)
    narrower = np.searchsorted(widths, rows)
    cells = np.concatenate([[0], np.cumsum(widths)])[narrower] + (len(widths) - narrower) * rows
    sizes = cells * (8 * (layout.planes * layout.classes + 1))
    numbers: Array = (np.cumsum(sizes) - sizes) // int(min(_BATCH_BYTES, memory / _WORKING_COPIES) + 1)
    return numbers


def count(sorted_rows: SortedRows, layout: Layout) -> CountTable:
    """The count table of the rows."""
    dense = layout.widths * (len(sorted_rows.starts) - 1) <= _DENSE_CELLS_A_ROW * len(sorted_rows.rows)
    if dense.all():
        return _count_by_filling(sorted_rows, layout, slice(None))
    if not dense.any():
        return _count_by_sorting(sorted_rows, layout, slice(None))
    filled = _count_by_filling(sorted_rows, layout, np.flatnonzero(dense))
    return CountTable.sum([filled, _count_by_sorting(sorted_rows, layout, np.flatnonzero(~dense))])


def _count_by_filling(sorted_rows: SortedRows, layout: Layout, features: Array | slice) -> CountTable:
    """Read the codes as a sparse matrix with a row for each (node, label): making it dense adds them up."""
    rows, starts = sorted_rows.rows, sorted_rows.starts
    widths = layout.widths[features]
    offsets = (np.cumsum(widths) - widths).astype(np.int32)
    slots = int(widths.sum())
    table = np.zeros((layout.planes, len(starts) - 1, slots), np.int64)
    step = min(max(_CODES_AT_A_TIME, 4 * slots * layout.classes) // len(widths) + 1, len(rows))
    ones, tiled_offsets = np.ones(step * len(widths), np.int32), np.tile(offsets, step)
    for begin in range(0, len(rows), step):
        part = rows[begin : begin + step]
        codes = np.ascontiguousarray(part["codes"][:, features]).ravel()
        columns = np.add(codes, tiled_offsets[: len(codes)], dtype=np.int32, casting="unsafe")
        first, last = np.searchsorted(starts, [begin, begin + len(part) - 1], "right") - 1
        bounds = (np.clip(starts[first : last + 2] - begin, 0, len(part)) * len(widths)).astype(np.int32)
        for plane, addend in zip(table, layout.addends(part), strict=True):
            data = ones[: len(codes)] if addend is None else np.repeat(addend, len(widths))
            plane[first : last + 1] += csr_array((data, columns, bounds), (last + 1 - first, slots)).toarray()

    by_node = table.reshape(layout.planes, -1, layout.classes, slots)
    cells = np.flatnonzero(by_node[0].sum(axis=1) > 0)
    node = cells // slots
    slot = cells - node * slots
    first_class = cells + node * ((layout.classes - 1) * slots)
    counts = table.reshape(layout.planes, -1).take(
        first_class + (np.arange(layout.classes) * slots)[:, None], axis=1
    )
    shifts = np.repeat(layout.offsets[:-1][features] - offsets, widths)
    return CountTable(node * layout.slots + slot + shifts[slot], counts)


def _count_by_sorting(sorted_rows: SortedRows, layout: Layout, features: Array | slice) -> CountTable:
    rows, sizes = sorted_rows.rows, sorted_rows.sizes
    keys = rows["codes"][:, features] + layout.offsets[:-1][features]
    keys += np.repeat(np.arange(len(sizes)) * layout.slots, sizes)[:, None]
    label_bits = layout.classes.bit_length()
    keys = ((keys << label_bits) | rows["label"][:, None]).ravel()
    if layout.weights:
        order = np.argsort(keys)
        keys, row = keys[order], order // (len(keys) // len(rows))
    else:
        keys.sort()
    starts = run_starts(keys)
    labels, cell_keys = keys[starts] & ((1 << label_bits) - 1), keys[starts] >> label_bits
    cell_starts = run_starts(cell_keys)
    cells = np.repeat(np.arange(len(cell_starts)), np.diff(cell_starts, append=len(starts)))
    counts = np.zeros((layout.planes, layout.classes, len(cell_starts)), np.int64)
    for plane, addend in zip(counts, layout.addends(rows), strict=True):
        sums = np.diff(starts, append=len(keys)) if addend is None else np.add.reduceat(addend[row], starts)
        plane[labels, cells] = sums
    return CountTable(cell_keys[cell_starts], counts)
