"""The first lines of a CSV file: its delimiter and its columns' names."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from id3spark.core.data.names import folded, unused_name
from id3spark.core.errors import ID3Error
from id3spark.lake.globs import literal_path
from id3spark.lake.source import Source

_SAMPLE_LINES = 60
_DELIMITERS = [",", ";", "\t", "|"]
# Where Python's name for an encoding is not the one that Spark lists.
_SPARK_NAMES = {
    "utf-8-sig": "utf-8",
    "ascii": "us-ascii",
    "iso8859-1": "iso-8859-1",
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
}


@dataclass(frozen=True)
class Head:
    """How a CSV file is laid out.

    `title_rows` counts the skipped lines that are not blank. `spare` names the empty columns that follow
    `names` when every line ends with delimiters.
    """

    encoding: str
    delimiter: str
    quote: str
    line_end: str
    names: tuple[str, ...]
    spare: tuple[str, ...]
    title_rows: int


def wrong_encoding(file: str, encoding: str) -> ID3Error:
    """The error for a byte outside the encoding."""
    return ID3Error(
        f"{file} has bytes that are not {encoding}. "
        "Pass its encoding, such as --encoding windows-1252, --encoding gbk or --encoding utf-16."
    )


def read_head(spark: SparkSession, files: Sequence[str], source: Source) -> Head:
    """Read the start of the first file that has any lines."""
    options = source.reader_options
    encoding = _encoding(source.encoding or options.get("encoding") or options.get("charset") or "utf-8")
    for file in files:
        lines = _first_lines(spark, file, encoding, source.skip_rows + _SAMPLE_LINES)
        title, body = lines[: source.skip_rows], lines[source.skip_rows :]
        body = [line for line in body if line.strip() and line[0] != options.get("comment")]
        if body:
            break
    else:
        remedy = "Check --skip-rows." if source.skip_rows else "Check the path."
        raise ID3Error(f"{source.location} has no lines to read, not even a header. {remedy}")

    given = source.delimiter or options.get("sep") or options.get("delimiter")
    delimiter = given.replace("\\t", "\t") if given else _find_delimiter(body[:_SAMPLE_LINES])
    quote = options.get("quote", '"') or "\0"
    if len(delimiter) != 1 or len(quote) != 1 or delimiter in (quote, "\n", "\r"):
        raise ID3Error(
            f"The delimiter {delimiter!r} and the quote {quote!r} must be one character each, and differ. "
            "For tabs, pass --delimiter '\\t'."
        )
    rows = csv.reader(body, delimiter=delimiter, quotechar=quote, skipinitialspace=delimiter != " ")
    names = [cell.strip() for cell in next(rows)]
    width = len(names)
    if source.header:
        while len(names) > 1 and not names[-1]:
            names.pop()
        _check_names(file, names)
    else:
        names = [f"c{number}" for number in range(1, width + 1)]
    spare = tuple(unused_name(f"_spare{place}", names) for place in range(len(names), width))
    line_end = "\r" if body[0].endswith("\r") and len(body) > 1 else "\n"
    title_rows = sum(bool(line.strip()) for line in title)
    return Head(encoding, delimiter, quote, line_end, tuple(names), spare, title_rows)


def _encoding(name: str) -> str:
    try:
        known = codecs.lookup(name).name
    except LookupError:
        raise ID3Error(f"There is no encoding {name!r}. Pass one such as --encoding windows-1252.") from None
    return _SPARK_NAMES.get(known, known)


def _first_lines(spark: SparkSession, file: str, encoding: str, count: int) -> list[str]:
    # The text reader does not decode, so splitting at one byte and joining again gives the file's own bytes.
    text = spark.read.text(literal_path(file), lineSep="\n")
    pieces = [row[0] for row in text.select(F.col("value").cast("binary")).take(count)]
    try:
        decoded = codecs.getincrementaldecoder(encoding)().decode(b"\n".join(pieces))
    except UnicodeError:
        raise wrong_encoding(file, encoding) from None
    if "\0" in decoded.partition("\n")[0]:
        raise wrong_encoding(file, encoding)
    return io.StringIO(decoded.removeprefix("\ufeff"), newline="").readlines()


def _find_delimiter(lines: list[str]) -> str:
    import clevercsv  # Slow to import, and other formats do without.

    # Spaces only below the first line are the cells' own, as in one column of towns.
    candidates = [*_DELIMITERS, " "] if " " in lines[0] else _DELIMITERS
    dialect = clevercsv.Detector().detect("".join(lines).replace("\0", ""), delimiters=candidates)
    return str(dialect.delimiter) if dialect and dialect.delimiter else ","


def _check_names(file: str, names: list[str]) -> None:
    remedy = (
        "Pass --skip-rows N if a title is above the header, --no-header if there is no header, "
        "or --no-header --skip-rows 1 to number the columns."
    )
    if "" in names:
        raise ID3Error(f"Column {names.index('') + 1} has an empty name in the header of {file}. {remedy}")
    name, count = Counter(folded(names)).most_common(1)[0]
    if count > 1:
        raise ID3Error(f"The header of {file} has the duplicate name {name!r}. {remedy}")
