"""Whether a run is mostly the JVM's start-up, which decides how a local JVM compiles."""

import os
from pathlib import Path

from id3spark.commands.settings import Settings

_SMALL_BYTES = 4 << 20
_READ_BY_SPARK = ("where", "option", "holdout", "holdout-where")


def is_light(settings: Settings) -> bool:
    """Whether few rows will pass through the JVM. A wrong answer costs only time."""
    if "input" not in settings.given:
        return True
    path = Path(settings["input"])
    if not os.path.exists(path):  # A URI, a glob or a table, of any size.
        return False
    entries = list(path.rglob("*")) if path.is_dir() else [path]
    if sum(entry.stat().st_size for entry in entries if entry.is_file()) < _SMALL_BYTES:
        return True
    # Training decodes plain Parquet files in Python.
    return (
        settings.command == "train"
        and not any(settings[flag] for flag in _READ_BY_SPARK)
        and all(entry.suffix == ".parquet" for entry in entries if not entry.name.startswith(("_", ".")))
    )
