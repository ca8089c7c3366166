import subprocess
import sys
from pathlib import Path

import pytest
from pyspark.ml import Pipeline
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import Bucketizer
from pyspark.ml.linalg import Vectors
from pyspark.ml.util import DefaultParamsReader

from id3spark import ID3ClassificationModel, ID3Classifier, ID3Error, ID3Evaluator, Tree, fit_local
from tests.support import tables

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("spark")]

IN_A_NEW_PROCESS = """
import sys
from pyspark.ml import PipelineModel
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
scored = PipelineModel.load(sys.argv[1]).transform(spark.range(0, 4, 1, 1).selectExpr("id * 3.0d as x"))
print([row.guess for row in scored.collect()])
"""


def test_versions_saved_through_spark_open_with_and_without_it(model, weather_rows, tmp_path):
    path = str(tmp_path / "my [model] 100% 模型")
    model.setParams(reasonCol="why", positiveLabel="no", threshold=0.2).save(path)
    stump = ID3ClassificationModel(fit_local(weather_rows, labelCol="play", maxDepth=1))
    with pytest.raises(ID3Error, match="A model exists"):
        stump.save(path)
    stump.write().overwrite().save(path)

    assert ID3ClassificationModel.load(path).tree.depth == Tree.load(path).depth == 1
    first = ID3ClassificationModel.load(f"{path}@{model.tree.id}")
    assert (first.uid, first.given(), first.summary) == (model.uid, model.given(), model.summary)
    assert first.tree.to_dict() == model.tree.to_dict()
    assert Tree.load(f"{path}@{model.tree.id}").threshold == 0.2
    with pytest.raises(ID3Error, match="has no version 000000000000"):
        ID3ClassificationModel.load(f"{path}@000000000000")


def test_spark_opens_what_was_saved_without_it(weather, weather_rows, tmp_path):
    fit_local(weather_rows, labelCol="play", predictionCol="guess").save(tmp_path)
    assert ID3ClassificationModel.load(tmp_path).transform(weather).where("guess = play").count() == 14


@pytest.mark.parametrize("kind", ["mllib", "parquet"])
def test_another_kind_of_folder_is_refused_and_left_alone(spark, model, tmp_path, kind):
    path, frame = (
        str(tmp_path / kind),
        spark.createDataFrame([(0.0, Vectors.dense(1))], ["label", "features"]),
    )
    if kind == "mllib":
        DecisionTreeClassifier().fit(frame).save(path)
    else:
        frame.write.parquet(path)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(ID3Error, match="is not a model folder"):
        model.write().overwrite().save(path)
    with pytest.raises(ID3Error, match="not a saved ID3Classifier"):
        ID3Classifier().write().overwrite().save(path)
    with pytest.raises(ID3Error, match="There is no model at"):
        ID3ClassificationModel.load(path)
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("folder", ["versions", "records"])
def test_a_damaged_file_gives_one_clear_error(model, tmp_path, folder):
    model.save(str(tmp_path))
    (file,) = tmp_path.glob(f"{folder}/*/part-*")
    whole = file.read_bytes()
    for damaged in (whole[:50] + b"\xff" + whole[51:], whole[:50], b""):
        file.write_bytes(damaged)
        with pytest.raises(ID3Error, match=r"^.* is damaged.*\.$"):
            ID3ClassificationModel.load(str(tmp_path))


@pytest.mark.parametrize(
    "stage", [ID3Classifier(featureCols=["a"], maxDepth=2), ID3Evaluator(metricName="auc")]
)
def test_params_are_saved_and_overwritten(stage, tmp_path):
    stage.save(str(tmp_path))
    with pytest.raises(ID3Error, match="exists"):
        stage.save(str(tmp_path))
    stage.copy({"labelCol": "y"}).write().overwrite().save(str(tmp_path))
    loaded = type(stage).load(str(tmp_path))
    assert (loaded.uid, loaded.given()) == (stage.uid, stage.given() | {"labelCol": "y"})
    next(tmp_path.glob("metadata/part-*")).write_text("{")
    with pytest.raises(ID3Error, match="is damaged"):
        type(stage).load(str(tmp_path))


@pytest.mark.process
def test_a_pipeline_with_jvm_stages_loads_in_a_new_process(spark, tmp_path):
    frame = spark.range(0, 10, 1, 1).selectExpr("double(id) as x", "if(id < 5, 'low', 'high') as label")
    halves = Bucketizer(splits=[0, 5, 10], inputCol="x", outputCol="half")
    Pipeline(stages=[halves, ID3Classifier(featureCols=["half"], predictionCol="guess")]).save(
        f"{tmp_path}/plan"
    )
    Pipeline.load(f"{tmp_path}/plan").fit(frame).save(f"{tmp_path}/fitted")
    command = [sys.executable, "-c", IN_A_NEW_PROCESS, f"{tmp_path}/fitted"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=tmp_path)
    assert done.stdout.strip() == "['low', 'low', 'high', 'high']", done.stderr


@pytest.mark.parametrize("written_by", ["spark-3.5", "spark-4"])
def test_a_model_saved_by_either_spark_opens_in_this_one(spark, written_by):
    path = Path(__file__).parents[1] / "fixtures" / f"format-1-{written_by}"
    model = DefaultParamsReader.loadParamsInstance(
        str(path), spark.sparkContext
    )  # As a Pipeline loads a stage.
    assert model.tree.to_dict() == tables.WEATHER_TREE
    scored = model.transform(spark.createDataFrame(tables.weather()))
    assert scored.where("guess = play").count() == 14
