"""A tree as nested dictionaries, in Python and in JSON."""

import json
from typing import Any

import numpy as np

from id3spark.core.data.values import as_text
from id3spark.core.exports.walking import branch_forms, depth_first, first_children
from id3spark.core.model.conditions import Condition
from id3spark.core.model.parts import TreeParts


def to_dict(tree: TreeParts) -> Any:
    """`{column: {key: subtree or label}}`; for a tree of one leaf, its label."""
    keys = branch_forms(tree, tree.node_count, lambda condition: condition.key, None)
    first, tested = first_children(tree, tree.node_count).tolist(), tree.nodes.feature.tolist()
    subtrees: list[Any] = [tree.classes[position] for position in tree.predicted.tolist()]
    for node in np.flatnonzero(tree.nodes.feature >= 0)[::-1].tolist():
        branches = {keys[child]: subtrees[child] for child in range(first[node], first[node + 1])}
        subtrees[node] = {tree.features[tested[node]].name: branches}
    return subtrees[0]


def to_json(tree: TreeParts) -> str:
    """`to_dict` as JSON text, a line a branch. It is written here because `json.dumps` recurses."""
    keys = branch_forms(tree, tree.node_count, lambda condition: f"{_literal(_key(condition))}: ", "")
    labels = [_literal(value) for value in tree.classes]
    openings = [f"{{{_literal(feature.name)}: {{" for feature in tree.features]
    tested, predicted = tree.nodes.feature.tolist(), tree.predicted.tolist()
    lines: list[str] = []
    closings: list[str] = []
    for node, depth, is_last in depth_first(tree, tree.node_count):
        while len(closings) > depth:
            lines.append(closings.pop())
        indent, comma = "  " * depth, "" if is_last else ","
        if tested[node] < 0:
            lines.append(indent + keys[node] + labels[predicted[node]] + comma)
        else:
            lines.append(indent + keys[node] + openings[tested[node]])
            closings.append(indent + "}}" + comma)
    return "\n".join([*lines, *reversed(closings)])


def _key(condition: Condition) -> str:
    """A branch's key as text. A string that could pass for null, a group or a quoted string is quoted."""
    key = condition.key
    if isinstance(key, tuple):
        return f"[{', '.join(map(_literal, key))}]"
    if isinstance(key, str) and (key == "null" or key.startswith(('"', '["'))):
        return _literal(key)
    return as_text(key)


def _literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else as_text(value)
