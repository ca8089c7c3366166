"""A tree as one table of numbers, in which each step of a row is a single look-up."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array, run_starts
from id3spark.core.data.features import Feature
from id3spark.core.growing.nodes import ABOVE, AT_MOST, BY_VALUE, LEAF
from id3spark.core.model.tree import Tree

FIELD_BITS = 21  # Of a state's first slot, and of its operand.
_THRESHOLD_SLOTS = 3


@dataclass(frozen=True)
class TreeTable:
    """Each test owns a run of slots, and a slot holds the state that a row has after taking it.

    An ordered test has a slot for each branch. A categorical one has a slot for an unseen value, one for each
    value (commonest first), and one for null.

    The state of a row that has stopped is ~node. Otherwise its bits hold, from the top: the rank of the
    tested feature, the test's first slot, and an operand. An ordered test's operand is the place of its
    threshold among all those of its group; a categorical test's is the place of its feature in the group.
    """

    slots: Array
    level_starts: list[int]  # The first slot of each depth; last, their number.
    start: int
    groups: list[list[int]]  # Features of one kind and type, which can share a piece of code.
    first_states: Array  # (features,) the least state that tests each; ranks follow the order of `groups`

    @classmethod
    def of(cls, tree: Tree) -> Self:
        nodes, sizes, groups = tree.nodes, slots_by_node(tree), groups_of(tree)
        first_states, first_operands = np.zeros((2, len(tree.features)), np.int64)
        first_states[np.concatenate(groups)] = np.arange(len(tree.features)) << 2 * FIELD_BITS
        for group in groups:
            spans = [len(cuts_of(tree.features[i])) if tree.features[i].ordered else 1 for i in group]
            first_operands[group] = np.cumsum(spans) - spans

        first_slot, tests = np.cumsum(sizes) - sizes, np.flatnonzero(nodes.feature != LEAF)
        feature, cut = nodes.feature[tests], nodes.cut[tests]
        operands = first_operands[feature] + np.where(cut == BY_VALUE, 0, cut)
        state = ~np.arange(len(nodes))
        state[tests] = first_states[feature] | first_slot[tests] << FIELD_BITS | operands

        slots = np.repeat(~tests, sizes[tests])  # Without a branch, the row stops.
        slots[first_slot[nodes.parent[nodes.edge_child]] + _slots_of_edges(tree)] = state[nodes.edge_child]
        # Null against every value has no threshold: whatever its operand, both sides go the same way.
        uncut = first_slot[tests[cut == np.array([len(each.values) for each in tree.features])[feature]]]
        slots[uncut + ABOVE] = slots[uncut + AT_MOST]
        level_starts = first_slot[run_starts(tree.node_depths)].tolist()
        return cls(slots, level_starts, int(state[0]), groups, first_states)


def groups_of(tree: Tree) -> list[list[int]]:
    groups: dict[tuple[bool, pa.DataType], list[int]] = {}
    for index, feature in enumerate(tree.features):
        groups.setdefault((feature.ordered, feature.type), []).append(index)
    return list(groups.values())


def slots_by_node(tree: Tree) -> Array:
    sizes = [_THRESHOLD_SLOTS if feature.ordered else len(feature.values) + 2 for feature in tree.features]
    return np.array([*sizes, 0]).take(tree.nodes.feature)


def cuts_of(feature: Feature) -> pa.Array:
    """An ordered feature's thresholds, and a zero of their type for the test that has none."""
    zero = pa.Array.from_buffers(feature.type, 1, [None, pa.py_buffer(bytes(feature.type.byte_width))])
    return pa.concat_arrays([feature.values, zero])


def commonest_first(tree: Tree, index: int) -> Array:
    """The codes of a categorical feature's values, in the order of their slots."""
    return np.argsort(-tree.training_counts[index][:-1], kind="stable")


def _slots_of_edges(tree: Tree) -> Array:
    slots, tested = tree.nodes.edge_key.copy(), tree.nodes.feature[tree.nodes.parent[tree.nodes.edge_child]]
    for index, feature in enumerate(tree.features):
        if not feature.ordered:
            own = tested == index
            slots[own] = (
                np.append(np.argsort(commonest_first(tree, index)), feature.null_code)[slots[own]] + 1
            )
    return slots
