"""The types that a tree can test, and the one form that their values take inside it."""

import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from id3spark.core.arrays import Array
from id3spark.core.errors import ID3Error, some

INSTANT = pa.timestamp("us", "UTC")
WALL_CLOCK = pa.timestamp("us")
_NAMED = {
    "string": pa.string(),
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": INSTANT,
    "timestamp_ntz": WALL_CLOCK,
}
_NAMES = {kind: name for name, kind in _NAMED.items()}


def type_name(kind: pa.DataType) -> str:
    """The type as Spark SQL spells it, which is also how saved models do."""
    if types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return _NAMES.get(kind, str(kind))


def named_type(name: str) -> pa.DataType | None:
    """The inverse of `type_name`; None for a type that a tree cannot test."""
    if name.startswith("decimal("):
        return pa.decimal128(*map(int, name[len("decimal(") : -1].split(",")))
    return _NAMED.get(name)


def canonical_type(kind: pa.DataType) -> pa.DataType | None:
    """The type in which a tree holds such values; None if it cannot test them."""
    if types.is_dictionary(kind):
        return canonical_type(kind.value_type)
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return pa.string()
    if types.is_integer(kind):
        return pa.decimal128(20, 0) if kind == pa.uint64() else pa.int64()
    if types.is_floating(kind):
        return pa.float64() if kind == pa.float64() else pa.float32()
    if types.is_decimal(kind) and kind.precision <= 38:
        return pa.decimal128(kind.precision, kind.scale)
    if types.is_timestamp(kind):
        return INSTANT if kind.tz else WALL_CLOCK
    if types.is_date(kind):
        return pa.date32()
    return kind if types.is_boolean(kind) else None


def is_number(kind: pa.DataType) -> bool:
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def has_order(kind: pa.DataType) -> bool:
    return is_number(kind) or bool(types.is_temporal(kind))


def is_fixed_width(kind: pa.DataType) -> bool:
    """Whether NumPy can hold and compare the values exactly."""
    return has_order(kind) and not types.is_decimal(kind)


def canonical(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array of the canonical type, with NaN as null and -0.0 as 0.0.

    Types that NumPy cannot hold come dictionary-encoded, so that later work is done once for each value.
    """
    kind = canonical_type(column.type)
    if not is_fixed_width(kind) and not types.is_dictionary(column.type):
        column = (column if column.type == pa.large_string() else column.cast(kind)).dictionary_encode()
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if not is_fixed_width(kind):
        if column.dictionary.null_count:
            return canonical(column.dictionary_decode())
        return pa.DictionaryArray.from_arrays(column.indices, column.dictionary.cast(kind), safe=False)
    column = plain(column).cast(kind, safe=not types.is_timestamp(kind))  # Spark drops nanoseconds too.
    if types.is_floating(kind):
        return pa.array(column.to_numpy(zero_copy_only=False) + 0, kind, from_pandas=True)
    return column


def not_utf8(names: list[str]) -> ID3Error:
    """The error for bytes that pass for text in one of these columns."""
    return ID3Error(
        f"{'Column' if len(names) == 1 else 'One of'} {some(names)} holds bytes that are not UTF-8. "
        "Decode it from its own encoding, as in decode(binary(COL), 'ISO-8859-1'), or leave it out."
    )


def plain(column: pa.Array) -> pa.Array:
    """The column without dictionary encoding."""
    return column.dictionary_decode() if types.is_dictionary(column.type) else column


def dictionary_indices(column: pa.DictionaryArray) -> Array:
    """Each row's position in the dictionary; a null's is the position after the last."""
    indices = column.indices
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(len(column.dictionary))
    positions: Array = indices.to_numpy()
    return positions


def as_numpy(column: pa.Array) -> Array:
    """A fixed-width column as NumPy numbers in the same order. A null becomes zero."""
    if types.is_temporal(column.type):
        column = column.view(pa.int32() if column.type.bit_width == 32 else pa.int64())
    numbers: Array = (column.fill_null(0) if column.null_count else column).to_numpy()
    return numbers


def as_python(values: pa.Array) -> list[Any]:
    """Python values. A 32-bit float reads as it was written: 0.1, not 0.10000000149."""
    if values.type == pa.float32():
        values = values.cast(pa.string()).cast(pa.float64())
    return list(values.to_pylist())


def within_calendar(values: pa.Array) -> pa.Array:
    """The values, with dates and times held to the years 1 to 9999, which are all that can be written out."""
    if not types.is_temporal(values.type):
        return values
    calendar = datetime.date if types.is_date(values.type) else datetime.datetime
    first, last = as_numpy(pa.array([calendar.min, calendar.max]))
    return pa.array(as_numpy(values).clip(first, last)).view(values.type)


def all_whole(values: pa.Array) -> bool:
    """Whether these distinct numbers have no fractions."""
    return is_number(values.type) and all(abs(v) != np.inf and v == int(v) for v in values.to_pylist())


def sort(values: pa.Array) -> pa.Array:
    return values.take(pc.sort_indices(values))


def as_text(value: Any) -> str:
    """A value as people write it."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat(" ") if isinstance(value, datetime.datetime) else str(value)
