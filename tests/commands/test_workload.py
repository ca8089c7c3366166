import shlex
from pathlib import Path

import pytest

from id3spark.commands.redaction import Secrets
from id3spark.commands.settings import Settings
from id3spark.commands.workload import is_light


@pytest.mark.parametrize(
    ("line", "light"),
    [
        ("score --input examples/weather.csv", True),
        ("train --input large", True),
        ("train --input large --holdout 0.2", False),
        ("train --input large.csv", False),
        ("score --input large", False),
        ("train --input table:db.name", False),
    ],
)
def test_only_a_run_with_many_rows_in_the_jvm_gets_its_full_compiler(here, line, light):
    Path("large").mkdir()
    for name in ("large/part-0.parquet", "large/_SUCCESS", "large.csv"):
        Path(name).write_bytes(bytes(5 << 20))
    assert is_light(Settings.read(shlex.split(line), Secrets())) == light
