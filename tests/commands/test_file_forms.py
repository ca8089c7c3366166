"""CSV as people save it, through `train` and `score`. The forms and faults are the reader's tests'."""

import re
from pathlib import Path

import pandas as pd
import pytest

from id3spark import Tree, fit_local
from tests.lake import test_csv_files as reader

QUOTED = [{"town": 'a, "b"\nc', "code": "007", "play": "yes"}, {"town": "Köln", "code": "", "play": "no"}]
FORMS = {name: (*form, reader.ROWS) for name, form in reader.FORMS.items()} | {
    "quotes": ('town,code,play\n"a, ""b""\nc",007,yes\nKöln,"",no\n', {}, QUOTED)
}
FAULTS = reader.FAULTS | {
    "decimal comma": ("n;day;y\n1,5;2027-01-02;a\n2;2027-01-03;b\n", {}, "'n'.*'1,5'"),
    "mixed dates": ("n,day,y\n1.5,2027-01-02,a\n2,03/01/2027,b\n", {}, "'day'.*'03/01/2027'"),
}


def saved(content, settings):
    """The flags that read this content."""
    flags = dict(settings)
    path = Path(flags.pop("name", "t.csv"))
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return f"--input @/{path} " + " ".join(f"--{name.replace('_', '-')} {v}" for name, v in flags.items())


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_tree_and_the_clean_scores(spark, run, form):
    content, settings, rows = FORMS[form]
    reading = saved(content, settings)
    run(f"train {reading} --model @/model --features town")
    assert Tree.load("model").to_dict() == {"town": {row["town"]: row["play"] for row in rows}}
    run(f"score {reading} --model @/model --output @/scores")
    scores = pd.read_parquet("scores").sort_values("play", ascending=False)
    assert scores.to_dict("records") == [row | {"prediction": row["play"], "confidence": 1} for row in rows]


@pytest.mark.parametrize("command", ["train --model @/new", "score --model @/model --output @/new"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(spark, refusal, command, fault):
    content, settings, message = FAULTS[fault]
    days = pd.to_datetime(["2027-01-02", "2027-01-02", "2027-01-03"]).date
    fit_local(pd.DataFrame({"n": [1.5, 2.5, 2.5], "day": days, "label": [*"abc"]})).save("model")
    assert re.search(message, refusal(f"{command} {saved(content, settings)}"))
    assert not Path("new").exists()


@pytest.mark.parametrize("command", ["train --model @/new --label b", "score --model @/model --output @/new"])
def test_files_whose_headers_differ_are_not_misaligned(spark, refusal, command):
    fit_local(pd.DataFrame({"a": [*"xy"], "label": [*"pq"]})).save("model")
    Path("in").mkdir()
    Path("in/1.csv").write_text("a,b\nx,p\n")
    Path("in/2.csv").write_text("b,a\nq,y\n")
    assert "headers differ" in refusal(f"{command} --input @/in")


def test_a_scoring_file_is_read_with_the_models_types_and_written_as_it_came(spark, run):
    Path("train.csv").write_text("code,price,y\n007,2.5,a\n007,10.5,b\n7,2.5,c\n7,10.5,c\n")
    Path("t.csv").write_text("code,price\n007,2.50\n007,011\n7,1e1\n")
    run("train --input @/train.csv --model @/model")
    run("score --input @/t.csv --model @/model --output @/scores.csv --confidence-col ''")
    (written,) = Path("scores.csv").glob("*.csv")
    assert written.read_text() == "code,price,prediction\n007,2.50,a\n007,011,b\n7,1e1,c\n"


def test_rows_of_empty_cells_are_not_learnt_or_measured_and_are_scored(spark, run):
    Path("t.csv").write_text("a,y\nx,p\n,\n,q\n,\n")
    run("train --input @/t.csv --model @/model")
    assert Tree.load("model").id == fit_local(pd.DataFrame({"a": ["x", None], "y": [*"pq"]}), labelCol="y").id
    run("evaluate --input @/t.csv --model @/model --min rows=2 --max rows=2")
    run("score --input @/t.csv --model @/model --output @/scores")
    assert sorted(pd.read_parquet("scores").prediction) == [*"pqqq"]


def test_the_semicolon_bank_file_gives_the_same_tree_with_no_flags(spark, run, shared):
    run(f"train --input {shared}/data/bank-marketing-original-semicolon.csv.gz --model @/model")
    clean = fit_local(pd.read_csv(shared / "data/bank-marketing.csv.gz"), labelCol="y")
    assert clean.node_count > 10
    assert Tree.load("model").id == clean.id
