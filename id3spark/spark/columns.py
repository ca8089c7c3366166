"""Spark's columns and types, seen from the core."""

from collections.abc import Sequence
from itertools import count

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import CharType, NullType, StringType, StructField, VarcharType

from id3spark.core.data.names import folded, quoted
from id3spark.core.data.values import INSTANT, named_type, type_name

_TEXT = (StringType, CharType, VarcharType, NullType)


def arrow_type(field: StructField) -> pa.DataType | str:
    """The column's type in Arrow; or its name, if a tree cannot test it."""
    name = "string" if isinstance(field.dataType, _TEXT) else field.dataType.simpleString()
    kind = named_type(name)
    return field.dataType.typeName() if kind is None else kind


def spark_type(kind: pa.DataType) -> str:
    """The type, for Spark's parser. There, what plain `timestamp` means depends on a setting."""
    return "timestamp_ltz" if kind == INSTANT else type_name(kind)


def schema_of(frame: DataFrame) -> list[tuple[str, pa.DataType | str]]:
    return [(field.name, arrow_type(field)) for field in frame.schema]


def fields_at(frame: DataFrame, positions: Sequence[int]) -> list[StructField]:
    fields = frame.schema.fields  # Connect copies the whole schema each time that it is asked.
    return [fields[position] for position in positions]


def by_name(name: str) -> Column:
    """The column of exactly this name, whatever characters it holds."""
    return F.col(quoted(name))


def computed_apart(column: Column) -> Column:
    """The same value, in a step of the plan that the optimiser will neither merge nor run by itself."""
    return F.explode_outer(F.array(column))


def comparable(frame: DataFrame, positions: Sequence[int]) -> tuple[DataFrame, list[Column]]:
    """A frame, and its columns at these positions with their strings free of collation and padding.

    That frame is the one given, unless its names are ambiguous: then its columns are named by position.
    """
    fields = frame.schema.fields
    names = [field.name for field in fields]
    if len(set(folded(names))) < len(names):
        names = [f"_id3_input{position}" for position in range(len(names))]
        frame = frame.toDF(*names)
    return frame, [_plain_text(by_name(names[position]), fields[position]) for position in positions]


def _plain_text(column: Column, field: StructField) -> Column:
    if isinstance(field.dataType, _TEXT) and field.dataType != StringType():
        column = column.cast(StringType())
    declared = field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", field.dataType.simpleString())
    return F.rtrim(column) if declared.startswith("char(") else column


def is_connect(spark: SparkSession) -> bool:
    return type(spark).__module__.startswith("pyspark.sql.connect")


def constant(values: pa.Array) -> Column:
    """An array literal, sent as one string that Spark splits once. A call for each value is too slow."""
    kind = f"array<{spark_type(values.type)}>"
    if not len(values):
        return F.array().cast(kind)
    texts = values.cast(pa.string()).to_pylist()
    joined = "".join(texts)
    separator = "," if "," not in joined else next(c for c in map(chr, count(0xE000)) if c not in joined)
    return F.split(F.lit(separator.join(texts)), separator).cast(kind)
