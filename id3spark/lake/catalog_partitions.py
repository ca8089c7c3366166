"""Telling a catalog which partitions a plain table has. A partition is named by its folder: `dt=a/k=1`."""

from pyspark.sql import SparkSession

from id3spark.core.data.names import quoted
from id3spark.core.exports.dialects import DIALECTS
from id3spark.lake.files import partition_of
from id3spark.lake.stage import Folder

_NULL_IN_FOLDERS = "__HIVE_DEFAULT_PARTITION__"


def register_partitions(folder: Folder, table: str, written: set[str]) -> None:
    """Add the partitions written, and forget those whose folders are gone.

    A full repair would also add the folders that DROP PARTITION leaves behind in an external table.
    """
    spark, names = folder.spark, {"table": table}
    before = _listed(spark, table)
    # Unlike ALTER TABLE, this never deletes files.
    spark.sql("MSCK REPAIR TABLE IDENTIFIER(:table) DROP PARTITIONS", names)
    after = _listed(spark, table)
    # A run on another partition may have had its folder out for a moment.
    returned = {
        partition for partition in before - after if folder.system.exists(f"{folder.uri}/{partition}")
    }
    if missing := sorted((written | returned) - after):
        spark.sql(f"ALTER TABLE IDENTIFIER(:table) ADD IF NOT EXISTS {' '.join(map(_spec, missing))}", names)


def _listed(spark: SparkSession, table: str) -> set[str]:
    return {row[0] for row in spark.sql("SHOW PARTITIONS IDENTIFIER(:table)", {"table": table}).collect()}


def _spec(partition: str) -> str:
    """Spark takes no parameters here, so the values are escaped."""
    pairs = (
        f"{quoted(column)} = {'NULL' if value == _NULL_IN_FOLDERS else DIALECTS['spark'].string(value)}"
        for column, value in partition_of(partition).items()
    )
    return f"PARTITION ({', '.join(pairs)})"
