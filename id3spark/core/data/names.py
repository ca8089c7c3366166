"""Finding columns by name, the way Spark does: case matters only where it tells two columns apart."""

from collections.abc import Iterable, Sequence

from id3spark.core.errors import ID3Error, suggestion


class ColumnNames:
    """The column names of one table."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self._positions: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            self._positions.setdefault(name.casefold(), []).append(position)

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._positions

    def position(self, name: str, role: str) -> int:
        """Where the column is. `role` says who wants it, for the message when it is missing."""
        alike = self._positions.get(name.casefold(), [])
        found = [position for position in alike if self.names[position] == name] or alike
        if not found:
            raise ID3Error(f"The table has no column {name!r} ({role}). {suggestion(name, self.names)}")
        if len(found) > 1:
            raise ID3Error(f"The table has {len(found)} columns named {name!r}. Rename or drop all but one.")
        return found[0]

    def check_free(self, outputs: Iterable[str]) -> None:
        """Refuse output columns that would replace an input column or each other."""
        taken = set(self._positions)
        for name in outputs:
            if name.casefold() in taken:
                raise ID3Error(
                    f"The output column {name!r} exists already. Drop or rename it, or give the output "
                    "another name (predictionCol, probabilityCol, leafCol, reasonCol, unseenCol)."
                )
            taken.add(name.casefold())
