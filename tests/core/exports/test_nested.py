import datetime
import json
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

from id3spark import fit_local


@pytest.mark.parametrize("name", ["weather-nominal", "car", "vote"])
def test_a_tree_of_strings_is_plain_json(shared, name):
    table = pd.read_csv(shared / "data" / f"{name}.csv", dtype=str, keep_default_na=False)
    tree = fit_local(table, labelCol=table.columns[-1], pruning="none")
    expected = json.loads((shared / "expected" / f"{name}.json").read_text())
    assert json.loads(tree.to_json()) == tree.to_dict() == expected


def test_no_two_branches_share_a_key(awkward, awkward_table):
    values, labels = (column.to_pylist() for column in awkward_table.columns)
    quoted = {None: "null", "null": '"null"', '"null"': '"\\"null\\""'}
    expected = {quoted.get(value, value): label for value, label in zip(values, labels, strict=True)}
    assert len(expected) == len(values)
    assert json.loads(awkward.to_json()) == {awkward_table.column_names[0]: expected}


def test_groups(grouped):
    assert grouped.to_dict() == {"x": {("a", "b"): 1, ("c", None): 2, '["a", "b"]': 3}}
    keys = json.loads(grouped.to_json())["x"]
    assert {repr(json.loads(key)): label for key, label in keys.items()} == {
        "['a', 'b']": 1,
        "['c', None]": 2,
        """'["a", "b"]'""": 3,
    }


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        ([0.5, 1.5, None], ["<= 0.5", "> 0.5", "null"]),
        ([False, True, None], ["false", "true", "null"]),
        (["[0-10)", "[10-20)", None], ["[0-10)", "[10-20)", "null"]),
        ([Decimal("0.50"), Decimal("1.50"), None], ["<= 0.50", "> 0.50", "null"]),
        (
            [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1), None],
            ["<= 2020-01-01", "> 2020-01-01", "null"],
        ),
    ],
)
def test_keys_of_each_type(values, keys):
    tree = fit_local(pa.table({"x": values * 3, "label": [True, False, True] * 3}))
    assert json.loads(tree.to_json()) == {"x": dict(zip(keys, [True, False, True], strict=True))}


def test_depth_is_no_limit(deep):
    text = deep.to_json()
    assert text.count("{") == text.count("}") == 2 * deep.depth
    assert text.count(": true") == text.count(": false") == 300


def test_one_leaf(one_leaf):
    assert json.loads(one_leaf.to_json()) == one_leaf.to_dict() == "yes"
