"""Flags and configs. No test here may start Spark."""

import re
import shlex
from pathlib import Path

import pytest

from id3spark.commands.flags import COMMANDS, with_flag_names
from id3spark.commands.main import main
from id3spark.commands.redaction import Secrets
from id3spark.commands.settings import Settings
from id3spark.core.errors import ID3Error
from id3spark.core.params import Params

TRAIN = "train --input examples/weather.csv --model new"
SCORE = "score --input examples/weather.csv --model model --output scores"
EVALUATE = "evaluate --input examples/weather.csv --model model"


def read(line, config=None):
    if config is not None:
        Path("job.toml").write_text(config)
        line += " --config job.toml"
    return Settings.read(shlex.split(line), Secrets())


def test_every_param_is_a_flag():
    assert {flag.param for flag in COMMANDS["train"].flags.values()} >= set(Params.specs())
    line = "train --max-memory-in-mb 0.5 --group-values --label-col y --exclude 'a, \"b,c\"' --exclude 天"
    assert read(line).params == {
        "maxMemoryInMB": 0.5,
        "groupValues": True,
        "labelCol": "y",
        "excludeCols": ["a", "b,c", "天"],
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert "--model DIR" in capsys.readouterr().out


def test_flags_win_over_the_commands_table_which_wins_over_the_top(here):
    config = """
        max-depth = 1
        max-bins = 10
        group-values = true
        no-header = true
        holdout = 0.2
        output = "${ONLY_SCORE_NEEDS_THIS}"
        min = { auc = 0.7, rows = 5 }
        [train]
        max-depth = 2
        max-bins = 20
    """
    line = "train --max-depth 3 --no-group-values --min rows=9 --min recall.<=50K=0.5 --holdout-where x"
    assert read(line, config).given == {
        "config": "job.toml",
        "max-depth": 3,
        "max-bins": 20,
        "group-values": False,
        "header": False,
        "holdout-where": "x",
        "min": {"auc": "0.7", "rows": "9", "recall.<=50K": "0.5"},
    }


def test_variables(here, monkeypatch):
    monkeypatch.setenv("A", "environment")
    monkeypatch.setenv("B", "environment")
    settings = read("""train --var 'B="\nmode = "${A}'""", 'exclude = ["${A}", "${B}", "$${A} $A"]')
    assert settings["exclude"] == ["environment", '"\nmode = "${A}', "${A} $A"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("maxDepth = 3", "no key 'maxDepth'.*Did you mean 'max-depth'"),
        ("[score]\nouput = 'x'", r"no key 'ouput'.*\[score\].*'output'"),
        ("[trian]\nlabel = 'x'", "no key 'trian'.*'train'"),
        ("[train]\noutput = 'x'", "no key 'output'"),
        ("where = '${NOT_SET_ANYWHERE}'", r"needs \${NOT_SET_ANYWHERE}, which is not set"),
        ("where = '${BLANK}'", r"needs \${BLANK}, which is empty"),
        ("max-depth = 'deep'", "max-depth in job.toml is 'deep'.*whole number"),
        ("group-values = 1", "group-values in job.toml is 1"),
        ("min = 3", "min in job.toml is incomplete"),
        ("label = ", "not TOML.*line 1"),
    ],
)
def test_a_bad_config_is_named(refusal, config, message):
    Path("job.toml").write_text(config + "\n")
    assert re.search(message, refusal(f"{TRAIN} --config job.toml --var BLANK="))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", "invalid choice: 'trian'"),
        ("train --model new", "needs --input SRC"),
        (f"{TRAIN} --max-dept 3", "Did you mean '--max-depth'"),
        (f"{TRAIN} other.csv", "belongs to no flag"),
        (f"{TRAIN} --config absent.toml", "absent.toml cannot be read"),
        (f"{TRAIN} --max-depth -1", "--max-depth is -1"),
        (f"{TRAIN} --pruning some", "one of 'evidence', 'none'"),
        (f"{TRAIN} --format xml", "no format 'xml'"),
        (f"{TRAIN} --threshold 0.3", "without --positive-label"),
        (f"{TRAIN} --holdout 1", "below 1"),
        (f"{TRAIN} --holdout 0.2 --holdout-where x", "Keep one"),
        (f"{TRAIN} --min accuracy=0.9", "Pass --holdout"),
        (f"{TRAIN} --holdout 0.2 --min acuracy=0.9", "Did you mean 'accuracy'"),
        (f"{TRAIN} --min rows=nan", "Give a number"),
        (f"{TRAIN} --min rows", "METRIC=X"),
        (f"{TRAIN} --model model", "A model exists"),
        (f"{TRAIN} --model examples --mode overwrite", "not a model folder"),
        (f"{TRAIN} --model model@0123456789ab --mode overwrite", "never changes"),
        (f"{TRAIN} --model table:db.model", "a model is a folder"),
        (f"{SCORE} --model absent", "no model at absent"),
        (f"{SCORE} --max drfit=0.1", "Did you mean 'drift'"),
        (f"{SCORE} --mode replace", "no mode 'replace'"),
        (f"{SCORE} --positive-label maybe --threshold 0.3", "not a class"),
        (f"{EVALUATE} --min recall.Yes=0.5", "Did you mean 'recall.yes'"),
        (f"{EVALUATE} --metric auc", "is for --against"),
        (f"{EVALUATE} --against model --metric rows", "cannot be compared"),
    ],
)
def test_a_mistake_is_refused_before_spark_starts(run, weather, line, message):
    result = run(line, status=2)
    assert message in result.refusal
    assert (result.out, result.err.count("\n")) == ("", 1)


def test_a_message_calls_params_by_their_flags():
    assert with_flag_names("'maxDepth' is past maxCategories (in featureCols); see nullValue") == (
        "'maxDepth' is past --max-categories (in --features); see nullValue"
    )


def test_a_password_with_an_at_sign_is_masked_whole():
    assert (
        Secrets().hidden("x://user:p@ssw0rd@host/model@0123456789ab")
        == "x://user:***@host/model@0123456789ab"
    )


def test_a_secret_is_masked_in_a_command_line_that_does_not_parse(run):
    assert "XYZ123" not in run("--conf fs.s3a.secret.key=XYZ123 train", status=2).err


def test_a_partition_in_error_mode_is_a_contradiction():
    with pytest.raises(ID3Error, match="--mode error forbids"):
        _ = Settings("score", {"output": "o", "partition": {"dt": "a"}, "mode": "error"}).target
