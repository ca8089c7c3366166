import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from id3spark import ID3Error, fit_local
from id3spark.core.growing import measures
from tests.support import tables

BEST = {"criterion": "gain_ratio", "groupValues": True}
ROWS = 100_000


def uniform(seed, widths, rows=ROWS):
    rng = np.random.default_rng(seed)
    return rng, pd.DataFrame(
        {f"a{i + 1}": rng.integers(1, width + 1, rows) for i, width in enumerate(widths)}
    )


def accuracy(tree, frame):
    return (tree.predict(frame) == frame.label).mean()


def test_small_tables_get_the_textbook_tree_without_their_identifier():
    tree = fit_local(tables.weather().assign(day=[f"D{i}" for i in range(1, 15)]), labelCol="play")
    assert tree.to_dict() == tables.WEATHER_TREE
    assert "identifier" in tree.summary.left_out["day"]
    assert "textbook" in str(tree.summary)
    assert fit_local(pa.table({"x": ["a", "b"], "label": [0, 1]})).to_dict() == {"x": {"a": 0, "b": 1}}


@pytest.mark.parametrize("name", ["contact-lenses", "spam-words", "weather-nominal"])
def test_small_public_tables_get_the_textbook_tree(shared, name):
    table = tables.public(shared, name)
    assert fit_local(table, labelCol=table.columns[-1]).to_dict() == tables.expected_trees(shared)[name]


def test_a_split_between_rates_is_kept_though_both_sides_predict_alike():
    rng, frame = uniform(0, [2, 3, 4], 5000)
    frame["label"] = rng.random(5000) < np.where(frame.a1 == 1, 0.01, 0.4)
    tree = fit_local(frame)
    assert tree.to_dict() == {"a1": {1: False, 2: False}}
    assert tree.probabilities[1:, 1] == pytest.approx([0.01, 0.4], abs=0.02)
    assert fit_local(frame, positiveLabel=True, threshold=0.2).to_dict() == {"a1": {1: False, 2: True}}


@pytest.mark.parametrize("params", [{}, BEST])
@pytest.mark.parametrize("seed", range(3))
def test_noise_gives_one_leaf_and_says_why(seed, params):
    rng, frame = uniform(seed, [2, 2, 3, 5, 10, 1000][seed:])
    tree = fit_local(frame.assign(label=rng.random(ROWS) < 0.3), **params)
    assert tree.to_dict() is False
    assert "better than chance" in str(tree.summary)


@pytest.mark.parametrize("kind", ["rare flags", "numbers"])
def test_noise_is_not_peeled_off_a_few_rows_a_level(kind, caplog):
    caplog.set_level("INFO", "id3spark")
    rng = np.random.default_rng(0)
    values = rng.random((50_000, 60)) < 0.01 if kind == "rare flags" else rng.random((50_000, 20))
    assert fit_local(pd.DataFrame(values).assign(label=rng.random(50_000) < 0.3)).depth == 0
    assert 0 < caplog.text.count("open node") < 35


@pytest.mark.parametrize("inputs", [2, 5])
def test_xor_is_learned(inputs):
    _, frame = uniform(1, [2] * 5)
    frame["label"] = frame.iloc[:, -inputs:].sum(axis=1) % 2
    assert accuracy(fit_local(frame), frame) == 1


def test_the_monk_1_concept_is_learned():
    _, frame = uniform(2, [3, 3, 2, 3, 4, 2])
    frame["label"] = (frame.a1 == frame.a2) | (frame.a5 == 1)
    assert accuracy(fit_local(frame), frame) == 1


@pytest.mark.parametrize("params", [{}, BEST])
def test_identifiers_and_a_random_wide_column_cost_under_a_point(params):
    rng, frame = uniform(3, [3, 4, 5, 2], 2 * ROWS)
    customer = np.arange(2 * ROWS) // 4
    frame["label"] = ((frame.a1 == frame.a2) | (frame.a3 == 1)) ^ (rng.random(ROWS)[customer] < 0.1)
    added = frame.assign(id=frame.index.astype(str), customer=customer.astype(str))
    added["wide"] = rng.integers(0, 5000, 2 * ROWS).astype(str)
    clean, cluttered = fit_local(frame[:ROWS], **params), fit_local(added[:ROWS], **params)
    assert set(cluttered.summary.left_out) == {"id", "customer"}
    assert accuracy(cluttered, added[ROWS:]) > accuracy(clean, frame[ROWS:]) - 0.01 > 0.88


@pytest.mark.parametrize("params", [{}, BEST])
def test_50_000_real_categories_train(params):
    product = np.arange(600_000) % 50_000
    frame = pd.DataFrame({"product": pd.Categorical.from_codes(product, map(str, range(50_000)))})
    frame["label"] = product % 3 == 0
    tree = fit_local(frame, **params)
    assert accuracy(tree, frame) == 1
    assert tree.node_count < 10 if params else tree.node_count == 50_001


