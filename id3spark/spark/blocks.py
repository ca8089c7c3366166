"""Training rows as blocks of Arrow columns, read through Spark from any DataFrame."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame

from id3spark.core.arrays import smallest_unsigned
from id3spark.core.data.selection import Selection
from id3spark.spark.caching import cached
from id3spark.spark.columns import comparable
from id3spark.spark.messages import Batches, Message, produce, receive
from id3spark.spark.transport import Transport

Block = list[pa.Array]
_BLOCK_BYTES = 48 << 20


@dataclass(frozen=True)
class Blocks:
    """A frame, and how a task gets blocks from a partition of it."""

    frame: DataFrame
    read: Callable[[Batches], Iterator[Block]]
    reader: str


def blocks_of_frame(frame: DataFrame, selection: Selection, cleanup: ExitStack) -> Blocks:
    """Read the frame once, and cache it with its strings dictionary-encoded."""
    transport = Transport.of(frame, selection.positions)
    frame, columns = comparable(frame, selection.positions)
    sent = frame.select(*transport.send(columns))

    def pack(batches: Batches) -> Iterator[Message]:
        for table in _enlarged(batches):
            yield 0, [_compact(column) for column in selection.block(transport.receive(table.columns))]

    def unpack(batches: Batches) -> Iterator[Block]:
        return (block for _, block in receive(batches))

    return Blocks(cached(produce(sent, pack), cleanup), unpack, "read by Spark")


def _enlarged(batches: Batches) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        waiting.append(batch)
        if (size := size + batch.get_total_buffer_size()) >= _BLOCK_BYTES:
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _compact(column: pa.Array) -> pa.Array:
    if not pa.types.is_dictionary(column.type):
        return column
    narrow = pa.from_numpy_dtype(smallest_unsigned(len(column.dictionary)))
    return pa.DictionaryArray.from_arrays(
        column.indices.cast(narrow, safe=False), column.dictionary, safe=False
    )
