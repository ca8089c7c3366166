"""Finding the numbers and dates among columns of text."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import IntFlag, auto

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.core.data.names import unused_name
from id3spark.core.errors import ID3Error
from id3spark.spark.columns import by_name


class Spelling(IntFlag):
    """What a cell looks like. A column's cells together make a set of these."""

    WHOLE = auto()
    FRACTION = auto()
    NOT_FINITE = auto()
    CODE = auto()  # Digits that a number would not give back: 007, +44, or too many for a bigint.
    COMMA = auto()
    AMOUNT = auto()  # A number with a currency sign or a percent sign.
    DATE = auto()
    WALL_CLOCK = auto()
    INSTANT = auto()  # A time with its offset from UTC.
    OTHER_DATE = auto()
    MARKER = auto()
    TEXT = auto()


_NUMBERS = Spelling.WHOLE | Spelling.FRACTION | Spelling.NOT_FINITE
_ISO = Spelling.DATE | Spelling.WALL_CLOCK | Spelling.INSTANT
# So few whole numbers are categories whatever their type, so a marker among them may be one more.
_FEW_VALUES = 10
_NEARLY_ALL = 0.9  # With this share of numbers or dates in a column, the other cells are mistakes.
_FIRST_ROWS = 2000

_NOT_FINITE = r"(?i:nan|[-+]?inf(?:inity)?)"
_MARKER = r"(?i:n/?a|#n/a|null|none|\\N|[-?.]|\s+)"
_SIGN = r"[\p{Sc}%]"
_DAY = r"\d{4}-\d\d-\d\d"
_TIME = r"[T ]\d\d:\d\d(:\d\d(\.\d+)?)?"
_OFFSET = r"(Z|[-+]\d\d(:?\d\d)?)"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_OTHER_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{4}",
    r"\d\d?/\d\d?/\d\d",
    rf"\d\d?[- ]{_MONTH}[- ]\d\d(\d\d)?",
    rf"{_MONTH} \d\d?,? \d{{4}}",
)


def _spelling() -> Column:
    """The Spelling of the column `cell`."""
    cell = F.col("cell")

    def like(pattern: str) -> Column:
        return cell.rlike(rf"\A(?:{pattern})\z")

    def parses(type: str) -> Column:
        return F.expr(f"try_cast(cell AS {type})").isNotNull()

    tests = [
        # The commonest cells come first, each settled by one cheap pattern.
        (Spelling.WHOLE, like(r"-?(?:0|[1-9]\d{0,17})")),
        (Spelling.FRACTION, like(r"-?(?:0|[1-9]\d*+)\.\d++")),
        (Spelling.TEXT, ~cell.rlike(rf"\A(?:[-+.\d]|{_SIGN}|{_MONTH} \d|(?:{_NOT_FINITE}|{_MARKER})\z)")),
        (Spelling.WHOLE, like(r"-?[1-9]\d{18}") & parses("bigint")),
        (Spelling.CODE, like(r"[-+]?\d++|0\d++\.\d+")),
        (Spelling.FRACTION, like(r"[-+]?(\d++\.?\d*|\.\d+)([eE][-+]?\d+)?")),
        (Spelling.DATE, like(_DAY) & parses("date")),
        (Spelling.WALL_CLOCK, like(_DAY + _TIME) & parses("timestamp_ntz")),
        (Spelling.INSTANT, like(_DAY + _TIME + _OFFSET) & parses("timestamp_ltz")),
        (Spelling.NOT_FINITE, like(_NOT_FINITE)),
        (Spelling.MARKER, like(_MARKER)),
        (Spelling.COMMA, like(r"[-+]?(\d+,\d+|\d{1,3}([.' \xa0\u202f]\d{3})+,\d+|\d{1,3}(,\d{3})+(\.\d+)?)")),
        (Spelling.AMOUNT, like(rf"-?{_SIGN}\h?-?\d[\d.,]*|[-+]?\d[\d.,]*\h?{_SIGN}")),
        (Spelling.OTHER_DATE, like(rf"({'|'.join(_OTHER_DAYS)})([T ]\d\d?:\d\d.*)?")),
    ]
    return F.coalesce(*(F.when(test, kind.value) for kind, test in tests), F.lit(Spelling.TEXT.value))


def _cells(frame: DataFrame, names: Sequence[str]) -> DataFrame:
    # One row a cell keeps the plan the same size for any number of columns.
    cells = frame.select(F.posexplode(F.array(*map(by_name, names))).alias("place", "cell"))
    return cells.where(F.col("cell") != "").withColumn("spelling", _spelling())


def _spellings(frame: DataFrame, names: Sequence[str]) -> dict[str, Counter[Spelling]]:
    """How many cells have each spelling, in the columns that may hold numbers or dates."""

    def counted(rows: DataFrame, some: Sequence[str]) -> dict[str, Counter[Spelling]]:
        found: dict[str, Counter[Spelling]] = {}
        if some:
            for place, bits, cells in sorted(
                _cells(rows, some).groupBy("place", "spelling").count().collect()
            ):
                found.setdefault(some[place], Counter())[Spelling(bits)] = cells
        return found

    # Matching every cell is slow, and the first rows settle the columns of words.
    first = counted(frame.limit(_FIRST_ROWS), names)
    words = {name for name, cells in first.items() if cells.keys() == {Spelling.TEXT}}
    return counted(frame, [name for name in names if name not in words])


