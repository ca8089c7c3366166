import pytest
from chispa import assert_df_equality
from pyspark.sql import functions as F

from id3spark import ID3ClassificationModel, ID3Classifier, ID3Error, ID3Evaluator, fit_local
from id3spark.spark.rows import SparkRows


@pytest.mark.parametrize("in_jvm", [True, False])
def test_a_stream_is_scored_as_a_batch_is(spark, noisy_rows, tmp_path, monkeypatch, in_jvm):
    monkeypatch.setattr("id3spark.spark.scoring.suits_jvm", lambda *_: in_jvm)
    tree = fit_local(noisy_rows, pruning="none")
    model = ID3ClassificationModel(tree, leafCol="leaf", reasonCol="reason", unseenCol="unseen")
    spark.createDataFrame(noisy_rows).replace("blue", "pink").repartition(2).write.parquet(f"{tmp_path}/in")
    batch = spark.read.parquet(f"{tmp_path}/in")
    stream = spark.readStream.schema(batch.schema).option("maxFilesPerTrigger", 1).parquet(f"{tmp_path}/in")
    writer = model.transform(stream).writeStream.option("checkpointLocation", f"{tmp_path}/checkpoint")
    query = writer.trigger(availableNow=True).start(f"{tmp_path}/out")
    assert query.awaitTermination(120)

    expected = model.transform(batch)
    assert ("EvalPython" not in expected._jdf.queryExecution().toString()) == in_jvm
    assert_df_equality(
        spark.read.parquet(f"{tmp_path}/out").sort("size"), expected.sort("size"), ignore_nullable=True
    )
    with pytest.raises(ID3Error, match="cannot be trained on a stream"):
        ID3Classifier().fit(stream)
    with pytest.raises(ID3Error, match="A stream cannot be evaluated"):
        ID3Evaluator().evaluate(model.transform(stream))


def state(spark):
    return set(spark.sparkContext._jsc.getPersistentRDDs()), dict(spark.sql("SET").collect())


def test_fit_leaves_the_session_and_the_callers_cache_as_they_were(spark, weather):
    frame = weather.limit(14).cache()
    frame.count()
    before = state(spark)
    ID3Classifier(labelCol="play", maxLocalRows=0).fit(frame)
    assert state(spark) == before
    assert frame.storageLevel.useMemory
    frame.unpersist()


def test_a_fit_that_fails_releases_its_cache(spark, weather, monkeypatch):
    before, during, split = state(spark), [], SparkRows.split

    def split_then_fail(*arguments):
        split(*arguments)
        during.append(state(spark))
        raise KeyboardInterrupt

    monkeypatch.setattr(SparkRows, "split", split_then_fail)
    with pytest.raises(KeyboardInterrupt):
        ID3Classifier(labelCol="play", maxLocalRows=0).fit(weather)
    assert during[0][0] > before[0]
    assert state(spark) == before


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_ansi_mode_changes_nothing(spark, ansi):
    session = spark.newSession()
    session.conf.set("spark.sql.ansi.enabled", ansi)
    rows = [("a", 2**63 - 1, "x"), ("a", -(2**63), "y"), ("1", None, "z"), (None, 0, "x"), ("1", 0, "y")]
    frame = session.createDataFrame(rows, "text string, number bigint, label string")
    scored = ID3Classifier(numericCols=["number"], pruning="none").fit(frame).transform(frame)
    assert ID3Evaluator().evaluate(scored) == 1
    with pytest.raises(ID3Error, match="weight 'w'"):
        ID3Evaluator(weightCol="w").evaluate(scored.withColumn("w", F.lit("heavy")))


def test_fit_takes_a_path(spark, weather_rows, model, tmp_path):
    weather_rows.to_parquet(tmp_path / "weather.parquet")
    assert ID3Classifier(labelCol="play").fit(tmp_path / "weather.parquet").tree.id == model.tree.id
