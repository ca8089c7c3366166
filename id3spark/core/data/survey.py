"""The first pass over the rows: a sample of each column."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from id3spark.core.data.sample import Sample
from id3spark.core.data.selection import Selection

_MERGE_EVERY = 16


@dataclass(frozen=True)
class Survey:
    """A request for samples: the capacity of each, by the column's index in a block."""

    selection: Selection
    capacities: dict[int, int]

    def sample(self, block: Sequence[pa.Array]) -> dict[int, Sample]:
        """The samples of one block."""
        repeats = self.selection.repeats(block)
        return {index: Sample.of(block[index], repeats, room) for index, room in self.capacities.items()}

    def merge(self, parts: Iterable[dict[int, Sample]]) -> dict[int, Sample]:
        """One sample a column, holding only a few of the parts at any time."""
        waiting: dict[int, list[Sample]] = {}
        for part in parts:
            for index, sample in part.items():
                samples = waiting.setdefault(index, [])
                samples.append(sample)
                if len(samples) == _MERGE_EVERY:
                    waiting[index] = [self._merged(index, samples)]
        return {index: self._merged(index, samples) for index, samples in waiting.items()}

    def _merged(self, index: int, samples: list[Sample]) -> Sample:
        return samples[0] if len(samples) == 1 else Sample.merged(samples, self.capacities[index])
