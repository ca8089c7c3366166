import pytest

from id3spark.lake.publishing import publish
from id3spark.lake.target import Target


@pytest.mark.parametrize("format", ["parquet", "iceberg"])
def test_a_task_that_fails_once_adds_no_row_twice(spark, tmp_path, format):
    failed = tmp_path / "failed"

    def flaky(batches):
        for batch in batches:
            yield batch
            if batch["id"][0].as_py() == 0 and not failed.exists():
                failed.touch()
                raise OSError("disk")

    frame = spark.range(100, numPartitions=2).mapInArrow(flaky, "id long")
    out = "table:ice.db.retried" if format == "iceberg" else str(tmp_path / "out")
    assert publish(frame, Target(out, format=format, mode="append")) == 100
    written = spark.table("ice.db.retried") if format == "iceberg" else spark.read.parquet(out)
    assert failed.exists()
    assert sorted(row.id for row in written.collect()) == list(range(100))
