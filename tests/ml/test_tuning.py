import pytest
from pyspark.ml import Pipeline
from pyspark.ml.feature import SQLTransformer
from pyspark.ml.tuning import (
    CrossValidator,
    CrossValidatorModel,
    ParamGridBuilder,
    TrainValidationSplit,
    TrainValidationSplitModel,
)

from id3spark import ID3Classifier, ID3Evaluator


@pytest.fixture(scope="module")
def frame(spark):
    return spark.range(0, 90, 1, 1).selectExpr(
        "id % 3 as a", "if(id % 3 = 0, 'x', 'y') as label", "int(id % 2) as fold"
    )


def features_of(model):
    return {name for name, column in model.summary.columns.items() if column.kind != "left out"}


def test_cross_validation_in_parallel_then_saved_and_loaded(frame, tmp_path):
    classifier = ID3Classifier()
    grid = ParamGridBuilder().addGrid(classifier.maxDepth, [0, 1]).build()
    evaluator = ID3Evaluator(metricName="log_loss")
    tuner = CrossValidator(
        estimator=classifier, estimatorParamMaps=grid, evaluator=evaluator, numFolds=2, parallelism=2, seed=1
    )
    tuned = tuner.setCollectSubModels(True).fit(frame.drop("fold"))
    assert tuned.avgMetrics[0] > tuned.avgMetrics[1]
    assert tuned.bestModel.tree.to_dict() == {"a": {0: "x", 1: "y", 2: "y"}}
    assert [features_of(model) for fold in tuned.subModels for model in fold] == [{"a"}] * 4

    tuned.write().option("persistSubModels", "false").save(f"file:{tmp_path}/tuned")
    loaded = CrossValidatorModel.load(f"file:{tmp_path}/tuned")
    assert loaded.bestModel.tree.id == tuned.bestModel.tree.id
    assert loaded.getEvaluator().getMetricName() == "log_loss"
    assert [loaded.getEstimator().copy(each).getMaxDepth() for each in loaded.getEstimatorParamMaps()] == [
        0,
        1,
    ]


def test_a_fold_column_is_not_a_feature(frame):
    tuner = CrossValidator(
        estimator=ID3Classifier(),
        estimatorParamMaps=[{}],
        evaluator=ID3Evaluator(),
        numFolds=2,
        foldCol="fold",
    )
    tuned = tuner.fit(frame)
    assert tuned.avgMetrics == [1]
    assert features_of(tuned.bestModel) == {"a"}


def test_a_pipeline_tuned_on_one_split_then_saved_and_loaded(frame, tmp_path):
    classifier = ID3Classifier()
    pipeline = Pipeline(stages=[SQLTransformer(statement="SELECT a, label FROM __THIS__"), classifier])
    grid = ParamGridBuilder().addGrid(classifier.maxDepth, [0, 1]).build()
    tuner = TrainValidationSplit(
        estimator=pipeline, estimatorParamMaps=grid, evaluator=ID3Evaluator(), seed=1
    )
    tuner.fit(frame).save(f"file:{tmp_path}/tuned")
    loaded = TrainValidationSplitModel.load(f"file:{tmp_path}/tuned")
    assert loaded.validationMetrics[0] < loaded.validationMetrics[1] == 1
    assert loaded.transform(frame).where("prediction = label").count() == 90
