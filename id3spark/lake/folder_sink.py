"""Publishing plain files: to a folder, or to the folder of a catalog's Parquet or ORC table."""

import os
import re
from collections.abc import Callable, Mapping, Sequence

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import ArrayType, BinaryType, IntegralType, MapType, StructType

from id3spark.core.data.names import folded
from id3spark.core.errors import ID3Error, some
from id3spark.lake import sink_rows
from id3spark.lake.catalog import Table
from id3spark.lake.catalog_partitions import register_partitions
from id3spark.lake.files import files_of, format_of, partition_of
from id3spark.lake.globs import literal_path
from id3spark.lake.stage import Folder
from id3spark.lake.target import Target
from id3spark.spark.columns import by_name

_CSV_OPTIONS = {
    "header": "true",
    "escape": '"',
    "ignoreleadingwhitespace": "false",
    "ignoretrailingwhitespace": "false",
}
_LEFT_BY_WRITERS = re.compile(
    r"_SUCCESS|_temporary|_(common_)?metadata|_(started|committed)_.*|_.*=.*|.*\.crc"
)


class FolderSink:
    """A folder as it is now, with whatever a killed run left half done undone."""

    def __init__(self, spark: SparkSession, target: Target, table: Table | None = None) -> None:
        self.spark, self.target, self.table = spark, target, table
        self.folder = Folder(spark, str(table.location) if table else target.location)
        self.folder.recover(target.partition)
        self.files = self.folder.files()
        found = format_of(self.files[0]) if self.files else None
        self.format = (
            table.format if table else target.format or found or format_of(target.location) or "parquet"
        )
        self.partition_fields = table.partition_fields if table else self._found_partition_fields()

    def _found_partition_fields(self) -> tuple[str, ...]:
        if self.files:
            return tuple(partition_of(os.path.dirname(self.files[0])))
        return self.target.partition_columns

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to lose. A table without rows may still have a file."""
        return not self.files or (self.table is not None and self.spark.table(self.table.name).isEmpty())

    def check(self) -> None:
        """Refuse a place that holds anything but a table of this kind."""
        system, uri, location = self.folder.system, self.folder.uri, self.target.location
        if system.exists(uri) and not system.is_folder(uri):
            raise ID3Error(f"{location} already exists as a file, and an output is a folder. Choose another.")
        if self.table:
            if self.table.is_bucketed:
                raise ID3Error(f"{location} is bucketed, and new files would not be. Choose another output.")
            for file in files_of(self.spark.table(self.table.name)):
                real = system.real(file)
                levels = len(partition_of(os.path.dirname(real.removeprefix(f"{uri}/"))))
                if not real.startswith(f"{uri}/") or levels < len(self.partition_fields):
                    raise ID3Error(f"{location} keeps {file} in an odd place. Choose another output.")
            return
        for name in system.children(uri) if self.target.replaces_all else ():
            if name.startswith((".", "_")) and not _LEFT_BY_WRITERS.fullmatch(name):
                raise ID3Error(
                    f"{location} holds {name}, which is not part of a table. Choose another output."
                )
        for file in self.files:
            folder, name = os.path.split(file)
            is_data = name.startswith(("part-", "batch-")) or format_of(name) in ("parquet", "orc")
            if not is_data or len(partition_of(folder)) != len([part for part in folder.split("/") if part]):
                raise ID3Error(
                    f"{location} holds {file}, which is not part of a table. Choose another output."
                )
            if format_of(name) != self.format and not self.target.replaces_all:
                raise ID3Error(f"{location} holds {file}, which is not {self.format}. Check --output-format.")

    def some_partition(self) -> str:
        """One partition that has rows, for a message."""
        return os.path.dirname(self.files[0])

    def write(self, frame: DataFrame, check: Callable[[], None]) -> None:
        """Stage the rows, call `check`, and swap them in."""
        target = self.target
        fields = self.partition_fields or target.partition_columns
        sink_rows.check_partition_columns(frame, fields)
        if self.table:
            frame = sink_rows.fitted(frame, target, self.spark.table(self.table.name).schema)
        self._check_format_holds(frame)
        with self.folder.staging(target.partition) as stage:
            # The folders must be spelled as the table's are, whatever case the rows' columns have.
            spelled = {field.lower(): field for field in fields}
            named = frame.select(
                *(by_name(name).alias(spelled.get(name.lower(), name)) for name in frame.columns)
            )
            named.write.format(self.format).options(**self._options()).partitionBy(*fields).save(stage)
            self.folder.system.delete(f"{stage}/_SUCCESS")
            staged = self.folder.files(stage)
            produced = {os.path.dirname(file) for file in staged}
            replaced = self._replaced(produced, frame)
            if staged and "" not in replaced and not self.table and self.format != "json":
                self._check_same_columns(f"{stage}/{staged[0]}", replaced)
            added = self._appended(frame, staged) if target.mode == "append" else {f: f for f in staged}
            check()
            self.folder.swap(stage, added, replaced)
        if self.table:
            if self.table.lists_partitions:
                register_partitions(self.folder, self.table.name, produced)
            self.spark.catalog.refreshTable(self.table.name)

    def _options(self) -> dict[str, str]:
        options = dict(sink_rows.EXACT_TIMES)
        if self.format == "csv":
            options |= _CSV_OPTIONS
            if ".tsv" in os.path.basename(self.folder.uri):
                options["sep"] = "\t"
        if self.format == "json":
            options["ignorenullfields"] = "false"  # Or a column of nulls would vanish.
        if self.format in ("csv", "json") and self.folder.uri.endswith(".gz"):
            options["compression"] = "gzip"
        return options | {key.lower(): value for key, value in self.target.options.items()}

    def _check_format_holds(self, frame: DataFrame) -> None:
        unfit = (ArrayType, BinaryType, MapType, StructType)
        names = [field.name for field in frame.schema if isinstance(field.dataType, unfit)]
        if self.format == "csv" and names:
            raise ID3Error(
                f"CSV cannot hold the nested or binary columns {some(names)}. "
                "Choose others with --keep, or pass --output-format parquet."
            )
        if self.format == "orc" and (names := [name for name in frame.columns if "`" in name]):
            raise ID3Error(f"ORC garbles the backtick in {some(names)}. Pass --output-format parquet.")

    def _check_same_columns(self, staged: str, replaced: Sequence[str]) -> None:
        """Compare a staged file with one that stays, or with another if a second run has replaced that."""
        files, gone = self.files, set[str]()
        while kept := [file for file in files if os.path.dirname(file) not in replaced and file not in gone]:
            sample = f"{self.folder.uri}/{kept[-1]}"
            with self.folder.system.unless_gone(sample):
                return sink_rows.check_same_columns(self.target, self._columns(staged), self._columns(sample))
            gone.add(kept[-1])
            files = self.folder.files()

    def _columns(self, file: str) -> list[str]:
        schema = (
            self.spark.read.format(self.format).options(**self._options()).load(literal_path(file)).schema
        )
        if self.format == "csv":
            return schema.names
        return sorted(f"{field.name} {field.dataType.simpleString()}" for field in schema)

    def _replaced(self, produced: set[str], frame: DataFrame) -> list[str]:
        """The subfolders that this run takes the place of; "" is the whole folder."""
        existing = {os.path.dirname(file) for file in self.files}
        if self.target.replaces_all:
            if erased := existing - produced - {""}:
                raise sink_rows.would_erase(self.target, min(erased))
            return [""]
        if self.target.mode == "append":
            return []
        # To a column of numbers, another writer's month=01 is this run's month=1.
        numbers = folded(field.name for field in frame.schema if isinstance(field.dataType, IntegralType))
        if not self.table:
            self._check_stamp_spelling(existing)
        if self.target.replaces_stamp(self.partition_fields):
            stamp = self._stamp_in_folders(frame)
            return sorted(produced | {old for old in existing if _has_stamp(_unpadded(old, numbers), stamp)})
        return sorted(produced | {folder for folder in existing if _unpadded(folder, numbers) in produced})

    def _check_stamp_spelling(self, existing: set[str]) -> None:
        """Spark reads month=1 and month=01 as one partition, which would then hold its rows twice."""
        stamp, names = self.target.partition, folded(self.target.partition)
        unpadded = {name: re.sub(r"^0+(?=\d)", "", value) for name, value in stamp.items()}
        for folder in existing:
            if _has_stamp(_unpadded(folder, names), unpadded) and not _has_stamp(folder, stamp):
                raise ID3Error(
                    f"{self.target.location} has {folder}, which differs from --partition only in leading "
                    "zeros. Spell the value as it is there."
                )

    def _stamp_in_folders(self, frame: DataFrame) -> Mapping[str, str]:
        """The stamp as Spark spells it: in a table whose month is a number, 01 is the folder month=1."""
        if not self.table:
            return self.target.partition
        values = sink_rows.stamp_values(frame, self.target, frame.schema)
        spelled = self.spark.range(1).select(*(value.cast("string") for value in values.values()))
        return dict(zip(values, spelled.collect()[0], strict=True))

    def _appended(self, frame: DataFrame, staged: Sequence[str]) -> dict[str, str]:
        """Name the files after their rows, and leave out the partitions that have those files already."""
        batch = sink_rows.batch_id(frame)
        done = {os.path.dirname(file) for file in self.files if os.path.basename(file).startswith(batch)}
        if done:
            sink_rows.report_repeat(self.target)
        places = {file: os.path.split(file) for file in staged}
        return {
            file: os.path.join(folder, f"{batch}-{name}")
            for file, (folder, name) in places.items()
            if folder not in done
        }


def _unpadded(folder: str, numbers: Sequence[str]) -> str:
    return "/".join(
        re.sub(r"=0+(?=\d)", "=", part) if part.partition("=")[0].lower() in numbers else part
        for part in folder.split("/")
    )


def _has_stamp(folder: str, stamp: Mapping[str, str]) -> bool:
    partition = partition_of(folder)
    values = dict(zip(folded(partition), partition.values(), strict=True))
    return all(values.get(name.lower()) == value for name, value in stamp.items())
