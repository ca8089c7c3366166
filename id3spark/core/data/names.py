"""Finding columns by name, the way Spark does: case matters only where it tells two columns apart."""

from collections.abc import Iterable, Sequence

from id3spark.core.errors import ID3Error, suggestion


class ColumnNames:
    """The column names of one table."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._positions.setdefault(name.lower(), []).append(position)

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._positions

    def position(self, name: str, role: str) -> int:
        """Where the column is. `role` says who wants it, for the message when it is missing."""
        alike = self._positions.get(name.lower(), [])
        found = [position for position in alike if self.names[position] == name] or alike
        if not found:
            raise ID3Error(f"The table has no column {name!r} ({role}). {suggestion(name, self.names)}")
        if len(found) > 1:
            raise ID3Error(f"The table has {len(found)} columns named {name!r}. Rename or drop all but one.")
        return found[0]

    def first_clash(self, outputs: Iterable[str]) -> str | None:
        """The first of these new columns that would replace one of the table's, or an earlier one."""
        taken = set(self._positions)
        for name in outputs:
            if name.lower() in taken:
                return name
            taken.add(name.lower())
        return None


def folded(names: Iterable[str]) -> list[str]:
    """Column names as Spark compares them."""
    return [name.lower() for name in names]


def unused_name(stem: str, taken: Iterable[str]) -> str:
    """A name for a working column that none of the user's has."""
    names = folded(taken)
    while stem in names:
        stem += "_"
    return stem


def quoted(name: str) -> str:
    """One Spark identifier, whatever dots or backticks it holds."""
    return "`" + name.replace("`", "``") + "`"
