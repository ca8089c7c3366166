"""What to read, described without Spark."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from id3spark.core.errors import ID3Error, suggestion

FILE_FORMATS = ("parquet", "orc", "csv", "json")
TRANSACTIONAL_FORMATS = ("delta", "iceberg")
FORMATS = FILE_FORMATS + TRANSACTIONAL_FORMATS


def table_name(location: str) -> str | None:
    """The name in `table:catalog.db.name`, or None for a path."""
    return location.removeprefix("table:") if location.startswith("table:") else None


def check_place(location: str, format: str | None) -> None:
    """Refuse an empty location or an unknown format."""
    if not location.removeprefix("table:").strip():
        raise ID3Error("The location is empty. Give a path, or table:catalog.db.name.")
    if format is not None and format not in FORMATS:
        raise ID3Error(f"There is no format {format!r}. {suggestion(format, FORMATS)}")


@dataclass(frozen=True)
class Source:
    """A table to read.

    `location` is a path, a URI, a glob or `table:catalog.db.name`. `delimiter`, `header`, `skip_rows` and
    `encoding` are for CSV. `where` is a Spark SQL condition, and `options` go to Spark's reader.
    """

    location: str
    format: str | None = None
    delimiter: str | None = None
    header: bool = True
    skip_rows: int = 0
    encoding: str | None = None
    where: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_place(self.location, self.format)
        if self.skip_rows < 0:
            raise ID3Error(f"--skip-rows is {self.skip_rows}. Give a number of lines, 0 or more.")

    @property
    def has_csv_settings(self) -> bool:
        """Whether anything is set that only CSV files have."""
        return bool(self.delimiter or not self.header or self.skip_rows or self.encoding)

    @property
    def reader_options(self) -> dict[str, str]:
        """`options` with the keys in lower case, since Spark ignores their case."""
        return {key.lower(): value for key, value in self.options.items()}
