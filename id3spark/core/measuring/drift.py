"""How far a column has moved from training: total variation over a few buckets, less what chance gives."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array
from id3spark.core.data.features import Feature

_OF_VALUES = 10
_NULL, _UNSEEN = _OF_VALUES, _OF_VALUES + 1
BUCKETS = _UNSEEN + 1


@dataclass(frozen=True, eq=False)
class Buckets:
    """A column's sorted values cut into runs of about a tenth of training's rows; then null; then unseen."""

    feature: Feature
    of_code: Array  # (unseen_code + 1,)
    trained: Array  # (BUCKETS,) training rows

    @classmethod
    def of(cls, feature: Feature, training_counts: Array) -> Self:
        """The buckets of a feature, from the training rows with each of its codes."""
        counts = training_counts[: feature.null_code]
        # Sorting categories by their counts instead would bunch the lucky ones, which then seem to decline.
        middles = (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)
        of_value = np.minimum(middles * _OF_VALUES, _OF_VALUES - 1).astype(np.uint8)
        # A category seen once would have been unseen but for its own row: so many are expected to be new.
        left_out = of_value if feature.ordered else np.where(counts == 1, _UNSEEN, of_value)
        trained = np.bincount(np.append(left_out, _NULL), training_counts, BUCKETS)
        return cls(feature, np.append(of_value, [_NULL, _UNSEEN]).astype(np.uint8), trained)

    def count(self, column: pa.Array | pa.ChunkedArray) -> Array:
        """The rows of a column in each bucket."""
        return np.bincount(self.of_code.take(self.feature.encode(column)), minlength=BUCKETS)

    def drift(self, counts: Array) -> float:
        """From 0, for rows that differ from training's only by chance, to 1, for nothing in common."""
        if not counts.any():
            return 0.0
        expected = self.trained / self.trained.sum()
        moved = np.abs(counts / counts.sum() - expected).sum() / 2
        variances = expected * (1 - expected) * (1 / counts.sum() + 1 / self.trained.sum())
        chance = np.sqrt(2 / np.pi * variances).sum() / 2  # The mean of `moved` between two fair samples.
        return float(min((moved - chance) / (1 - chance), 1)) if moved > chance and chance < 1 else 0.0
