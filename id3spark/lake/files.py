"""What lies at a path, found through Spark's readers so that it works on Spark Connect."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from id3spark.core.errors import ID3Error
from id3spark.lake.failures import CHANGED, RUN_AGAIN, reading_errors
from id3spark.lake.names import literal_path

# What shows that a log, and not the listing, says which files of a folder count.
LOGS = {"delta": "_delta_log", "iceberg": "metadata/*.metadata.json", "stream": "_spark_metadata"}

_SUFFIXES = {
    "parquet": ("parquet", "parq", "pq"),
    "orc": ("orc",),
    "csv": ("csv", "tsv", "txt", "data"),
    "json": ("json", "jsonl", "ndjson"),
}
_COMPRESSION = re.compile(r"\.(gz|bz2|deflate|lz4|snappy|zst)$")
# A session that skips missing or damaged files would train on part of a table.
EVERY_FILE = {"ignoremissingfiles": "false", "ignorecorruptfiles": "false"}


def files_of(frame: DataFrame) -> list[str]:
    """The URIs of the files that a frame reads, sorted, without percent escapes."""
    return sorted(unquote(uri) for uri in frame.inputFiles())


def list_files(spark: SparkSession, pattern: str, options: Mapping[str, str] | None = None) -> list[str]:
    """The files at or under a path or glob, less those that Spark hides. A missing path raises."""
    reader = spark.read.format("binaryFile").options(**{"recursivefilelookup": "true", **(options or {})})
    return files_of(reader.load(pattern))


def format_of(path: str) -> str | None:
    """The format that a name's suffix stands for."""
    suffix = os.path.splitext(_COMPRESSION.sub("", path.rstrip("/").lower()))[1][1:]
    return next((format for format, suffixes in _SUFFIXES.items() if suffix in suffixes), None)


def partition_of(folder: str) -> dict[str, str]:
    """The columns and values of the `column=value` folders that end a path, outermost first."""
    segments = folder.removeprefix(without_partitions(folder)).split("/")
    pairs = (segment.partition("=") for segment in segments if segment)
    return {unquote(name): unquote(value) for name, _, value in pairs}


def without_partitions(folder: str) -> str:
    """A path less the `column=value` folders that end it."""
    return re.sub(r"(?:(?:^|/)[^/=]+=[^/]*)+$", "", folder)


def table_roots(folder: str) -> set[str]:
    """The folders where the log would be if this folder held a Delta or Iceberg table's data."""
    root = without_partitions(folder)
    # Iceberg keeps its files under data/, and Delta may keep them under two random characters.
    return {root, re.sub(r"(?<=[^/])/(?:data|\w\w)$", "", root)}


def find_log(spark: SparkSession, location: str, files: Sequence[str]) -> tuple[str, str] | None:
    """The kind of log (a key of LOGS) that governs these files and the folder that holds it, if any."""
    roots = {root for folder in {os.path.dirname(file) for file in files} for root in table_roots(folder)}
    for root in sorted(roots or {location.rstrip("/")}):
        for file in _log_files(spark, root):
            for kind, pattern in LOGS.items():
                if file.removeprefix(root).count(f"/{pattern.partition('/')[0]}/"):
                    return kind, root
    return None


def _log_files(spark: SparkSession, root: str) -> list[str]:
    try:
        return list_files(
            spark, f"{literal_path(root)}/{{_delta_log,_spark_metadata,metadata/*.metadata.json}}"
        )
    except AnalysisException as error:
        if "PATH_NOT_FOUND" not in str(error):
            raise
        return []


def watch(frame: DataFrame) -> Callable[[], None]:
    """Note the files behind a frame now, and return a check that raises if they have changed since."""
    spark = frame.sparkSession
    before = _stamps(spark, files_of(frame))

    def check_unchanged() -> None:
        try:
            with reading_errors():
                changed = sorted(before ^ _stamps(spark, files_of(frame)))
        except ID3Error as error:
            raise ID3Error(f"{CHANGED}: a file is gone. {RUN_AGAIN}") from error
        if changed:
            raise ID3Error(f"{CHANGED}: {changed[0][0]} is not as it was. {RUN_AGAIN}")

    return check_unchanged


def _stamps(spark: SparkSession, files: Iterable[str]) -> set[tuple[str, int, int]]:
    """Each file's name, size and time of change. Files on this machine are spared a Spark job."""
    stamps, elsewhere = set(), []
    for file in files:
        path = file.removeprefix("file:")
        if file.startswith("file:") and os.path.exists(path):
            status = os.stat(path)
            stamps.add((file, status.st_size, status.st_mtime_ns))
        else:
            elsewhere.append(literal_path(file))
    if elsewhere:
        listing = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load(elsewhere)
        stamps.update(
            map(tuple, listing.selectExpr("path", "length", "unix_micros(modificationTime)").collect())
        )
    return stamps
