"""Reports, and the secrets that must not reach them."""

from pathlib import Path

import pytest

from id3spark.commands import show
from id3spark.commands.redaction import Secrets

SECRET = "hunter2/+x"


def test_a_run_with_bad_flags_is_reported(refusal, report):
    message = refusal("train --nonsense --report new/report.json")
    written = report("new/report.json")
    assert (written["status"], written["exit_status"]) == ("refused", 2)
    assert message == f"id3spark: {written['error']}"


def test_a_crash_is_reported_and_an_unfinished_run_is_not_a_success(run, weather, report, monkeypatch):
    run("show --model model --report report.json")
    assert (report()["status"], report()["model"]["id"]) == ("done", weather.id)

    def crash(_):
        raise RuntimeError(f"{report()['status']} with {SECRET}")

    monkeypatch.setattr(show, "execute", crash)
    result = run(f"show --model model --report report.json --conf fs.s3a.secret.key={SECRET}", status=1)
    assert "Traceback" in result.err
    assert result.err.endswith("RuntimeError: running with ***\n")
    assert report()["error"].endswith("RuntimeError: running with ***")
    assert report()["settings"]["conf"] == {"fs.s3a.secret.key": "***"}


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ("examples/weather.csv", "into --input"),
        ("model/report.json", "into --model"),
        ("conf/weather.toml", "is not a report"),
        ("conf", "cannot be written"),
    ],
)
def test_a_report_destroys_nothing(refusal, here, weather, place, message):
    def files():
        return {path: path.read_bytes() for path in here.rglob("*") if path.is_file()}

    before = files()
    assert message in refusal(f"evaluate --input examples/weather.csv --model model --report {place}")
    assert files() == before


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("s3a://AKIA:ab/c+d@bucket/t", "s3a://AKIA:***@bucket/t"),
        (
            "jdbc:postgresql://db/x?user=me&password=p&ssl=1",
            "jdbc:postgresql://db/x?user=me&password=***&ssl=1",
        ),
        ("jdbc:sqlserver://db;PWD=p;a=1", "jdbc:sqlserver://db;PWD=***;a=1"),
        ("jdbc:oracle:thin:me/tiger@db", "jdbc:oracle:thin:me/***@db"),
        ("wasbs://c@account/t?sv=1&sig=a%2Fb", "wasbs://c@account/t?sv=1&sig=***"),
        ("hdfs://host:8020/model@0123456789ab", "hdfs://host:8020/model@0123456789ab"),
    ],
)
def test_urls(text, masked):
    assert Secrets().hidden(f"Cannot read {text} today") == f"Cannot read {masked} today"


def test_a_switch_or_a_folder_is_no_secret():
    secrets = Secrets()
    secrets.learn({"spark.authenticate": "true", "PWD": "/data", "KEY_2": "abcd"})
    assert secrets.hidden("true /data abcd") == "true /data ***"


@pytest.mark.parametrize(
    "flags",
    [
        f"--opton password={SECRET}",
        f"--opton=password={SECRET}",
        f"--option {SECRET}",
        f"--format s3a://me:{SECRET}@bucket",
        f"--config job.toml --var API_TOKEN={SECRET}",
    ],
)
def test_a_refusal_does_not_repeat_a_secret(refusal, flags):
    Path("job.toml").write_text('format = "${API_TOKEN}"')
    message = refusal(f"train --input in --model new --report report.json {flags}")
    assert "hunter2" not in message + Path("report.json").read_text()


def test_secrets_reach_no_log_report_or_model(spark, run, here, report, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", SECRET)
    Path("job.toml").write_text("""
        where = "outlook != '${DB_PASSWORD}'"
        option = { url = "jdbc:x://me:hunter2-url@db/t", "fs.s3a.secret.key" = "hunter2-key", comment = "#" }
    """)
    train = run("train --input @/examples/weather.csv --model @/m --config job.toml --report report.json")
    info = run("show --model @/m --as info").out
    saved = "".join(path.read_text() for path in (here / "m").rglob("part-*"))
    assert "hunter2" not in train.out + train.err + info + saved + str(report())
    assert "url=jdbc:x://me:***@db/t, fs.s3a.secret.key=***, comment=#" in info
    assert "outlook != '***'" in info
