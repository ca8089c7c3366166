import pandas as pd
import pyarrow as pa
import pytest

from id3spark import ID3Error, Tree, fit_local


def test_one_rule_a_leaf(weather):
    assert weather.rules().round(2).to_dict("split", index=False) == {
        "columns": ["node", "rule", "prediction", "rows", "confidence", "lift"],
        "data": [
            [1, "outlook = overcast", "yes", 4, 1, 1.56],
            [4, "outlook = rain and windy = false", "yes", 3, 1, 1.56],
            [6, "outlook = sunny and humidity = high", "no", 3, 1, 2.8],
            [5, "outlook = rain and windy = true", "no", 2, 1, 2.8],
            [7, "outlook = sunny and humidity = normal", "yes", 2, 1, 1.56],
        ],
    }


@pytest.mark.parametrize("sort", ["rows", "confidence", "lift"])
def test_filters_apply_before_the_top_is_taken(noisy, sort):
    tree = noisy(3000, maxDepth=4)
    every = tree.rules()
    wanted = every[(every.prediction == "yes") & (every.rows >= 38)]
    assert 5 < len(wanted) < (every.prediction == "yes").sum()
    best = wanted.sort_values(sort, ascending=False, kind="stable").head(5)
    pd.testing.assert_frame_equal(tree.rules("yes", 5, 38, sort), best.reset_index(drop=True))


def test_a_class_may_come_as_the_text_of_a_flag(grouped, deep):
    assert grouped.rules("2").rule.tolist() == grouped.rules(2).rule.tolist() == ["x in (c, null)"]
    assert (
        deep.rules("false", 3).prediction.tolist() == deep.rules(False, 3).prediction.tolist() == [False] * 3
    )


def test_rules_follow_the_threshold():
    table = pa.table({"x": ["a"] * 4 + ["b"] * 4, "label": ["yes"] + ["no"] * 7})
    tree = fit_local(table, pruning="none")
    assert tree.rules("yes").empty
    assert tree.rules_text("yes").startswith("No rule for label matches")
    assert tree.with_threshold("yes", 0.2).rules("yes").values.tolist() == [[1, "x = a", "yes", 4, 0.25, 2]]


def test_text_for_a_manager(weather):
    lines = weather.rules_text("no", top=1, sort="lift").splitlines()
    assert lines[0] == "1 of 5 rules for play, learned from 14 rows, highest lift first."
    assert lines[-3:] == [
        "1. If outlook = sunny and humidity = high",
        "   then play = no",
        "   3 rows (21% of all), confidence 100%, lift 2.80",
    ]


def test_awkward_values_add_no_lines(awkward):
    assert len(awkward.rules_text().splitlines()) == 3 + 4 * (awkward.node_count - 1)
    assert sorted(awkward.rules().prediction) == awkward.classes


def test_rules_read_as_the_reasons_of_scoring_do(deep, noisy, grouped):
    for tree in (deep, noisy(500), grouped):
        for rules in (tree.rules(), tree.rules(top=7, sort="lift")):
            assert rules.rule.tolist() == tree.outputs("reason", rules.node.to_numpy()).to_pylist()


def test_only_the_chosen_rules_are_worded(weather, monkeypatch):
    worded, condition = [], Tree.condition
    monkeypatch.setattr(Tree, "condition", lambda tree, node: worded.append(node) or condition(tree, node))
    weather.rules(top=2)
    assert sorted(worded) == [1, 2, 4]


def test_one_leaf(one_leaf):
    assert one_leaf.rules().values.tolist() == [[0, "all rows", "yes", 4, 1, 1]]
    assert "1. For all rows" in one_leaf.rules_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sort": "lifts"}, "Did you mean 'lift'"),
        ({"label": "maybe"}, "Choose from 'no', 'yes'"),
        ({"top": -1}, "top is -1"),
        ({"min_rows": "many"}, "min_rows is 'many'"),
    ],
)
def test_bad_arguments(weather, arguments, message):
    with pytest.raises(ID3Error, match=message):
        weather.rules(**arguments)
