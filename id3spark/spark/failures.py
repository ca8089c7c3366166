"""Reading Spark's errors, which classic Spark and Connect give only as text."""

import re


def first_line(error: Exception) -> str:
    """What one of Spark's analysis errors says, without its codes and its query plan."""
    line = str(error).strip().partition("\n")[0]
    return re.sub(r"^\[[\w.]+\] | SQLSTATE.*|; line \d+ pos \d+.*", "", line).rstrip(".;: ")
