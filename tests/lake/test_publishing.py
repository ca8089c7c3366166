import os

import pyarrow.dataset
import pytest

from id3spark.core.errors import ID3Error
from id3spark.lake.folder_sink import FolderSink
from id3spark.lake.hadoop import qualified
from id3spark.lake.publishing import check_target, publish
from id3spark.lake.reading import read_table
from id3spark.lake.source import Source
from id3spark.lake.target import Target


def ids(spark, *values):
    return spark.range(0, 10, numPartitions=1).where(f"id IN ({', '.join(map(str, values)) or 'NULL'})")


def held(folder):
    rows = pyarrow.dataset.dataset(folder, partitioning="hive").to_table().to_pylist()
    return sorted(tuple(row.values()) for row in rows)


@pytest.fixture
def out(tmp_path):
    return str(tmp_path / "my scores")


@pytest.mark.parametrize("format", ["parquet", "orc", "csv", "json"])
def test_text_survives_a_round_trip(spark, out, format):
    frame = spark.sql(r"""SELECT '007' `a.b`, '' `b``c`, string(NULL) `c d`, ' "x",\r\n\\y ' `天气`, 'z' z""")
    if format == "orc":
        with pytest.raises(ID3Error, match="backtick"):
            publish(frame, Target(out, format=format))
        frame = frame.withColumnRenamed("b`c", "b")
    assert publish(frame, Target(out, format=format)) == 1
    table = read_table(spark, Source(out))
    assert table.format == format
    assert table.frame.first().asDict() == frame.first().asDict()


def test_a_failed_run_leaves_the_last_good_rows_and_no_stage(spark, out, tmp_path):
    def refuse():
        assert held(out) == [(1,)]
        raise RuntimeError("gate")

    publish(ids(spark, 1), Target(out))
    with pytest.raises(ID3Error, match=r"already exists.*--mode"):
        check_target(spark, Target(out), {})
    with pytest.raises(RuntimeError, match="gate"):
        publish(ids(spark, 2), Target(out, mode="overwrite"), refuse)
    with pytest.raises(ID3Error, match=r"no rows.*--allow-empty"):
        publish(ids(spark), Target(out, mode="overwrite"))
    with pytest.raises(ID3Error, match="has the columns"):
        publish(ids(spark, 2).selectExpr("string(id) id"), Target(out, mode="append"))
    with pytest.raises(ID3Error, match="partitioned by nothing"):
        check_target(spark, Target(out, partition={"dt": "a"}), {})
    assert held(out) == [(1,)]
    assert [path.name for path in tmp_path.iterdir()] == ["my scores"]


def test_a_repeated_append_adds_nothing(spark, out):
    for values in ([1], [1, 2], [1, 2]):
        publish(ids(spark, *values), Target(out, mode="append"))
    assert held(out) == [(1,), (1,), (2,)]


def test_appends_that_differ_by_a_microsecond_are_both_kept(spark, out):
    for micros in (1, 2):
        publish(spark.sql(f"select timestamp_micros({micros}) at"), Target(out, mode="append"))
    assert sorted(row[0] for row in spark.read.parquet(out).selectExpr("unix_micros(at)").collect()) == [1, 2]


def test_daily_runs(spark, out):
    odd = "a/b='c' 100%"
    publish(ids(spark, 1), Target(out, partition={"dt": odd}))
    publish(ids(spark, 2), Target(out, partition={"dt": "b"}))
    publish(ids(spark, 3), Target(out, partition={"dt": odd}))
    assert held(out) == [(2, "b"), (3, odd)]
    with pytest.raises(ID3Error, match="would erase"):
        check_target(spark, Target(out, mode="overwrite"), {})
    backfill = ids(spark, 4).selectExpr("id", "'b' AS dt")
    with pytest.raises(ID3Error, match="would erase"):
        publish(backfill, Target(out, mode="overwrite", partition_by=("dt",)))
    with pytest.raises(ID3Error, match="own dt of b"):
        publish(backfill, Target(out, partition={"dt": "c"}))
    publish(backfill, Target(out, mode="replace-partitions"))
    assert held(out) == [(3, odd), (4, "b")]
    assert publish(ids(spark), Target(out, partition={"dt": odd}, allow_empty=True)) == 0
    assert held(out) == [(4, "b")]


def test_two_levels_of_partitions(spark, out):
    target = Target(out, partition={"dt": "a"}, partition_by=("k",))
    publish(ids(spark, 1, 2).selectExpr("id", "id AS k"), target)
    publish(ids(spark, 2).selectExpr("id", "id AS k"), target)
    assert held(out) == [(2, "a", 2)]
    os.rename(f"{out}/dt=a/k=2", f"{out}/dt=a/k=02")
    publish(ids(spark, 3).selectExpr("id", "'a' AS dt", "2 AS k"), Target(out, mode="replace-partitions"))
    assert held(out) == [(3, "a", 2)]


