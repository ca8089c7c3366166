"""Training rows as fixed-size records of codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array, smallest_unsigned
from id3spark.core.data.features import Feature
from id3spark.core.data.selection import Selection
from id3spark.core.data.values import as_numpy
from id3spark.core.errors import ID3Error

WEIGHT_UNIT = 1 << 30  # The largest relative weight, in fixed point: whole numbers add up in any order.
_TILE_ROWS, _TILE_COLUMNS = 2048, 64  # Codes are transposed in pieces that stay in cache.


@dataclass(frozen=True)
class Layout:
    """All that growing needs to know about the data: sizes, and no values."""

    widths: Array  # (features,) how many codes each has
    null_codes: Array  # (features,)
    ordered: Array  # (features,)
    classes: int
    rows: int
    weights: str | None  # "relative", "counts" or None

    @cached_property
    def offsets(self) -> Array:
        """Where each feature's codes begin when all are laid end to end; last, their total."""
        return np.concatenate([[0], np.cumsum(self.widths)])

    @property
    def slots(self) -> int:
        return int(self.offsets[-1])

    @property
    def planes(self) -> int:
        """How many sums a count holds: see `addends`."""
        return 3 if self.weights == "relative" else 1

    @cached_property
    def record(self) -> np.dtype[Any]:
        """One row: `codes` (features,), `label` and, if there are weights, `weight`."""
        code = smallest_unsigned(int(self.widths.max(initial=1)))
        fields = [("codes", code, (len(self.widths),)), ("label", smallest_unsigned(self.classes), ())]
        return np.dtype([*fields, ("weight", np.int64, ())] if self.weights else fields)

    @property
    def square_unit(self) -> float:
        """The largest squared weight in fixed point: as fine as the sum over all rows allows."""
        return float(1 << (62 - self.rows.bit_length()))

    def addends(self, rows: Array) -> list[Array | None]:
        """What each row adds to each plane, None being one. Relative weights add weight, square and row."""
        if self.weights != "relative":
            return [rows["weight"] if self.weights else None]
        squares = np.ceil(np.square(rows["weight"] / WEIGHT_UNIT) * self.square_unit).astype(np.int64)
        return [rows["weight"], squares, None]


@dataclass(frozen=True)
class Encoder:
    """Turns blocks of selected columns into records."""

    selection: Selection
    features: dict[int, Feature]  # By the column's index in a block.
    label: Feature
    largest_weight: float
    layout: Layout

    def encode(self, block: Sequence[pa.Array]) -> Array:
        rows = np.empty(len(block[0]), self.layout.record)
        # Columns that lie a power of two apart would evict each other from the processor's cache.
        stride = (len(rows) // 64 + 1 | 1) * 64
        columns = np.zeros((len(self.layout.widths), stride), rows["codes"].dtype)[:, : len(rows)]
        for position, (index, feature) in enumerate(self.features.items()):
            columns[position] = _known_codes(feature, block[index], self.layout.widths[position])
        for row, column in product(range(0, len(rows), _TILE_ROWS), range(0, len(columns), _TILE_COLUMNS)):
            tile = slice(row, row + _TILE_ROWS), slice(column, column + _TILE_COLUMNS)
            rows["codes"][tile] = columns.T[tile]
        rows["label"] = _known_codes(self.label, block[self.selection.label_index], self.layout.classes)
        if self.layout.weights == "counts":
            rows["weight"] = self.selection.repeats(block)
        elif self.layout.weights:
            rows["weight"] = np.maximum(np.rint(as_numpy(block[-1]) / self.largest_weight * WEIGHT_UNIT), 1)
        return rows


def source_changed() -> ID3Error:
    return ID3Error(
        "The source changed during training. Train on a snapshot, or run again when nothing writes to it; "
        "if the DataFrame is random or depends on the time, save it first."
    )


def _known_codes(feature: Feature, column: pa.Array, width: int) -> Array:
    codes = feature.encode_canonical(column)
    if codes.max(initial=0) >= width:
        raise source_changed()
    return codes
