"""The one error that users are meant to see."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_IN_TRACEBACK = re.compile(r"^\s*id3spark\.core\.errors\.ID3Error: (.*)$", re.MULTILINE)


class ID3Error(ValueError):
    """A mistake in the input or the settings. The message is one line: the cause, then the remedy."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists the first few."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {some(by_folded.values())}."


def some(items: Iterable[object], most: int = 12) -> str:
    """The first few items, quoted, for a message."""
    listed = list(items)
    hidden = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(repr(item) for item in listed[:most]) + hidden


@contextmanager
def errors_from_tasks() -> Iterator[None]:
    """Raise an ID3Error from an executor as itself: Spark delivers it only as traceback text."""
    try:
        yield
    except ID3Error:
        raise
    except Exception as error:
        found = _IN_TRACEBACK.search(str(error))
        if found is None:
            raise
        raise ID3Error(found.group(1)) from None
