import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from id3spark import fit_local

AWKWARD = [
    "it's",
    'say "hi"',
    "back\\slash",
    "ends\\",
    '\\"',
    "\\N\\G\\l",
    "\\u0041\\%",
    "</script><script>document.title='broken'</script>",
    "<!--<script>",
    "<b>bold</b>",
    "&amp; $data",
    "${spark.app.name}",
    "two\nlines",
    "tab\t晴\r\x00\u2028",
    "晴天 😀",
    "`tick` -- /*",
    " padded ",
    "",
    "null",
    '"null"',
    "NULL",
]


@pytest.fixture(scope="session")
def weather():
    rows = [
        "sunny hot high false no",
        "sunny hot high true no",
        "overcast hot high false yes",
        "rain mild high false yes",
        "rain cool normal false yes",
        "rain cool normal true no",
        "overcast cool normal true yes",
        "sunny mild high false no",
        "sunny cool normal false yes",
        "rain mild normal false yes",
        "sunny mild normal true yes",
        "overcast mild high true yes",
        "overcast hot normal false yes",
        "rain mild high true no",
    ]
    columns = ["outlook", "temperature", "humidity", "windy", "play"]
    return fit_local(pd.DataFrame([row.split() for row in rows], columns=columns), labelCol="play")


@pytest.fixture(scope="session")
def awkward_table():
    """Each awkward value predicts a class that is another awkward value, and null has a branch too."""
    name = "<a.b> `c` \"d\" 'e' \\N ${f}\n天气</script>"
    return pa.table({name: [*AWKWARD, None], "</title>label": [*AWKWARD[::-1], "none"]})


@pytest.fixture(scope="session")
def awkward(awkward_table):
    name, label = awkward_table.column_names
    return fit_local(awkward_table, labelCol=label, featureCols=[name], pruning="none")


@pytest.fixture(scope="session")
def deep_table():
    """Alternating classes, which a tree can only peel off one at a time."""
    x = np.arange(600)
    return pa.table({"x": x, "label": x % 2 == 0})


@pytest.fixture(scope="session")
def deep(deep_table):
    tree = fit_local(deep_table, pruning="none", maxBins=1024)
    assert tree.depth > 500
    return tree


@pytest.fixture(scope="session")
def noisy():
    """Makes a tree of roughly as many nodes as it is given rows."""

    def grow(rows, **params):
        random = np.random.default_rng(0)
        columns = {f"c{index}": random.integers(0, 3, rows) for index in range(14)}
        label = np.where(random.random(rows) < 0.3 + 0.2 * columns["c0"], "yes", "no")
        return fit_local(pa.table(columns | {"label": label}), pruning="none", **params)

    return grow


@pytest.fixture(scope="session")
def one_leaf():
    return fit_local(pa.table({"x": ["a", "a", "b", "b"], "label": ["yes"] * 4}))


@pytest.fixture(scope="session")
def grouped():
    """Its root has the branches (a, b), (c, null), and one for a value that looks like the first."""
    x = ["a", "b", "c", None, '["a", "b"]']
    return fit_local(pa.table({"x": x * 40, "label": [1, 1, 2, 2, 3] * 40}), groupValues=True)
