"""Scoring inside the JVM: the tree is one array in the query plan, and one expression walks it.

Spark broadcasts the plan to its executors. A join or a CASE for each level would be plainer, but their
generated code outgrows what the JVM will compile, and then runs twenty times slower.
"""

from collections.abc import Collection, Sequence
from itertools import count

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.core.data.names import unused_name
from id3spark.core.growing.nodes import IS_NULL
from id3spark.core.model.tree import Tree
from id3spark.spark.columns import computed_apart, spark_type
from id3spark.spark.outputs import as_output
from id3spark.spark.tree_table import TreeTable, commonest_first, cuts_of, groups_of, slots_by_node

_DEEPEST = 64  # Every row takes this many steps, though they cost little once it has stopped.
_MOST_CONSTANTS = 1_500_000  # Each task unpacks them, at about a million a second.
_CONSTANTS_A_REASON = 8
_LONGEST_SEARCH = 60  # A value is found by going down its column's list, commonest first.
_MOST_CODE_BYTES = 5800  # By a rough count, which leaves room for the outputs.


def suits_jvm(tree: Tree, roles: Collection[str]) -> bool:
    """Whether this is the quicker way to get these outputs of the tree."""
    by_role = {"probability": len(tree.classes), "reason": _CONSTANTS_A_REASON}
    constants = slots_by_node(tree).sum() + tree.node_count * sum(by_role.get(role, 1) for role in roles)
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
    node = unused_name("_id3_node", [*frame.columns, *outputs.values()])
    named = [as_output(_output(tree, role, F.col(node)), tree, role, name) for role, name in outputs.items()]
    # Spark would project local rows before folding the constants, splitting them again for each row.
    reached = computed_apart(_node_reached(columns, tree, len(frame.columns)))
    return frame.select("*", reached.alias(node)).select("*", *named).drop(node)


def _output(tree: Tree, role: str, node: Column) -> Column:
    classes = len(tree.classes)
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
    table = TreeTable.of(tree)
    # Named only once, because Spark sends its tasks a copy for each mention.
    slots = _constant(pa.array(table.slots))

    def step(state: Column, _: Column) -> Column:
        by_group = [_slot(columns, tree, table, group, state) for group in table.groups]
        slot = _chosen(state, [table.first_states[group[0]] for group in table.groups], by_group)
        first = F.shiftright(state, table.operand_bits).cast("int")
        return _if(state < 0, state, slots[first + slot])

    start = F.lit(table.start).cast("bigint")
    return F.bitwise_not(F.aggregate(_steps(tree, width), start, step)).cast("int")


def _steps(tree: Tree, width: int) -> Column:
    """An array with an element for each level, for a table of `width` columns."""
    steps = F.array_repeat(F.lit(0), tree.depth)
    of_features = sum(45 if feature.type == pa.string() else 90 for feature in tree.features)
    code_bytes = 30 * width + of_features + 300 * len(groups_of(tree))
    # Spark 4.3 generates one method for the whole walk, and the JVM compiles none over 8,000 bytes. Spark
    # has no code for zip_with, so with that it evaluates the expression itself, which is then far quicker.
    return steps if code_bytes <= _MOST_CODE_BYTES else F.zip_with(steps, F.array(), lambda step, _: step)


def _slot(columns: list[Column], tree: Tree, table: TreeTable, group: list[int], state: Column) -> Column:
    """Which of its test's slots a row takes, at a test of a feature in this group."""
    feature = tree.features[group[0]]
    members = [F.lower(columns[i]) if tree.features[i].ignores_case else columns[i] for i in group]
    operand = state.bitwiseAND((1 << table.operand_bits) - 1).cast("int")
    if feature.type == pa.string():
        value = F.elt(operand + 1, *members)  # It takes only text, and makes less code.
    else:
        value = _chosen(state, table.first_states[group].tolist(), members)
    if pa.types.is_floating(feature.type):
        value = F.nanvl(value, F.lit(None).cast(spark_type(feature.type)))
    if feature.ordered:
        thresholds = _constant(pa.concat_arrays([cuts_of(tree.features[index]) for index in group]))
        return F.coalesce((value > thresholds[operand]).cast("int"), F.lit(IS_NULL))  # AT_MOST is 0, ABOVE 1.
    lists = [tree.features[index].compared.take(commonest_first(tree, index)) for index in group]
    # From 1, and 0 for a value that is absent.
    position = F.call_function("array_position", F.array(*map(_constant, lists))[operand], value).cast("int")
    return F.coalesce(position, _constant(pa.array([len(of) + 1 for of in lists], pa.int32()))[operand])


def _chosen(state: Column, first_states: Sequence[int], choices: Sequence[Column]) -> Column:
    """The last choice whose first state is at most `state`, found by halving."""
    if len(choices) == 1:
        return choices[0]
    half = len(choices) // 2
    earlier = _chosen(state, first_states[:half], choices[:half])
    return _if(state < int(first_states[half]), earlier, _chosen(state, first_states[half:], choices[half:]))


def _if(condition: Column, then: Column, otherwise: Column) -> Column:
    return F.call_function("if", condition, then, otherwise)  # Quicker to interpret than `when`.


def _constant(values: pa.Array) -> Column:
    """An array literal, sent as one string that Spark splits once. A call for each value is too slow."""
    kind = f"array<{spark_type(values.type)}>"
    if not len(values):
        return F.array().cast(kind)
    texts = values.cast(pa.string()).to_pylist()
    joined = "".join(texts)
    separator = "," if "," not in joined else next(c for c in map(chr, count(0xE000)) if c not in joined)
    return F.split(F.lit(separator.join(texts)), separator).cast(kind)
