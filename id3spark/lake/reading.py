"""Reading a source as a DataFrame. Only the DataFrame API is used, so this runs on Spark Connect."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from id3spark.core.data.names import folded
from id3spark.core.errors import ID3Error, some
from id3spark.lake import catalog
from id3spark.lake.csv_files import read_csv
from id3spark.lake.failures import reading_errors
from id3spark.lake.files import EVERY_FILE, files_of, find_log, format_of, list_files, partition_of, watch
from id3spark.lake.source import FILE_FORMATS, TRANSACTIONAL_FORMATS, Source, table_name
from id3spark.lake.text_types import where_typed, with_types
from id3spark.spark.columns import by_name
from id3spark.spark.failures import first_line


@dataclass(frozen=True)
class SourceTable:
    """A source, opened.

    Call `check_unchanged()` after the last scan of `frame` and before keeping the result: plain files have
    no snapshots, so it raises an ID3Error if one was replaced or deleted since `read_table`.
    `is_text` says that the source is CSV files, whose every column is text.
    `is_bare_parquet` says that `frame` is exactly the Parquet files at the location, and nothing else.
    """

    frame: DataFrame
    format: str
    partition_columns: tuple[str, ...] = ()
    is_single_csv_file: bool = False
    is_bare_parquet: bool = False
    is_text: bool = False
    check_unchanged: Callable[[], None] = lambda: None


def read_table(spark: SparkSession, source: Source) -> SourceTable:
    """Open a source, with its `where` applied. Wrap the frame's actions in `reading_errors()`."""
    with reading_errors():
        name = table_name(source.location)
        table = _read_path(spark, source) if name is None else _read_named(spark, source, name)
        if source.has_csv_settings and not table.is_text:
            raise ID3Error(
                f"--delimiter, --no-header, --skip-rows and --encoding are for CSV files, and "
                f"{source.location} is read as {table.format}. Leave them out, or pass --format csv."
            )
        return replace(table, frame=_filtered(table, source.where)) if source.where else table


def read_labelled(spark: SparkSession, source: Source) -> SourceTable:
    """As `read_table`, less the rows of empty cells that spreadsheets leave in CSV: they teach nothing."""
    table = read_table(spark, source)
    if not table.is_text:
        return table
    cells = [by_name(name) for name in table.frame.columns if name not in table.partition_columns]
    return replace(table, frame=table.frame.where(F.coalesce(*cells).isNotNull())) if cells else table


def typed(table: SourceTable, keep_text: Collection[str] = ()) -> DataFrame:
    """The frame to train on: a CSV's columns of numbers, ISO dates and timestamps get those types.

    Columns in `keep_text` are not looked at; list the unused ones there too, so that they cannot be refused.
    """
    if not table.is_text:
        return table.frame
    kept = folded(keep_text)
    with reading_errors():
        return with_types(table.frame, [name for name in table.frame.columns if name.lower() not in kept])


def _filtered(table: SourceTable, condition: str) -> DataFrame:
    try:
        frame = where_typed(table.frame, condition) if table.is_text else table.frame.where(condition)
        frame.select("*").schema  # noqa: B018  Spark Connect analyses nothing until it is asked.
    except (AnalysisException, ParseException) as error:
        raise ID3Error(
            f"--where {condition!r} cannot be used: {first_line(error)}. "
            f"Write a Spark SQL condition on {some(table.frame.columns)}."
        ) from None
    return frame


def _read_named(spark: SparkSession, source: Source, name: str) -> SourceTable:
    if not catalog.exists(spark, name):
        raise ID3Error(f"There is no table {name}. Check its name and its catalog.")
    table = catalog.describe(spark, name)
    if table.format in TRANSACTIONAL_FORMATS:
        return _read_snapshot(spark, source, table)
    frame = spark.read.options(**source.reader_options).table(name)
    return SourceTable(frame, table.format, table.partition_fields, check_unchanged=watch(frame))


def _read_snapshot(spark: SparkSession, source: Source, table: catalog.Table) -> SourceTable:
    frame = catalog.read_snapshot(spark, table, source.reader_options)
    return SourceTable(frame, table.format, tuple(f for f in table.partition_fields if f in frame.columns))


def _read_path(spark: SparkSession, source: Source) -> SourceTable:
    options = source.reader_options
    files = list_files(spark, source.location, {k: v for k, v in options.items() if k == "pathglobfilter"})
    log, root = find_log(spark, source.location, files) or (None, "")
    if log in TRANSACTIONAL_FORMATS:
        _check_is_whole_table(source, log, root)
        return _read_snapshot(spark, source, catalog.describe_folder(spark, log, root))
    if source.format in TRANSACTIONAL_FORMATS:
        raise ID3Error(
            f"{source.location} has no {source.format} log. Check the path, or leave out --format."
        )
    if not files:
        raise ID3Error(f"{source.location} has no data files. Check the path.")

    format = source.format or _infer_format(source, files)
    settings = {**EVERY_FILE, "mode": "FAILFAST", **options}
    reader = spark.read.options(**settings)
    if format == "csv":
        lines = reader.schema("value string").text(source.location)
        # The watch starts before the checks, so that they are checks of the same bytes.
        check_unchanged, partition_columns = watch(lines), tuple(lines.columns[1:])
        frame = read_csv(spark, source, lines, partition_columns)
        is_single = len(files) == 1 and os.path.basename(files[0]) == os.path.basename(source.location)
        return SourceTable(frame, format, partition_columns, is_single, False, True, check_unchanged)
    if format in ("parquet", "orc") and len(files) > 1:
        # Spark would take one file's columns and drop those added later. Merging trips over files of no
        # bytes unless it may skip bad ones; reading the rows still refuses those.
        merging = spark.read.options(**{"mergeschema": "true", **settings, "ignorecorruptfiles": "true"})
        reader = reader.schema(merging.format(format).load(source.location).schema)
    frame = reader.format(format).load(source.location)
    is_bare = format == "parquet" and not (log or options or source.where)
    partition_columns = _partition_columns(source, frame)
    return SourceTable(
        frame, format, partition_columns, is_bare_parquet=is_bare, check_unchanged=watch(frame)
    )


def _check_is_whole_table(source: Source, format: str, root: str) -> None:
    """Refuse to read a table's files past its log: they hold rows that were deleted or never committed."""
    names = {
        os.path.basename(os.path.realpath(source.location)),
        os.path.basename(source.location.rstrip("/")),
    }
    if os.path.basename(root) not in names:
        raise ID3Error(f"{source.location} reaches into the {format} table {root}. Read that, with --where.")
    if source.format not in (None, format):
        raise ID3Error(f"{source.location} is a {format} table, not {source.format}. Leave out --format.")


def _infer_format(source: Source, files: Sequence[str]) -> str:
    formats = sorted({format for file in files if (format := format_of(file))})
    if len(formats) == 1:
        return formats[0]
    if formats:
        raise ID3Error(
            f"{source.location} holds files of several formats: {some(formats)}. Pick some with a glob."
        )
    if named := "csv" if source.has_csv_settings else format_of(source.location):
        return named
    raise ID3Error(
        f"The format of {source.location} is not in its name. Pass --format: {some(FILE_FORMATS)}."
    )


def _partition_columns(source: Source, frame: DataFrame) -> tuple[str, ...]:
    """The columns that come from folders' names: Spark takes only those below the path it was given."""
    folders = {name.lower() for file in files_of(frame)[:1] for name in partition_of(os.path.dirname(file))}
    above = partition_of(source.reader_options.get("basepath", source.location).rstrip("/"))
    return tuple(name for name in frame.columns if name.lower() in folders - set(folded(above)))
