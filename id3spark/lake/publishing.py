"""Writing a table so that nothing is lost: stage, check, then publish."""

import os
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase

from pyspark.sql import DataFrame, SparkSession

from id3spark.core.data.names import folded
from id3spark.core.errors import ID3Error, some
from id3spark.lake import catalog, sink_rows
from id3spark.lake.failures import reading_errors
from id3spark.lake.files import LOGS, files_of, table_roots
from id3spark.lake.folder_sink import FolderSink
from id3spark.lake.globs import is_glob, literal_path
from id3spark.lake.hadoop import FileSystem, qualified
from id3spark.lake.source import TRANSACTIONAL_FORMATS, table_name
from id3spark.lake.target import Target
from id3spark.lake.transactional_sink import TransactionalSink

_Sink = FolderSink | TransactionalSink


def check_target(spark: SparkSession, target: Target, protected: Mapping[str, str]) -> None:
    """Refuse, before any work, a target that `publish` would refuse or that touches a protected place.

    `protected` maps what to call a place to its location: `{"the input": "in.csv", "the model": "model"}`.
    If a killed run left the target half swapped, its last good state is put back first.
    """
    with reading_errors():
        check_apart(spark, target.location, protected)
        _open_checked(spark, target)


def check_apart(spark: SparkSession, location: str, protected: Mapping[str, str]) -> None:
    """Refuse a location to be written that is, holds or lies inside one of the protected ones."""
    for written in _places(spark, location):
        for role, other in protected.items():
            for place in _places(spark, other):
                pairs = zip(written.rstrip("/").split("/"), place.rstrip("/").split("/"), strict=False)
                if all(ours == theirs or fnmatchcase(ours, theirs) for ours, theirs in pairs):
                    depth = written.count("/") - place.count("/")
                    relation = "is" if depth == 0 else "lies inside" if depth > 0 else "holds"
                    raise ID3Error(f"The output {location} {relation} {role}, {other}. Write somewhere else.")


def publish(frame: DataFrame, target: Target, check: Callable[[], None] = lambda: None) -> int:
    """Write the rows to the target, and return how many there are.

    `check` is called once the rows have been computed and before any is visible. If it raises, or anything
    else fails, the target stays as it was. The frame is read more than once, so cache what it comes from.
    """
    with reading_errors():
        sink = _open_checked(frame.sparkSession, target)
        count = frame.count()
        if count == 0 and not target.allow_empty:
            raise ID3Error(
                f"There are no rows to write to {target.location}. "
                "Check the input and --where, or pass --allow-empty."
            )
        stamped = sink_rows.stamped(frame, target.partition)
        if sink is None:
            check()
            _create(stamped, target).write(stamped, lambda: None)
        else:
            sink.write(stamped, check)
        return count


def _places(spark: SparkSession, location: str) -> list[str]:
    """The URIs that a location stands for. A glob is among them, as it may come to match the output."""
    name = table_name(location)
    if name is None:
        system = FileSystem(spark, location)
        return [
            system.real(path) for path in [location, *(system.glob(location) if is_glob(location) else ())]
        ]
    if not catalog.exists(spark, name):
        return _new_table_places(spark, name)
    folder = catalog.describe(spark, name).location
    folders = {folder} if folder else {os.path.dirname(file) for file in files_of(spark.table(name))}
    return [FileSystem(spark, folder).real(folder) for folder in folders]


def _new_table_places(spark: SparkSession, name: str) -> list[str]:
    """Where the session's catalog would put a new table. Other catalogs do not say."""
    database, _, table = name.replace("`", "").removeprefix("spark_catalog.").rpartition(".")
    database = database or spark.catalog.currentDatabase()
    if not database.isidentifier() or not spark.catalog.databaseExists(database):
        return []
    folder = spark.catalog.getDatabase(database).locationUri
    return _places(spark, f"{folder}/{table.lower()}") if folder else []


