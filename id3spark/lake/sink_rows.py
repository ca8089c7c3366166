"""Getting a run's rows ready for a sink."""

import hashlib
import logging
from collections.abc import Mapping, Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from id3spark.core.data.names import folded
from id3spark.core.errors import ID3Error, some, suggestion
from id3spark.lake.target import Target
from id3spark.spark.columns import by_name

# Spark's default drops microseconds from text formats.
EXACT_TIMES = {
    "timestampformat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
    "timestampntzformat": "yyyy-MM-dd'T'HH:mm:ss.SSSSSS",
}


def stamped(frame: DataFrame, stamp: Mapping[str, str]) -> DataFrame:
    """Give every row the stamp's values. A column that the rows already have must agree with it."""
    for name, value in stamp.items():
        if name.lower() in folded(frame.columns):
            own = frame.select(by_name(name))
            if other := own.where(
                ~by_name(name).eqNullSafe(F.lit(value).cast(own.schema[0].dataType))
            ).first():
                raise ID3Error(
                    f"--partition {name}={value} would overwrite the rows' own {name} of {other[0]}. "
                    f"Pick that partition's rows with --where, or use --partition-by {name} "
                    "--mode replace-partitions."
                )
        frame = frame.withColumn(name, F.lit(value))
    return frame


def check_partition_columns(frame: DataFrame, names: Sequence[str]) -> None:
    """Refuse partition columns that the rows lack, or that are all they have."""
    for name in names:
        if name.lower() not in folded(frame.columns):
            raise ID3Error(
                f"The output is partitioned by {name!r}, which is not among its columns. "
                f"Pass --partition {name}=VALUE or --keep {name}. {suggestion(name, frame.columns)}"
            )
    if len(names) == len(frame.columns):
        raise ID3Error("Every column of the output is a partition column. Leave one out of --partition-by.")


def check_same_columns(target: Target, new: Sequence[str], existing: Sequence[str]) -> None:
    """Refuse rows that would leave a table with two sets of columns."""
    if folded(new) != folded(existing):
        raise ID3Error(
            f"{target.location} has the columns {some(existing, 40)}, and this run has {some(new, 40)}. "
            "Write the same columns, or choose another output."
        )


def fitted(frame: DataFrame, target: Target, schema: StructType) -> DataFrame:
    """The rows in a table's order of columns, with the stamp in the table's types."""
    check_same_columns(target, sorted(frame.columns, key=str.lower), sorted(schema.names, key=str.lower))
    stamp = folded(target.partition)
    for name, value in stamp_values(frame, target, schema).items():
        frame = frame.withColumn(name, value)
    own = {field.name.lower(): field.dataType for field in frame.schema}
    for field in schema:
        kind = own[field.name.lower()].simpleString()
        if field.name.lower() not in stamp and kind != field.dataType.simpleString():
            raise ID3Error(
                f"Column {field.name!r} is {field.dataType.simpleString()} in {target.location} and {kind} "
                "in this run. Write the same types, or choose another output."
            )
    return frame.select(*(by_name(name).alias(name) for name in schema.names))


def stamp_values(frame: DataFrame, target: Target, schema: StructType) -> dict[str, Column]:
    """The stamp as constants of a table's types."""
    types = {field.name.lower(): field.dataType for field in schema}
    values = {name: F.lit(value).cast(types[name.lower()]) for name, value in target.partition.items()}
    for name, value in values.items():
        if frame.sparkSession.range(1).where(value.isNull()).count():
            raise ID3Error(
                f"--partition {name}={target.partition[name]} is not a {types[name.lower()].simpleString()}, "
                f"which that column of {target.location} is. Check the value."
            )
    return values


def batch_id(frame: DataFrame) -> str:
    """A name for these rows that does not depend on their order, by which a repeated append is known."""
    # JSON tells a null in one column from a null in the next, which hashing the columns does not.
    row = F.to_json(F.struct(*map(by_name, frame.columns)), {**EXACT_TIMES, "timezone": "UTC"})
    row_hash = F.xxhash64(row).cast("decimal(38,0)")
    count, total = frame.agg(F.count("*"), F.sum(row_hash)).collect()[0]
    return "batch-" + hashlib.sha256(f"{count} {total}".encode()).hexdigest()[:20]


def report_repeat(target: Target) -> None:
    """Say that an append was left out."""
    logging.getLogger(__name__).warning(
        "These very rows were appended to %s before, so they are not added again.", target.location
    )


def would_erase(target: Target, partition: str) -> ID3Error:
    """The error for a plain overwrite of a table that has other partitions."""
    return ID3Error(
        f"Overwriting {target.location} would erase its other partitions, such as {partition}. "
        "Pass --partition COL=VALUE or --mode replace-partitions, or delete the output yourself."
    )
