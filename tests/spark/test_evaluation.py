import numpy as np
import pandas as pd
import pytest
from pyspark.sql import functions as F
from sklearn import metrics

from id3spark import ID3Error, fit_local
from id3spark.spark.evaluation import compare, evaluate

rng = np.random.default_rng(0)
ROWS = pd.DataFrame({"a.b": rng.choice(list("xyz"), 500), "n": rng.normal(size=500), "w": rng.random(500)})
ROWS["label"] = (ROWS["n"] + (ROWS["a.b"] == "x") + rng.normal(size=500) > 0).astype("int32")
TREE = fit_local(ROWS, weightCol="w", pruning="none", maxDepth=2)


@pytest.fixture(scope="module")
def frame(spark):
    return spark.createDataFrame(ROWS).withColumns({"prediction": F.lit("old"), "probability": F.lit(0)})


@pytest.mark.parametrize(("weight_col", "weights"), [(None, ROWS["w"]), ("", None)])
def test_figures_with_and_without_trainings_weight(frame, weight_col, weights):
    figures = evaluate(frame, TREE, weight_col=weight_col).figures()
    actual, probabilities = ROWS["label"], TREE.predict_proba(ROWS)[:, 1]
    assert [figures[name] for name in ("rows", "accuracy", "auc", "log_loss")] == pytest.approx(
        [
            500,
            metrics.accuracy_score(actual, TREE.predict(ROWS), sample_weight=weights),
            metrics.roc_auc_score(actual, probabilities, sample_weight=weights),
            metrics.log_loss(actual, probabilities, sample_weight=weights),
        ]
    )


def test_text_columns_under_other_names_give_the_same_figures(spark, frame):
    text = spark.createDataFrame(ROWS.astype(str).rename(columns={"label": "the `truth`", "w": "it's"}))
    found = evaluate(text, TREE, "the `truth`", "it's").figures()
    assert found == pytest.approx(evaluate(frame, TREE).figures())


def test_comparing_reads_the_rows_once_and_matches_classes_of_another_type(spark, frame):
    live = fit_local(ROWS.astype({"label": str}), featureCols=["a.b"], positiveLabel="1", threshold=0.6)
    read = spark.sparkContext.accumulator(0)
    counting = F.udf(lambda: read.add(1) or True, "boolean").asNondeterministic()
    comparison = compare(frame.where(counting()), TREE, live)
    assert read.value == len(ROWS)
    changed = np.mean(TREE.predict(ROWS).astype(str) != live.predict(ROWS))
    assert 0 < comparison.changed == pytest.approx(changed)
    assert comparison.candidate.figures() == pytest.approx(evaluate(frame, TREE).figures())
    accuracy = metrics.accuracy_score(ROWS["label"].astype(str), live.predict(ROWS), sample_weight=ROWS["w"])
    assert comparison.live.figures()["accuracy"] == pytest.approx(accuracy)


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("label", "if(n > 1, null, label)", "'label' is null"),
        ("label", "array(label)", "'label' is array"),
        ("label", "label = 1", "'label' is boolean"),
        ("w", "if(n > 1, null, w)", "weight 'w' is null, negative"),
        ("w", "if(n > 1, -0.1, w)", "weight 'w' is null, negative"),
        ("w", "if(n > 1, 'heavy', '1')", "weight 'w' is null, negative"),
        ("w", "true", "weight 'w' is boolean"),
        ("w", "0", "no rows to evaluate"),
        ("n", "'many'", "'n' holds 'many'"),
    ],
)
def test_bad_rows_are_refused(frame, column, value, message):
    with pytest.raises(ID3Error, match=message):
        evaluate(frame.withColumn(column, F.expr(value)), TREE)


def test_a_column_of_ids_is_not_collected(spark):
    ids = spark.range(5000).select("id", F.lit("x").alias("a.b"), F.lit(0.0).alias("n"))
    with pytest.raises(ID3Error, match="'id' has over 1,002 values"):
        evaluate(ids, TREE, "id")


def test_models_that_spell_true_differently_agree(spark):
    lower, upper = (
        fit_local(
            pd.DataFrame({"x": [*"aabb"], "label": [no, no, yes, yes]}), positiveLabel="true", threshold=0.5
        )
        for no, yes in (("false", "true"), ("FALSE", "TRUE"))
    )
    rows = spark.createDataFrame([("a", "False"), ("b", "True")], "x string, label string")
    figures = compare(rows, lower, upper).figures()
    assert [figures[name] for name in ("accuracy", "live.accuracy", "changed")] == [1, 1, 0]
