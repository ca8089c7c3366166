"""Choosing an ordered column's candidate thresholds from its sample."""

import numpy as np
import pyarrow as pa

from id3spark.core.data.sample import Sample


def thresholds(sample: Sample, max_bins: int) -> pa.Array:
    """Values of the column that cut it into at most `max_bins` bins (null is one) of similar size."""
    wanted = max(max_bins - 1 - (sample.nulls > 0), 1)
    if len(sample.values) <= wanted + 1:
        return sample.values[:-1]
    rows = sample.counts * sample.stands_for().astype(np.float64)
    gaps = rows[:-1] + rows[1:]
    # A value that holds many rows earns one cut on each side and no more: the rest go to other values.
    descending = np.sort(gaps)[::-1]
    steps = np.cumsum(descending[::-1])[::-1][:wanted] / np.arange(wanted, 0, -1)
    step = steps[np.argmax(descending[:wanted] <= steps)]
    reached = np.cumsum(np.minimum(gaps, step))
    return sample.values.take(np.unique(np.searchsorted(reached, (np.arange(wanted) + 0.5) * step)))
