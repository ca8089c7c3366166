import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest

from id3spark import fit_local
from id3spark.commands import session
from id3spark.commands.main import main

ROOT = Path(__file__).parents[2]


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def refusal(self):
        """The message of a run that exits 2, which must be its one last line."""
        assert self.status == 2, self.err
        assert "Traceback" not in self.err
        assert self.err.splitlines()[-1].startswith("id3spark: ")
        return self.err.splitlines()[-1]


@pytest.fixture
def run(here, capsys, request, monkeypatch):
    """Run a command line in this process. Unless the test asks for `spark`, using Spark fails it."""
    uses_spark = "spark" in request.fixturenames
    monkeypatch.setattr(session, "start", lambda *_: pytest.fail("Spark was started"))
    if not uses_spark:
        monkeypatch.setattr(session, "active_session", lambda: None)

    def run(line, status=0):
        # The shared JVM has a working directory of its own, so @/ stands for the test's.
        words = shlex.split(line) if isinstance(line, str) else line
        result = Result(main([word.replace("@/", f"{here}/") for word in words]), *capsys.readouterr())
        assert status in (None, result.status), result.err
        return result

    return run


@pytest.fixture
def refusal(run):
    return lambda line: run(line, status=2).refusal


@pytest.fixture
def weather(here):
    """The weather tree, saved at @/model."""
    tree = fit_local(pd.read_csv("examples/weather.csv", dtype=str), labelCol="play", pruning="none")
    tree.save(here / "model")
    return tree


@pytest.fixture
def report(here):
    """Read a report as strict JSON."""
    return lambda name="report.json": json.loads((here / name).read_text(), parse_constant=pytest.fail)


@pytest.fixture
def follow(spark, run, here, monkeypatch):
    """Run a docs page's shell examples, with `id3spark` on the shared session. Gives each one's result."""

    def follow(page):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
        results = []
        for line in "".join(blocks).replace("\\\n", " ").splitlines():
            line = re.sub(r"(?<=[ =])(?=(out|examples)/)", f"{here}/", os.path.expandvars(line))
            if exported := re.fullmatch(r"export (\w+)=(.*)", line):
                monkeypatch.setenv(*exported.groups())
            elif captured := re.fullmatch(r"(\w+)=\$\(id3spark (.*) \| tail -n 1\)", line):
                results.append(run(captured[2]))
                monkeypatch.setenv(captured[1], results[-1].out.splitlines()[-1])
            elif command := re.fullmatch(r"id3spark (.*?)(?: > \S+)?(?:  # exits (\d))?", line):
                results.append(run(command[1], int(command[2] or 0)))
            else:
                subprocess.run(shlex.split(line), check=True)
        return results

    return follow
