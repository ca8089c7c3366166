"""What a branch asks of a row, and how to say it."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from id3spark.core.data.features import Feature
from id3spark.core.data.values import as_text

_MOST_VALUES_IN_WORDS = 12


@dataclass(frozen=True)
class Condition:
    """Either `values`, of which the row has one (None is null), or bounds that its value lies within.

    With neither values nor bounds, any value but null passes.
    """

    feature: Feature
    values: tuple[Any, ...] | None = None
    above: Any = None
    at_most: Any = None

    def narrowed(self, later: "Condition") -> "Condition":
        """This condition and a later one on the same feature, as one."""
        if later.values is not None:
            return later
        above = self.above if later.above is None else later.above
        return Condition(self.feature, None, above, self.at_most if later.at_most is None else later.at_most)

    @property
    def key(self) -> Any:
        """The branch's key in `Tree.to_dict()`."""
        if self.values is not None:
            return self.values[0] if len(self.values) == 1 else self.values
        return self.test().removeprefix("is ")

    def test(self) -> str:
        """The words without the column's name, such as `= sunny` or `<= 3.5`."""
        if self.values == (None,):
            return "is null"
        if self.values is not None:
            shown = ", ".join(map(in_words, self.values[:_MOST_VALUES_IN_WORDS]))
            hidden = len(self.values) - _MOST_VALUES_IN_WORDS
            more = f", and {hidden:,} more" if hidden > 0 else ""
            return f"= {shown}" if len(self.values) == 1 else f"in ({shown}{more})"
        bounds = ((">", self.above), ("<=", self.at_most))
        return " and ".join(f"{sign} {as_text(at)}" for sign, at in bounds if at is not None) or "is not null"

    def __str__(self) -> str:
        return self.words

    @cached_property
    def words(self) -> str:
        """Such as `outlook = sunny` or `3 < age <= 5`. Many rules share one condition, so it is kept."""
        name = in_words(self.feature.name)
        if self.above is not None and self.at_most is not None:
            return f"{as_text(self.above)} < {name} <= {as_text(self.at_most)}"
        return f"{name} {self.test()}"


def in_words(value: Any) -> str:
    """A name or a value on one line, in quotes only where it could be misread without them."""
    if not isinstance(value, str):
        return as_text(value)
    clear = value.isprintable() and value == value.strip() and value not in ("", "null")
    if clear and not any(mark in value for mark in ('"', ",", " and ")):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(mark if mark.isprintable() else json.dumps(mark)[1:-1] for mark in quoted)
