"""The figures that every export gives for a node, and how they are written."""

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.model.conditions import in_words
from id3spark.core.model.parts import TreeParts

# Okabe and Ito's colours, which colour-blind readers can tell apart, and then a few more.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#b8a900", "#7b52ab", "#8c564b", "#6b7785", "#99c24d", "#b2182b"),
)


def colour(position: int) -> str:
    """The colour of the class at this position."""
    return _COLOURS[position % len(_COLOURS)]


def confidences(tree: TreeParts, nodes: Array) -> Array:
    """The probability that each of these nodes gives to its own prediction."""
    return np.asarray(tree.probabilities[nodes, tree.predicted[nodes]])


def percent(share: float) -> str:
    """A share in whole percents. Only all is 100%, and only none is 0%."""
    if 0.995 <= share < 1:
        return ">99%"
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    """Such as `1 row` or `1,200 rows`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def outcomes(tree: TreeParts, count: int) -> list[tuple[str, str]]:
    """For each of the first `count` nodes, its prediction and its support, such as `4 rows, 100%`."""
    names = [in_words(value) for value in tree.classes]
    figures = (tree.predicted[:count], tree.rows[:count], confidences(tree, np.arange(count)))
    return [
        (names[predicted], f"{counted(rows, 'row')}, {percent(confidence)}")
        for predicted, rows, confidence in zip(*(figure.tolist() for figure in figures), strict=True)
    ]


def hidden_note(tree: TreeParts, count: int) -> str:
    """What an export of the first `count` nodes leaves out; empty if nothing."""
    if count == tree.node_count:
        return ""
    hidden = tree.node_count - count
    return (
        f"{counted(hidden, 'more node')} {'lies' if hidden == 1 else 'lie'} below depth "
        f"{tree.node_depths[count - 1]}; the tree's depth is {tree.depth}."
    )
