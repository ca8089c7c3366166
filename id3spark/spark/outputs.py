"""The names and metadata of scoring's output columns."""

from pyspark.sql import Column

from id3spark.core.data.values import as_text
from id3spark.core.model.tree import Tree

CLASSES_KEY = "id3spark.classes"


def as_output(column: Column, tree: Tree, role: str, name: str) -> Column:
    """The column under its name. Probabilities carry the order of the classes, as text, for evaluators."""
    if role != "probability":
        return column.alias(name)
    return column.alias(name, metadata={CLASSES_KEY: [as_text(value) for value in tree.classes]})
