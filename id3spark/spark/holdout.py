"""Choosing the rows that training does not see."""

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import BooleanType, StructField

from id3spark.core.data.names import unused_name
from id3spark.core.errors import ID3Error, some
from id3spark.spark.columns import arrow_type, comparable
from id3spark.spark.failures import first_line

_DRAWS = 1 << 40


def with_holdout(
    frame: DataFrame, share: float | None = None, where: str | None = None
) -> tuple[DataFrame, str]:
    """The frame with one more column, true for held-out rows and never null, and that column's name.

    Give either the `share` of rows, which are then chosen by their content and so are the same in any order
    and partitioning, or `where`, a Spark SQL condition.
    """
    name = unused_name("_id3_held_out", frame.columns)
    if where is not None and share is None:
        return _by_condition(frame, where, name), name
    if share is None or where is not None:
        raise ID3Error("A hold-out takes either a share of the rows or a condition. Give exactly one.")
    if not 0 < share < 1:
        raise ID3Error(f"The hold-out share is {share}. Set it above 0 and below 1, such as 0.2.")
    return _by_share(frame, share, name), name


def _by_share(frame: DataFrame, share: float, name: str) -> DataFrame:
    fields = frame.schema.fields
    source, columns = comparable(frame, range(len(fields)))
    # Spark's hash skips nulls, so without the flags (null, "a") and ("a", null) would pass for copies.
    content = F.xxhash64(*map(_hashable, columns, fields), *(column.isNull() for column in columns))
    # Identical rows are numbered, so that each copy gets its own draw. Which copy gets which cannot matter.
    copy = F.row_number().over(Window.partitionBy(name).orderBy(name))
    draw = F.pmod(F.xxhash64(name, copy), F.lit(_DRAWS))
    marked = source.select("*", content.alias(name)).withColumn(name, draw < round(share * _DRAWS))
    return marked if source is frame else marked.toDF(*frame.columns, name)


def _hashable(column: Column, field: StructField) -> Column:
    """Spark refuses to hash a map or a variant, and skips the nulls inside an array or a struct."""
    return F.to_json(F.struct(column.alias("value"))) if isinstance(arrow_type(field), str) else column


def _by_condition(frame: DataFrame, where: str, name: str) -> DataFrame:
    try:
        condition = F.expr(where)
        kinds = [field.dataType for field in frame.select(condition).schema]
        if kinds == [BooleanType()]:
            marked = frame.select("*", F.coalesce(condition, F.lit(False)).alias(name))
            marked.schema  # noqa: B018  Connect looks only when asked.
            return marked
        cause = "it is not true or false"
    except AnalysisException as error:
        cause = first_line(error)
    raise ID3Error(
        f"The hold-out condition {where!r} cannot be used: {cause}. "
        f"Write a Spark SQL condition on {some(frame.columns)}."
    )
