"""Training on a Spark DataFrame."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from pyspark.sql import DataFrame

from id3spark.core.arrays import Array
from id3spark.core.data.encoding import Encoder
from id3spark.core.data.sample import Sample
from id3spark.core.data.selection import Selection, select
from id3spark.core.data.survey import Survey
from id3spark.core.errors import ID3Error, errors_from_tasks
from id3spark.core.growing.settings import Settings
from id3spark.core.model.tree import Tree
from id3spark.core.params import Params
from id3spark.core.training import train
from id3spark.spark.blocks import Blocks, blocks_of_frame
from id3spark.spark.columns import schema_of
from id3spark.spark.messages import Batches, Message, by_topic, gather, produce, receive
from id3spark.spark.parquet import blocks_of_files
from id3spark.spark.rows import SparkRows

_TASK_WITH_ROWS = -1  # The topic under which the tasks that found rows are counted.
_COLUMNS_A_TOPIC = 64
_FEWEST_CELLS_A_TASK = 1 << 20


def train_on_spark(
    frame: DataFrame, given: Mapping[str, Any], by_name_only: dict[str, str], is_bare_parquet: bool = False
) -> Tree:
    """Grow a tree. `by_name_only` says which columns are features only if named, and why."""
    if frame.isStreaming:
        raise ID3Error(
            "A tree cannot be trained on a stream. Train on a batch read; the model can score streams."
        )
    selection = select(schema_of(frame), Params.of(given), by_name_only)
    with ExitStack() as cleanup, errors_from_tasks():
        direct = blocks_of_files(frame, selection) if is_bare_parquet else None
        return train(
            _SparkTable(selection, direct or blocks_of_frame(frame, selection, cleanup), cleanup), given
        )


@dataclass
class _SparkTable:
    selection: Selection
    blocks: Blocks
    cleanup: ExitStack
    tasks: int = 1
    reader: str = field(init=False)

    def __post_init__(self) -> None:
        self.reader = self.blocks.reader

    def survey(self, request: Survey) -> dict[int, Sample]:
        read = self.blocks.read

        def sample(batches: Batches) -> Iterator[Message]:
            samples = request.merge(map(request.sample, read(batches)))
            topics: dict[int, dict[int, Sample]] = {}
            for index, of_column in samples.items():
                topics.setdefault(index // _COLUMNS_A_TOPIC, {})[index] = of_column
            yield from topics.items()
            if samples:
                yield _TASK_WITH_ROWS, {}

        def merge(batches: Batches) -> Iterator[tuple[int, dict[int, Sample]]]:
            tasks = 0

            def parts() -> Iterator[dict[int, Sample]]:
                nonlocal tasks
                for topic, part in receive(batches):
                    tasks += topic == _TASK_WITH_ROWS
                    yield part

            samples = request.merge(parts())
            yield tasks, samples

        merged = gather(by_topic(produce(self.blocks.frame, sample)), merge)
        self.tasks = sum(tasks for tasks, _ in merged)
        return {index: of_column for _, samples in merged for index, of_column in samples.items()}

    def encoded(self, encoder: Encoder, settings: Settings) -> SparkRows:
        frame, read, tasks = self.blocks.frame, self.blocks.read, self.tasks
        worthwhile = settings.layout.rows * len(settings.layout.widths) // _FEWEST_CELLS_A_TASK + 1
        if worthwhile < tasks:  # Starting a task would take longer than its work.
            frame, tasks = frame.coalesce(worthwhile), worthwhile

        def records(batches: Batches) -> Iterator[Array]:
            return map(encoder.encode, read(batches))

        return SparkRows(frame, records, tasks, settings, self.cleanup)
