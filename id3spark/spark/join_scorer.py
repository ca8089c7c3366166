"""Scoring inside the JVM. The tree's branches are broadcast as one table, which rows join once a level."""

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.core.arrays import Array
from id3spark.core.data.features import Feature
from id3spark.core.data.values import INSTANT, type_name
from id3spark.core.growing.nodes import ABOVE, AT_MOST, BY_VALUE, IS_NULL, LEAF
from id3spark.core.model.tree import Tree
from id3spark.spark.local_tables import local_table
from id3spark.spark.outputs import as_output, output_type

_DEEPEST = 12
_MOST_BRANCHES = 200_000
_MOST_PROBABILITIES = 2_000_000
_MOST_COPIED_COLUMNS = 3_000  # Each join of a wide table copies its rows.

# What a row carries from level to level, and the same for the child in the table of branches.
_NODE, _FEATURE, _KEY = "_id3_node", "_id3_feature", "_id3_key"
_PARENT, _BRANCH, _NEXT = "_id3_parent", "_id3_branch", "_next"


def suits_joins(tree: Tree, width: int) -> bool:
    """Whether joins are the quicker way for this tree on a table of `width` columns."""
    return (
        tree.depth <= _DEEPEST
        and len(tree.nodes.edge_key) <= _MOST_BRANCHES
        and tree.probabilities.size <= _MOST_PROBABILITIES
        and tree.depth * width <= _MOST_COPIED_COLUMNS
    )


def score_by_joins(frame: DataFrame, columns: list[Column], tree: Tree, outputs: dict[str, str]) -> DataFrame:
    """`columns` are the frame's, one for each of the tree's features and of its type."""
    nodes = np.arange(tree.node_count)
    table = {f"_id3_{role}": tree.outputs(role, nodes) for role in outputs}
    types = {f"_id3_{role}": output_type(tree, role) for role in outputs}
    results = local_table(frame.sparkSession, {_PARENT: pa.array(nodes, pa.int32()), **table}, types)
    scored = _with_node(frame, columns, tree).join(
        F.broadcast(results), F.col(_NODE) == F.col(_PARENT), "left"
    )
    named = [as_output(F.col(f"_id3_{role}"), tree, role, name) for role, name in outputs.items()]
    return scored.select("*", *named).drop(_NODE, _PARENT, *table)


def _with_node(frame: DataFrame, columns: list[Column], tree: Tree) -> DataFrame:
    if not tree.depth:
        return frame.select("*", F.lit(0).alias(_NODE))
    kinds = list(dict.fromkeys(feature.type for feature in tree.features if feature.ordered))
    limits = {kind: f"_id3_limit{index}" for index, kind in enumerate(kinds)}
    tests = {
        _NODE: pa.array(np.arange(tree.node_count, dtype=np.int32)),
        _FEATURE: pa.array(tree.nodes.feature, pa.int32(), mask=tree.nodes.feature == LEAF),
        **{
            name: _values_as_text(tree, tree.nodes.feature, tree.nodes.cut, kind)
            for kind, name in limits.items()
        },
    }
    types = {name: type_name(kind) for kind, name in limits.items()}
    branches = F.broadcast(_branches(frame, tree, tests, types))
    keys = [_key(column, feature, limits) for column, feature in zip(columns, tree.features, strict=True)]

    carried = {name: F.col(name + _NEXT) for name in tests} | {_NODE: F.coalesce(_NODE + _NEXT, _NODE)}
    # A row that has stopped has a null feature, and so a null key that matches nothing at no cost.
    parent = F.when(F.col(_FEATURE).isNotNull(), F.col(_NODE) * 2 + F.col(_KEY).isNull().cast("int"))
    follows = (parent == F.col(_PARENT)) & (F.coalesce(_KEY, F.lit("")) == F.col(_BRANCH))
    frame = frame.withColumns(
        {name: F.lit(of[0].as_py()).cast(types.get(name, "int")) for name, of in tests.items()}
    )
    cases = [(F.col(_FEATURE) == index, key) for index, key in enumerate(keys)]
    for depth in range(tree.depth):
        first, *others = np.setdiff1d(tree.nodes.feature[tree.node_depths == depth], [LEAF]).tolist()
        key = F.when(*cases[first])
        for index in others:
            key = key.when(*cases[index])
        joined = frame.withColumn(_KEY, key).join(branches, follows, "left")
        frame = joined.withColumns(carried).drop(_KEY, _PARENT, _BRANCH, *(name + _NEXT for name in tests))
    return frame.drop(_FEATURE, *limits.values())


def _key(column: Column, feature: Feature, limits: dict[pa.DataType, str]) -> Column:
    """The text that picks a row's branch at a node that tests this feature; null for null and NaN."""
    if pa.types.is_floating(feature.type):
        column = F.nanvl(column, F.lit(None).cast(type_name(feature.type)))
    if not feature.ordered:
        return _spelled(column, feature.type)
    side = F.when(column > F.col(limits[feature.type]), str(ABOVE))
    return side.when(column.isNotNull(), str(AT_MOST))


def _spelled(value: Column, kind: pa.DataType) -> Column:
    """A category as text. Spark spells the tree's values and the rows' values alike, so the two agree."""
    if kind == pa.string():
        return value
    if kind == INSTANT:
        value = F.unix_micros(value)  # Local time repeats when the clocks go back.
    elif pa.types.is_floating(kind):
        value = value.cast("double") + 0.0  # Turns -0.0 into 0.0.
    return value.cast("string")


def _branches(frame: DataFrame, tree: Tree, tests: dict[str, pa.Array], types: dict[str, str]) -> DataFrame:
    """A row for each branch: twice its parent, plus one if it is null's; its key; and its child's test."""
    child, key = tree.nodes.edge_child, tree.nodes.edge_key
    parent = tree.nodes.parent[child]
    feature, by_value = tree.nodes.feature[parent], tree.nodes.cut[parent] == BY_VALUE
    null_codes = np.array([tested.null_code for tested in tree.features])
    is_null = key == np.where(by_value, null_codes[feature], IS_NULL)
    kinds = dict.fromkeys(tested.type for tested in tree.features if not tested.ordered)
    values = {f"value{index}": kind for index, kind in enumerate(kinds)}
    table = local_table(
        frame.sparkSession,
        {
            _PARENT: pa.array(parent * 2 + is_null, pa.int32()),
            "side": pa.array(key, mask=by_value | is_null).cast(pa.string()),
            **{
                name: _values_as_text(tree, feature, np.where(by_value, key, -1), of)
                for name, of in values.items()
            },
            **{name + _NEXT: of_nodes.take(child) for name, of_nodes in tests.items()},
        },
        {name + _NEXT: kind for name, kind in types.items()}
        | {name: type_name(of) for name, of in values.items()},
    )
    branch = F.coalesce("side", *(_spelled(F.col(name), kind) for name, kind in values.items()), F.lit(""))
    return table.select(_PARENT, branch.alias(_BRANCH), *(name + _NEXT for name in tests))


def _values_as_text(tree: Tree, features: Array, codes: Array, kind: pa.DataType) -> pa.Array:
    """The value with each code of each feature, where there is one and it has this type; otherwise null."""
    texts = [
        f.values.cast(pa.string()) if f.type == kind else pa.array([], pa.string()) for f in tree.features
    ]
    sizes = np.array([len(text) for text in texts])
    absent = (features == LEAF) | (codes < 0) | (codes >= sizes[features])
    return pa.concat_arrays(texts).take(pa.array((np.cumsum(sizes) - sizes)[features] + codes, mask=absent))
