"""The rule of a node: the conditions on its path from the root, merged into one for each column."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from id3spark.core.arrays import Array, runs
from id3spark.core.model.conditions import Condition, in_words
from id3spark.core.model.parts import TreeParts

Form = TypeVar("Form")


def reasons(tree: TreeParts, nodes: Array) -> list[str]:
    """Why a row that stops at each of these nodes does, in words."""
    rules = rules_of(tree, nodes, lambda rule: " and ".join([condition.words for condition in rule]))
    stops = [f"{in_words(feature.name)} has a value unseen here in training" for feature in tree.features]
    for position in np.flatnonzero(tree.nodes.feature[nodes] >= 0).tolist():
        stop = stops[tree.nodes.feature[nodes[position]]]
        rules[position] = f"{rules[position]} and {stop}" if rules[position] else stop
    return [rule or "all rows" for rule in rules]


def rules_of(tree: TreeParts, nodes: Array, form: Callable[[Iterable[Condition]], Form]) -> list[Form]:
    """Each node's rule in some form. The part of the path that nodes share is merged only once."""
    steps = _on_paths(tree, nodes)
    conditions, positions = distinct_conditions(tree, steps)
    formed = dict.fromkeys(nodes.tolist(), form([]))
    rules: dict[int, dict[str, Condition]] = {0: {}}
    for level in runs(tree.node_depths[steps]):
        above, rules = rules, {}
        columns = (steps[level], tree.nodes.parent[steps[level]], positions[level])
        for node, parent, position in zip(*(column.tolist() for column in columns), strict=True):
            condition, rule = conditions[position], above[parent].copy()
            earlier = rule.get(condition.feature.name)
            rule[condition.feature.name] = earlier.narrowed(condition) if earlier else condition
            rules[node] = rule
            if node in formed:
                formed[node] = form(rule.values())
    return [formed[node] for node in nodes.tolist()]


def distinct_conditions(tree: TreeParts, children: Array) -> tuple[list[Condition], Array]:
    """The conditions that lead to these nodes, each once, and every node's position among them.

    A million nodes share a few thousand conditions.
    """
    nodes = tree.nodes
    first_edge, end = (np.searchsorted(nodes.edge_child, children + offset) for offset in (0, 1))
    parent = nodes.parent[children]
    # A group of values is not compared with others: it gets a key of its own.
    key = np.where(end - first_edge == 1, nodes.edge_key[first_edge], -children)
    tests = (nodes.feature[parent].astype(np.int64) << 32) + nodes.cut[parent]
    packed = (np.unique(tests, return_inverse=True)[1] << 32) + key
    _, examples, positions = np.unique(packed, return_index=True, return_inverse=True)
    return [tree.condition(node) for node in children[examples].tolist()], positions


def _on_paths(tree: TreeParts, nodes: Array) -> Array:
    """These nodes and their ancestors, in order, without the root."""
    passed = np.arange(tree.node_count) == 0
    while len(nodes := nodes[~passed[nodes]]):
        passed[nodes] = True
        nodes = np.unique(tree.nodes.parent[nodes])
    return np.flatnonzero(passed)[1:]
