"""Arrow tables as Spark DataFrames, by way of Parquet, which keeps every type and value on every version."""

from uuid import uuid4

import pyarrow as pa
import pyarrow.parquet as pq


def as_frame(spark, table, folder):
    path = folder / f"{uuid4().hex}.parquet"
    pq.write_table(pa.table(table), path, store_schema=False)
    return spark.read.parquet(str(path))
