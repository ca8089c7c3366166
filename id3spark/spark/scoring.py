"""Scoring a Spark DataFrame: inside the JVM where that is quick and exact, otherwise in Python tasks."""

from pyspark.sql import DataFrame

from id3spark.core.data.names import ColumnNames
from id3spark.core.data.values import canonical_type
from id3spark.core.errors import ID3Error
from id3spark.core.model.tree import Tree
from id3spark.spark.columns import arrow_type, comparable
from id3spark.spark.jvm_scorer import score_in_jvm, suits_jvm
from id3spark.spark.udf_scorer import score_in_python


def score(frame: DataFrame, tree: Tree, outputs: dict[str, str]) -> DataFrame:
    """Every row and column of the frame, and the outputs: a column name for each role."""
    fields = frame.schema.fields
    names = [field.name for field in fields]
    if clash := ColumnNames(names).first_clash(outputs.values()):
        raise ID3Error(
            f"The output column {clash!r} exists already. Drop or rename it, or give the output "
            "another name (predictionCol, probabilityCol, leafCol, reasonCol, unseenCol)."
        )
    positions = tree.find_columns(names)
    kinds = [arrow_type(fields[position]) for position in positions]
    for feature, kind in zip(tree.features, kinds, strict=True):
        if isinstance(kind, str):
            raise ID3Error(
                f"Column {feature.name!r} is {kind}, which a tree cannot test. Give it as it was in training."
            )
        feature.check_readable(kind)

    source, columns = comparable(frame, positions)
    # Conversions between types have one definition, the core's, so only Python makes them.
    same_types = all(
        canonical_type(kind) == feature.type for feature, kind in zip(tree.features, kinds, strict=True)
    )
    if not tree.features or (same_types and suits_jvm(tree, outputs)):
        scored = score_in_jvm(source, columns, tree, outputs)
    else:
        scored = score_in_python(source, columns, kinds, tree, outputs)
    return scored if source is frame else scored.toDF(*names, *outputs.values())
