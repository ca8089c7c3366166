import pytest
from pyspark.ml.evaluation import BinaryClassificationEvaluator, MulticlassClassificationEvaluator
from pyspark.ml.functions import array_to_vector
from pyspark.sql import functions as F

from id3spark import ID3ClassificationModel, ID3Error, ID3Evaluator, fit_local
from id3spark.spark.evaluation import evaluate


def scored(spark, rows, **params):
    tree = fit_local(rows, featureCols=["colour"], pruning="none", **params)
    return tree, ID3ClassificationModel(tree).transform(spark.createDataFrame(rows))


@pytest.mark.parametrize(
    ("classes", "metric"),
    [(["no", "yes"], "accuracy"), ([False, True], "recall.true"), ([10, 9], "log_loss"), ([0.0, 1.0], "auc")],
)
def test_labels_of_any_type_give_the_figures_of_evaluate(spark, noisy_rows, classes, metric):
    rows = noisy_rows.assign(label=[classes[n] for n in noisy_rows["label"]], w=noisy_rows["size"].abs())
    tree, frame = scored(spark, rows)
    evaluator = ID3Evaluator(metricName=metric, weightCol="w")
    assert evaluator.evaluate(frame) == pytest.approx(evaluate(frame, tree, weight_col="w").figures()[metric])
    assert evaluator.isLargerBetter() == (metric != "log_loss")


def test_without_probabilities_only_the_metrics_that_need_them_are_refused(spark):
    frame = spark.createDataFrame([("a", "a"), ("b", "a"), ("a", "a"), ("c", "c")], ["label", "prediction"])
    assert ID3Evaluator().evaluate(frame) == 0.75
    assert ID3Evaluator().evaluate(frame, {"metricName": "recall.b"}) == 0
    with pytest.raises(ID3Error, match="no column 'probability'"):
        ID3Evaluator(metricName="auc").evaluate(frame)
    with pytest.raises(ID3Error, match="does not carry the order"):
        ID3Evaluator(metricName="auc").evaluate(frame.withColumn("probability", F.array(F.lit(1.0))))
    with pytest.raises(ID3Error, match="names no class"):
        ID3Evaluator(metricName="f1.d").evaluate(frame)
    with pytest.raises(ID3Error, match="predictions are null"):
        ID3Evaluator().evaluate(frame.replace("c", None, "prediction"))


def test_auc_is_refused_where_it_has_no_meaning(spark, noisy_rows):
    with pytest.raises(ID3Error, match="only one class"):
        ID3Evaluator(metricName="auc").evaluate(scored(spark, noisy_rows)[1].where("label = 1"))
    with pytest.raises(ID3Error, match="needs two classes, and the model has 3"):
        ID3Evaluator(metricName="auc").evaluate(
            scored(spark, noisy_rows.assign(label=noisy_rows.index % 3))[1]
        )


def test_sparks_own_evaluators_agree(spark, noisy_rows):
    tree, frame = scored(spark, noisy_rows)
    figures = evaluate(frame, tree).figures()
    numeric = frame.withColumns(
        {"prediction": F.col("prediction").cast("double"), "probability": array_to_vector("probability")}
    )
    theirs = {
        "accuracy": MulticlassClassificationEvaluator(metricName="accuracy"),
        "log_loss": MulticlassClassificationEvaluator(metricName="logLoss"),
        "auc": BinaryClassificationEvaluator(rawPredictionCol="probability"),
    }
    for name, evaluator in theirs.items():
        assert evaluator.evaluate(numeric) == pytest.approx(figures[name])
