"""The page is opened in headless Chromium, and a script added to its end reports what it shows."""

import html
import json
import os
import re
import shutil
import subprocess

import pyarrow as pa
import pytest

from id3spark import ID3Error, fit_local
from id3spark.core.model.conditions import in_words

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
LOOKING = """
const all = (selector) => [...document.querySelectorAll(selector)].filter((found) => found.checkVisibility());
const texts = (selector) => all(selector).map((found) => found.textContent);
const cells = (selector) => all(selector).map((row) => [...row.children].map((cell) => cell.textContent));
const click = (selector, index = 0) => all(selector)[index].click();
"""
# Each page is in a frame of its own, so that one start of the browser serves every test.
HOST = """<!doctype html><meta charset="utf-8"><title>host</title><pre id="seen"></pre><script>
const seen = {};
onmessage = ({ data: [name, found] }) => {
  seen[name] = found;
  seen.host = [document.title, getComputedStyle(document.body).marginLeft, typeof data];
  document.getElementById("seen").textContent = JSON.stringify(seen);
};
</script>"""


def probe(name, steps):
    return f"""<script>{LOOKING} const found = {{}};
    try {{ {steps} }} catch (error) {{ found.error = String(error); }}
    parent.postMessage([{name!r}, found], "*");</script>"""


@pytest.fixture(scope="module")
def large(noisy):
    tree = noisy(63_000)
    assert tree.node_count > 50_000
    return tree


@pytest.fixture(scope="module")
def seen(weather, awkward, large, deep, one_leaf, tmp_path_factory):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if browser is None:
        (pytest.fail if os.getenv("CI") else pytest.skip)("Chromium is not on PATH")
    wide = fit_local(
        pa.table({"x": range(450), "label": [0, 1] * 225}), categoricalCols=["x"], pruning="none"
    )
    metrics = {"rows": 9000, "accuracy": 0.9, "auc": float("nan"), "precision.<i>": 0.6}
    pages = {
        "weather": (
            weather.to_html(metrics),
            """found.rows = cells("#tree .row"); found.rules = cells("#rules tr");
            found.bars = all("#tree .row:first-child .bar")[0].innerHTML.match(/width: [^;]*/g);
            found.metrics = cells("#metrics .figure"); found.importances = cells("#importances .figure");
            click("summary", 1); found.clicked = texts("#tree .condition");
            click("#fold"); found.folded = texts("#tree .condition");
            click("#unfold"); found.unfolded = texts("#tree .condition");
            all("#class")[0].selectedIndex = 1; all("#class")[0].dispatchEvent(new Event("change"));
            found.classRules = cells("#rules tr");""",
        ),
        "awkward": (
            awkward.to_html(),
            """found.rows = cells("#tree .row"); found.title = document.title; found.headings = texts("h2");
            found.scripts = document.scripts.length;""",
        ),
        "large": (
            large.to_html(),
            """found.first = document.querySelectorAll("#tree .row").length;
            click("details:not([open]) > summary"); found.next = all("#tree .row").length;""",
        ),
        "deep": (
            deep.to_html(),
            """for (let level = 0; level < 40; level++) click("#unfold");
            found.rows = all("#tree .row").length;
            found.width = all("#tree .condition").at(-1).offsetWidth;""",
        ),
        "wide": (
            wide.to_html(),
            """found.rows = [all("#tree .row").length];
            while (all(".more").length) { click(".more"); found.rows.push(all("#tree .row").length); }""",
        ),
        "one leaf": (one_leaf.to_html(), 'found.rows = cells("#tree .row");'),
    }
    frames = [
        f'<iframe width="1200" srcdoc="{html.escape(page + probe(name, steps))}"></iframe>'
        for name, (page, steps) in pages.items()
    ]
    steps = """found.rows = document.querySelectorAll("#tree .row").length;
    try { parent.document.title = "reached"; } catch {}"""
    for name, tree in {"inline": weather, "inline awkward": awkward}.items():
        end = html.escape("</html>")
        frames.append(tree._repr_html_().replace(end, html.escape(probe(name, steps)) + end))

    folder = tmp_path_factory.mktemp("browser")
    (host := folder / "host.html").write_text(HOST + "".join(frames), "utf-8")
    profile, wait = f"--user-data-dir={folder / 'profile'}", "--virtual-time-budget=5000"
    command = [browser, *FLAGS, profile, wait, "--dump-dom", host.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    found = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', shown, re.DOTALL)[1]))
    assert [page["error"] for page in found.values() if "error" in page] == []
    return found


def test_the_tree_with_its_figures(seen):
    rows = [row[:4] for row in seen["weather"]["rows"]]
    assert len(rows) == 8
    assert rows[0] == ["All rows", "yes", "64%", "14"]
    assert rows[4] == ["windy = true", "no", "100%", "2"]
    assert seen["weather"]["bars"] == ["width: 35.7%", "width: 64.3%"]


def test_folding_and_unfolding(seen):
    page, outlooks = seen["weather"], ["outlook = overcast", "outlook = rain", "outlook = sunny"]
    assert page["clicked"] == ["All rows", *outlooks, "humidity = high", "humidity = normal"]
    assert page["folded"] == ["All rows", *outlooks]
    assert page["unfolded"] == [row[0] for row in page["rows"]]


def test_rules_importances_and_metrics(seen):
    page = seen["weather"]
    assert page["rules"][1] == ["outlook = rain and windy = false", "yes", "3", "100%", "1.56"]
    assert [rule[1:3] for rule in page["classRules"]] == [["no", "3"], ["no", "2"]]
    assert dict(page["importances"]) == {"humidity": "37%", "windy": "37%", "outlook": "26%"}
    assert dict(page["metrics"]) == {
        "rows": "9,000",
        "accuracy": "0.900",
        "auc": "undefined",
        "precision.<i>": "0.600",
    }
    assert "Hold-out" not in seen["awkward"]["headings"]


def test_awkward_values_stay_text(seen, awkward):
    page = seen["awkward"]
    assert [row[:2] for row in page["rows"][1:]] == [
        [str(awkward.condition(node)), in_words(awkward.classes[awkward.predicted[node]])]
        for node in awkward.children(0)
    ]
    assert (page["title"], page["scripts"]) == ("Decision tree for </title>label", 3)


def test_a_large_tree_draws_only_what_is_unfolded(seen):
    assert 20 < seen["large"]["first"] < seen["large"]["next"] < 40


def test_deep_wide_and_tiny_trees(seen):
    assert seen["deep"]["rows"] > 100
    assert seen["deep"]["width"] > 100
    assert seen["wide"]["rows"] == [201, 401, 451]
    assert seen["one leaf"]["rows"] == [["All rows", "yes", "100%", "4", ""]]


def test_inline_trees_leave_the_notebook_alone(seen, awkward):
    assert (seen["inline"]["rows"], seen["inline awkward"]["rows"]) == (8, awkward.node_count)
    assert seen["host"] == ["host", "8px", "undefined"]


def test_inline_a_large_tree_is_cut_and_says_so(large):
    assert len(large._repr_html_()) < 300_000
    assert "more nodes lie below depth" in large._repr_html_()
    assert "more nodes lie below depth" not in large.to_html()


def test_the_page_asks_for_nothing_else(weather):
    assert "default-src 'none'" in weather.to_html()
    assert not re.search(r"https?:|src=|href=|url\(|@import", weather.to_html())


def test_metrics_must_be_numbers(weather):
    with pytest.raises(ID3Error, match="flat dict"):
        weather.to_html({"precision": {"yes": 0.6}})
