"""A bounded summary of a column's values that does not depend on how the rows were split up.

Up to its capacity a sample holds every distinct value with its count. Past that it holds the values whose
hash is small, each still with its exact count. Whether a value is held depends only on the whole column,
so samples of parts merge into exactly the sample of the whole.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from id3spark.core.arrays import Array
from id3spark.core.data.values import as_numpy, dictionary_indices, has_order, is_fixed_width, is_number


@dataclass(frozen=True)
class Sample:
    """Distinct values (sorted, if their type has an order) and how many rows hold each."""

    values: pa.Array
    counts: Array
    nulls: int
    present: int  # The rows that are not null, held or not.
    halvings: int = 0  # One distinct value in 2**halvings is held.

    @staticmethod
    def of(column: pa.Array, repeats: Array | None, capacity: int) -> "Sample":
        """The sample of a canonical column whose rows each count `repeats` times."""
        rows = len(column) if repeats is None else int(repeats.sum())
        values, counts = _tally(column, repeats)
        present = int(counts.sum())
        return Sample(values, counts, rows - present, present)._thinned(capacity)

    @staticmethod
    def merged(parts: Sequence["Sample"], capacity: int) -> "Sample":
        """The sample of the rows of all the parts."""
        values = pa.concat_arrays([part.values for part in parts])
        return Sample(
            *_tally(values, np.concatenate([part.counts for part in parts])),
            sum(part.nulls for part in parts),
            sum(part.present for part in parts),
            max(part.halvings for part in parts),
        )._thinned(capacity)

    @property
    def is_complete(self) -> bool:
        return self.halvings == 0

    @property
    def distinct(self) -> int:
        """The number of distinct values: exact for a complete sample, otherwise an estimate."""
        return int(self.stands_for().sum())

    def stands_for(self) -> Array:
        """How many of the column's distinct values each held value represents."""
        return np.where(_landmarks(self.values), 1, 1 << self.halvings)

    def _thinned(self, capacity: int) -> "Sample":
        if self.is_complete and len(self.values) <= capacity:
            return self
        hashes, halvings = _hashes(self.values), self.halvings
        while np.count_nonzero(held := hashes < 1 << (63 - halvings)) > capacity:
            halvings += 1
        positions = np.flatnonzero(held | _landmarks(self.values))
        return Sample(self.values.take(positions), self.counts[positions], self.nulls, self.present, halvings)


def _tally(column: pa.Array, repeats: Array | None) -> tuple[pa.Array, Array]:
    if is_fixed_width(column.type) and repeats is None:
        numbers, counts = np.unique(as_numpy(column.drop_null()), return_counts=True)
        return pa.array(numbers).view(column.type), counts
    encoded = column if types.is_dictionary(column.type) else column.dictionary_encode()
    counts = np.zeros(len(encoded.dictionary) + 1, np.int64)
    np.add.at(counts, dictionary_indices(encoded), 1 if repeats is None else repeats)
    held = np.flatnonzero(counts[:-1])
    if has_order(encoded.dictionary.type):
        held = held[pc.sort_indices(encoded.dictionary.take(held)).to_numpy()]
    return encoded.dictionary.take(held), counts[held]


def _landmarks(values: pa.Array) -> Array:
    """The ends, zero and their neighbours. They are always held, because rows pile up there."""
    held = np.zeros(len(values), bool)
    if has_order(values.type):
        held[:2] = held[-2:] = True
    if is_number(values.type):
        signs = pc.sign(values).to_numpy()
        held[max(np.searchsorted(signs, 0) - 1, 0) : np.searchsorted(signs, 0, "right") + 1] = True
    return held


def _hashes(values: pa.Array) -> Array:
    """63 well-mixed bits for each value, the same on every machine and for every width of number."""
    if is_fixed_width(values.type):
        bits = as_numpy(values).astype(np.float64).view(np.uint64)
        if not types.is_floating(values.type):  # Neighbours past 2**53 share a double, but not a hash.
            whole = as_numpy(values).astype(np.int64)
            bits = np.where(np.abs(whole) > 1 << 53, whole.view(np.uint64), bits)
    else:
        texts = values.cast(pa.string()).cast(pa.binary()).to_pylist()
        bits = np.fromiter(map(zlib.crc32, texts), np.uint64, len(texts))
    for multiplier in (0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93):
        bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(multiplier)
    hashes: Array = bits >> np.uint64(1)
    return hashes
