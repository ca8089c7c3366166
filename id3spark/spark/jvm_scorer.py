"""Scoring inside the JVM: the tree is one array in the query plan, and one expression walks it.

Spark broadcasts the plan to its executors. A join or a CASE for each level would be plainer, but their
generated code outgrows what the JVM will compile, and then runs twenty times slower.
"""

from dataclasses import dataclass
from itertools import count

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.core.arrays import Array
from id3spark.core.data.features import Feature
from id3spark.core.data.values import type_name
from id3spark.core.growing.nodes import ABOVE, AT_MOST, BY_VALUE, IS_NULL, LEAF
from id3spark.core.model.tree import Tree
from id3spark.spark.outputs import as_output

_DEEPEST = 64  # Every row takes this many steps, though they cost little once it has stopped.
_MOST_CONSTANTS = 600_000  # Each task unpacks them.
_LONGEST_SEARCH = 60  # A value is found by going down its column's list, commonest first.
_MOST_CODE_BYTES = 6500
_NODE = "_id3_node"

# A test is a header and a run of slots. An ordered test's header is its cut, and it has a slot for each
# branch. A categorical one has a slot for an unseen value, one for each value, and one for null; if it tests
# text, its header says which of the text columns.
_THRESHOLD_SLOTS = 3


@dataclass(frozen=True)
class _Program:
    """A row's state is the first slot of the test that it is at, or ~node once it has stopped."""

    slots: Array  # The state that each slot leads to.
    start: int
    bounds: Array  # (groups,) tests are in order of their group, and each group's begin here


def suits_jvm(tree: Tree) -> bool:
    """Whether this is the quicker way to score with the tree."""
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
        and _sizes(tree).sum() + tree.probabilities.size <= _MOST_CONSTANTS
        and comparisons <= _LONGEST_SEARCH * max(tree.depth, 1) * tree.rows[0]
    )


def score_in_jvm(frame: DataFrame, columns: list[Column], tree: Tree, outputs: dict[str, str]) -> DataFrame:
    """`columns` are the frame's, one for each of the tree's features and of its type."""
    named = [as_output(_output(tree, role), tree, role, name) for role, name in outputs.items()]
    # Spark would project local rows before folding the constants, splitting them again for each row.
    node = F.explode_outer(F.array(_node_reached(columns, tree, len(frame.columns)))).alias(_NODE)
    return frame.select("*", node).select("*", *named).drop(_NODE)


def _output(tree: Tree, role: str) -> Column:
    node, classes = F.col(_NODE), len(tree.classes)
    if role == "prediction":
        return _constant(tree.label.values)[_constant(pa.array(tree.predicted, pa.int32()))[node]]
    if role == "probability":
        return F.slice(_constant(pa.array(tree.probabilities.ravel())), node * classes + 1, classes)
    if role == "reason":
        return _constant(tree.outputs(role, np.arange(tree.node_count)))[node]
    if role == "unseen":
        names = _constant(pa.array([feature.name for feature in tree.features], pa.string()))
        return F.get(names, _constant(pa.array(tree.nodes.feature))[node])
    return node


def _node_reached(columns: list[Column], tree: Tree, width: int) -> Column:
    if not tree.depth:
        return F.lit(0)
    groups = _groups(tree)
    program = _program(tree, groups)
    slots = _constant(pa.array(program.slots, pa.int32()))

    def step(state: Column, _: Column) -> Column:
        header = slots[state - 1]

        def slot(first: int, last: int) -> Column:
            """Find the test's group among those from `first` to `last` by halving."""
            if first == last:
                return _slot(columns, tree, groups[first], header)
            middle = (first + last + 1) // 2
            earlier = state < int(program.bounds[middle])
            return _if(earlier, slot(first, middle - 1), slot(middle, last))

        return _if(state < 0, state, slots[state + slot(0, len(groups) - 1)])

    return F.bitwise_not(F.aggregate(_steps(tree, width), F.lit(program.start), step))


def _groups(tree: Tree) -> list[list[int]]:
    """Features that share one piece of the expression: all the text ones, which keeps its code small."""
    texts = [index for index, feature in enumerate(tree.features) if feature.type == pa.string()]
    others = [[index] for index, feature in enumerate(tree.features) if feature.type != pa.string()]
    return [texts, *others] if texts else others


