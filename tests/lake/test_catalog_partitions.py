"""What a run tells the catalog about a plain table's partitions."""

import os
import uuid

import pytest
from pyspark.sql import functions as F

from id3spark.lake.publishing import publish
from id3spark.lake.target import Target


@pytest.fixture
def table(spark, tmp_path):
    """Makes an external table in tmp_path/t, partitioned by one column."""
    name = f"t{uuid.uuid4().hex}"

    def create(kind="string"):
        spark.sql(
            f"CREATE TABLE {name} (id long, Dt {kind}) USING parquet PARTITIONED BY (Dt) "
            f"LOCATION '{tmp_path}/t'"
        )
        return name

    yield create
    spark.sql(f"DROP TABLE {name}")


def write(spark, name, id, dt):
    publish(spark.range(id, id + 1, numPartitions=1), Target(f"table:{name}", partition={"dt": dt}))


def rows(spark, name):
    return sorted(map(tuple, spark.table(name).collect()))


def test_a_partition_that_was_dropped_stays_dropped(spark, table, tmp_path):
    name = table()
    write(spark, name, 1, "a")
    spark.sql(f"ALTER TABLE {name} DROP PARTITION (dt = 'a')")
    assert (tmp_path / "t/Dt=a").exists()
    write(spark, name, 2, "b")
    assert rows(spark, name) == [(2, "b")]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("string", ["it's \\ ${env:HOME} :name", "a/b=c 100%", "null", "01", None]),
        ("timestamp", ["2027-01-02 03:04:05.000006", None]),
        ("decimal(9,8)", ["0.00000001", "1.5"]),
    ],
)
def test_every_value_names_its_own_partition(spark, table, kind, values):
    name = table(kind)
    cells = F.array(*(F.lit(value).cast(kind) for value in values))
    frame = spark.range(len(values), numPartitions=1).withColumn("dt", cells[F.col("id").cast("int")])
    publish(frame, Target(f"table:{name}", mode="replace-partitions"))
    assert rows(spark, name) == sorted(map(tuple, frame.collect()))


def test_another_spelling_of_a_number_gives_way(spark, table, tmp_path):
    name = table("int")
    spark.range(1).write.parquet(f"{tmp_path}/t/Dt=01")
    spark.sql(f"ALTER TABLE {name} ADD PARTITION (dt = 1) LOCATION '{tmp_path}/t/Dt=01'")
    write(spark, name, 2, "1")
    assert rows(spark, name) == [(2, 1)]


def test_a_partition_that_another_run_is_swapping_is_kept(spark, table, tmp_path, monkeypatch):
    name, sql, swaps = table(), spark.sql, []
    write(spark, name, 1, "a")

    def during_a_swap(query, *args, **named):
        if not query.startswith("MSCK"):
            return sql(query, *args, **named)
        os.rename(tmp_path / "t/Dt=a", tmp_path / "away")
        swaps.append(sql(query, *args, **named))
        os.rename(tmp_path / "away", tmp_path / "t/Dt=a")

    monkeypatch.setattr(spark, "sql", during_a_swap)
    write(spark, name, 2, "b")
    assert (len(swaps), rows(spark, name)) == (1, [(1, "a"), (2, "b")])


def test_a_table_whose_catalog_does_not_list_partitions(spark, table, settings):
    settings("spark.sql.hive.manageFilesourcePartitions", "false")
    name = table()
    write(spark, name, 1, "a")
    settings("spark.sql.hive.manageFilesourcePartitions", "true")
    write(spark, name, 2, "b")
    assert rows(spark, name) == [(1, "a"), (2, "b")]
