from pathlib import Path

import pandas as pd
import pytest

from id3spark import fit_local
from id3spark.commands import score

SCORE = "score --input @/examples/weather.csv --model @/model --output @/scores"


def test_flat_columns_under_a_threshold(spark, run):
    rows = pd.DataFrame({"a.b": [*"xxxxyy"], "label": ["Yes", "yes", "yes", "yes", "yes", "yes"]})
    version = fit_local(rows, pruning="none", predictionCol="guess").save("model")
    pd.DataFrame({"`id`": [1, 2, 3], "a.b": [*"xyz"], "guess": 0}).to_parquet("t.parquet")
    run(
        "score --input @/t.parquet --model @/model --output @/scores --keep `ID` --probabilities "
        "--positive-label Yes --threshold 0.2 --unseen-col a.b --leaf-col leaf --model-id-col version"
    )
    assert pd.read_parquet("scores").sort_values("`id`").to_dict("list") == {
        "`id`": [1, 2, 3],
        "guess": ["Yes", "yes", "yes"],
        "confidence": [0.25, 1, 5 / 6],
        "probability_0_Yes": [0.25, 0, 1 / 6],
        "probability_1_yes": [0.75, 1, 5 / 6],
        "leaf": [1, 2, 0],
        "a.b": [None, None, "a.b"],
        "version": [version] * 3,
    }


def test_one_scan_with_the_version_that_the_run_began_with(spark, run, weather, here, monkeypatch):
    rows = pd.read_csv("examples/weather.csv", dtype=str)
    rows.to_parquet("t.parquet")
    scanned = spark.sparkContext.accumulator(0)
    spark.udf.register("counted", lambda _: scanned.add(1) is None, "boolean")

    def retrain_then_read(*arguments, read=score.read_table):
        fit_local(rows, labelCol="play", maxDepth=0).save("model", overwrite=True)
        return read(*arguments)

    monkeypatch.setattr(score, "read_table", retrain_then_read)
    cached_before = len(spark.sparkContext._jsc.getPersistentRDDs())
    run(f"{SCORE} --input @/t.parquet --where 'counted(play)' --model-id-col version")
    scores = pd.read_parquet("scores")
    assert (set(scores.version), list(scores.prediction)) == ({weather.id}, list(scores.play))
    assert scanned.value == len(scores) == 14
    assert len(spark.sparkContext._jsc.getPersistentRDDs()) == cached_before


def test_a_day_survives_a_failed_gate_and_no_rows_unless_they_are_allowed(spark, run, weather, here):
    day = here / "scores/dt=1"
    day.mkdir(parents=True)
    pd.DataFrame({"prediction": ["old"], "confidence": 1.0}).to_parquet(day / "part-0.parquet")
    pd.read_csv("examples/weather.csv", dtype=str).assign(outlook="snow").to_parquet("t.parquet")
    line = f"{SCORE} --input @/t.parquet --partition dt=1 --keep ''"
    assert "unseen_rate is 1, above --max 0.1" in run(f"{line} --max unseen_rate=0.1", status=3).err
    assert "--allow-empty" in run(f"{line} --where false", status=2).refusal
    assert list(pd.read_parquet(day).prediction) == ["old"]
    run(f"{line} --where false --allow-empty")
    assert not list(day.glob("*.parquet"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--output @/model/scores", "lies inside the model"),
        ("--output @/examples --mode overwrite", "holds the input"),
        ("--output @/conf --input @/absent.csv", "already exists"),
        ("--keep outlok", "Did you mean 'outlook'"),
        ("--prediction-col PLAY", "two columns named 'PLAY'"),
        ("--input @/short.csv", "no column 'humidity'"),
    ],
)
def test_mistakes(spark, refusal, weather, flags, message):
    Path("short.csv").write_text("outlook,windy\nrain,true\n")
    assert message in refusal(f"{SCORE} {flags}")


def test_evaluate_stops_a_worse_candidate(spark, run, weather, report):
    rows = pd.read_csv("examples/weather.csv", dtype=str)
    rows.to_parquet("t.parquet")
    fit_local(rows, labelCol="play", maxDepth=1).save("stump")
    line = "evaluate --input @/t.parquet --report report.json"
    worse = run(f"{line} --model @/stump --against @/model", status=3)
    assert "accuracy is 0.7142857143, below the live model's 1" in worse.err
    assert report()["figures"]["changed"] == pytest.approx(4 / 14)
    run(f"{line} --model @/model --against @/stump --metric log_loss")
    undefined = run(f"""{line} --model @/stump --where "play = 'no'" --min auc=0""", status=3)
    assert "auc is undefined" in undefined.err
    assert report()["figures"]["auc"] is None
