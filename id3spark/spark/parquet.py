"""Training rows decoded from Parquet by the executors' Python, which keeps the files' dictionaries.

Spark would turn every cell into a string, send it to Python, and leave it to be looked up again.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.fs import LocalFileSystem
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from id3spark.core.data.encoding import source_changed
from id3spark.core.data.names import folded
from id3spark.core.data.selection import Selection
from id3spark.core.data.values import INSTANT
from id3spark.spark.blocks import Block, Blocks
from id3spark.spark.columns import arrow_type, fields_at, is_connect
from id3spark.spark.messages import Batches

_SLOTS = 1 << 16  # Row groups are laid along these by size, and Spark shares the slots among its cores.
_CELLS_A_BLOCK = 1 << 23
_MOST_CELLS_A_TASK = 1 << 28
_OLD_CALENDAR = (b"org.apache.spark.legacyDateTime", b"org.apache.spark.legacyINT96")
# With any of these on, Spark's reader does more than decode.
_ALTERING_SETTINGS = (
    "spark.sql.files.ignoreCorruptFiles",
    "spark.sql.files.ignoreMissingFiles",
    "spark.sql.parquet.fieldId.read.enabled",
    "spark.sql.parquet.int96TimestampConversion",
)


@dataclass(frozen=True)
class _RowGroup:
    path: str
    stamp: tuple[int, int]
    index: int
    rows: int


def blocks_of_files(frame: DataFrame, selection: Selection) -> Blocks | None:
    """Blocks from the files of a bare Parquet frame; None unless they must equal what Spark would read."""
    spark, chosen = frame.sparkSession, fields_at(frame, selection.positions)
    wanted = {field.name: arrow_type(field) for field in chosen}
    if not _reads_plainly(spark) or any("__CHAR_VARCHAR_TYPE_STRING" in field.metadata for field in chosen):
        return None
    groups: list[_RowGroup] = []
    for uri in sorted(frame.inputFiles()):
        location = urlsplit(uri)
        in_file = _row_groups(unquote(location.path), wanted) if location.scheme == "file" else None
        if in_file is None:
            return None
        groups += in_file
    if not groups:
        return None

    rows = np.array([group.rows for group in groups])
    slots = ((np.cumsum(rows) - rows / 2) / rows.sum() * _SLOTS).astype(np.int64)

    def read(batches: Batches) -> Iterator[Block]:
        for batch in batches:
            for index in np.flatnonzero(np.isin(slots, batch.column(0).to_numpy())):
                yield from map(selection.block, _columns(groups[index], wanted))

    return Blocks(_slots(spark, int(rows.sum()) * len(wanted)), read, "Parquet decoded directly")


def _reads_plainly(spark: SparkSession) -> bool:
    if is_connect(spark):
        return False  # A Connect client does not see the server's files.
    return not any(spark.conf.get(key, "false") == "true" for key in _ALTERING_SETTINGS) and all(
        spark.conf.get(f"spark.sql.parquet.{kind}RebaseModeInRead", None) != "LEGACY"
        for kind in ("datetime", "int96")
    )


def _slots(spark: SparkSession, cells: int) -> DataFrame:
    slots = spark.range(_SLOTS)
    if cells <= _MOST_CELLS_A_TASK:
        return slots
    cores = slots.select(F.spark_partition_id().alias("task")).agg(F.max("task")).collect()[0][0] + 1
    rounds = -(-cells // (cores * _MOST_CELLS_A_TASK))
    return spark.range(0, _SLOTS, numPartitions=min(cores * rounds, _SLOTS))


def _row_groups(path: str, wanted: dict[str, pa.DataType]) -> list[_RowGroup] | None:
    try:
        stamp = _stamp(path)
        if stamp[0] == 0:  # Spark skips a file of no bytes.
            return []
        with _open(path, []) as file:
            metadata, schema = file.metadata, file.schema_arrow
    except (OSError, pa.ArrowException):
        return None  # Spark's reader gives the verdict on such a file.
    types = dict(zip(schema.names, schema.types, strict=True))
    if len(set(folded(schema.names))) < len(schema.names):
        return None
    if any(map(pa.types.is_temporal, wanted.values())) and _has_old_calendar(metadata.metadata or {}):
        return None
    int96 = {column.name for column in metadata.schema if column.physical_type == "INT96"}
    for name, kind in wanted.items():
        if name not in types or (INSTANT if name in int96 else _stored(types[name])) != kind:
            return None
    sizes = [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)]
    return [_RowGroup(path, stamp, index, rows) for index, rows in enumerate(sizes) if rows]


def _has_old_calendar(metadata: dict[bytes, bytes]) -> bool:
    written_by = metadata.get(b"org.apache.spark.version", b"3.1")
    return written_by < b"3.1" or any(key in metadata for key in _OLD_CALENDAR)


def _stored(kind: pa.DataType) -> pa.DataType:
    """The type less what only an Arrow writer's own note in the file says."""
    if pa.types.is_dictionary(kind):
        return _stored(kind.value_type)
    if pa.types.is_timestamp(kind) and kind.unit in ("ms", "us"):
        return pa.timestamp("us", kind.tz and "UTC")
    return pa.string() if kind == pa.large_string() else kind


def _columns(group: _RowGroup, wanted: dict[str, pa.DataType]) -> Iterator[Block]:
    step = max(_CELLS_A_BLOCK // len(wanted), 1 << 13)
    step = -(-group.rows // -(-group.rows // step))  # Even blocks, with no small one left over.
    try:
        with _open(group.path, [name for name, kind in wanted.items() if kind == pa.string()]) as file:
            if _stamp(group.path) != group.stamp:
                raise source_changed()
            for batch in file.iter_batches(step, [group.index], list(wanted), use_threads=False):
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                yield [columns[n].cast(kind) if kind == INSTANT else columns[n] for n, kind in wanted.items()]
        if _stamp(group.path) != group.stamp:
            raise source_changed()
    except FileNotFoundError:
        raise source_changed() from None


def _open(path: str, strings: list[str]) -> pq.ParquetFile:
    return pq.ParquetFile(
        path,
        read_dictionary=strings,
        coerce_int96_timestamp_unit="us",
        page_checksum_verification=True,
        filesystem=LocalFileSystem(),
    )


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
