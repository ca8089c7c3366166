"""Routing inside the JVM: each row steps through a table of numbers in the query plan.

Spark broadcasts the plan to its executors. A join or a CASE for each level would be plainer, but their
generated code outgrows the 8,000 bytes that the JVM will compile, and then runs twenty times slower.
"""

from collections.abc import Sequence
from itertools import pairwise

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, MapType, StructType

from id3spark.core.arrays import Array
from id3spark.core.growing.nodes import IS_NULL
from id3spark.core.model.tree import Tree
from id3spark.spark.columns import computed_apart, constant, spark_type
from id3spark.spark.tree_table import (
    FIELD_BITS,
    TreeTable,
    commonest_first,
    cuts_of,
    groups_of,
)

_MOST_CODE_BYTES = 5800  # Of one step, by a rough count that leaves room for the outputs.
_WIDEST_TO_UNROLL = 80  # A method takes 255 words of arguments, and a column up to three.


def walked(frame: DataFrame, columns: list[Column], tree: Tree, name: str) -> DataFrame:
    """The frame, with each row's last state in the column `name`.

    Every step is computed apart, or Spark would split the constants again for each row on the driver.
    """
    if not tree.depth:
        return frame.withColumn(name, computed_apart(F.lit(~0)))
    table, width = TreeTable.of(tree), _width(frame.schema)
    start = F.lit(table.start).cast("bigint")

    def slot_taken(state: Column) -> Column:
        by_group = [_slot(columns, tree, table, group, state) for group in table.groups]
        within = _chosen(state, [table.first_states[group[0]] for group in table.groups], by_group)
        return _field(F.shiftright(state, FIELD_BITS)) + within

    def step(state: Column, slots: Array, taken: Column) -> Column:
        # The slots are named only once, because Spark sends its tasks a copy for each mention.
        return _if(state < 0, state, constant(pa.array(slots))[taken])

    compiles = _code_bytes(tree, width) <= _MOST_CODE_BYTES
    if compiles and width <= _WIDEST_TO_UNROLL and not _compiles_loops(frame):
        # Each level becomes a method of its own.
        frame, taken = frame.withColumn(name, start), slot_taken(F.col(name))
        for first, end in pairwise(table.level_starts):
            stepped = step(F.col(name), table.slots[first:end], taken - first)
            frame = frame.withColumn(name, computed_apart(stepped))
        return frame

    levels = F.array_repeat(F.lit(0), tree.depth)
    if not compiles:  # Spark generates no code for zip_with, and its own interpreter is then far quicker.
        levels = F.zip_with(levels, F.array(), lambda level, _: level)
    last = F.aggregate(levels, start, lambda state, _: step(state, table.slots, slot_taken(state)))
    return frame.withColumn(name, computed_apart(last))


def _compiles_loops(frame: DataFrame) -> bool:
    """Whether this Spark generates code for `aggregate`. Interpreted, it takes three times as long."""
    return tuple(map(int, frame.sparkSession.version.split(".")[:2])) >= (4, 3)


def _code_bytes(tree: Tree, width: int) -> int:
    of_features = sum(45 if feature.type == pa.string() else 90 for feature in tree.features)
    return 30 * width + of_features + 300 * len(groups_of(tree))


def _width(kind: DataType) -> int:
    """The number of fields as Spark counts them, nested ones included."""
    if isinstance(kind, StructType):
        return sum(_width(field.dataType) for field in kind)
    if isinstance(kind, MapType):
        return _width(kind.keyType) + _width(kind.valueType)
    return _width(kind.elementType) if isinstance(kind, ArrayType) else 1


def _field(bits: Column) -> Column:
    return bits.bitwiseAND((1 << FIELD_BITS) - 1).cast("int")


def _slot(columns: list[Column], tree: Tree, table: TreeTable, group: list[int], state: Column) -> Column:
    """Which of its test's slots a row takes, at a test of a feature in this group."""
    feature = tree.features[group[0]]
    members = [F.lower(columns[i]) if tree.features[i].ignores_case else columns[i] for i in group]
    operand = _field(state)
    if feature.type == pa.string():
        value = F.elt(operand + 1, *members)  # It takes only text, and makes less code.
    else:
        value = _chosen(state, table.first_states[group].tolist(), members)
    if pa.types.is_floating(feature.type):
        value = F.nanvl(value, F.lit(None).cast(spark_type(feature.type)))
    if feature.ordered:
        thresholds = constant(pa.concat_arrays([cuts_of(tree.features[index]) for index in group]))
        return F.coalesce((value > thresholds[operand]).cast("int"), F.lit(IS_NULL))  # AT_MOST is 0, ABOVE 1.
    lists = [tree.features[index].compared.take(commonest_first(tree, index)) for index in group]
    # From 1, and 0 for a value that is absent.
    position = F.call_function("array_position", F.array(*map(constant, lists))[operand], value).cast("int")
    return F.coalesce(position, constant(pa.array([len(of) + 1 for of in lists], pa.int32()))[operand])


def _chosen(state: Column, first_states: Sequence[int], choices: Sequence[Column]) -> Column:
    """The last choice whose first state is at most `state`, found by halving."""
    if len(choices) == 1:
        return choices[0]
    half = len(choices) // 2
    earlier = _chosen(state, first_states[:half], choices[:half])
    return _if(state < int(first_states[half]), earlier, _chosen(state, first_states[half:], choices[half:]))


def _if(condition: Column, then: Column, otherwise: Column) -> Column:
    return F.call_function("if", condition, then, otherwise)  # Quicker to interpret than `when`.
