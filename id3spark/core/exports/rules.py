"""A tree as rules, one a leaf."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.errors import ID3Error, suggestion
from id3spark.core.exports.figures import confidences, counted, percent
from id3spark.core.exports.walking import check_count
from id3spark.core.growing.nodes import LEAF
from id3spark.core.model.conditions import in_words
from id3spark.core.model.parts import TreeParts, class_position
from id3spark.core.model.reasons import reasons
from id3spark.core.params import Label

if TYPE_CHECKING:
    import pandas as pd

_ORDERS = {"rows": "most rows", "confidence": "highest confidence", "lift": "highest lift"}


@dataclass(frozen=True)
class Ranking:
    """Chosen leaves, best first. Only these are ever put into words, which is the slow part."""

    tree: TreeParts
    sort: str
    nodes: Array
    confidence: Array
    lift: Array

    def __iter__(self) -> Iterator[tuple[int, int, int, float, float]]:
        """Each rule's node, class position, rows, confidence and lift."""
        figures = (self.tree.predicted[self.nodes], self.tree.rows[self.nodes], self.confidence, self.lift)
        return zip(self.nodes.tolist(), *(figure.tolist() for figure in figures), strict=True)

    def to_frame(self) -> "pd.DataFrame":
        """A row a rule."""
        import pandas as pd  # Every Spark task imports this module, and few need pandas.

        classes = self.tree.label.values.to_numpy(zero_copy_only=False)
        return pd.DataFrame(
            {
                "node": self.nodes,
                "rule": np.array(reasons(self.tree, self.nodes), object),
                "prediction": classes[self.tree.predicted[self.nodes]],
                "rows": self.tree.rows[self.nodes].astype(np.int64),
                "confidence": self.confidence,
                "lift": self.lift,
            }
        )

    def to_text(self) -> str:
        """Numbered rules, with what their figures mean."""
        tree = self.tree
        label, leaves = in_words(tree.label.name), int(np.count_nonzero(tree.nodes.feature == LEAF))
        if not len(self.nodes):
            return (
                f"No rule for {label} matches; the tree has {leaves:,}. Ask for fewer rows or another class."
            )
        total, shown = int(tree.rows[0]), len(self.nodes)
        lines = [
            f"{f'{shown:,} of ' * (shown < leaves)}{counted(leaves, 'rule')} for {label}, "
            f"learned from {counted(total, 'row')}, {_ORDERS[self.sort]} first.",
            "Confidence is the chance that the rule is right, judging by those rows.",
            "Lift is how many times as likely the outcome is under the rule as among all rows.",
        ]
        names, width = [in_words(value) for value in tree.classes], len(str(shown))
        indent, worded = " " * (width + 2), reasons(tree, self.nodes)
        lines.extend(
            f"\n{number:>{width}}. {'If' if tree.depth else 'For'} {worded[number - 1]}\n"
            f"{indent}then {label} = {names[predicted]}\n"
            f"{indent}{counted(rows, 'row')} ({percent(rows / total)} of all), "
            f"confidence {percent(confidence)}, lift {lift:.2f}"
            for number, (_, predicted, rows, confidence, lift) in enumerate(self, 1)
        )
        return "\n".join(lines)


def rank(
    tree: TreeParts,
    label: Label | None = None,
    top: int | None = None,
    min_rows: int | None = None,
    sort: str = "rows",
) -> Ranking:
    """The leaves that `Tree.rules` lists. Ties go to more rows, more confidence, the earlier node."""
    if sort not in _ORDERS:
        raise ID3Error(f"Rules cannot be sorted by {sort!r}. {suggestion(str(sort), _ORDERS)}")
    check_count("top", top)
    check_count("min_rows", min_rows)
    wanted = (tree.nodes.feature == LEAF) & (tree.rows >= (min_rows or 0))
    if label is not None:
        wanted &= tree.predicted == class_position(tree.label, label)
    nodes = np.flatnonzero(wanted)
    rows, confidence = tree.rows[nodes].astype(np.int64), confidences(tree, nodes)
    overall = (tree.weights[0] / tree.weights[0].sum())[tree.predicted[nodes]]
    lift = confidence / np.where(overall > 0, overall, np.nan)
    first = {"rows": rows, "confidence": confidence, "lift": lift}[sort]
    order = np.lexsort((-confidence, -rows, -first))[:top]
    return Ranking(tree, sort, nodes[order], confidence[order], lift[order])
