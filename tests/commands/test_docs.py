import json
import os
import re
from pathlib import Path

import pandas as pd

from id3spark import Tree
from id3spark.commands.flags import COMMANDS, PARAM_FLAGS
from id3spark.commands.redaction import Secrets
from id3spark.commands.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


def test_the_month(follow, here, report):
    results = follow("nightly.md")
    first, candidate = (os.environ[name].rpartition("@")[2] for name in ("first", "candidate"))
    lake = here / "out/lake"

    scores = pd.read_parquet(lake / "scores").astype({"dt": str})
    assert scores.groupby(["dt", "model_id"]).customer.agg(["size", "nunique"]).T.to_dict("list") == {
        ("2027-01-02", first): [500, 500],
        ("2027-01-03", first): [600, 600],
        ("2027-01-04", first): [500, 500],
        ("2027-01-30", candidate): [500, 500],
    }
    live = Tree.load(lake / "models/churn")
    assert live.id == first != candidate
    backfilled = scores[scores.dt == "2027-01-03"].merge(pd.read_parquet(lake / "customers/dt=2027-01-03"))
    assert list(backfilled.prediction) == list(live.predict(backfilled))
    assert list(backfilled.probability_yes) == list(live.predict_proba(backfilled)[:, 1])
    assert list(backfilled.reason) == live.explain(backfilled)

    trained = report("out/lake/reports/train-2027-01-01.json")
    assert (trained["figures"]["rows"], trained["figures"]["holdout_rows"]) == (4000, 2000)
    assert trained["training"]["columns"]["dt"]["kind"] == "left out"
    assert report("out/lake/reports/train-2027-01-29.json")["model"]["live"] is False
    for name, metric in [("train-2027-01-08", "auc"), ("score-2027-01-31", "drift")]:
        stopped = report(f"out/lake/reports/{name}.json")
        assert stopped["status"] == "gate failed"
        assert [gate["metric"] for gate in stopped["gates"] if not gate["passed"]] == [metric]

    history = results[-2].out
    assert re.findall(r"^(\w+)  saved \S+( +live)?", history, re.MULTILINE) == [
        (first, "  live"),
        (candidate, ""),
    ]
    for fact in (f"{lake}/outcomes", "dt <= '2027-01-29'", "criterion=gain_ratio", "auc=0."):
        assert fact in history


def test_the_reference_examples(follow, here):
    config = here / "conf/weather.toml"  # The shared JVM has another working directory.
    config.write_text(re.sub(r'"(?=(out|examples)/)', f'"{here}/', config.read_text()))
    train, show, *_ = follow("commands.md")
    assert "The label is the last column, 'play'" in train.err
    assert "outlook = overcast: yes" in train.out
    assert json.loads(show.out) == {
        "outlook": {
            "overcast": "yes",
            "rain": {"windy": {"false": "yes", "true": "no"}},
            "sunny": {"humidity": {"high": "no", "normal": "yes"}},
        }
    }
    for folder in ("scores.csv", "weather/scores"):
        scores = pd.concat(map(pd.read_csv, (here / "out" / folder).glob("*.csv")))
        assert list(scores.columns[4:]) == ["play", "prediction", "confidence", "reason"]
        assert list(scores.prediction) == list(pd.read_csv("examples/weather.csv").play)


def test_the_reference_config(here):
    Path("a.toml").write_text(re.search(r"```toml\n(.*?)```", (DOCS / "commands.md").read_text(), re.S)[1])
    settings = Settings.read(
        ["train", "--config", "a.toml", "--var", "LAKE=l", "--var", "DEPTH=4"], Secrets()
    )
    assert settings.params == {"labelCol": "churned", "excludeCols": ["customer"], "maxDepth": 4}
    assert settings["min"] == {"auc": "0.7", "recall.yes": "0.5"}
    assert settings["conf"] == {"spark.driver.memory": "8g"}


def test_the_reference_names_every_flag_that_is_not_a_param():
    named = set(re.findall(r"--(?:no-)?([a-z][a-z-]*)", (DOCS / "commands.md").read_text()))
    flags = {name for command in COMMANDS.values() for name in command.flags}
    assert named <= {*flags, "help"}
    assert flags - named <= {name for flag in PARAM_FLAGS.values() for name in flag.names}
