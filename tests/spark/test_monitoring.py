import json

import numpy as np
import pandas as pd
import pytest

from id3spark import fit_local
from id3spark.core.measuring import scoring_figure_names
from id3spark.spark import monitoring
from id3spark.spark.monitoring import scoring_report
from id3spark.spark.scoring import score


def drawn(seed, rows=3000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"the.city": rng.choice(list("abc"), rows), "age": rng.integers(18, 90, rows)})
    return frame.assign(label=(frame["the.city"] == "a") & (frame["age"] > 40))


TREE = fit_local(drawn(0), pruning="none")


def reported(frame, tree=TREE):
    return scoring_report(score(frame, tree, {"leaf": "the leaf"}), tree, "the leaf")


def test_fresh_rows_typed_or_as_text(spark):
    rows = drawn(1)
    report = reported(spark.createDataFrame(rows))
    figures = report.figures()
    assert list(figures) == scoring_figure_names(TREE)
    assert (figures["rows"], figures["share.true"], figures["unseen_rate"]) == (3000, rows["label"].mean(), 0)
    assert figures["drift"] < 0.03
    assert json.loads(json.dumps(report.to_dict()))["figures"] == figures
    assert reported(spark.createDataFrame(rows.astype(str))) == report


def test_a_zero_filled_column_drifts_though_nothing_is_unseen(spark):
    report = reported(spark.createDataFrame(drawn(1).assign(age=0)))
    figures = report.figures()
    assert figures["drift"] == figures["drift.age"] > 0.85
    assert figures["drift.the.city"] < 0.03
    assert figures["unseen_rate"] == 0
    assert str(report).splitlines()[-2].split()[0] == "age"


def test_counts_stay_exact_when_drift_is_sampled(spark, monkeypatch):
    monkeypatch.setattr(monitoring, "_DRIFT_ROWS", 1500)
    rows = drawn(1)
    rows.loc[2250:, "the.city"] = "new"
    figures = reported(spark.createDataFrame(rows)).figures()
    assert figures["rows"] == 3000
    assert figures["unseen_rate"] == figures["unseen_rate.the.city"] == 0.25
    assert figures["drift.the.city"] == pytest.approx(0.25, abs=0.05)


def test_no_rows_and_no_tested_columns(spark):
    frame = spark.createDataFrame(drawn(1, rows=10))
    assert set(reported(frame.limit(0)).figures().values()) == {0}
    figures = reported(frame, fit_local(drawn(0), maxDepth=0)).figures()
    assert figures == {"rows": 10, "share.false": 1, "share.true": 0, "unseen_rate": 0, "drift": 0}
