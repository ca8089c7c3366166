"""A tree as one SQL expression that predicts what the tree does."""

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array, runs
from id3spark.core.errors import ID3Error, suggestion
from id3spark.core.exports.dialects import DIALECTS, Dialect
from id3spark.core.exports.walking import branch_forms, first_children
from id3spark.core.model.conditions import Condition
from id3spark.core.model.parts import TreeParts

_DEEPEST_NESTING = 16


def to_sql(tree: TreeParts, dialect: str = "spark") -> str:
    """A CASE for each split, whose ELSE is the node's own prediction: that is where unseen values stop.

    Parsers recurse on nesting. So in a deep tree, each node's largest branch carries on in its parent's
    CASE, once the rows that do not take it are dealt with. Nesting is then at most log2 of the nodes.
    """
    if dialect not in DIALECTS:
        raise ID3Error(f"There is no SQL dialect {dialect!r}. {suggestion(str(dialect), DIALECTS)}")
    spelling = DIALECTS[dialect]
    labels = [spelling.label(value, tree.label.type) for value in tree.classes]
    tests = branch_forms(tree, tree.node_count, lambda condition: _test(condition, spelling), "")
    first, predicted = first_children(tree, tree.node_count).tolist(), tree.predicted.tolist()
    changes, is_deep = _changes_below(tree).tolist(), tree.depth > _DEEPEST_NESTING
    if not changes[0]:
        return labels[int(tree.predicted[0])]

    def clauses(node: int, indent: str) -> list[str | tuple[int, str]]:
        """A node's lines, and in their places the nodes whose lines are still to be written."""
        children = range(first[node], first[node + 1])
        largest = max(children, key=changes.__getitem__)
        carried = largest if is_deep and changes[largest] else None
        found: list[str | tuple[int, str]] = []
        for child in children:
            if changes[child] and child != carried:
                found += [f"{indent}WHEN {tests[child]} THEN CASE", (child, indent + "  "), f"{indent}END"]
            elif not changes[child] and predicted[child] != predicted[node]:
                found.append(f"{indent}WHEN {tests[child]} THEN {labels[predicted[child]]}")
        own = labels[predicted[node]]
        if carried is None:
            return [*found, f"{indent}ELSE {own}"]
        return [*found, f"{indent}WHEN NOT coalesce({tests[carried]}, FALSE) THEN {own}", (carried, indent)]

    lines = []
    waiting: list[str | tuple[int, str]] = ["END", (0, "  "), "CASE"]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            lines.append(item)
        else:
            waiting.extend(reversed(clauses(*item)))
    return "\n".join(lines)


def _changes_below(tree: TreeParts) -> Array:
    """How many branches under each node change the prediction. With none, its tests need not be written."""
    parent, changes = tree.nodes.parent, np.zeros(tree.node_count, np.int64)
    for level in reversed(runs(tree.node_depths)[1:]):
        differs = tree.predicted[level] != tree.predicted[parent[level]]
        np.add.at(changes, parent[level], changes[level] + differs)
    return changes


def _test(condition: Condition, dialect: Dialect) -> str:
    """True for just the rows that take a branch. To the engines NaN is the largest number, not null."""
    column, kind = dialect.name(condition.feature.name), condition.feature.type
    is_float = bool(pa.types.is_floating(kind))
    if condition.values is None:
        if condition.at_most is not None:
            return f"{column} <= {dialect.literal(condition.at_most, kind)}"
        bound = "IS NOT NULL" if condition.above is None else f"> {dialect.literal(condition.above, kind)}"
        return f"{column} {bound}" + f" AND NOT isnan({column})" * is_float

    values, options = [value for value in condition.values if value is not None], []
    if is_float and 0 in values:  # Spark looks up a long IN list by bits, and would miss -0.0.
        values.remove(0)
        options.append(f"{column} = 0")
    if values:
        compared = dialect.exact_text.format(column) if kind == pa.string() else column
        if condition.feature.ignores_case:
            compared, values = f"lower({compared})", [value.lower() for value in values]
        listed = ", ".join(dialect.literal(value, kind) for value in values)
        options.append(f"{compared} = {listed}" if len(values) == 1 else f"{compared} IN ({listed})")
    if None in condition.values:
        options.append(f"{column} IS NULL" + f" OR isnan({column})" * is_float)
    return " OR ".join(options)
