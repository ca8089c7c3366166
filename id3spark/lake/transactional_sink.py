"""Publishing to Delta and Iceberg, where one commit makes all of a run's rows visible."""

from collections.abc import Callable
from functools import reduce
from itertools import takewhile

from pyspark.sql import Column, DataFrame, Row, SparkSession
from pyspark.sql import functions as F

from id3spark.lake import sink_rows
from id3spark.lake.catalog import Table, iceberg_metadata
from id3spark.lake.globs import literal_path
from id3spark.lake.target import Target
from id3spark.spark.columns import by_name

_BATCH_OPTIONS = {"delta": "userMetadata", "iceberg": "snapshot-property.id3spark-batch"}
# After any other operation, the rows of an earlier append may be gone.
_KEEPS_ROWS = {"append", "replace", "optimize", "vacuum start", "vacuum end", "set tblproperties"}


class TransactionalSink:
    """A Delta or Iceberg table as it is now."""

    def __init__(self, spark: SparkSession, target: Target, table: Table) -> None:
        self.spark, self.target, self.table = spark, target, table
        self.partition_fields = table.partition_fields
        if table.format == "iceberg":  # Its catalog caches tables.
            spark.catalog.refreshTable(table.name)
        self.existing = spark.table(table.name)

    @property
    def is_empty(self) -> bool:
        """Whether the table has no rows."""
        return self.existing.isEmpty()

    def some_partition(self) -> str:
        """One partition that has rows, for a message."""
        return _spelled(self._partitions(self.existing).take(1)[0])

    def write(self, frame: DataFrame, check: Callable[[], None]) -> None:
        """Call `check`, then write the rows in one commit."""
        target, schema = self.target, self.existing.schema
        frame = sink_rows.fitted(frame, target, schema)
        if target.replaces_all and self.partition_fields:
            erased = self._partitions(self.existing)
            if set(self.partition_fields) <= set(frame.columns):
                erased = erased.subtract(self._partitions(frame))
            if partition := erased.first():
                raise sink_rows.would_erase(target, _spelled(partition))
        writer = frame.writeTo(self.table.name).options(**target.options)
        batch = sink_rows.batch_id(frame) if target.mode == "append" else None
        check()
        if target.replaces_all:
            writer.overwrite(F.lit(True))
        elif target.replaces_stamp(self.partition_fields):
            stamp = sink_rows.stamp_values(frame, target, schema)
            writer.overwrite(
                reduce(Column.__and__, (by_name(name) == value for name, value in stamp.items()))
            )
        elif batch is None:
            writer.overwritePartitions()
        elif batch in self._standing_batches():
            sink_rows.report_repeat(target)
        else:
            writer.option(_BATCH_OPTIONS[self.table.format], batch).append()

    def _partitions(self, frame: DataFrame) -> DataFrame:
        if set(self.partition_fields) <= set(frame.columns):
            return frame.select(*map(by_name, self.partition_fields))
        # Iceberg partitioned by a function of a column, such as days(ts).
        return iceberg_metadata(self.spark, self.table.name, "partitions").select("partition.*")

    def _standing_batches(self) -> list[str]:
        """The batches appended since rows were last removed from the table."""
        if self.table.format == "delta":
            commit = "struct<operation string, userMetadata string, operationParameters struct<mode string>>"
            log = self.spark.read.schema(f"commitInfo {commit}").option("pathGlobFilter", "?" * 20 + ".json")
            history = log.json(f"{literal_path(str(self.table.location))}/_delta_log").selectExpr(
                "lower(coalesce(commitInfo.operationParameters.mode, commitInfo.operation)) AS operation",
                "commitInfo.userMetadata AS batch",
                "_metadata.file_name AS place",
            )
        else:
            ancestors = iceberg_metadata(self.spark, self.table.name, "history").where("is_current_ancestor")
            snapshots = iceberg_metadata(self.spark, self.table.name, "snapshots").join(
                ancestors, "snapshot_id"
            )
            history = snapshots.selectExpr(
                "operation", "summary['id3spark-batch'] AS batch", "committed_at AS place"
            )
        commits = sorted(
            history.where("operation IS NOT NULL").collect(), key=lambda row: row.place, reverse=True
        )
        return [row.batch for row in takewhile(lambda row: row.operation in _KEEPS_ROWS, commits)]


def _spelled(partition: Row) -> str:
    return "/".join(f"{name}={value}" for name, value in partition.asDict().items())
