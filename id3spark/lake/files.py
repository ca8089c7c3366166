"""What lies at a path, found through Spark's readers so that it works on Spark Connect."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from id3spark.core.errors import ID3Error
from id3spark.lake.failures import CHANGED, RUN_AGAIN, reading_errors
from id3spark.lake.globs import is_glob, literal_path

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
    return sorted({unquote(uri) for uri in frame.inputFiles()})


def list_files(spark: SparkSession, pattern: str, options: Mapping[str, str] | None = None) -> list[str]:
    """The files at or under a path or glob, less those that Spark hides. A missing path raises."""
    reader = spark.read.format("binaryFile").options(**{"recursivefilelookup": "true", **(options or {})})
    # Given one path, Spark 4 looks for a stream's log in it, and logs a stack trace if it is a glob.
    return files_of(reader.load([pattern, pattern] if is_glob(pattern) else pattern))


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
    # Iceberg keeps its files under data/ and metadata/, and Delta may keep them under two random characters.
    return {root, re.sub(r"(?<=[^/])/(?:data|metadata|\w\w)$", "", root)}


def find_log(spark: SparkSession, location: str, files: Sequence[str]) -> tuple[str, str] | None:
    """The kind of log (a key of LOGS) that governs these files and the folder that holds it, if any."""
    roots = {root for folder in {os.path.dirname(file) for file in files} for root in table_roots(folder)}
    roots = roots or {location.rstrip("/")}
    folders = [_on_this_machine(root) for root in roots]
    if all(f and not any(glob.glob(log, root_dir=f) for log in LOGS.values()) for f in folders):
        return None  # The usual case, and asking Spark takes as long as opening the table.
    found = _matches(spark, roots, LOGS.values())
    if found is None:
        return None
    for file in found:
        if log := re.fullmatch(r"(.*)/(?:(_delta_log)/.*|metadata/[^/]*\.metadata\.json)", file):
            return "delta" if log[2] else "iceberg", log[1]
    # A log with nothing to list: Spark hides a stream's, and Delta's is empty until its first commit.
    return "delta" if _matches(spark, roots, [LOGS["stream"]]) is None else "stream", min(roots)


def _on_this_machine(uri: str) -> str | None:
    path = uri.removeprefix("file:")
    return path if uri.startswith("file:") and os.path.exists(path) else None


def _matches(spark: SparkSession, roots: set[str], patterns: Collection[str]) -> list[str] | None:
    """The files at these patterns under any root, in one look-up, or None if nothing matches."""
    # Not commonpath, which would fold the two slashes after a URI's scheme.
    top = os.path.commonprefix([f"{root}/" for root in roots]).rpartition("/")[0]  # noqa: RUF071
    # Hadoop drops escapes inside braces, so a wildcard stands in for each special character.
    below = [re.sub(r"[\\*\[\]{},]", "?", f"{root}/"[len(top) + 1 :]) for root in roots]
    choices = ",".join(folder + pattern for folder in below for pattern in patterns)
    try:
        return list_files(spark, f"{literal_path(top)}/{{{choices}}}")
    except AnalysisException as error:
        if "PATH_NOT_FOUND" not in str(error):
            raise
        return None


def watch(frame: DataFrame) -> Callable[[], None]:
    """Note the files behind a frame now, and return a check that raises if they have changed since."""
    spark = frame.sparkSession
    before = _stamps(spark, files_of(frame))

    def check_unchanged() -> None:
        try:
            with reading_errors():
                # A new frame, since Spark Connect remembers the old one's answer.
                changed = sorted(before ^ _stamps(spark, files_of(frame.select("*"))))
        except ID3Error as error:
            raise ID3Error(f"{CHANGED}: a file is gone. {RUN_AGAIN}") from error
        if changed:
            raise ID3Error(f"{CHANGED}: {changed[0][0]} is not as it was. {RUN_AGAIN}")

    return check_unchanged


def _stamps(spark: SparkSession, files: Iterable[str]) -> set[tuple[str, int, int]]:
    """Each file's name, size and time of change. Files on this machine are spared a Spark job."""
    stamps, elsewhere = set(), []
    for file in files:
        if path := _on_this_machine(file):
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
