"""Scoring inside the JVM, where a tree's outputs are constants that are looked up by node."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.core.data.names import unused_name
from id3spark.core.model.tree import Tree
from id3spark.spark.columns import constant
from id3spark.spark.jvm_walk import walked
from id3spark.spark.outputs import as_output
from id3spark.spark.tree_table import slots_by_node

_DEEPEST = 64  # Every row takes this many steps, though they cost little once it has stopped.
_MOST_CONSTANTS = 1_500_000  # Each task unpacks about a million a second. Under 2**FIELD_BITS.
_CONSTANTS_A_REASON = 8
_LONGEST_SEARCH = 60  # A value is found by going down its column's list, commonest first.


def suits_jvm(tree: Tree, roles: Collection[str]) -> bool:
    """Whether this is the quicker way to get these outputs of the tree."""
    by_role = {"probability": len(tree.classes), "reason": _CONSTANTS_A_REASON}
    of_outputs = tree.node_count * sum(by_role.get(role, 1) for role in roles)
    of_values = tree.depth * sum(len(feature.values) for feature in tree.features)  # A copy for each level.
    constants = slots_by_node(tree).sum() + of_outputs + of_values
    comparisons = sum(
        np.sort(counts)[::-1]
        @ np.arange(len(counts))
        / counts.sum()
        * tree.rows[tree.nodes.feature == index].sum()
        for index, (feature, counts) in enumerate(zip(tree.features, tree.training_counts, strict=True))
        if not feature.ordered
    )
    return (
        tree.depth <= _DEEPEST
        and constants <= _MOST_CONSTANTS
        and comparisons <= _LONGEST_SEARCH * max(tree.depth, 1) * tree.rows[0]
    )


def score_in_jvm(frame: DataFrame, columns: list[Column], tree: Tree, outputs: dict[str, str]) -> DataFrame:
    """`columns` are the frame's, one for each of the tree's features and of its type."""
    state = unused_name("_id3_state", [*frame.columns, *outputs.values()])
    node = F.bitwise_not(F.col(state)).cast("int")
    named = [as_output(_output(tree, role, node), tree, role, name) for role, name in outputs.items()]
    return walked(frame, columns, tree, state).select("*", *named).drop(state)


def _output(tree: Tree, role: str, node: Column) -> Column:
    classes = len(tree.classes)
    if role == "prediction":
        return constant(tree.label.values)[constant(pa.array(tree.predicted, pa.int32()))[node]]
    if role == "probability":
        return F.slice(constant(pa.array(tree.probabilities.ravel())), node * classes + 1, classes)
    if role == "reason":
        return constant(tree.outputs(role, np.arange(tree.node_count)))[node]
    if role == "unseen":
        names = constant(pa.array([feature.name for feature in tree.features], pa.string()))
        return F.get(names, constant(pa.array(tree.nodes.feature))[node])
    return node
