from datetime import date

import pytest

from id3spark import ID3Classifier, ID3Error
from id3spark.lake.reading import read_table, typed
from id3spark.lake.source import Source


@pytest.fixture
def table(spark, tmp_path):
    def table(columns, **settings):
        lines = [columns, *zip(*columns.values(), strict=True)]
        (tmp_path / "t.csv").write_text("".join(";".join(line) + "\n" for line in lines))
        return read_table(spark, Source(str(tmp_path / "t.csv"), delimiter=";", **settings))

    return table


def test_each_column_gets_the_type_of_all_its_cells(table):
    expected = {
        "who.le": (["9007199254740993", '""', "-2"], "bigint"),
        "`number`": (["1", "2.5e3", "NaN"], "double"),
        "日期": (["2027-01-02", "", "2027-12-31"], "date"),
        "time": (["2027-01-02", "2027-01-02 03:04", "2027-01-02T03:04:05.5"], "timestamp_ntz"),
        "instant": (["2027-01-02 03:04:05+01:00", "", "2027-01-02T03:04:05.5Z"], "timestamp"),
        "code": (["007", "8", "9"], "string"),
        "huge": (["9223372036854775808", "1", "2"], "string"),
        "truth": (["TRUE", "FALSE", "TRUE"], "string"),
        "doors": (["2", "4", "5more"], "string"),
        "grade": (["1", "2", "?"], "string"),
        "name": (["Nan", "Nan", "Inf"], "string"),
        "plan": (["€5", "€10", "€5"], "string"),
        "empty": (["", "", ""], "string"),
        "kept": (["1,5", "2", "3"], "string"),
    }
    frame = typed(table({name: cells for name, (cells, _) in expected.items()}), keep_text=["KEPT"])
    assert frame.dtypes == [(name, kind) for name, (_, kind) in expected.items()]
    first, second, _ = frame.collect()
    assert (first[0], first[2], second[0], second[1]) == (9007199254740993, date(2027, 1, 2), None, 2500)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "3,5"], "decimal comma.*'3,5'"),
        (["2027-01-02", "03/01/2027"], "mixed date spellings.*'03/01/2027'"),
        ([f"${number}.50" for number in range(11)], "currency or percent sign.*0.50'"),
        (["12 %", *map(str, range(11))], "currency or percent sign.*'12 %'"),
        (["1.5", "NA"], "'NA' among its numbers.*nullValue=NA"),
        (["#DIV/0!", *map(str, range(20))], "'#DIV/0!' among its numbers"),
        (["1\xa0200,5", "3"], "decimal comma"),
        (["2027-01-02 03:04", "2027-01-02 03:04:05Z"], "and others without"),
    ],
)
def test_a_near_miss_names_the_column_a_value_and_the_flag(table, cells, message):
    with pytest.raises(ID3Error, match=f"Column 'x' .*{message}.*--categorical x"):
        typed(table({"x": cells, "y": ["a"] * len(cells)}))


@pytest.mark.parametrize(
    "spelling", ["2027-01-{}", "2027-01-{} 03:04", "2027-01-{}T03:04:05.5+02:00", "1{}.5e1"]
)
def test_the_text_that_trained_a_tree_scores_with_it(table, spelling):
    days = range(10, 14)
    text = table({"x": [spelling.format(day) for day in days], "label": [str(day // 12) for day in days]})
    scored = ID3Classifier(numericCols=["x"]).fit(typed(text)).transform(text.frame)
    assert [row.prediction for row in scored.collect()] == [0, 0, 1, 1]


def test_offsets_count_whatever_sparks_default_timestamp_is(table, settings):
    settings("spark.sql.timestampType", "TIMESTAMP_NTZ")
    frame = typed(table({"x": ["1970-01-01T10:00:00+01:00", "1970-01-01T10:00:00Z"], "y": ["a", "b"]}))
    assert [row[0] for row in frame.selectExpr("unix_seconds(x) / 3600").collect()] == [9, 10]


def test_a_marker_can_be_read_as_missing(table):
    frame = typed(table({"x": ["1.5", "NA", ""], "y": ["a", "b", "c"]}, options={"nullValue": "NA"}))
    assert [row.x for row in frame.collect()] == [1.5, None, None]


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_where_compares_numbers_as_numbers_and_leaves_them_text(settings, table, ansi):
    columns = {
        "unit price": ["3.50", "3", "10", "4"],
        "cap": ["9", "9", "9", "9"],
        "code": ["007"] * 3 + ["7"],
    }
    settings("spark.sql.ansi.enabled", ansi)
    rows = table(columns, where="`unit price` > 3 AND `Unit Price` < cap AND code = '007'").frame.collect()
    assert [tuple(row) for row in rows] == [("3.50", "9", "007")]