def _type(found: Spelling) -> str | None:
    if found == Spelling.WHOLE:
        return "bigint"
    if found in _NUMBERS and found != Spelling.NOT_FINITE:
        return "double"
    if found in Spelling.DATE | Spelling.WALL_CLOCK:
        return "date" if found == Spelling.DATE else "timestamp_ntz"
    return "timestamp_ltz" if found == Spelling.INSTANT else None


def _refuse_near_miss(frame: DataFrame, name: str, cells: Counter[Spelling], otherwise: str) -> None:
    """Refuse a column that is plainly numbers or dates but cannot be read so: as text it would mislead."""

    def example(kind: Spelling) -> str:
        alike = _cells(frame, [name]).where(F.col("spelling") == kind.value)
        return str(alike.take(1)[0]["cell"])

    def has_few_values() -> bool:
        return frame.select(by_name(name)).distinct().count() <= _FEW_VALUES

    found = Spelling(sum(cells))
    values = found & ~Spelling.MARKER
    if Spelling.COMMA in found and values in _NUMBERS | Spelling.COMMA:
        raise ID3Error(
            f"Column {name!r} has numbers with a decimal comma or a thousands separator, such as "
            f"{example(Spelling.COMMA)!r}. Write them as 1234.5{otherwise}."
        )
    if (
        Spelling.AMOUNT in found
        and values in _NUMBERS | Spelling.COMMA | Spelling.AMOUNT
        and not has_few_values()
    ):
        raise ID3Error(
            f"Column {name!r} has numbers with a currency or percent sign, such as "
            f"{example(Spelling.AMOUNT)!r}. Write them as 1234.5{otherwise}."
        )
    if Spelling.OTHER_DATE in found and values in _ISO | Spelling.OTHER_DATE:
        raise ID3Error(
            f"Column {name!r} has {'mixed date spellings' if found & _ISO else 'dates'}, and "
            f"{example(Spelling.OTHER_DATE)!r} is not an ISO date. Write them as 2027-01-31, "
            f"with any time as 09:30:00{otherwise}."
        )
    if Spelling.INSTANT in found and values in _ISO and values != Spelling.INSTANT:
        raise ID3Error(
            f"Column {name!r} has times with an offset from UTC, such as {example(Spelling.INSTANT)!r}, "
            f"and others without. Give all of them one, or none{otherwise}."
        )
    clean = values & ~Spelling.TEXT
    nearly_all = cells[Spelling.TEXT] <= (1 - _NEARLY_ALL) * (cells.total() - cells[Spelling.MARKER])
    if clean and clean != found and _type(clean) and nearly_all:
        if clean == Spelling.WHOLE and has_few_values():
            return
        odd = example(Spelling.TEXT if Spelling.TEXT in found else Spelling.MARKER)
        raise ID3Error(
            f"Column {name!r} has {odd[:80]!r} among its {'dates' if found & _ISO else 'numbers'}. "
            f"Mend it, or pass --option 'nullValue={odd[:80]}' to read it as missing{otherwise}."
        )


def _cast(name: str, type: str | None) -> Column:
    return F.when(by_name(name) != "", by_name(name)).cast(type).alias(name) if type else by_name(name)


def with_types(frame: DataFrame, names: Sequence[str]) -> DataFrame:
    """Cast those of the named text columns that are wholly numbers, dates or timestamps."""
    types = {}
    for name, cells in _spellings(frame, names).items():
        _refuse_near_miss(frame, name, cells, f", or pass --categorical {name} to keep the column as text")
        types[name] = _type(Spelling(sum(cells)))
    return frame.select(*(_cast(name, types.get(name)) for name in frame.columns))


def for_condition(frame: DataFrame, condition: str) -> tuple[DataFrame, str]:
    """Columns of text typed as a SQL condition needs them, and the name of a struct that keeps the text.

    Spark alone casts text to the other side's type, so that `'3.5' > 3` is false, or with ANSI an error.
    """
    words = condition.replace("``", "`")
    named = [name for name in frame.columns if re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", words)]
    types = {}
    for name, cells in _spellings(frame, named).items():
        _refuse_near_miss(frame, name, cells, ", so that the condition can compare them")
        found = Spelling(sum(cells))
        # A code stays text, so that it equals '007', unless it stands among fractions.
        types[name] = _type(found & ~Spelling.CODE if Spelling.FRACTION in found else found)
    text = unused_name("_text", frame.columns)
    both = frame.select(
        *(_cast(name, types.get(name)) for name in frame.columns),
        F.struct(*map(by_name, frame.columns)).alias(text),
    )
    return both, text


def where_typed(frame: DataFrame, condition: str) -> DataFrame:
    """Filter columns of text by what they mean, and leave them text."""
    both, text = for_condition(frame, condition)
    return both.where(condition).select(f"{text}.*")
