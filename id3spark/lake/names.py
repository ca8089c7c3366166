"""Users' names, kept from being read as SQL or as patterns."""

import re
from collections.abc import Iterable

from pyspark.sql import Column
from pyspark.sql import functions as F


def quoted(name: str) -> str:
    """One identifier, whatever dots or backticks it holds."""
    return "`" + name.replace("`", "``") + "`"


def column(name: str) -> Column:
    """The top-level column of exactly this name."""
    return F.col(quoted(name))


def folded(names: Iterable[str]) -> list[str]:
    """Column names as Spark compares them."""
    return [name.lower() for name in names]


def unused_name(stem: str, taken: Iterable[str]) -> str:
    """A name for a working column that none of the user's has."""
    names = folded(taken)
    while stem in names:
        stem += "_"
    return stem


def literal_path(path: str) -> str:
    """A path that Spark's readers will not take for a glob."""
    return re.sub(r"([\\*?\[\]{},])", r"\\\1", path) if is_glob(path) else path


def is_glob(path: str) -> bool:
    """Whether Spark's readers take this path for a pattern."""
    return any(character in path for character in "\\*?[]{}")