def _open(spark: SparkSession, target: Target) -> _Sink | None:
    """The sink for a target, or None for a table that has yet to be created."""
    name = table_name(target.location)
    if name is not None:
        table = catalog.describe(spark, name) if catalog.exists(spark, name) else None
        format = table.format if table else target.format or "parquet"
        if format not in ("parquet", "orc", *TRANSACTIONAL_FORMATS):
            raise ID3Error(
                f"{target.location} cannot be written safely as {format}. "
                "Use a Parquet, ORC, Delta or Iceberg table, or a path."
            )
    elif "delta" in (_log_at(spark, target), target.format):
        uri = qualified(spark, target.location)
        if FileSystem(spark, uri).glob(f"{literal_path(uri)}/_delta_log/*.json"):
            table = catalog.describe_folder(spark, "delta", uri)
        elif FolderSink(spark, target).is_empty:
            table = None
        else:
            raise ID3Error(f"{target.location} holds files, and is not a Delta table. Choose another output.")
    else:
        return FolderSink(spark, target)
    if table is None:
        return None
    if target.format not in (None, table.format):
        raise ID3Error(f"{target.location} is a {table.format} table. Leave out --output-format.")
    if table.format in TRANSACTIONAL_FORMATS:
        return TransactionalSink(spark, target, table)
    return FolderSink(spark, target, table)


def _log_at(spark: SparkSession, target: Target) -> str | None:
    """The kind of log in a target folder. Refuses those that files must not be written past."""
    system = FileSystem(spark, target.location)
    uri = system.real(target.location)
    for root in sorted({uri} | table_roots(uri) | table_roots(os.path.dirname(uri))):
        for kind, pattern in LOGS.items():
            if not system.glob(f"{literal_path(root)}/{pattern}"):
                continue
            if (root, kind) == (uri, "delta"):
                return kind
            remedy = (
                "Name the table as table:catalog.db.name" if kind == "iceberg" else "Choose another output"
            )
            raise ID3Error(f"{target.location} belongs to the {kind} table at {root}. {remedy}.")
    if target.format == "iceberg":
        raise ID3Error("Iceberg tables are written through a catalog. Name one as table:catalog.db.name.")
    return None


def _open_checked(spark: SparkSession, target: Target) -> _Sink | None:
    sink = _open(spark, target)
    wanted = target.partition_columns
    fields = sink.partition_fields if sink else wanted
    if target.mode == "replace-partitions" and not fields and not wanted:
        raise ID3Error(f"{target.location} has no partitions to replace. Pass --partition-by or --partition.")
    if sink is None:
        return None
    # An empty table counts as none, so that a run killed just after creating it can be run again.
    if target.mode == "error" and not target.partition and not sink.is_empty:
        raise ID3Error(
            f"{target.location} already exists. "
            "Pass --mode overwrite, append or replace-partitions, or choose another output."
        )
    if isinstance(sink, FolderSink):
        sink.check()
    if target.replaces_all and fields and not target.partition_by and not sink.is_empty:
        raise sink_rows.would_erase(target, sink.some_partition())
    is_leading = set(folded(target.partition)) == set(folded(fields[: len(target.partition)]))
    is_known = set(folded(target.partition)) <= set(folded(fields))
    if target.replaces_stamp(fields) and is_known and not is_leading and not sink.is_empty:
        raise ID3Error(
            f"{target.location} is partitioned by {some(fields)}, so --partition would replace its rows "
            f"under every {fields[0]!r}. Pass --mode replace-partitions to replace only what this run writes."
        )
    is_plain_folder = isinstance(sink, FolderSink) and sink.table is None
    is_rebuilt = is_plain_folder and target.replaces_all and not fields
    if not set(folded(wanted)) <= set(folded(fields)) and not is_rebuilt:
        raise ID3Error(
            f"{target.location} is partitioned by {some(fields) or 'nothing'}, not by {some(wanted)}. "
            "Partition the run in the same way, or choose another output."
        )
    return sink


def _create(frame: DataFrame, target: Target) -> _Sink:
    """Create a table without rows, which then get in as they would into any other."""
    sink_rows.check_partition_columns(frame, target.partition_columns)
    name = table_name(target.location)
    writer = frame.limit(0).write.format(target.format or "parquet").options(**target.options)
    if target.partition_columns:
        writer = writer.partitionBy(*target.partition_columns)
    if name is None:
        writer.mode("append").save(target.location)
    else:
        writer.saveAsTable(name)
    sink = _open(frame.sparkSession, target)
    assert sink is not None
    return sink
