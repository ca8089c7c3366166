"""Run by test_connect.py in a process of its own: one process cannot hold both kinds of session."""

import sys
from pathlib import Path

import pandas as pd
import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import SQLTransformer
from pyspark.ml.tuning import CrossValidator, TrainValidationSplit
from pyspark.sql import SparkSession

from id3spark import (
    ID3ClassificationModel,
    ID3Classifier,
    ID3Error,
    ID3Evaluator,
    Tree,
    compare,
    fit_local,
    scoring_report,
    with_holdout,
)

url, folder = sys.argv[1:]
spark = SparkSession.builder.remote(url).getOrCreate()
rows = pd.read_csv(Path(__file__).parents[2] / "examples/weather.csv")
frame = spark.createDataFrame(rows).coalesce(1)
classifier, evaluator = ID3Classifier(labelCol="play", leafCol="leaf"), ID3Evaluator(labelCol="play")

model = classifier.fit(frame, {classifier.maxLocalRows: 0})
assert model.tree.to_dict() == fit_local(rows, labelCol="play").to_dict()
assert evaluator.evaluate(model.transform(frame), {"metricName": "auc"}) == 1
as_text = frame.withColumn("windy", frame.windy.cast("string"))  # Scored in Python, not in the JVM.
assert scoring_report(model.transform(as_text), model.tree, "leaf").predictions == {"no": 5, "yes": 9}

stump = ID3ClassificationModel(fit_local(rows, labelCol="play", maxDepth=1))
assert compare(frame, stump.tree, model.tree).changed == pytest.approx(4 / 14)
marked, held_out = with_holdout(frame, share=0.5)
assert 0 < marked.where(held_out).count() < 14
with pytest.raises(ID3Error, match="cannot be resolved"):
    with_holdout(frame, where="day > 1")

stump.write().overwrite().save(f"{folder}/model")
model.write().overwrite().save(f"{folder}/model")
assert (
    ID3ClassificationModel.load(f"{folder}/model").tree.id == Tree.load(f"{folder}/model").id == model.tree.id
)
with pytest.raises(ID3Error, match="There is no model"):
    ID3ClassificationModel.load(f"{folder}/nothing")
with pytest.raises(ID3Error, match="No FileSystem for scheme"):
    ID3ClassificationModel.load("nosuchscheme:///model")

lower = SQLTransformer(statement="SELECT lower(outlook) AS sky, play FROM __THIS__")
pipeline = Pipeline(stages=[lower, classifier])
tuner = TrainValidationSplit(estimator=pipeline, estimatorParamMaps=[{}], evaluator=evaluator, seed=1)
tuner.fit(frame).bestModel.save(f"{folder}/pipeline")
assert PipelineModel.load(f"{folder}/pipeline").transform(frame).where("prediction = play").count() == 10
grid = [{classifier.maxDepth: 0}, {classifier.maxDepth: 2}]
folded = frame.crossJoin(spark.range(2).toDF("fold").selectExpr("int(fold) fold")).coalesce(1)
crossed = CrossValidator(estimator=classifier, estimatorParamMaps=grid, evaluator=evaluator, numFolds=2)
assert crossed.setFoldCol("fold").fit(folded).avgMetrics == pytest.approx([9 / 14, 1])
print("passed")
