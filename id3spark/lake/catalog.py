"""What a catalog, or a table's own log, says about a table."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import unquote

from pyspark.errors import ParseException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from id3spark.core.data.names import quoted
from id3spark.core.errors import ID3Error
from id3spark.lake.files import list_files
from id3spark.lake.globs import literal_path

_TIME_TRAVEL = {"versionasof", "timestampasof", "snapshot-id", "as-of-timestamp", "tag", "end-snapshot-id"}
_HIVE_FORMATS = {
    "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe": "parquet",
    "org.apache.hadoop.hive.ql.io.orc.OrcSerde": "orc",
}


@dataclass(frozen=True)
class Table:
    """A table that Spark knows by name or, for Iceberg, by path. A view has no location."""

    name: str
    format: str
    location: str | None
    partition_fields: tuple[str, ...]
    is_bucketed: bool = False
    lists_partitions: bool = False  # Whether readers ask the catalog for them, and not the folder.


def exists(spark: SparkSession, name: str) -> bool:
    """Whether a catalog has this table. Refuses a name that is not one."""
    try:
        return spark.catalog.tableExists(name)
    except ParseException:
        raise ID3Error(f"{name!r} is not a table's name. Put backticks round unusual parts of it.") from None


def describe(spark: SparkSession, name: str) -> Table:
    """Look a table up in its catalog."""
    described = spark.sql("DESCRIBE TABLE EXTENDED IDENTIFIER(:name)", args={"name": name})
    rows = [(row[0], row[1]) for row in described.collect()]
    details = dict(_section(rows, "# Detailed Table Information"))
    format = details.get("Provider", "view").lower()
    format = _HIVE_FORMATS.get(details.get("Serde Library", ""), format) if format == "hive" else format
    location = details.get("Location")
    if format == "iceberg":
        return Table(name, format, location, _iceberg_partition_fields(spark, name))
    if "Created Time" in details and location:  # Only the session's own catalog prints a URI.
        location = unquote(location)
    fields = [field for field, _ in _section(rows, "# Partition Information") if field != "# col_name"]
    is_listed = bool(fields) and details.get("Partition Provider") == "Catalog"
    return Table(name, format, location, tuple(map(_unquoted, fields)), "Num Buckets" in details, is_listed)


def describe_folder(spark: SparkSession, format: str, uri: str) -> Table:
    """Look up the Delta or Iceberg table in a folder."""
    if format == "iceberg":
        return Table(uri, format, uri, _iceberg_partition_fields(spark, uri))
    spark.read.format("delta").load(uri).schema  # noqa: B018  Names a missing connector, as DESCRIBE does not.
    return describe(spark, f"delta.{quoted(uri)}")


def _section(rows: list[tuple[str, str]], heading: str) -> list[tuple[str, str]]:
    start = next((at + 1 for at, row in enumerate(rows) if row[0] == heading), len(rows))
    return list(takewhile(lambda row: row[0], rows[start:]))


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name.startswith("`") and name.endswith("`") else name


def iceberg_metadata(spark: SparkSession, name: str, kind: str) -> DataFrame:
    """One of the metadata tables of an Iceberg table, given by name or by path."""
    if "/" in name:
        return spark.read.format("iceberg").load(f"{name}#{kind}")
    return spark.table(f"{name}.{kind}")


def _iceberg_partition_fields(spark: SparkSession, name: str) -> tuple[str, ...]:
    partitions = iceberg_metadata(spark, name, "partitions")
    return tuple(partitions.select("partition.*").columns) if "partition" in partitions.columns else ()


def read_snapshot(spark: SparkSession, table: Table, options: Mapping[str, str]) -> DataFrame:
    """A Delta or Iceberg table as it is now, however often the frame is scanned and whoever writes."""
    pinned = dict(options)
    is_unwritten = False
    if not _TIME_TRAVEL & pinned.keys():
        if table.format == "delta":
            log = list_files(spark, f"{literal_path(str(table.location))}/_delta_log")
            commits = (re.search(r"/_delta_log/(\d{20})\.json$", file) for file in log)
            pinned["versionAsOf"] = str(max(int(commit[1]) for commit in commits if commit))
        else:
            branch = pinned.pop("branch", "main")
            head = iceberg_metadata(spark, table.name, "refs").where(F.col("name") == branch).first()
            if head is not None:
                pinned["snapshot-id"] = str(head["snapshot_id"])
            elif branch != "main":
                raise ID3Error(f"{table.name} has no branch {branch!r}. Check --option branch.")
            is_unwritten = head is None
    reader = spark.read.format(table.format).options(**pinned)
    frame = reader.load(table.name) if table.name == table.location else reader.table(table.name)
    return frame.limit(0) if is_unwritten else frame
