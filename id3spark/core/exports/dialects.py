"""How each SQL engine spells names and values, so that it reads back exactly the tree's."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from id3spark.core.data.names import quoted
from id3spark.core.data.values import INSTANT, WALL_CLOCK, as_text, type_name

_CONTROL = "\x00-\x1f\x7f-\x9f\u2028\u2029"


@dataclass(frozen=True)
class Dialect:
    """The spellings in which engines differ."""

    name: Callable[[str], str]
    string: Callable[[str], str]
    exact_text: str  # A column as text that compares byte for byte, whatever its collation.
    instant: str
    wall_clock: str

    def literal(self, value: Any, kind: pa.DataType) -> str:
        """A value that is not null. A whole number is left for the engine to type."""
        if isinstance(value, str):
            return self.string(value)
        if isinstance(value, int):
            return as_text(value).upper()
        keyword = {pa.date32(): "DATE", INSTANT: self.instant, WALL_CLOCK: self.wall_clock}.get(kind)
        if keyword:
            return f"{keyword} '{as_text(value)}'"
        # A bare 0.1 is a decimal, and would be rounded a second time on its way to a float.
        return f"CAST('{as_text(value).replace('inf', 'Infinity')}' AS {type_name(kind).upper()})"

    def label(self, value: Any, kind: pa.DataType) -> str:
        """A class, in the label's own type."""
        literal = self.literal(value, kind)
        needs_cast = pa.types.is_integer(kind) and kind != pa.int32()
        return f"CAST({literal} AS {type_name(kind).upper()})" if needs_cast else literal


def _spark_string(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace("'", "\\'")
    # Spark replaces ${...} with a setting before it parses, even inside quotes.
    return "'" + re.sub(rf"[{_CONTROL}]|(?<=\$)\{{", lambda found: f"\\u{ord(found[0]):04X}", escaped) + "'"


def _spark_name(name: str) -> str:
    return f"IDENTIFIER({_spark_string(quoted(name))})" if "${" in name else quoted(name)


def _duckdb_string(text: str) -> str:
    literal = "'" + text.replace("'", "''") + "'"
    joined = re.sub(f"[{_CONTROL}]", lambda found: f"' || chr({ord(found[0])}) || '", literal)
    return literal if joined == literal else f"({joined})"


def _duckdb_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


DIALECTS = {
    "spark": Dialect(_spark_name, _spark_string, "CAST({} AS STRING)", "TIMESTAMP_LTZ", "TIMESTAMP_NTZ"),
    "duckdb": Dialect(_duckdb_name, _duckdb_string, "{}::VARCHAR COLLATE C", "TIMESTAMPTZ", "TIMESTAMP"),
}
