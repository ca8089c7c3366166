import pandas as pd
import pyarrow as pa

from id3spark import fit_local


def test_a_reason_is_the_path_in_words_and_says_where_a_row_stopped(weather):
    rows = pd.DataFrame(
        {"outlook": ["sunny", "sunny", "fog"], "humidity": ["high", None, "high"], "windy": "true"}
    )
    assert weather.explain(rows) == [
        "outlook = sunny and humidity = high",
        "outlook = sunny and humidity has a value unseen here in training",
        "outlook has a value unseen here in training",
    ]


def test_repeated_bounds_are_merged(deep):
    rows = pa.table({"x": [-5, 300, 9000]})
    assert deep.explain(rows) == ["x <= 0", "299 < x <= 300", "x > 598"]


def test_null_beside_a_threshold():
    table = pa.table({"x": [0.5, 1.5, None, float("nan")] * 3, "label": list("abcc") * 3})
    assert fit_local(table).explain(table[:4]) == ["x <= 0.5", "x > 0.5", "x is null", "x is null"]


def test_null_against_everything_else():
    table = pa.table({"x": [0.5, None] * 3, "label": list("ab") * 3})
    assert fit_local(table).explain(table[:2]) == ["x is not null", "x is null"]


def test_a_long_group_is_cut_short():
    table = pa.table({"x": list("abcdefghijklmnz") * 40, "label": ([0] * 14 + [1]) * 40})
    reasons = fit_local(table, groupValues=True).explain(pa.table({"x": ["n", "z"]}))
    assert reasons == ["x in (a, b, c, d, e, f, g, h, i, j, k, l, and 2 more)", "x = z"]


def test_values_that_could_be_misread_are_quoted():
    table = pa.table({"x": ["salt and pepper", "a, b", "plain text"] * 3, "label": [0, 1, 2] * 3})
    assert fit_local(table).explain(table[:3]) == ['x = "salt and pepper"', 'x = "a, b"', "x = plain text"]
