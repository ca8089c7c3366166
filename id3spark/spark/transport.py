"""Moving columns from the JVM to Python. Spark's cost is by the cell, so a row's text travels as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.core.data.values import INSTANT, not_utf8
from id3spark.spark.columns import arrow_type, fields_at

# No UTF-8 has any of these bytes, and no word in another encoding has these pairs, so nothing is escaped.
_END, _NULL = b"\xff\xc1", b"\xfe\xc0"


@dataclass(frozen=True)
class Transport:
    """The two ends of the journey, for columns of these names and types."""

    names: list[str]
    kinds: list[pa.DataType]

    @classmethod
    def of(cls, frame: DataFrame, positions: Sequence[int]) -> Self:
        fields = fields_at(frame, positions)
        return cls([field.name for field in fields], list(map(arrow_type, fields)))

    def send(self, columns: Sequence[Column]) -> list[Column]:
        """The columns that are not text and then, if any are, one that holds those."""
        end, null = (F.lit(mark).cast("string") for mark in (_END, _NULL))
        texts = [F.coalesce(column, null) for column in compress(columns, self._is_text)]
        others = [column for column, is_text in zip(columns, self._is_text, strict=True) if not is_text]
        joined = F.call_function("concat_ws", end, *texts, F.lit("")).cast("binary")
        sent = [*others, joined] if texts else others
        return [column.alias(f"c{index}") for index, column in enumerate(sent)]

    def receive(self, sent: Sequence[pa.ChunkedArray]) -> list[pa.Array | pa.ChunkedArray]:
        """The columns as they were, with the text dictionary-encoded."""
        others, names = iter(sent), list(compress(self.names, self._is_text))
        pieces = [_parted(rows, names) for rows in sent[-1].chunks] if names else []
        texts = (_decoded(pa.chunked_array(of_column)) for of_column in zip(*pieces, strict=True))
        return [next(texts) if kind == pa.string() else _typed(next(others), kind) for kind in self.kinds]

    @property
    def _is_text(self) -> list[bool]:
        return [kind == pa.string() for kind in self.kinds]


def _typed(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """A column may have been sent as exact text; an instant, then, as that of its microseconds."""
    is_micros = kind == INSTANT and not pa.types.is_timestamp(column.type)
    return (column.cast(pa.int64()) if is_micros else column).cast(kind)


def _parted(rows: pa.Array, names: list[str]) -> list[pa.Array]:
    """Each column's cells, still with their end marks."""
    rows = rows.cast(pa.large_binary())
    bounds = np.frombuffer(rows.buffers()[1], np.int64)[[rows.offset, rows.offset + len(rows)]]
    data = rows.buffers()[2][bounds[0] : bounds[1]]
    octets = np.frombuffer(data, np.uint8)
    ends = np.flatnonzero(octets == _END[1])
    if len(ends) > len(rows) * len(names):
        ends = ends[octets[ends - 1] == _END[0]]
    if len(ends) > len(rows) * len(names):
        raise not_utf8(names)
    offsets = np.zeros(len(ends) + 1, np.int32)
    np.add(ends, 1, out=offsets[1:], casting="unsafe")
    cells = pa.Array.from_buffers(pa.binary(), len(ends), [None, pa.py_buffer(offsets), data])
    by_column = pc.take(cells, np.arange(len(ends)).reshape(-1, len(names)).T.ravel(), boundscheck=False)
    return [by_column.slice(index * len(rows), len(rows)) for index in range(len(names))]


def _decoded(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    encoded = cells.dictionary_encode()
    indices, marked = pa.concat_arrays([c.indices for c in encoded.chunks]), encoded.chunks[-1].dictionary
    values = pc.binary_replace_slice(marked, -len(_END), 1 << 31, b"")
    if (null := values.index(_NULL).as_py()) >= 0:
        indices = pc.if_else(pc.equal(indices, null), None, indices)
        values = pc.if_else(pc.equal(values, _NULL), b"", values)
    return pa.DictionaryArray.from_arrays(indices, values.view(pa.string()), safe=False)