def test_a_catalog_table(spark):
    name = "table:lake_scores"
    spark.sql("CREATE TABLE lake_scores (id long, month int) USING orc PARTITIONED BY (month)")
    publish(ids(spark, 1), Target(name, partition={"month": "01"}))
    publish(ids(spark, 2), Target(name, partition={"month": "02"}))
    publish(ids(spark), Target(name, partition={"month": "01"}, allow_empty=True))
    table = read_table(spark, Source(name))
    assert (table.partition_columns, table.is_bare_parquet) == (("month",), False)
    assert [tuple(row) for row in table.frame.collect()] == [(2, 2)]
    assert [row[0] for row in spark.sql("SHOW PARTITIONS lake_scores").collect()] == ["month=2"]
    folder = f"{spark.conf.get('spark.sql.warehouse.dir')}/lake_scores"
    with pytest.raises(ID3Error, match="lies inside the input"):
        check_target(spark, Target(f"{folder}/out"), {"the input": name})
    with pytest.raises(ID3Error, match="is the input"):
        check_target(spark, Target(name, mode="append"), {"the input": folder})


def test_a_new_catalog_table(spark):
    publish(ids(spark, 1), Target("table:lake_new"))
    with pytest.raises(ID3Error, match="already exists"):
        check_target(spark, Target("table:lake_new"), {})
    publish(ids(spark, 2), Target("table:lake_new", mode="overwrite"))
    assert [row.id for row in spark.table("lake_new").collect()] == [2]


@pytest.mark.parametrize(
    ("output", "source", "message"),
    [
        ("in/", "in", "is the input"),
        ("in/x/../out", "in", "lies inside the input"),
        (".", "in/t.csv", "holds the input"),
        ("link/out", "in", "lies inside the input"),
        ("in", "link/*.csv", "holds the input"),
        ("in/out", "in/*", "is the input"),
        ("in", "other", "holds t.csv, which is not part of a table"),
        ("repository", "other", "holds .git, which is not part of a table"),
        ("in/t.csv", "other", "exists as a file"),
        ("delta/dt=a", "other", "belongs to the delta table"),
    ],
)
def test_a_place_that_must_not_be_written_is_refused(spark, tmp_path, output, source, message):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/t.csv").write_text("a\n")
    (tmp_path / "repository/.git").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "in")
    (tmp_path / "delta/_delta_log").mkdir(parents=True)
    with pytest.raises(ID3Error, match=message):
        check_target(
            spark, Target(f"{tmp_path}/{output}", mode="overwrite"), {"the input": f"{tmp_path}/{source}"}
        )


def test_a_neighbour_is_allowed(spark, tmp_path):
    protected = {"the input": f"{tmp_path}/*.csv", "the model": f"{tmp_path}/out-model"}
    check_target(spark, Target(f"{tmp_path}/out"), protected)
    assert list(tmp_path.iterdir()) == []


def test_a_relative_path_is_qualified(spark):
    assert qualified(spark, "a b/../c d") == qualified(spark, ".") + "/c d"
    assert qualified(spark, "c d").startswith("file:/")


def test_a_stamp_below_the_day_never_erases_other_days(spark, out):
    def write(day, value, **settings):
        rows = ids(spark, value).selectExpr("id", f"'{day}' dt")
        publish(rows, Target(out, partition_by=("dt", "region"), partition={"region": "eu"}, **settings))

    write("a", 1)
    with pytest.raises(ID3Error, match="under every 'dt'"):
        write("b", 2)
    write("b", 2, mode="replace-partitions")
    assert held(out) == [(1, "a", "eu"), (2, "b", "eu")]


def test_a_stamp_that_differs_only_in_leading_zeros_is_refused(spark, out):
    publish(ids(spark, 1), Target(out, partition={"month": "1"}))
    with pytest.raises(ID3Error, match=r"month=1.*leading zeros"):
        publish(ids(spark, 1), Target(out, partition={"month": "01"}))
    assert held(out) == [(1, 1)]


def test_a_partition_kept_outside_its_tables_folder_is_refused(spark, tmp_path):
    ids(spark, 1).write.parquet(str(tmp_path / "elsewhere"))
    spark.sql("create table scattered (id bigint, dt string) using parquet partitioned by (dt)")
    try:
        spark.sql(f"alter table scattered add partition (dt = 'a') location '{tmp_path}/elsewhere'")
        with pytest.raises(ID3Error, match="in an odd place"):
            publish(ids(spark, 2), Target("table:scattered", partition={"dt": "a"}))
        assert held(tmp_path / "elsewhere") == [(1,)]
    finally:
        spark.sql("drop table scattered")


def test_an_output_that_cannot_be_written_names_the_cause(spark, out, tmp_path):
    with pytest.raises(ID3Error, match="no compression zip"):
        publish(ids(spark, 1), Target(out, options={"compression": "zip"}))
    (tmp_path / "file").touch()
    with pytest.raises(ID3Error, match="The file system refused"):
        publish(ids(spark, 1), Target(str(tmp_path / "file/scores")))
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_columns_are_checked_although_another_run_replaces_its_partition_meanwhile(spark, out):
    def meeting_a_rerun(frame):
        sink = FolderSink(spark, Target(out, partition={"dt": "b"}))
        publish(ids(spark, 2), Target(out, partition={"dt": "a"}))
        sink.write(frame.selectExpr("*", "'b' dt"), lambda: None)

    publish(ids(spark, 1), Target(out, partition={"dt": "a"}))
    with pytest.raises(ID3Error, match="has the columns"):
        meeting_a_rerun(ids(spark, 3).selectExpr("string(id) id"))
    meeting_a_rerun(ids(spark, 3))
    assert held(out) == [(2, "a"), (3, "b")]
