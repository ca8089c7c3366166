import numpy as np
import pyarrow as pa
import pytest

from id3spark import fit_local
from tests.support import tables
from tests.support.naive import naive_id3

LIMITS = [{}, {"maxDepth": 2}, {"minInfoGain": 0.1}, {"minInstancesPerNode": 3}, {"maxMemoryInMB": 0.001}]


def naive(table, **params):
    return naive_id3(table.to_pylist(), table.column_names[:-1], **params)


def test_weather_has_outlook_at_its_root():
    tree = fit_local(tables.weather(), labelCol="play", pruning="none")
    assert tree.to_dict() == tables.WEATHER_TREE
    assert tree.gains[0] == pytest.approx(0.247, abs=0.0005)
    assert tree.predict_proba(tables.weather()[:1]).tolist() == [[1.0, 0.0]]


def test_public_tables_give_the_known_trees(shared):
    expected = tables.expected_trees(shared)
    assert len(expected) >= 16
    for name, known in expected.items():
        table = tables.public(shared, name)
        assert fit_local(table, labelCol=table.columns[-1], pruning="none").to_dict() == known, name


@pytest.mark.parametrize(("problem", "right"), [(1, 356), (2, 297), (3, 408)])
def test_monks_scores(shared, problem, right):
    train, test = (tables.public(shared, f"monks-{problem}-{part}", dtype=int) for part in ("train", "test"))
    assert (fit_local(train, labelCol="class", pruning="none").predict(test) == test["class"]).sum() == right


def test_words_coded_as_small_integers_are_categories(shared):
    spam = tables.public(shared, "spam-words").apply(lambda column: column.astype("category").cat.codes)
    tree = fit_local(spam)
    assert tree.to_dict() == {"word2": {0: 0, 1: 1, 2: 1, 3: 0, 4: 1}}
    assert "word2 = 3: 0" in str(tree)


@pytest.mark.parametrize("seed", range(100))
def test_random_tables_in_any_order_give_the_naive_tree(seed):
    table, limits = tables.random_categories(seed), LIMITS[seed % len(LIMITS)]
    shuffled = table.take(np.random.default_rng(seed).permutation(len(table)))
    assert fit_local(shuffled, pruning="none", **limits).to_dict() == naive(table, **limits)


@pytest.mark.parametrize("name", tables.edge_cases())
def test_edge_cases_give_the_naive_tree(name):
    table = tables.edge_cases()[name]
    tree = fit_local(table, pruning="none")
    assert tree.to_dict() == naive(table)
    assert (tree.depth == 60) == (name == "depth 60")


@pytest.mark.parametrize("seed", range(40))
def test_thresholds_part_the_rows_as_the_naive_tree_does(seed):
    def sides(tree):
        if not isinstance(tree, dict):
            return tree
        ((name, branches),) = tree.items()
        return {name: {key and not key.startswith(">"): sides(below) for key, below in branches.items()}}

    rng, limits = np.random.default_rng(seed), LIMITS[seed % len(LIMITS)]
    x, y = rng.integers(0, 30, (2, 80)) / 4
    label = (x + rng.normal(0, 1, 80) > y) * 1 + (y > 5)
    table = pa.table({"x": pa.array(x, mask=rng.random(80) < 0.1 * (seed % 3)), "y": y, "label": label})
    assert sides(fit_local(table, pruning="none", **limits).to_dict()) == naive(table, ordered="xy", **limits)


def test_gain_ratio_prefers_the_column_with_fewer_values():
    table = pa.table({"name": list("abcdefgh"), "half": list("xxxxyyyy"), "label": list("ppppqqqq")})
    assert list(fit_local(table, pruning="none").to_dict()) == ["name"]
    assert list(fit_local(table, pruning="none", criterion="gain_ratio").to_dict()) == ["half"]


def test_a_row_without_a_branch_stops_at_that_node():
    tree = fit_local(tables.weather(), labelCol="play")
    rows = pa.table(
        {"outlook": ["fog", "sunny", None], "humidity": ["high", "damp", "high"], "windy": [True] * 3}
    )
    assert tree.predict(rows).tolist() == ["yes", "no", "yes"]
    assert tree.outputs("unseen", tree.apply(rows)).to_pylist() == ["outlook", "humidity", "outlook"]
