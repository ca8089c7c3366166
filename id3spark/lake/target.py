"""Where to write, described without Spark."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from id3spark.core.errors import ID3Error, suggestion
from id3spark.lake.source import check_place

MODES = ("error", "overwrite", "append", "replace-partitions")


@dataclass(frozen=True)
class Target:
    """A table to write.

    `location` is a path, a URI or `table:catalog.db.name`. `partition` is a stamp such as
    `{"dt": "2027-01-02"}`: every row gets those values, and exactly that partition is replaced (or, in mode
    "append", added to). `options` go to Spark's writer. No rows is an error unless `allow_empty`.
    """

    location: str
    format: str | None = None
    mode: str = "error"
    partition_by: tuple[str, ...] = ()
    partition: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, str] = field(default_factory=dict)
    allow_empty: bool = False

    def __post_init__(self) -> None:
        check_place(self.location, self.format)
        if self.mode not in MODES:
            raise ID3Error(f"There is no mode {self.mode!r}. {suggestion(self.mode, MODES)}")
        for column, value in self.partition.items():
            if not column or not value:
                raise ID3Error(f"--partition {column}={value} is incomplete. Write it as dt=2027-01-02.")

    @property
    def partition_columns(self) -> tuple[str, ...]:
        """The stamp's columns that `partition_by` does not place, then `partition_by`."""
        placed = {column.lower(): column for column in self.partition_by}
        return (*(column for column in self.partition if column.lower() not in placed), *placed.values())

    def replaces_stamp(self, fields: Sequence[str]) -> bool:
        """Whether the run replaces all that has its stamp, in a table partitioned by these fields."""
        if self.mode == "replace-partitions" and len(self.partition) < len(fields):
            return False
        return bool(self.partition) and self.mode != "append"

    @property
    def replaces_all(self) -> bool:
        """Whether the run's rows become the whole table."""
        return not self.partition and self.mode in ("error", "overwrite")
