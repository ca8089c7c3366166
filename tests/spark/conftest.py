import pytest

from tests.support.frames import as_frame


@pytest.fixture
def frame_of(spark, tmp_path):
    return lambda table: as_frame(spark, table, tmp_path)