def test_values_that_behave_alike_share_a_branch():
    rng = np.random.default_rng(4)
    code = rng.integers(0, 6, 6000)
    label = np.where(rng.random(6000) < 0.1, rng.integers(0, 3, 6000), code // 2)
    table = pa.table({"x": pa.array([*"abcde", None]).take(code), "label": label})
    assert fit_local(table, groupValues=True).to_dict() == {
        "x": {("a", "b"): 0, ("c", "d"): 1, ("e", None): 2}
    }


@pytest.mark.parametrize("odd_class", [0, 1])
def test_one_odd_value_among_many_alike_gets_its_own_branch(odd_class):
    code = np.arange(10_000) % 100
    tree = fit_local(pa.table({"x": code.astype(str), "label": (code == 7) == odd_class}), groupValues=True)
    assert sorted(tree.rows.tolist()) == [100, 9900, 10_000]


def test_many_values_that_are_all_alike_are_not_split():
    row = np.arange(10_000)
    assert fit_local(pa.table({"x": (row // 100).astype(str), "label": row % 2}), groupValues=True).depth == 0


def test_a_rare_value_joins_a_group_rather_than_block_its_column():
    table = pa.table({"x": ["a"] * 200 + ["b"] * 200 + ["c"] * 9, "label": [0] * 200 + [1] * 200 + [2] * 9})
    tree = fit_local(table, groupValues=True, minInstancesPerNode=50)
    assert sorted(tree.rows.tolist()) == [200, 209, 409]


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_relative_weights_have_no_scale(factor):
    frame = tables.mixed(0).to_pandas()
    tree, scaled = (fit_local(frame.assign(share=frame.share * by), weightCol="share") for by in (1, factor))
    assert tree.node_count > 10
    assert scaled.to_dict() == tree.to_dict()
    assert scaled.probabilities == pytest.approx(tree.probabilities)
    assert tree.weights[0].sum() == pytest.approx(frame.share.sum())


def test_class_balancing_weights_find_nothing_in_noise():
    rng, frame = uniform(5, [2, 3, 5, 10, 1000])
    label = rng.random(ROWS) < 0.02
    weights = np.where(label, 1 / label.sum(), 1 / (~label).sum())
    tree = fit_local(frame.assign(label=label, w=weights), weightCol="w")
    assert tree.node_count == 1
    assert tree.probabilities[0] == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("params", [{}, BEST, {"pruning": "none", "minInstancesPerNode": 30}])
def test_a_count_is_the_row_that_many_times(params):
    frame = tables.mixed(1).to_pandas()
    repeated = frame.loc[frame.index.repeat(frame.copies)].drop(columns="copies")
    assert (
        fit_local(frame, weightCol="copies", weightKind="counts", **params).id
        == fit_local(repeated, **params).id
    )


@pytest.mark.parametrize("params", tables.OPTIONS)
def test_row_order_and_memory_do_not_matter(params):
    table = tables.mixed(2, 8000)
    shuffled = table.take(np.random.default_rng(0).permutation(len(table)))
    assert fit_local(shuffled, maxMemoryInMB=0.2, **params).id == fit_local(table, **params).id


def test_importances_and_the_summary_name_the_columns():
    frame = tables.mixed(3).to_pandas()
    tree = fit_local(frame.assign(tags=[[1]] * len(frame)))
    assert set(list(tree.feature_importances)[:3]) == {"shop", "city", "amount"}
    assert sum(tree.feature_importances.values()) == pytest.approx(1)
    kinds = {name: column.kind for name, column in tree.summary.columns.items()}
    assert (kinds["copies"], kinds["serial"], kinds["tags"]) == ("categorical", "ordered", "left out")
    assert (tree.summary.nodes, tree.summary.depth) == (tree.node_count, tree.depth)
    assert list(tree.summary.seconds) == ["survey", "growing", "pruning"]
    assert tree.summary.notes == []


def test_a_column_that_gives_the_label_away_is_pointed_out():
    frame = tables.mixed(3).to_pandas()
    (note,) = fit_local(frame.assign(refund=frame.serial * frame.label)).summary.notes
    assert "'refund' alone gives the label" in note


def test_a_tree_past_max_nodes_is_refused():
    with pytest.raises(ID3Error, match=r"maxNodes \(500\)"):
        fit_local(tables.mixed(0), pruning="none", maxNodes=500)


def test_the_last_digits_of_a_logarithm_do_not_change_the_model(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.integers(0, 12, (3, ROWS))
    odds = rng.normal(0, 0.2, (12, 12, 12))[tuple(x)]
    table = pa.table({**dict(zip("abc", x.astype(str), strict=True)), "label": rng.normal(odds) > 0})
    before = fit_local(table)
    gammaln = measures.gammaln
    monkeypatch.setattr(
        measures, "gammaln", lambda x: gammaln(x) * (1 + rng.choice([-1e-13, 1e-13], np.shape(x)))
    )
    assert fit_local(table).id == before.id
