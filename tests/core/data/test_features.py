import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from id3spark import ID3Error, fit_local
from id3spark.core.data.features import Feature
from tests.support import tables

DAY = datetime.date(2027, 1, 2)
NOON = datetime.datetime(2027, 1, 2, 12)


def codes(values, column, ordered=False):
    return Feature("x", ordered, pa.array(values)).encode(pa.array(column)).tolist()


@pytest.mark.parametrize(
    ("thresholds", "column", "expected"),
    [
        ([0.0, 1.5], [-np.inf, -0.0, 5e-324, 1.5, np.inf, np.nan, None], [0, 0, 1, 1, 2, 3, 3]),
        ([2**53], [2**53, 2**53 + 1, None], [0, 1, 2]),
        ([2**53], [str(2**53), str(2**53 + 1), "", " 7 ", "NaN"], [0, 1, 2, 0, 2]),
        ([3], pa.array([3, 4], pa.int8()), [0, 1]),
        ([3], [3.0, 3.5, 2.5, np.inf, np.nan], [0, 1, 0, 1, 2]),
        ([3], ["3.0", "3.5", "1e30"], [0, 1, 1]),
        ([0.1], pa.array([0.1, 0.2], pa.float32()), [0, 1]),
        (pa.array([0.1], pa.float32()), ["0.1", "0.11"], [0, 1]),
        ([0.1], [Decimal("0.10"), Decimal("0.11")], [0, 1]),
        ([Decimal("0.10")], [0.1, 0.101, 500.0], [0, 1, 1]),
        ([Decimal(10**30)], [Decimal(10**30 + 1), Decimal(10**30), None], [1, 0, 2]),
        ([DAY], ["2027-01-02", "2027-01-03"], [0, 1]),
        ([DAY], [datetime.datetime(2027, 1, 2), datetime.datetime(2027, 1, 3)], [0, 1]),
        ([NOON.replace(tzinfo=datetime.UTC)], ["2027-01-02 13:00:00+01:00", "2027-01-02T12:00:01Z"], [0, 1]),
    ],
)
def test_ordered_values_fall_on_the_right_side(thresholds, column, expected):
    assert codes(thresholds, column, ordered=True) == expected


@pytest.mark.parametrize(
    ("values", "column", "expected"),
    [
        (["", "null"], ["", "null", None, "x"], [0, 1, 2, 3]),
        ([1, 2], ["2", "1.0", "1.5", None], [1, 0, 3, 2]),
        ([1, 2], [2.0, np.nan, 7.0], [1, 2, 3]),
        (["007", "12"], [12, 7, 8], [1, 0, 3]),
        (["FALSE", "TRUE"], [True, False], [1, 0]),
        ([False, True], ["TRUE", "false"], [1, 0]),
        ([0.0, 1.0], [-0.0, 1], [0, 1]),
        (["a"], [np.nan, np.nan], [1, 1]),
    ],
)
def test_compatible_types_find_the_same_categories(values, column, expected):
    assert codes(values, pa.array(column, from_pandas=True)) == expected


@pytest.mark.parametrize(
    ("values", "column", "message"),
    [
        (["sunny", "rain"], [1, 2], "is bigint, but the model was trained on text such as 'sunny'"),
        (["7", "007"], [7], "trained on text"),
        ([1, 2], ["one"], "holds 'one', which cannot be read as a number"),
        ([0.5], ["1,5"], "holds '1,5', which cannot be read as double"),
        ([1, 2], [DAY], "is date, but the model was trained on bigint"),
        ([False, True], [0, 1], "is bigint, but the model was trained on boolean"),
        ([DAY], [NOON], "cannot be read as date"),
        ([NOON], [NOON.replace(tzinfo=datetime.UTC)], "One has a time zone"),
        (["a"], [["a"]], "is list"),
    ],
)
def test_incompatible_types_are_errors(values, column, message):
    with pytest.raises(ID3Error, match=message):
        codes(values, column)


def test_thresholds_read_as_the_columns_own_values():
    def keys(values):
        return list(fit_local(pa.table({"x": values, "label": [0, 1]}), numericCols=["x"]).to_dict()["x"])

    assert keys(pa.array([0.1, 0.2], pa.float32())) == ["<= 0.1", "> 0.1"]
    assert keys([2**53 + 1, 2**53 + 2])[0] == "<= 9007199254740993"
    assert keys([Decimal("9.90"), Decimal("19.90")])[0] == "<= 9.90"
    assert keys([DAY, DAY.replace(day=9)])[0] == "<= 2027-01-02"
    assert keys(["9.5", "10"])[0] == "<= 9.5"
    assert keys([1.5, np.nan]) == ["not null", None]


def test_every_type_routes_its_training_rows_to_the_nodes_that_counted_them():
    table = tables.every_type(0)
    tree = fit_local(table, pruning="none")
    assert len(tree.features) == table.num_columns - 1
    leaves = tree.nodes.feature < 0
    assert (np.bincount(tree.apply(table), minlength=tree.node_count) == tree.rows * leaves).all()


def test_pandas_types_give_the_tree_of_arrows():
    table = tables.mixed(0, 3000)
    frame = table.to_pandas()
    other = frame.assign(
        shop=frame.shop.astype("category"), city=frame.city.astype("string")
    ).convert_dtypes()
    other["shop"] = other.shop.cat.add_categories("unused")
    assert fit_local(frame).id == fit_local(table).id == fit_local(other).id
    assert fit_local(pd.DataFrame({0: list("aabb"), 1: [1, 1, 2, 2]}), labelCol="1").to_dict() == {
        "0": {"a": 1, "b": 2}
    }


@pytest.mark.parametrize(("kind", "far"), [(pa.timestamp("us", "UTC"), 2**58), (pa.date32(), 2**22)])
def test_dates_past_the_calendars_ends_give_a_tree_that_prints(kind, far):
    times = pa.array([-far, -far + 1, 0, far, far + 1], f"int{kind.bit_width}").view(kind)
    table = pa.table({"until": times, "label": [0, 0, 1, 2, 2]})
    tree = fit_local(table, pruning="none")
    assert list(tree.predict(table)) == [0, 0, 1, 2, 2]
    assert "until <= 0001-01-01" in str(tree)
    with pytest.raises(ID3Error, match="'until' has a date outside the years 1 to 9999"):
        fit_local(table, categoricalCols=["until"])


def test_names_match_as_in_spark_where_ss_is_not_a_sharp_s():
    tree = fit_local(pa.table({"Maße": [*"aabb"], "label": [0, 0, 1, 1]}))
    assert list(tree.predict(pa.table({"Masse": ["a"], "MAßE": ["b"]}))) == [1]
