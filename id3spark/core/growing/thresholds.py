"""The best threshold of each ordered feature at each node."""

from dataclasses import replace

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.growing.measures import TIE, information
from id3spark.core.growing.nodes import ABOVE, AT_MOST, IS_NULL
from id3spark.core.growing.offers import Offers
from id3spark.core.growing.settings import Settings


def cut_ordered(offers: Offers, totals: Array, effective_rows: Array, settings: Settings) -> Offers:
    """Merge each ordered offer's bins into at most three branches. `totals` is (planes, classes, nodes)."""
    which = np.flatnonzero(settings.layout.ordered[offers.feature])
    if not len(which):
        return offers
    cut, cost, keys = offers.cut.copy(), offers.cost.copy(), offers.keys.copy()
    bins = offers.only(which)
    cut[which], cost[which] = _best_cuts(bins, totals, effective_rows, settings)
    is_null = bins.keys == settings.layout.null_codes[bins.feature][bins.owner]
    sides = np.where(bins.keys > cut[which][bins.owner], ABOVE, AT_MOST)
    keys[offers.branches_of(which)] = np.where(is_null, IS_NULL, sides)
    return replace(offers, cut=cut, cost=cost).rekeyed(keys)


def _best_cuts(bins: Offers, totals: Array, effective_rows: Array, settings: Settings) -> tuple[Array, Array]:
    null_codes = settings.layout.null_codes[bins.feature]
    last = bins.starts + bins.sizes - 1
    has_null = bins.keys[last] == null_codes
    last_value = np.maximum(last - has_null, bins.starts)
    tried = last_value - bins.starts

    left, right = _sides(bins.counts[0], bins, last_value)
    weight = totals[0].sum(axis=0)[bins.node]
    entropy = (information(left) + information(right)) / weight[bins.owner]
    # Null against all the rest is a split too, and it costs nothing to find.
    cost = np.log2(np.maximum(tried, 1))
    if settings.weighs_evidence:
        entropy[last_value] -= cost / effective_rows[bins.node]
    if (fewest := settings.params.minInstancesPerNode) > 1:
        left_rows, right_rows = _sides(bins.counts[-1].sum(axis=0), bins, last_value)
        entropy[(left_rows < fewest) | ((right_rows < fewest) & (right_rows > 0))] = np.inf
    entropy[last] = np.inf  # Nothing lies beyond the last bin, be it null or a value.

    lowest = np.minimum.reduceat(entropy, bins.starts)
    tied = np.flatnonzero(entropy <= (lowest + TIE)[bins.owner])
    best = tied[np.searchsorted(tied, bins.starts)]
    has_threshold = (best < last_value) & np.isfinite(lowest)
    # Any cut between the two bins splits these rows alike; the middle one suits new rows best.
    middle = (bins.keys[best] + bins.keys[np.minimum(best + 1, last)] - 1) // 2
    return np.where(has_threshold, middle, null_codes - 1), np.where(has_threshold, cost, 0)


def _sides(counts: Array, bins: Offers, last_value: Array) -> tuple[Array, Array]:
    """The counts up to and including each bin, and those of the values after it."""
    running = np.cumsum(counts, axis=-1)  # An overflow cancels in the differences.
    before = running.take(bins.starts, axis=-1) - counts.take(bins.starts, axis=-1)
    left = running - np.repeat(before, bins.sizes, axis=-1)
    return left, np.repeat(left.take(last_value, axis=-1), bins.sizes, axis=-1) - left
