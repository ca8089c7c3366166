import pytest

from tests.support.frames import as_frame


@pytest.fixture
def frame_of(spark, tmp_path):
    return lambda table: as_frame(spark, table, tmp_path)


@pytest.fixture
def settings(spark):
    """Change Spark settings for one test."""
    before = {}

    def change(key, value):
        before.setdefault(key, spark.conf.get(key))
        spark.conf.set(key, value)

    yield change
    for key, value in before.items():
        spark.conf.set(key, value)
