from collections import Counter

import pytest
from pyspark.sql import functions as F

from id3spark import ID3Error
from id3spark.spark.holdout import with_holdout


def held_out(frame, **how):
    marked, name = with_holdout(frame, **how)
    assert marked.columns == [*frame.columns, name]
    rows = marked.collect()
    assert len(rows) == frame.count()
    assert {row[-1] for row in rows} == {True, False}
    return Counter(repr(row[:-1]) for row in rows if row[-1])


def test_the_same_rows_in_any_order_and_each_copy_with_its_own_draw(spark):
    # Four distinct rows, which differ only in where their nulls are.
    frame = spark.range(8000).selectExpr(
        "if(id % 2 = 0, 'a', null) as `x.y`",
        "if(id % 2 = 1, 'a', null) as `X.Y`",
        "if(id % 4 < 2, array(1, null), array(null, 1)) as list",
        "map('k', 1) as _id3_held_out",
    )
    chosen = held_out(frame, share=0.2)
    assert len(chosen) == 4
    assert all(340 < copies < 460 for copies in chosen.values())
    assert held_out(frame.repartition(7).sortWithinPartitions(F.rand(1)), share=0.2) == chosen


def test_distinct_rows_keep_their_side_when_the_table_grows(spark):
    before, after = (held_out(spark.range(rows), share=0.5) for rows in (1000, 2000))
    assert 450 < len(before) < 550
    assert before < after


def test_a_null_condition_counts_as_false(spark):
    frame = spark.createDataFrame([(1,), (5,), (None,)], "day int")
    assert held_out(frame, where="day > 3") == {"(5,)": 1}


@pytest.mark.parametrize(
    ("how", "message"),
    [
        ({}, "exactly one"),
        ({"share": 0.2, "where": "id > 1"}, "exactly one"),
        ({"share": 20}, "above 0 and below 1"),
        ({"share": float("nan")}, "above 0 and below 1"),
        ({"where": "di > 1"}, "`di` cannot be resolved"),
        ({"where": "id >"}, "Syntax error"),
        ({"where": "id + 1"}, "not true or false"),
        ({"where": "max(id) > 1"}, "cannot be used"),
    ],
)
def test_bad_requests_are_refused(spark, how, message):
    with pytest.raises(ID3Error, match=message) as refusal:
        with_holdout(spark.range(3), **how)
    assert "\n" not in str(refusal.value)
