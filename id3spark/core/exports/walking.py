"""Going over a tree for an export: how deep, in what order, and with which conditions."""

from collections.abc import Callable, Iterator
from numbers import Integral
from typing import TypeVar

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.errors import ID3Error
from id3spark.core.model.conditions import Condition
from id3spark.core.model.parts import TreeParts
from id3spark.core.model.reasons import distinct_conditions

Form = TypeVar("Form")


def check_count(name: str, value: int | None) -> None:
    """Refuse an argument that is neither None nor a count."""
    if value is not None and (isinstance(value, bool) or not isinstance(value, Integral) or value < 0):
        raise ID3Error(f"{name} is {value!r}. Give a whole number, 0 or more, or leave it out.")


def depth_limit(tree: TreeParts, max_depth: int | None, nodes: int) -> int:
    """`max_depth`; or else the greatest depth, and at least 1, that shows at most this many nodes."""
    check_count("max_depth", max_depth)
    if max_depth is not None:
        return max_depth
    return tree.depth if tree.node_count <= nodes else max(int(tree.node_depths[nodes]) - 1, 1)


def nodes_within(tree: TreeParts, depth: int) -> int:
    """How many nodes lie at this depth or above. They are the first so many."""
    return int(np.searchsorted(tree.node_depths, depth, "right"))


def first_children(tree: TreeParts, count: int) -> Array:
    """Among the first `count` nodes, the children of node n run from entry n up to entry n + 1."""
    return np.searchsorted(tree.nodes.parent[:count], np.arange(count + 1))


def depth_first(tree: TreeParts, count: int) -> Iterator[tuple[int, int, bool]]:
    """The first `count` nodes in reading order: each with its depth, and whether it is a last child."""
    first = first_children(tree, count).tolist()
    waiting = [(0, 0, True)]
    while waiting:
        yield (visited := waiting.pop())
        node, depth, _ = visited
        last = first[node + 1] - 1
        for child in range(last, first[node] - 1, -1):
            waiting.append((child, depth + 1, child == last))


def branch_forms(tree: TreeParts, count: int, form: Callable[[Condition], Form], root: Form) -> list[Form]:
    """The condition of each of the first `count` nodes in some form, with a stand-in for the root's."""
    conditions, positions = distinct_conditions(tree, np.arange(1, count))
    forms = [form(condition) for condition in conditions]
    return [root, *(forms[position] for position in positions.tolist())]
