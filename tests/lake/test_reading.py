import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from id3spark.core.errors import ID3Error
from id3spark.lake.failures import reading_errors
from id3spark.lake.reading import read_table, typed
from id3spark.lake.source import Source


def put(path, *values):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame({"x": values}).to_parquet(path)


@pytest.fixture
def days(tmp_path):
    put(tmp_path / "my days/dt=a/1.parquet", 1)
    put(tmp_path / "my days/dt=b/1.parquet", 2)
    return tmp_path / "my days"


def test_a_partitioned_parquet_folder(spark, days):
    table = read_table(spark, Source(str(days)))
    assert (table.format, table.partition_columns, table.is_bare_parquet) == ("parquet", ("dt",), True)
    assert typed(table) is table.frame
    table.check_unchanged()
    assert read_table(spark, Source(str(days / "dt=a"))).partition_columns == ()
    assert not read_table(spark, Source(str(days), options={"mergeSchema": "true"})).is_bare_parquet
    picked = read_table(spark, Source(str(days), where="dt = 'b'"))
    assert not picked.is_bare_parquet
    assert [tuple(row) for row in picked.frame.collect()] == [(2, "b")]


@pytest.mark.parametrize("change", [lambda file: put(file, 5), lambda file: file.unlink()])
def test_a_file_that_changes_is_an_error(spark, days, change):
    table = read_table(spark, Source(str(days)))
    change(days / "dt=a/1.parquet")
    with pytest.raises(ID3Error, match="changed while it was being read"):
        table.check_unchanged()


def test_a_deleted_file_is_not_skipped_whatever_the_session_says(spark, days):
    spark.conf.set("spark.sql.files.ignoreMissingFiles", "true")
    try:
        table = read_table(spark, Source(str(days)))
        (days / "dt=a/1.parquet").unlink()
        with pytest.raises(ID3Error, match="changed while it was being read"), reading_errors():
            table.frame.collect()
    finally:
        spark.conf.unset("spark.sql.files.ignoreMissingFiles")


@pytest.mark.parametrize(
    ("log", "data", "location", "format", "message"),
    [
        ("_delta_log/00000000000000000000.json", "dt=a", "", None, "no delta connector"),
        ("_delta_log/00000000000000000000.json", "dt=a", "", "parquet", "is a delta table"),
        ("_delta_log/00000000000000000000.json", "dt=a", "dt=a", None, "reaches into the delta table"),
        ("_delta_log/00000000000000000000.json", "", "*.parquet", None, "reaches into the delta table"),
        ("metadata/v1.metadata.json", "data", "", None, "no iceberg connector"),
        ("metadata/v1.metadata.json", "data", "data", "parquet", "reaches into the iceberg table"),
    ],
)
def test_a_table_with_a_log_is_never_bare_parquet(spark, tmp_path, log, data, location, format, message):
    put(tmp_path / data / "1.parquet", 1)
    (tmp_path / log).parent.mkdir()
    (tmp_path / log).write_text("{}")
    with pytest.raises(ID3Error, match=message):
        read_table(spark, Source(str(tmp_path / location), format=format))


def test_a_streaming_sink_is_read_through_its_log(spark, days, tmp_path):
    stream = spark.readStream.schema("x long").parquet(str(days / "dt=a")).writeStream
    stream = stream.option("checkpointLocation", str(tmp_path / "checkpoint")).trigger(availableNow=True)
    stream.start(str(tmp_path / "sink")).awaitTermination()
    put(tmp_path / "sink/uncommitted.parquet", 9)
    table = read_table(spark, Source(str(tmp_path / "sink")))
    assert not table.is_bare_parquet
    assert [row.x for row in table.frame.collect()] == [1]


@pytest.mark.parametrize(
    ("location", "settings", "message"),
    [
        ("{days}/none", {}, "nothing at .*none"),
        ("{days}", {"where": "y > 1"}, "--where 'y > 1'.*`y`"),
        ("{days}", {"where": "x >"}, "--where 'x >'"),
        ("{days}", {"delimiter": ";"}, "for CSV files"),
        ("{days}", {"format": "parkay"}, "no format 'parkay'"),
        ("{days}/../t.jsonl", {}, "malformed row"),
        ("{days}/../t.jsonl", {"format": "parquet"}, "another format"),
        ("table:no_such", {}, "no table no_such"),
        ("table:a; DROP TABLE b", {}, "not a table's name"),
    ],
)
def test_a_mistake_is_one_line(spark, days, location, settings, message):
    (days.parent / "t.jsonl").write_text('{"x": 1}\n{"x": \n')
    with pytest.raises(ID3Error, match=message) as raised, reading_errors():
        read_table(spark, Source(location.format(days=days), **settings)).frame.collect()
    assert "\n" not in str(raised.value)


def test_columns_that_were_added_later_are_read_and_changed_types_refused(spark, tmp_path):
    pq.write_table(pa.table({"a": [1]}), tmp_path / "1.parquet")
    pq.write_table(pa.table({"a": [2], "b": ["new"]}), tmp_path / "2.parquet")
    assert sorted(map(tuple, read_table(spark, Source(str(tmp_path))).frame.collect())) == [
        (1, None),
        (2, "new"),
    ]
    pq.write_table(pa.table({"a": ["3"]}), tmp_path / "3.parquet")
    with pytest.raises(ID3Error, match="disagree on a column's type"):
        read_table(spark, Source(str(tmp_path)))
