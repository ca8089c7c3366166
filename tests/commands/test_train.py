import pandas as pd
import pytest

from id3spark import Tree, fit_local
from id3spark.core.model.files import ArrowFiles
from id3spark.core.model.folder import ModelFolder

WEATHER = "train --input @/examples/weather.csv --model @/new"


def test_parquet_is_decoded_directly_and_needs_a_label(spark, run, refusal, weather, report):
    pd.DataFrame({"n": range(24), "m": 0.5, "y": [0, 1] * 12}).to_parquet("t.parquet")
    line = "train --input @/t.parquet --model @/model --mode overwrite"
    assert "Pass --label" in refusal(line)
    run(f"{line} --label y --categorical all --numeric m --keep-versions 1 --report report.json")
    training = report()["training"]
    assert training["reader"] == "Parquet decoded directly"
    assert Tree.load("model").params["categoricalCols"] == ["n"]
    assert [version.id for version in ModelFolder(ArrowFiles("model")).versions()] == [
        report()["model"]["id"]
    ]


def test_the_tree_has_not_seen_the_rows_of_a_condition_on_csv_text(spark, run, report):
    rows = pd.DataFrame({"day": [1.5, 2, None, 3.5, 10, 20], "x": [*"abbaca"], "y": [*"pqqqpp"]})
    rows.to_csv("t.csv", index=False)
    run("train --input @/t.csv --model @/new --exclude day --holdout-where 'day > 3' --report report.json")
    assert Tree.load("new").id == fit_local(rows[:3], labelCol="y", featureCols=["x"]).id
    figures = report()["figures"]
    assert (figures["rows"], figures["holdout_rows"], figures["accuracy"]) == (3, 3, pytest.approx(1 / 3))


def test_a_failed_gate_saves_nothing(spark, run, here, report):
    result = run(
        f"{WEATHER} --holdout 0.4 --max nodes=0 --min recall.yes=2 --min rows=1 --report report.json", 3
    )
    assert "recall.yes is" in result.err
    assert "above --max 0. No model was saved." in result.err
    assert [gate["passed"] for gate in report()["gates"]] == [False, True, False]
    assert report()["figures"]["rows"] + report()["figures"]["holdout_rows"] == 14
    assert not (here / "new").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--label plya", "Did you mean 'play'"),
        ("--exclude wind", "named in --exclude"),
        ("--input @/absent.csv", "nothing at"),
        ("--input @/examples", "lies inside the input"),
        ("--holdout-where \"outlook = 'snow'\"", "holds out no row"),
        ("--holdout-where 'outlok = 1'", "cannot be used"),
    ],
)
def test_mistakes(spark, refusal, flags, message):
    assert message in refusal(f"{WEATHER} --model @/examples/new {flags}")
