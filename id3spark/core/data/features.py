"""A column as the tree sees it: a short list of values, and a code for each row."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from id3spark.core.arrays import Array, smallest_unsigned
from id3spark.core.data import conversion
from id3spark.core.data.values import (
    as_numpy,
    as_python,
    canonical,
    canonical_type,
    dictionary_indices,
    is_fixed_width,
    is_number,
    plain,
    type_name,
)
from id3spark.core.errors import ID3Error, some

_SEARCH_ROWS = 1 << 14  # Small enough for a binary search's arrays to stay in cache.


@dataclass(frozen=True, eq=False)
class Feature:
    """A categorical column's sorted values, or an ordered column's sorted thresholds.

    A category's code is its position. An ordered value's code is the number of thresholds below it.
    The next code is for null, and the one after that for a category that training did not see.
    """

    name: str
    ordered: bool
    values: pa.Array

    @property
    def type(self) -> pa.DataType:
        return self.values.type

    @property
    def null_code(self) -> int:
        return len(self.values) + self.ordered

    @property
    def unseen_code(self) -> int:
        return self.null_code + 1

    @cached_property
    def python_values(self) -> list[Any]:
        return as_python(self.values)

    @cached_property
    def ignores_case(self) -> bool:
        """Whether the values are true and false as text, which each spreadsheet spells in its own way."""
        words = sorted(map(str.lower, self.values[:3].to_pylist())) if self.type == pa.string() else []
        return words in (["false"], ["true"], ["false", "true"])

    @cached_property
    def compared(self) -> pa.Array:
        """The values as a row's is compared with them."""
        return pc.ascii_lower(self.values) if self.ignores_case else self.values

    def check_readable(self, found: pa.DataType) -> None:
        """Refuse, from its type alone, a column that cannot be compared with this feature."""
        kind = canonical_type(found)
        conversion.check_compatible(self.name, found if kind is None else kind, self.type)
        if self.type == pa.string() != kind:
            self._text_values_as(kind)

    def encode(self, column: pa.Array | pa.ChunkedArray) -> Array:
        """The code of each row, for a column of this feature's type or a compatible one."""
        if column.null_count == len(column):  # pandas gives a column of nulls whatever type it likes.
            return np.full(len(column), self.null_code, self._code_type)
        self.check_readable(column.type)
        return self.encode_canonical(canonical(column))

    def encode_canonical(self, column: pa.Array) -> Array:
        """As `encode`, for a column that is known to be readable and canonical."""
        if types.is_dictionary(column.type):
            if column.dictionary.type != self.type:  # A stale value that no row holds must not be an error.
                column = plain(column).dictionary_encode()
            codes = np.append(self._codes(column.dictionary), self.null_code).astype(self._code_type)
            return codes.take(dictionary_indices(column))
        return self._codes(column).astype(self._code_type, copy=False)

    @cached_property
    def _code_type(self) -> np.dtype[Any]:
        return smallest_unsigned(self.unseen_code + 1)

    def _codes(self, column: pa.Array) -> Array:
        if column.type == self.type and self.ignores_case:
            codes = self._positions(pc.ascii_lower(column), self.compared)
        elif column.type == self.type:
            codes = self._ranks(column) if self.ordered else self._positions(column, self.values)
        elif self.type == pa.string():
            codes = self._positions(column, self._text_values_as(column.type))
        elif is_number(self.type) and not types.is_floating(self.type):
            converted = conversion.try_convert(column, self.type)
            return self._exact_codes(column) if converted is None else self._codes(converted)
        else:
            return self._codes(plain(canonical(conversion.convert(self.name, column, self.type))))
        if column.null_count:
            codes = np.where(column.is_null().to_numpy(zero_copy_only=False), self.null_code, codes)
        return codes

    def _positions(self, column: pa.Array, values: pa.Array) -> Array:
        positions: Array = pc.index_in(column, values, skip_nulls=True).fill_null(self.unseen_code).to_numpy()
        return positions

    def _ranks(self, column: pa.Array) -> Array:
        if is_fixed_width(self.type):
            return _count_below(as_numpy(self.values), as_numpy(column))
        # A stable sort puts each value before a threshold that equals it.
        order = pc.sort_indices(pa.concat_arrays([column, self.values])).to_numpy()
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.cumsum(order >= len(column))
        return ranks[: len(column)]

    def _exact_codes(self, column: pa.Array) -> Array:
        """Codes of numbers that the feature's type cannot hold, such as 3.5 for whole numbers."""
        known = self.python_values

        def code(number: Any) -> int:
            if number is None:
                return self.null_code
            rank = bisect_left(known, number)
            return rank if self.ordered or known[rank : rank + 1] == [number] else self.unseen_code

        encoded = column.dictionary_encode()
        codes = [code(number) for number in conversion.exact_numbers(self.name, encoded.dictionary)]
        return np.array([*codes, self.null_code]).take(dictionary_indices(encoded))

    def _text_values_as(self, kind: pa.DataType) -> pa.Array:
        """The categories, learned as text, in the type of a column that holds them otherwise."""
        converted = conversion.try_convert(self.values, kind)
        if converted is None or len(converted.drop_null().unique()) < len(converted.drop_null()):
            raise ID3Error(
                f"Column {self.name!r} is {type_name(kind)}, but the model was trained on text such as "
                f"{some(self.python_values, 3)}. Give the column as the strings that training saw."
            )
        return converted


def _count_below(thresholds: Array, numbers: Array) -> Array:
    """`np.searchsorted`, with every row taking each step together: a third of the time on unsorted rows."""
    steps = [1 << bit for bit in reversed(range(len(thresholds).bit_length()))]
    top = np.inf if numbers.dtype.kind == "f" else np.iinfo(numbers.dtype).max
    padded = np.concatenate([thresholds, np.full(len(thresholds), top, numbers.dtype)])
    below = np.zeros(len(numbers), np.int64)
    for start in range(0, len(numbers), _SEARCH_ROWS):
        part, found = numbers[start : start + _SEARCH_ROWS], below[start : start + _SEARCH_ROWS]
        for step in steps:
            found += (padded[step - 1 :].take(found) < part) * step
    return below
