"""CSV files as columns of text, with nothing misread in silence."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from pyspark.sql import Column, DataFrame, SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StringType, StructField, StructType

from id3spark.core.data.names import folded, unused_name
from id3spark.core.errors import ID3Error
from id3spark.lake.csv_head import Head, read_head, wrong_encoding
from id3spark.lake.files import EVERY_FILE, files_of
from id3spark.lake.source import Source
from id3spark.spark.columns import by_name

# Spark reads this text, and an unquoted empty cell, as null. Its default would make "" null too.
_NO_CELL = "\0\uffff"


@dataclass(frozen=True)
class _Lines:
    """What one parallel scan of the undecoded lines found."""

    are_rows: bool
    has_odd_quotes: bool


def read_csv(
    spark: SparkSession, source: Source, text: DataFrame, partition_columns: Sequence[str]
) -> DataFrame:
    """Read and check the files whose lines are `text`."""
    files = files_of(text)
    head = read_head(spark, files, source)
    lines = _scan_lines(text, head)
    is_head_plain = not source.skip_rows and not head.spare
    is_plain = lines.are_rows and is_head_plain
    names = [*head.names, *(name for name in partition_columns if name.lower() not in folded(head.names))]
    options = {
        **EVERY_FILE,
        "header": str(source.header and is_head_plain),
        "enforceschema": str(len(files) == 1),  # Otherwise Spark compares each file's header with the first.
        "escape": head.quote,
        "nullvalue": _NO_CELL,
        "ignoreleadingwhitespace": "true",
        "ignoretrailingwhitespace": "true",
        "unescapedquotehandling": "RAISE_ERROR",
        "columnpruning": "false",  # With it, Spark does not count a row's cells.
        "maxcolumns": str(max(20_480, 2 * (len(names) + len(head.spare)))),
        "mode": "FAILFAST",
        # With a line end given, Spark leaves those inside quotes as they are.
        **({} if is_plain else {"multiline": "true", "linesep": head.line_end}),
        **{key: value for key, value in source.reader_options.items() if key != "header"},
        "sep": head.delimiter,
        "encoding": head.encoding,
    }
    if is_plain and head.encoding == "utf-8":
        return spark.read.options(**options).schema(_text_schema(names)).csv(source.location)

    ragged, file = unused_name("_ragged", names), unused_name("_file", names)
    options |= {"mode": "PERMISSIVE", "columnnameofcorruptrecord": ragged}
    scan = (
        spark.read.options(**options).schema(_text_schema([*names, *head.spare, ragged])).csv(source.location)
    )
    cells = [by_name(name) for name in head.names]
    is_blank = F.coalesce(*cells).isNull() & (
        F.lit(len(cells) == 1 and not head.spare) | _is_blank(by_name(ragged))
    )
    rows = scan.withColumn(file, F.input_file_name()).where(~is_blank)
    if not is_head_plain:
        rows = _below_title(rows, file, head, source.header)
    _check_rows(
        rows, by_name(file), by_name(ragged), head, lines.has_odd_quotes and options["escape"] == head.quote
    )
    return rows.select(*map(by_name, names))


def _text_schema(names: Sequence[str]) -> StructType:
    return StructType([StructField(name, StringType()) for name in names])


def _is_blank(line: Column) -> Column:
    return F.coalesce(line.rlike(r"\A\s*+\z"), F.lit(False))


def _scan_lines(text: DataFrame, head: Head) -> _Lines:
    if head.encoding.startswith(("utf-16", "utf-32")):  # Their lines cannot be found without decoding.
        return _Lines(are_rows=False, has_odd_quotes=False)
    line = F.col("value")
    # Line by line, Spark would skip a row of empty cells between tabs as a blank line.
    is_odd = F.when(_is_blank(line), line.contains(head.delimiter)).otherwise(~line.rlike(_row_pattern(head)))
    # Encoding replaces whatever is not UTF-8, and the cast does not.
    is_invalid = (F.encode(line, "UTF-8") != line.cast("binary")) & F.lit(head.encoding == "utf-8")
    quotes = F.octet_length(line) - F.octet_length(F.replace(line, F.lit(head.quote)))
    suspects = text.where(is_odd | is_invalid).select(
        F.when(is_invalid, F.input_file_name()).alias("invalid"), quotes.alias("quotes")
    )
    count, invalid, quote_count = suspects.agg(F.count("*"), F.min("invalid"), F.sum("quotes")).collect()[0]
    if invalid:
        raise wrong_encoding(unquote(invalid), head.encoding)
    return _Lines(are_rows=count == 0, has_odd_quotes=bool(count and quote_count % 2))


def _row_pattern(head: Head) -> str:
    """A Java pattern for a line that is one whole row. It never backtracks, so long lines are safe."""
    delimiter, quote = (f"\\x{{{ord(character):x}}}" for character in (head.delimiter, head.quote))
    spaces = "[" + " \t".replace(head.delimiter, "") + "]*+"
    # Java is over twice as quick with plain classes, and with no alternatives inside a loop.
    quoted = f"{quote}[^{quote}]*+(?:{quote}{quote}[^{quote}]*+)*+{quote}{spaces}"
    cell = f"{spaces}(?:{quoted}|(?!{quote})[^{delimiter}]*+)"
    return rf"\A{cell}(?>{delimiter}{cell}){{{len(head.names) + len(head.spare) - 1}}}+\z"


def _below_title(rows: DataFrame, file: str, head: Head, has_header: bool) -> DataFrame:
    """Drop each file's title and header, which Spark's reader has no option for."""
    place = unused_name("_place", rows.columns)
    numbered = rows.withColumn(place, F.monotonically_increasing_id()).withColumn(
        place, F.row_number().over(Window.partitionBy(file).orderBy(place)) - head.title_rows
    )
    if has_header:
        header = F.array(*(F.trim(by_name(name)) for name in head.names))
        differs = ~header.eqNullSafe(F.array(*map(F.lit, head.names)))
        if other := numbered.where((F.col(place) == 1) & differs).select(file).first():
            raise ID3Error(
                f"The files' headers differ: {unquote(other[0])} has another. "
                "Check any --skip-rows, and read files with one header at a time."
            )
    return numbered.where(F.col(place) > int(has_header)).drop(place)


def _check_rows(rows: DataFrame, file: Column, ragged: Column, head: Head, has_odd_quotes: bool) -> None:
    cells = [by_name(name) for name in head.names]
    # Java decodes a bad byte as this mark. UTF-8, where the mark may be meant, has been checked exactly.
    is_invalid = F.concat_ws("", *cells).contains("\ufffd") & F.lit(head.encoding != "utf-8")
    # A quote left open in the last column takes the rest of the file, and the row still has all its cells.
    is_open = cells[-1].contains(head.line_end) & F.lit(has_odd_quotes)
    stray = F.trim(F.concat_ws(" ", *map(by_name, head.spare)))
    faults = rows.where(ragged.isNotNull() | is_invalid | is_open | (stray != ""))
    fault = faults.select(file, ragged, is_invalid, stray, *cells).first()
    if fault is None:
        return
    name = unquote(fault[0])
    if fault[2]:
        raise wrong_encoding(name, head.encoding)
    if fault[3]:
        raise ID3Error(
            f"{name} has {fault[3][:40]!r} in a column with an empty name. Name it in the header, or pass "
            "--skip-rows N if a title is above the header."
        )
    if fault[1] is None:
        raise ID3Error(f"{name} has a quote that is never closed, near {fault[-1][:40]!r}. Close it.")
    width = len(head.names) + len(head.spare)
    raise ID3Error(
        f"{name} has a ragged row: {fault[1].strip()[:80]!r} does not have the {width} cell(s) of the "
        f"first line, split at {head.delimiter!r}. Mend the row, or pass --skip-rows N if a title is above "
        "the header, or --delimiter if that is the wrong one."
    )
