"""`show` and `promote`. No test here may start Spark."""

import subprocess
import sys

import pandas as pd
import pytest

from id3spark import Tree, fit_local
from id3spark.core.model.files import ArrowFiles
from id3spark.core.model.folder import ModelFolder


@pytest.mark.parametrize(
    ("flags", "export"),
    [
        ("", lambda tree: tree.to_text()),
        ("--depth 1", lambda tree: tree.to_text(1)),
        ("--as dict", lambda tree: tree.to_json()),
        ("--as rules --class yes --top 1 --sort lift", lambda tree: tree.rules_text("yes", 1, None, "lift")),
        ("--as rules --min-rows 3", lambda tree: tree.rules_text(min_rows=3)),
        ("--as sql", lambda tree: tree.to_sql("spark")),
        ("--as sql --dialect duckdb", lambda tree: tree.to_sql("duckdb")),
        ("--as dot --depth 1", lambda tree: tree.to_dot(1)),
        ("--as html", lambda tree: tree.to_html()),
    ],
)
def test_each_view_prints_its_export(run, weather, flags, export):
    assert run(f"show --model model {flags}").out == export(weather) + "\n"


def test_the_page_has_the_holdouts_figures(run, weather):
    metrics = {"rows": 14, "nodes": 8, "depth": 2, "holdout_rows": 5, "accuracy": 0.8, "auc": None}
    weather.save_in(ModelFolder(ArrowFiles("held")), {"metrics": metrics})
    assert run("show --model held --as html").out == weather.to_html({"rows": 5, "accuracy": 0.8}) + "\n"


def test_promote_and_roll_back(run, weather, report):
    stump = fit_local(pd.read_csv("examples/weather.csv"), labelCol="play", maxDepth=1)
    stump.save("model", overwrite=True)
    assert run(f"show --model model@{weather.id}").out == f"{weather}\n"
    assert "live" not in run(f"show --model model@{weather.id} --as info").out
    run(f"promote --model model@{weather.id} --report report.json")
    assert Tree.load("model").id == weather.id
    assert report()["model"]["replaced"] == stump.id


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("promote --model model", "names no version"),
        ("promote --model model@0123456789ab", "has no version 0123456789ab"),
        ("show --model model@0123456789ab --as info", "has no version 0123456789ab"),
        ("show --model absent --as info", "no model at absent"),
        ("show --model model --top 3", "pass --as rules"),
    ],
)
def test_mistakes(refusal, weather, line, message):
    assert message in refusal(line)


def test_show_does_not_even_import_spark(weather):
    command = [sys.executable, "-X", "importtime", "-m", "id3spark", "show", "--model", "model"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"{weather}\n"
    assert "numpy" in done.stderr
    assert "pyspark" not in done.stderr


def test_results_are_utf8_in_any_locale(tmp_path):
    fit_local(pd.DataFrame({"town": ["Köln", "Köln", "東京"], "label": [0, 0, 1]})).save(tmp_path / "m")
    command = [sys.executable, "-m", "id3spark", "show", "--model", tmp_path / "m"]
    shown = subprocess.run(command, env={"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert "town = 東京: 1" in shown.stdout.decode()
