import json
import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import metrics

from id3spark import ID3Error, fit_local
from id3spark.core.measuring import (
    Comparison,
    Evaluation,
    comparison_figure_names,
    evaluation_figure_names,
    higher_is_better,
)


def noisy(classes, rows=600, seed=0):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(0, 8, rows), rng.integers(0, 5, rows)
    label = np.array(classes)[(a + b + rng.integers(0, 5, rows)) * len(classes) // 16]
    return pd.DataFrame({"a": a, "b": b, "label": label})


def tree_of(classes, **params):
    return fit_local(noisy(classes, seed=1), pruning="none", **params)


def evaluated(tree, frame, weights=None):
    ones = np.ones(len(frame), np.int64)
    labels = pa.array(frame["label"], from_pandas=True)
    if weights is None:
        return Evaluation.of_nodes(tree, tree.apply(frame), labels, ones, ones)
    return Evaluation.of_nodes(tree, tree.apply(frame), labels, ones, weights, "w")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("classes", [["no", "yes"], [False, True], [3, 10, 200], list("abcde")])
def test_every_figure_is_scikit_learns(classes, weighted):
    tree, frame = tree_of(classes), noisy(classes)
    weights = np.random.default_rng(2).exponential(size=len(frame)) if weighted else None
    actual, predicted, probabilities = frame["label"], tree.predict(frame), tree.predict_proba(frame)
    weighing = {"sample_weight": weights}
    expected = {
        "rows": len(frame),
        "accuracy": metrics.accuracy_score(actual, predicted, **weighing),
        "baseline": max(metrics.accuracy_score(actual, [c] * len(frame), **weighing) for c in classes),
        "log_loss": metrics.log_loss(actual, probabilities, **weighing),
        "macro_f1": metrics.f1_score(actual, predicted, average="macro", **weighing),
    }
    if len(classes) == 2:
        expected["auc"] = metrics.roc_auc_score(actual, probabilities[:, 1], **weighing)
    by_class = metrics.precision_recall_fscore_support(actual, predicted, **weighing)
    for measure, values in zip(("precision", "recall", "f1"), by_class, strict=False):
        expected |= {f"{measure}.{str(c).lower()}": value for c, value in zip(classes, values, strict=True)}

    evaluation = evaluated(tree, frame, weights)
    assert evaluation.figures() == pytest.approx(expected)
    assert list(evaluation.figures()) == evaluation_figure_names(tree.classes)
    matrix = json.loads(json.dumps(evaluation.to_dict()))["confusion"]["matrix"]
    np.testing.assert_allclose(matrix, metrics.confusion_matrix(actual, predicted, **weighing))


@pytest.mark.parametrize("positive", ["no", "yes"])
def test_a_printed_threshold_gives_its_line_of_the_lift_table(positive):
    tree, frame = tree_of(["no", "yes"], positiveLabel=positive), noisy(["no", "yes"])
    weights = np.random.default_rng(2).exponential(size=len(frame))
    evaluation = evaluated(tree, frame, weights)
    steps, lines = evaluation.to_dict()["lift"], str(evaluation).split("\n\n")[-1].splitlines()[2:]
    assert len(steps) > 3
    actual = frame["label"] == positive
    for step, line in zip(steps, lines, strict=True):
        flagged = tree.with_threshold(positive, float(line.split()[0])).predict(frame) == positive
        precision = metrics.precision_score(actual, flagged, sample_weight=weights)
        assert step["flagged"] == pytest.approx(np.average(flagged, weights=weights))
        assert step["precision"] == pytest.approx(precision)
        assert step["recall"] == pytest.approx(metrics.recall_score(actual, flagged, sample_weight=weights))
        assert step["lift"] == pytest.approx(precision / np.average(actual, weights=weights))


def test_a_label_that_training_never_saw_is_wrong_and_shown():
    tree = fit_local(pd.DataFrame({"a": ["x", "y"], "label": ["no", "yes"]}), pruning="none")
    evaluation = evaluated(tree, pd.DataFrame({"a": list("xyyy"), "label": ["no", "yes", "maybe", "maybe"]}))
    figures = evaluation.figures()
    assert (figures["accuracy"], figures["recall.maybe"], figures["precision.yes"]) == (0.5, 0, 1 / 3)
    assert figures["log_loss"] == pytest.approx(-math.log(2**-52) / 2)
    assert evaluation.to_dict()["confusion"] == {
        "actual": ["no", "yes", "maybe"],
        "predicted": ["no", "yes"],
        "matrix": [[1, 0], [0, 1], [0, 2]],
    }
    assert "never saw count as wrong: 'maybe' (2 rows)" in str(evaluation)
    assert "baseline 0.5000, from always answering 'maybe'" in str(evaluation)


@pytest.mark.parametrize("classes", [[False, True], [3, 10, 200], [0.0, 1.0]])
def test_labels_as_text_match_typed_classes(classes):
    tree, frame = tree_of(classes), noisy(classes)
    assert evaluated(tree, frame.astype({"label": str})).figures() == evaluated(tree, frame).figures()


@pytest.mark.parametrize("labels", [[1, None], ["1", ""], [1.0, math.nan]])
def test_a_null_label_is_refused(labels):
    with pytest.raises(ID3Error, match="'label' is null or NaN"):
        evaluated(tree_of([0, 1]), noisy([0, 1], rows=2).assign(label=labels))


def test_auc_is_undefined_on_one_class():
    evaluation = evaluated(tree_of([0, 1]), noisy([0, 1]).assign(label=0))
    assert math.isnan(evaluation.figures()["auc"])
    assert json.loads(json.dumps(evaluation.to_dict(), allow_nan=False))["figures"]["auc"] is None
    assert "undefined" in str(evaluation)


def test_many_classes_print_their_largest_mistakes():
    frame = pd.DataFrame({"a": [f"v{n}" for n in range(30)], "label": range(30)})
    evaluation = evaluated(fit_local(frame, pruning="none"), frame.assign(label=[7, *range(1, 30)]))
    assert str(evaluation).splitlines()[-1].split() == ["7", "0", "1"]


def test_a_comparison_holds_both_models_figures():
    frame, trees = noisy([0, 1]), [tree_of([0, 1]), tree_of([0, 1, 2])]
    candidate, live = (evaluated(tree, frame) for tree in trees)
    comparison = Comparison(candidate, live, 0.25)
    figures = comparison.figures()
    assert list(figures) == comparison_figure_names(trees[0].classes, trees[1].classes)
    pair = [candidate.figures()["accuracy"], live.figures()["accuracy"]]
    assert [figures["accuracy"], figures["live.accuracy"]] == pair
    line = str(comparison).splitlines()[2].split()
    assert line == ["accuracy", f"{pair[0]:.4f}", f"{pair[1]:.4f}", f"{pair[0] - pair[1]:+.4f}"]
    assert json.loads(json.dumps(comparison.to_dict()))["live"] == live.to_dict()


def test_which_way_is_better():
    assert all(map(higher_is_better, ["accuracy", "auc", "rows", "recall.drift"]))
    assert not any(
        map(higher_is_better, ["log_loss", "live.log_loss", "drift.a.b", "unseen_rate", "changed"])
    )
