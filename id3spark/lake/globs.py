"""Users' paths, kept from being read as patterns."""

import re


def literal_path(path: str) -> str:
    """A path that Spark's readers will not take for a glob."""
    return re.sub(r"([\\*?\[\]{},])", r"\\\1", path) if is_glob(path) else path


def is_glob(path: str) -> bool:
    """Whether Spark's readers take this path for a pattern."""
    return any(character in path for character in "\\*?[]{}")
