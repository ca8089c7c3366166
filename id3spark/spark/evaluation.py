"""Evaluating trees on labelled rows, in one pass. The driver receives a count for each node and label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from id3spark.core.data.features import Feature
from id3spark.core.data.names import ColumnNames
from id3spark.core.data.values import as_text
from id3spark.core.measuring import Comparison, Evaluation
from id3spark.core.model.tree import Tree
from id3spark.spark.scoring import score
from id3spark.spark.tally import Tally, labelled, tally

_NODE, _MODEL, _CHANGED = "_id3_reached", "_id3_model", "_id3_changed"


def evaluate(
    frame: DataFrame, tree: Tree, label_col: str | None = None, weight_col: str | None = None
) -> Evaluation:
    """Score the frame and measure the predictions against its labels.

    The label defaults to training's. So does the weight, if the frame has that column; `""` turns it off.
    """
    rows, label_col, weight_col = _prepared(frame, [tree], label_col, weight_col)
    counted = tally(score(rows, tree, {"leaf": _NODE}), [_NODE], label_col, weight_col, len(tree.classes))
    return _evaluation(tree, counted, label_col, weight_col)


def compare(
    frame: DataFrame, candidate: Tree, live: Tree, label_col: str | None = None, weight_col: str | None = None
) -> Comparison:
    """Evaluate two trees on the same rows. The label and the weight default as for the candidate alone."""
    trees = [candidate, live]
    rows, label_col, weight_col = _prepared(frame, trees, label_col, weight_col)
    for index, tree in enumerate(trees):
        outputs = {"leaf": f"{_NODE}{index}", "prediction": f"_id3_said{index}"}
        rows = score(rows, _predicting_text(tree), outputs)
    # A row for each model: grouping by both nodes at once could give the product of the trees' sizes.
    rows = rows.select(
        "*",
        (F.col("_id3_said0") != F.col("_id3_said1")).alias(_CHANGED),
        F.posexplode(F.array(f"{_NODE}0", f"{_NODE}1")).alias(_MODEL, _NODE),
    )
    classes = max(len(tree.classes) for tree in trees)
    counted = tally(rows, [_MODEL, _NODE, _CHANGED], label_col, weight_col, classes)
    first, second = (
        _evaluation(tree, counted.where(np.array(counted.keys[_MODEL]) == index), label_col, weight_col)
        for index, tree in enumerate(trees)
    )
    return Comparison(first, second, float(np.average(counted.keys[_CHANGED], weights=counted.rows)))


def _prepared(
    frame: DataFrame, trees: Sequence[Tree], label_col: str | None, weight_col: str | None
) -> tuple[DataFrame, str, str | None]:
    """The columns that evaluation reads, and the names of the label and of any weight."""
    names = frame.columns
    label_col = label_col or trees[0].label.name
    trained_with = trees[0].params.get("weightCol")
    if weight_col is None and trained_with and trained_with in ColumnNames(names):
        weight_col = trained_with
    tested = {position: names[position] for tree in trees for position in tree.find_columns(names)}
    labels = [replace(tree.label, name=label_col) for tree in trees]
    return labelled(frame, tested, label_col, weight_col, labels), label_col, weight_col or None


def _predicting_text(tree: Tree) -> Tree:
    """Two trees may hold the same classes in different types, and still agree."""
    texts = Feature(tree.label.name, False, pa.array(map(as_text, tree.classes), pa.string()))
    label = replace(texts, values=texts.compared)
    positive = (
        None if tree.positive_label is None else label.python_values[tree.classes.index(tree.positive_label)]
    )
    return replace(tree, label=label, positive_label=positive)


def _evaluation(tree: Tree, counted: Tally, label_col: str, weight_col: str | None) -> Evaluation:
    named = replace(tree, label=replace(tree.label, name=label_col))
    nodes = np.array(counted.keys[_NODE], np.int64)
    return Evaluation.of_nodes(named, nodes, counted.labels, counted.rows, counted.weights, weight_col)
