"""The README's commands and the docs' Python examples, run as they are written."""

import re
import shlex
from pathlib import Path

import pytest

from id3spark.commands.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
NEEDS_AIRFLOW = "from airflow"


def blocks(page, language):
    found = re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    return [block for block in found if NEEDS_AIRFLOW not in block]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples_run(spark, here, page):
    namespace = {"spark": spark}
    for block in blocks(page, "python"):
        # The shared JVM has its own working directory, so relative paths are made absolute.
        exec(re.sub(r'"(examples|out)/', rf'"{here}/\1/', block), namespace)


def test_the_readmes_first_command_prints_what_the_readme_shows(spark, here, capsys):
    steps = [shlex.split(step) for step in blocks(PAGES[0], "sh")[0].replace("\\\n", "").split("&&")]
    commands = [step[1:] for step in steps if step[0].endswith("id3spark")]
    assert [command[0] for command in commands] == ["train", "score"]
    assert [main([re.sub("^(examples|out)/", rf"{here}/\g<0>", word) for word in c]) for c in commands] == [
        0,
        0,
    ]
    assert blocks(PAGES[0], "text")[0] in capsys.readouterr().out


def test_ci_runs_the_readmes_test_command():
    assert blocks(PAGES[0], "sh")[1].strip() in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
