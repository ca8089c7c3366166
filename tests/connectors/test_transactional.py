import pytest

from id3spark.core.errors import ID3Error
from id3spark.lake.publishing import check_target, publish
from id3spark.lake.reading import read_table
from id3spark.lake.source import Source
from id3spark.lake.target import Target

ODD = "it's `a`"


def one(spark, value):
    return spark.range(value, value + 1, numPartitions=1)


def rows(frame):
    return sorted(map(tuple, frame.collect()))


def held(spark, location):
    return rows(read_table(spark, Source(location)).frame)


def refuse():
    raise RuntimeError("gate")


@pytest.mark.parametrize("format", ["delta", "iceberg"])
def test_daily_runs(spark, tmp_path, format):
    out = str(tmp_path / "my scores") if format == "delta" else "table:ice.db.daily"
    publish(one(spark, 1), Target(out, format=format, partition={"dt": ODD}))
    publish(one(spark, 2), Target(out, partition={"dt": "b"}))
    snapshot = read_table(spark, Source(out))
    assert (snapshot.format, snapshot.partition_columns, snapshot.is_bare_parquet) == (format, ("dt",), False)

    backfill = one(spark, 3).selectExpr("'b' AS dt", "id")
    with pytest.raises(ID3Error, match="would erase"):
        publish(backfill, Target(out, mode="overwrite", partition_by=("dt",)))
    with pytest.raises(RuntimeError, match="gate"):
        publish(one(spark, 9), Target(out, partition={"dt": ODD}), refuse)
    publish(backfill, Target(out, mode="replace-partitions"))
    assert held(spark, out) == [(1, ODD), (3, "b")]
    publish(one(spark, 0).limit(0), Target(out, partition={"dt": ODD}, allow_empty=True))
    assert held(spark, out) == [(3, "b")]
    assert rows(snapshot.frame) == [(1, ODD), (2, "b")]


@pytest.mark.parametrize(("format", "out"), [("delta", "table:whole"), ("iceberg", "table:ice.db.whole")])
def test_an_append_is_repeated_only_after_its_rows_were_removed(spark, format, out):
    append = Target(out, format=format, mode="append")
    publish(one(spark, 1), append)
    publish(one(spark, 1), append)
    assert held(spark, out) == [(1,)]
    with pytest.raises(ID3Error, match="already exists"):
        check_target(spark, Target(out), {})
    publish(one(spark, 2), Target(out, mode="overwrite"))
    publish(one(spark, 1), append)
    assert held(spark, out) == [(1,), (2,)]


def test_an_iceberg_folder_with_hidden_partitions(spark, spark_settings):
    spark.sql("CREATE TABLE ice.db.hidden (id long, day date) USING iceberg PARTITIONED BY (months(day))")
    folder = f"{spark_settings['spark.sql.catalog.ice.warehouse']}/db/hidden"
    unwritten = read_table(spark, Source(folder))
    spark.sql("INSERT INTO ice.db.hidden VALUES (1, DATE '2027-01-02')")
    spark.sql("INSERT OVERWRITE ice.db.hidden VALUES (2, DATE '2027-01-02')")
    table = read_table(spark, Source(folder))
    assert (table.format, table.partition_columns) == ("iceberg", ())
    assert [row.id for row in table.frame.collect()] == [2]
    assert unwritten.frame.count() == 0
    with pytest.raises(ID3Error, match="would erase"):
        check_target(spark, Target("table:ice.db.hidden", mode="overwrite"), {})
    with pytest.raises(ID3Error, match="lies inside the input"):
        check_target(spark, Target(f"{folder}/out"), {"the input": "table:ice.db.hidden"})
    with pytest.raises(ID3Error, match="belongs to the iceberg table"):
        check_target(spark, Target(folder, mode="overwrite"), {})
