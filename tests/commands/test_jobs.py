import runpy
import sys
from pathlib import Path

import pytest


def test_the_evaluate_job_exits_with_the_commands_status(spark, here, weather, monkeypatch, capsys):
    flags = ["--input", f"{here}/examples/weather.csv", "--model", f"{here}/model", "--min", "rows=15"]
    monkeypatch.setattr(sys, "argv", ["evaluate.py", *flags])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(Path(__file__).parents[2] / "jobs/evaluate.py"), run_name="__main__")
    assert stopped.value.code == 3
    assert "accuracy" in capsys.readouterr().out.lower()
