"""Reading values of one type as another, exactly or not at all."""

from decimal import Decimal, InvalidOperation

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from id3spark.core.data.values import INSTANT, WALL_CLOCK, canonical_type, is_number, plain, type_name
from id3spark.core.errors import ID3Error

# In a column of numbers or dates held as text, these stand for no value.
MISSING_MARKS = ("", "?", "na", "n/a", "nan", "null", "none")


def check_compatible(name: str, found: pa.DataType, wanted: pa.DataType) -> None:
    """Refuse a column whose canonical type says nothing about values of the wanted type."""
    pair = {found, wanted}
    as_text = pa.string() in pair and canonical_type(found) is not None
    if len(pair) == 1 or as_text or all(map(is_number, pair)) or pair == {pa.date32(), WALL_CLOCK}:
        return
    zones = " One has a time zone and the other has none." if pair == {INSTANT, WALL_CLOCK} else ""
    raise ID3Error(
        f"Column {name!r} is {type_name(found)}, but the model was trained on {type_name(wanted)}.{zones} "
        f"Cast it to {type_name(wanted)}."
    )


def convert(name: str, values: pa.Array, wanted: pa.DataType) -> pa.Array:
    """The values in the wanted type. One that the type cannot hold is an ID3Error."""
    values = _tidy(plain(values))
    try:
        return _cast(values, wanted)
    except pa.ArrowInvalid:
        culprit = next(value for value in values.unique() if try_convert(pa.array([value]), wanted) is None)
        raise _unreadable(name, culprit.as_py(), type_name(wanted)) from None


def try_convert(values: pa.Array, wanted: pa.DataType) -> pa.Array | None:
    """As `convert`, with None where that fails."""
    try:
        return _cast(_tidy(values), wanted)
    except pa.ArrowInvalid:
        return None


def exact_numbers(name: str, values: pa.Array) -> list[Decimal | None]:
    """Numbers of any type, or their text, as decimals that compare exactly with each other."""
    numbers: list[Decimal | None] = []
    for text in _tidy(values.cast(pa.string())).to_pylist():
        try:
            number = None if text is None else Decimal(text)
        except InvalidOperation:
            raise _unreadable(name, text, "a number") from None
        numbers.append(None if number is None or number.is_nan() else number)
    return numbers


def _tidy(values: pa.Array) -> pa.Array:
    if values.type != pa.string():
        return values
    trimmed = pc.utf8_trim_whitespace(values)
    return pc.if_else(pc.is_in(pc.utf8_lower(trimmed), pa.array(MISSING_MARKS)), None, trimmed)


def _cast(values: pa.Array, wanted: pa.DataType) -> pa.Array:
    if is_number(values.type) and is_number(wanted):
        if types.is_integer(values.type) and types.is_floating(wanted):
            return values.cast(wanted, safe=False)
        if not (types.is_floating(values.type) and types.is_integer(wanted)):
            # By way of text, the float 0.1, the double 0.1 and the decimal 0.1 are one number.
            values = values.cast(pa.string())
    converted = values.cast(wanted)
    if values.type == WALL_CLOCK and not converted.cast(WALL_CLOCK).equals(values):
        raise pa.ArrowInvalid("a date cannot hold a time of day")
    return converted


def _unreadable(name: str, value: object, wanted: str) -> ID3Error:
    hint = ", with its offset from UTC (2027-01-02 09:30:00+01:00)" if wanted == "timestamp" else ""
    return ID3Error(
        f"Column {name!r} holds {str(value)[:80]!r}, which cannot be read as {wanted}. "
        f"Write it as {wanted}{hint}, or set it to null."
    )
