"""Labelled rows, grouped by what was predicted for them. A tree has few such groups, however many rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array
from id3spark.core.data.features import Feature
from id3spark.core.data.values import as_python, as_text
from id3spark.core.errors import ID3Error


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Groups of rows that share a true label, a prediction and its probabilities."""

    labels: list[str]  # The model's classes, then the labels that training never saw.
    actual: Array  # (groups,) positions in `labels`
    predicted: Array  # (groups,) positions in `labels`
    probabilities: Array  # (groups, classes)
    rows: Array  # (groups,)
    weights: Array  # (groups,)

    @classmethod
    def of(
        cls,
        label: Feature,
        found: pa.Array,
        predicted: Array,
        probabilities: Array,
        rows: Array,
        weights: Array,
    ) -> Self:
        """`found` holds each group's true label, in the type of the classes or in one that converts to it."""
        if not len(found):
            raise ID3Error("There are no rows to evaluate. Check the source, any filter and any weights.")
        actual = label.encode(found).astype(np.int64)
        if (actual == label.null_code).any():
            raise ID3Error(
                f"The label {label.name!r} is null or NaN in some rows. Filter them out or give them a class."
            )
        is_unseen = actual == label.unseen_code
        texts = np.array([as_text(value) for value in as_python(found.filter(is_unseen))], object)
        unseen, positions = np.unique(texts, return_inverse=True)
        actual[is_unseen] = len(label.values) + positions
        labels = [*map(as_text, label.python_values), *unseen]
        # One order for any partitioning, so that sums round alike and equal models get equal figures.
        order = np.lexsort((weights, predicted, actual, *probabilities.T[:2]))
        return cls(labels, *(part[order] for part in (actual, predicted, probabilities, rows, weights)))

    @property
    def classes(self) -> list[str]:
        """The labels that the model knows."""
        return self.labels[: self.probabilities.shape[1]]
