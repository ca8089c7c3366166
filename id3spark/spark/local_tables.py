"""Small tables from the driver, as DataFrames."""

from typing import Any

import pyarrow as pa
from pyspark import __version__ as pyspark_version
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema


def local_table(spark: SparkSession, columns: dict[str, pa.Array], casts: dict[str, str]) -> DataFrame:
    """A frame of these columns, those in `casts` cast to the Spark type named there."""
    table: Any = pa.table(columns)
    schema = from_arrow_schema(table.schema)
    if pyspark_version.startswith("3."):  # Takes no Arrow table.
        table = list(zip(*(column.to_pylist() for column in columns.values()), strict=True))
    frame = spark.createDataFrame(table, schema, verifySchema=False)
    return (
        frame.withColumns({name: F.col(name).cast(kind) for name, kind in casts.items()}) if casts else frame
    )
