"""Python objects carried in a DataFrame: between tasks, through Spark's cache, and to the driver.

Spark batches rows by their number, 10,000 at a time, whatever their size. So an object travels as rows of a
few kilobytes, which keeps every batch in the cache and in Arrow small. Nothing here outlives a run.
"""

import gc
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from typing import Any
from zipimport import zipimporter

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import BinaryType, BooleanType, IntegerType, StructType

Message = tuple[int, Any]  # A topic, by which messages are brought together, and the object.
Batches = Iterable[pa.RecordBatch]

_PIECE_BYTES = 4096
_PIECES_A_BATCH = 4096
_SCHEMA = StructType().add("topic", IntegerType()).add("last", BooleanType()).add("piece", BinaryType())


def produce(frame: DataFrame, work: Callable[[Batches], Iterable[Message]]) -> DataFrame:
    """The messages that `work` makes of each partition's rows."""

    def task(batches: Batches) -> Iterator[pa.RecordBatch]:
        _spare_later_tasks()
        pieces: list[pa.RecordBatch] = []
        waiting = 0
        for topic, content in work(batches):
            pieces.append(_cut(topic, content))
            if (waiting := waiting + len(pieces[-1])) >= _PIECES_A_BATCH:
                yield from _batched(pieces)
                pieces, waiting = [], 0
        yield from _batched(pieces)

    return frame.mapInArrow(task, _SCHEMA)


def receive(batches: Batches) -> Iterator[Message]:
    """The messages in one partition."""
    parts: list[pa.Buffer] = []
    for batch in batches:
        pieces = batch.column("piece").cast(pa.large_binary())
        offsets = np.frombuffer(pieces.buffers()[1], np.int64)[pieces.offset :]
        begin = 0
        for last in np.flatnonzero(batch.column("last").to_numpy(zero_copy_only=False)).tolist():
            parts.append(pieces.buffers()[2][offsets[begin] : offsets[last + 1]])
            yield batch.column("topic")[last].as_py(), pickle.loads(b"".join(parts))
            parts, begin = [], last + 1
        if begin < len(batch):
            parts.append(pieces.buffers()[2][offsets[begin] : offsets[len(batch)]])


def by_topic(messages: DataFrame, tasks: int | None = None) -> DataFrame:
    """Shuffle each topic's messages into one run. Given `tasks`, topic t goes to task t % tasks."""
    numbered = messages.select("*", F.monotonically_increasing_id().alias("order"))
    if tasks is None:
        shuffled = numbered.repartition("topic")
    else:
        keys = F.split(F.lit(",".join(map(str, partition_keys(tasks)))), ",").cast("array<int>")
        shuffled = numbered.repartition(tasks, keys[F.col("topic") % tasks])
    return shuffled.sortWithinPartitions("topic", "order").drop("order")


def gather(frame: DataFrame, work: Callable[[Batches], Iterable[Any]]) -> list[Any]:
    """Run `work` on each partition, and bring what it yields to the driver."""
    return collect(results(frame, work))


def results(frame: DataFrame, work: Callable[[Batches], Iterable[Any]]) -> DataFrame:
    """What `work` yields, one row each, for `collect`."""

    def task(batches: Batches) -> Iterator[pa.RecordBatch]:
        _spare_later_tasks()
        for result in work(batches):
            yield pa.record_batch({"result": pa.array([pickle.dumps(result, 5)], pa.binary())})

    return frame.mapInArrow(task, StructType().add("result", BinaryType()))


def unpickled(batches: Batches) -> Iterator[Any]:
    """As `collect`, in a task."""
    return (pickle.loads(result.as_buffer()) for batch in batches for result in batch.column(0))


def collect(frame: DataFrame) -> list[Any]:
    return [pickle.loads(row[0]) for row in frame.collect()]


@cache
def partition_keys(tasks: int) -> list[int]:
    """A key for each partition that Spark's hash sends there. Other keys collide, and idle cores."""
    found: dict[int, int] = {}
    for key in count():
        found.setdefault(_murmur3(key) % tasks, key)
        if len(found) == tasks:
            break
    return [found[task] for task in range(tasks)]


@cache
def _spare_later_tasks() -> None:
    """Once in each Python worker, cut what PySpark does between tasks, which can outlast a small one.

    It collects garbage among every imported module's objects. PySpark 3.5 also has each cached
    importer of a zip read the archive's index again; Python makes such an importer anew when it needs one.
    """
    gc.freeze()
    for path, importer in list(sys.path_importer_cache.items()):
        if isinstance(importer, zipimporter):
            del sys.path_importer_cache[path]


def _murmur3(key: int) -> int:
    """Spark's hash of an int: 32-bit MurmurHash3 with seed 42."""

    def turned(bits: int, by: int) -> int:
        bits &= 0xFFFFFFFF
        return bits << by | bits >> (32 - by)

    bits = (turned(42 ^ turned(key * 0xCC9E2D51, 15) * 0x1B873593, 13) * 5 + 0xE6546B64) & 0xFFFFFFFF ^ 4
    for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        bits = (bits ^ bits >> shift) * multiplier & 0xFFFFFFFF
    return bits - (bits >> 31 << 32)


def _cut(topic: int, content: Any) -> pa.RecordBatch:
    data = pickle.dumps(content, 5)
    offsets = np.append(np.arange(0, len(data), _PIECE_BYTES), len(data)).astype(np.int32)
    rows = len(offsets) - 1
    pieces = pa.Array.from_buffers(pa.binary(), rows, [None, pa.py_buffer(offsets), pa.py_buffer(data)])
    topics, last = np.full(rows, topic, np.int32), np.arange(rows) == rows - 1
    return pa.record_batch({"topic": topics, "last": last, "piece": pieces})


def _batched(pieces: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    return list(pa.Table.from_batches(pieces).combine_chunks().to_batches()) if pieces else []
