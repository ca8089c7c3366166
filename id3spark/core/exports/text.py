"""A tree as indented text, and as nested dictionaries."""

from typing import Any

import numpy as np

from id3spark.core.model.conditions import in_words
from id3spark.core.model.parts import TreeParts

_SCREENFUL = 200


def depth_that_fits(tree: TreeParts, nodes: int) -> int:
    """The greatest depth, and at least 1, down to which the tree has at most this many nodes."""
    return tree.depth if tree.node_count <= nodes else max(int(tree.node_depths[nodes]) - 1, 1)


def to_text(tree: TreeParts, max_depth: int | None = None) -> str:
    """One line a node, down to `max_depth` or else as deep as fits a few screens."""
    limit = depth_that_fits(tree, _SCREENFUL) if max_depth is None else max_depth
    lines, waiting = [], [(0, "", "")]
    while waiting:
        node, branch, indent = waiting.pop()
        shows_children = not tree.is_leaf(node) and tree.node_depths[node] < limit
        line = branch + (str(tree.condition(node)) if node else in_words(tree.label.name))
        if not shows_children:
            line += f": {_outcome(tree, node)}" + ("" if tree.is_leaf(node) else " ...")
        elif node == 0:
            line += f" ({_rows(tree, node)})"
        lines.append(line)
        if shows_children:
            *others, last = tree.children(node)
            waiting.append((last, f"{indent}`- ", f"{indent}   "))
            waiting.extend((child, f"{indent}|- ", f"{indent}|  ") for child in reversed(others))
    if hidden := np.count_nonzero(tree.node_depths > limit):
        lines.append(f"... {hidden:,} more nodes lie below depth {limit}; the tree's depth is {tree.depth}.")
    return "\n".join(lines)


def to_dict(tree: TreeParts) -> Any:
    """`{column: {key: subtree or label}}`; for a tree of one leaf, its label."""
    subtrees: list[Any] = [tree.classes[position] for position in tree.predicted.tolist()]
    for node in np.flatnonzero(tree.nodes.feature >= 0)[::-1].tolist():
        branches = {tree.condition(child).key: subtrees[child] for child in tree.children(node)}
        subtrees[node] = {tree.features[tree.nodes.feature[node]].name: branches}
    return subtrees[0]


def _outcome(tree: TreeParts, node: int) -> str:
    predicted = tree.predicted[node]
    return f"{in_words(tree.classes[predicted])} ({_rows(tree, node)}, {tree.probabilities[node, predicted]:.0%})"


def _rows(tree: TreeParts, node: int) -> str:
    return f"{tree.rows[node]:,} row{'s' * bool(tree.rows[node] != 1)}"
