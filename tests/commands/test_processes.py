"""The commands as they are deployed: installed or submitted, in a JVM of their own, and with faults."""

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyspark
import pytest

from id3spark import Tree, fit_local

ROOT = Path(__file__).parents[2]
QUICK_JVM = "-XX:TieredStopAtLevel=1"
# Loaded by every Python of an environment. The first task to read rows fails.
FAIL_ONCE = """
import os, sys, pyarrow.ipc

def open_stream(*arguments, real=pyarrow.ipc.open_stream, **options):
    if "pyspark.worker" in sys.modules and os.path.exists({fuse!r}):
        os.remove({fuse!r})
        raise OSError("a bad disk")
    return real(*arguments, **options)

pyarrow.ipc.open_stream = open_stream
"""


@pytest.fixture
def bare(tmp_path_factory, monkeypatch):
    """A virtual environment with all of this one's packages but id3spark."""
    home = tmp_path_factory.mktemp("bare")
    venv.create(home, symlinks=True)
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "id3spark" not in package.name and package.name != "__pycache__":
            (packages_of(home) / package.name).symlink_to(package)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    missing = subprocess.run([home / "bin/python", "-c", "import id3spark"], cwd=home, capture_output=True)
    assert b"No module named 'id3spark'" in missing.stderr
    return home


