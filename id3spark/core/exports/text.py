"""A tree as indented text."""

from id3spark.core.exports.figures import counted, hidden_note, outcomes
from id3spark.core.exports.walking import branch_forms, depth_first, depth_limit, nodes_within
from id3spark.core.model.conditions import in_words
from id3spark.core.model.parts import TreeParts

_SCREENFUL = 200


def to_text(tree: TreeParts, max_depth: int | None = None) -> str:
    """One line a node, down to `max_depth` or else as deep as fits a few screens."""
    limit = depth_limit(tree, max_depth, _SCREENFUL)
    count = nodes_within(tree, limit)
    words = branch_forms(tree, count, str, in_words(tree.label.name))
    results, splits = outcomes(tree, count), (tree.nodes.feature[:count] >= 0).tolist()
    lines, indents = [], {1: ""}
    for node, depth, is_last in depth_first(tree, count):
        line = words[node]
        if node:
            line = indents[depth] + ("`- " if is_last else "|- ") + line
            indents[depth + 1] = indents[depth] + ("   " if is_last else "|  ")
        if not splits[node] or depth == limit:
            prediction, support = results[node]
            line += f": {prediction} ({support}){' ...' * splits[node]}"
        elif node == 0:
            line += f" ({counted(int(tree.rows[0]), 'row')})"
        lines.append(line)
    if note := hidden_note(tree, count):
        lines.append(f"... {note}")
    return "\n".join(lines)