def _steps(tree: Tree, width: int) -> Column:
    """An array with an element for each level, for a table of `width` columns."""
    steps = F.array_repeat(F.lit(0), tree.depth)
    ordered = sum(feature.ordered for feature in tree.features)
    code_bytes = 100 * width + 60 * len(tree.features) + 150 * len(_groups(tree)) + 170 * ordered
    # Spark 4.3 generates one method for the whole walk, and the JVM compiles none over 8,000 bytes. Spark
    # has no code for zip_with, so with that it evaluates the expression itself, which is then far quicker.
    return steps if code_bytes <= _MOST_CODE_BYTES else F.zip_with(steps, F.array(), lambda step, _: step)


def _slot(columns: list[Column], tree: Tree, group: list[int], header: Column) -> Column:
    """Which of its test's slots a row takes, at a test of a feature in this group."""
    feature, value = tree.features[group[0]], columns[group[0]]
    if pa.types.is_floating(feature.type):
        value = F.nanvl(value, F.lit(None).cast(type_name(feature.type)))
    if feature.ordered:
        side = _if(value > F.get(_constant(feature.values), header), F.lit(ABOVE), F.lit(AT_MOST))
        return _if(value.isNull(), F.lit(IS_NULL), side)
    lists = [_constant(tree.features[index].values.take(_commonest_first(tree, index))) for index in group]
    values = F.array(*lists)[header]
    if len(group) > 1:
        value = F.elt(header + 1, *(columns[index] for index in group))
    position = F.call_function("array_position", values, value).cast("int")  # From 1; 0 if it is absent.
    return F.coalesce(position, F.size(values) + 1)


def _if(condition: Column, then: Column, otherwise: Column) -> Column:
    return F.call_function("if", condition, then, otherwise)  # Quicker to interpret than `when`.


def _commonest_first(tree: Tree, index: int) -> Array:
    return np.argsort(-tree.training_counts[index][:-1], kind="stable")


def _sizes(tree: Tree) -> Array:
    """The length of each node's test, with its header."""

    def size(feature: Feature) -> int:
        return 1 + (_THRESHOLD_SLOTS if feature.ordered else len(feature.values) + 2)

    return np.array([*map(size, tree.features), 0]).take(tree.nodes.feature)


def _program(tree: Tree, groups: list[list[int]]) -> _Program:
    nodes, sizes = tree.nodes, _sizes(tree)
    group_of, place_in_group = np.zeros((2, len(tree.features)), np.int64)
    for number, group in enumerate(groups):
        group_of[group], place_in_group[group] = number, np.arange(len(group))
    tests = np.flatnonzero(nodes.feature != LEAF)
    tests = tests[np.argsort(group_of[nodes.feature[tests]], kind="stable")]
    state = ~np.arange(len(nodes))
    state[tests] = np.cumsum(sizes[tests]) - sizes[tests] + 1
    slots = np.repeat(~tests, sizes[tests])  # Without a branch, the row stops.
    cut = nodes.cut[tests]
    slots[state[tests] - 1] = np.where(cut == BY_VALUE, place_in_group[nodes.feature[tests]], cut)

    parent, slot = nodes.parent[nodes.edge_child], nodes.edge_key.copy()
    for index, feature in enumerate(tree.features):
        if not feature.ordered:
            own = nodes.feature[parent] == index
            of_code = np.append(np.argsort(_commonest_first(tree, index)), feature.null_code) + 1
            slot[own] = of_code[slot[own]]
    slots[state[parent] + slot] = state[nodes.edge_child]
    firsts = np.searchsorted(group_of[nodes.feature[tests]], np.arange(len(groups)))
    return _Program(slots, int(state[0]), state[tests[firsts]])


def _constant(values: pa.Array) -> Column:
    """An array literal, sent as one string that Spark splits once. A call for each value is too slow."""
    kind = f"array<{type_name(values.type)}>"
    if not len(values):
        return F.array().cast(kind)
    texts = values.cast(pa.string()).to_pylist()
    joined = "".join(texts)
    separator = "," if "," not in joined else next(c for c in map(chr, count(0xE000)) if c not in joined)
    return F.split(F.lit(separator.join(texts)), separator).cast(kind)