@pytest.fixture
def project(tmp_path_factory):
    """A copy of what is packaged, so that building leaves nothing in the checkout."""
    copy = tmp_path_factory.mktemp("project")
    shutil.copytree(ROOT / "id3spark", copy / "id3spark", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    return copy


def packages_of(home):
    return next(home.glob("lib/*/site-packages"))


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--disable-pip-version-check", "-q", *arguments], check=True)


@contextmanager
def started(*command, **environment):
    """A process in a group of its own, which is ended on leaving."""
    with subprocess.Popen(
        [str(word) for word in command],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def table(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.choice([*"xyz"], rows) for name in "abc"})
    return frame.assign(id=range(rows), label=(frame == "x").sum(axis=1))


@pytest.mark.process
def test_a_wheel_trains_quietly_on_a_file_with_spaces_and_no_header(bare, project, here):
    pip("wheel", "--no-deps", "--wheel-dir", project / "dist", project)
    pip("--python", bare / "bin/python", "install", "--no-deps", *project.glob("dist/*.whl"))
    _, *rows = Path("examples/weather.csv").read_text().replace(",", " ").splitlines(keepends=True)
    Path("weather.data").write_text("".join(rows).replace("sunny", "晴"), encoding="gbk")
    command = "train --input weather.data --no-header --encoding gbk --model model"
    done = subprocess.run(
        [bare / "bin/id3spark", *command.split()],
        env=os.environ | {"PYSPARK_PYTHON": "another-python"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    tree = Tree.load("model")
    assert tree.to_dict()["c1"]["晴"] == {"c3": {"high": "no", "normal": "yes"}}
    assert done.stdout == f"{tree}\n\nmodel@{tree.id}\n"
    before, summary, after = done.stderr.partition(str(tree.summary))
    assert [line.split()[0] for line in before.splitlines()] == ["The", "survey:", "finishing:"]
    assert (bool(summary), after) == (True, "\nSaved, and live.\n")
    assert sorted(path.name for path in here.iterdir()) == ["conf", "examples", "model", "weather.data"]
    page = subprocess.run(
        [bare / "bin/id3spark", "show", "--model", "model", "--as", "html"], capture_output=True
    )
    assert page.stdout.decode() == tree.to_html() + "\n"


@pytest.mark.process
def test_an_install_from_git_trains_and_a_score_killed_in_mid_write_is_run_again(
    bare, project, here, spark, run
):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], [*author, "commit", "-qm", "Test"]):
        subprocess.run(["git", "-C", project, *step], check=True)
    pip("--python", bare / "bin/python", "install", "--no-deps", f"git+file://{project}")
    rows = table(3000)
    rows.to_parquet("t.parquet")
    train = "train --input t.parquet --label label --exclude id --model model"
    subprocess.run([bare / "bin/id3spark", *train.split()], check=True)

    day = here / "scores/dt=1"
    day.mkdir(parents=True)
    pd.DataFrame({"id": [-1], "prediction": 0, "confidence": 1.0}).to_parquet(day / "part-0.parquet")
    score = "score --input @/t.parquet --model @/model --output @/scores --partition dt=1 --keep id"
    slowly = ["--output-option", "maxRecordsPerFile=1", "--report", "report.json"]
    with started(bare / "bin/id3spark", *score.replace("@/", "").split(), *slowly) as job:
        while not list(here.glob(".scores.id3spark/*/new/**/part-*")):
            assert job.poll() is None, job.stdout.read()
            time.sleep(0.1)
    assert list(pd.read_parquet(day).id) == [-1]
    assert json.loads(Path("report.json").read_text())["status"] == "running"

    run(score)
    scores = pd.read_parquet(day).sort_values("id")
    assert (list(scores.id), list(scores.prediction)) == (list(rows.id), list(rows.label))
    assert list(here.glob(".scores.id3spark/*")) == []


@pytest.mark.process
def test_spark_submit_on_a_cluster_that_fails_tasks_and_loses_an_executor(bare, project, here):
    subprocess.run([sys.executable, "-m", "zipfile", "-c", here / "id3spark.zip", "id3spark"], cwd=project)
    fuse = here / "fuse"
    (packages_of(bare) / "fail_once.py").write_text(FAIL_ONCE.format(fuse=str(fuse)))
    (packages_of(bare) / "fail_once.pth").write_text("import fail_once\n")
    home = here / "spark"  # Workers write under Spark's home.
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).with_name(name))
    rows = table(2000)
    rows.to_parquet("t.parquet")

    def submitted(job, flags):
        fuse.touch()
        settings = ["ui.enabled=false", "executor.cores=1", "executor.memory=1g", "sql.shuffle.partitions=2"]
        settings += [f"{role}.extraJavaOptions={QUICK_JVM}" for role in ("driver", "executor")]
        return started(
            *(home / "bin/spark-submit", "--master", "local-cluster[2,1,2048]", "--py-files", "id3spark.zip"),
            *("--properties-file", "conf/cluster.conf", *(f"--conf=spark.{setting}" for setting in settings)),
            *(ROOT / "jobs" / job, "--model", "model", *flags.split()),
            SPARK_HOME=home,
            PYSPARK_PYTHON=bare / "bin/python",
            PYSPARK_DRIVER_PYTHON=bare / "bin/python",
        )

    flags = "--input t.parquet --label label --exclude id --pruning none --max-local-rows 0"
    with submitted("train.py", flags) as job:
        log = ""
        while "1 open node" not in log:
            log += (line := job.stdout.readline())
            assert line, log
        os.kill(executors_of(job)[0], signal.SIGKILL)
        log += job.stdout.read()
        assert job.wait() == 0, log
    assert "a bad disk" in log
    assert log.index("Lost executor") < log.index("Saved, and live")
    expected = fit_local(rows, excludeCols=["id"], pruning="none")
    assert (Tree.load("model").id, expected.depth) == (expected.id, 3)

    rows.to_csv("t.csv", index=False)
    with submitted("score.py", "--input t.csv --output scores") as job:
        log = job.stdout.read()
        assert job.wait() == 0, log
    assert "a bad disk" in log
    scores = pd.read_parquet("scores").astype({"id": int}).sort_values("id")
    assert (list(scores.id), list(scores.prediction)) == (list(rows.id), list(rows.label))


def executors_of(job):
    listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,pgid=,args="], text=True)
    processes = [line.split(maxsplit=2) for line in listing.splitlines() if "ExecutorBackend" in line]
    return [int(pid) for pid, group, _ in processes if int(group) == job.pid]


@pytest.mark.parametrize(
    ("complaint", "message"),
    [(None, "Spark needs Java"), ("java.lang.UnsupportedClassVersionError: Main", "This Java is too old")],
)
def test_a_missing_or_old_java_gets_one_line(here, complaint, message):
    if complaint:
        (java := here / "bin/java").parent.mkdir()
        java.write_text(f"#!/bin/sh\necho '{complaint}' >&2\nexit 1\n")
        java.chmod(0o755)
    train = [sys.executable, "-m", "id3spark", "train", "--config", "conf/weather.toml"]
    with started(*train, JAVA_HOME=here) as job:
        (line,) = job.stdout.read().splitlines()
        assert job.wait() == 2
    assert message in line
    assert "Install Java 17" in line
