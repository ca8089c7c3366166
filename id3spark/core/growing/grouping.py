"""Merging values that behave alike into one branch."""

import numpy as np

from id3spark.core.arrays import Array, run_starts
from id3spark.core.growing.measures import TIE, Prior, information
from id3spark.core.growing.nodes import BY_VALUE
from id3spark.core.growing.offers import Offers
from id3spark.core.growing.settings import Settings

_MOST_TO_PAIR = 32  # Trying every pair is quadratic, so more values than this are first sorted into bands.
_PAIRS_AT_A_TIME = 1 << 20
_BRANCH_COST = 3.0  # The bits of evidence that keep two groups apart.


def group_values(offers: Offers, prior: Prior, settings: Settings) -> tuple[Offers, Array]:
    """The offers that meet the limits when grouped, and the group of each of their branches."""
    by_value, fewest = offers.cut == BY_VALUE, settings.params.minInstancesPerNode
    bands = _bands(offers, by_value)
    banded = offers.rekeyed(bands)
    groups = np.arange(len(banded.keys)) - banded.starts[banded.owner]
    for size in np.unique(banded.sizes[by_value & (banded.sizes > 2)]).tolist():
        alike = np.flatnonzero(by_value & (banded.sizes == size))
        step = _PAIRS_AT_A_TIME // (size * size * settings.layout.classes) + 1
        for which in np.split(alike, range(step, len(alike), step)):
            branches = banded.starts[which, None] + np.arange(size)
            groups[branches] = _merge_greedily(
                banded.counts[:, :, branches], banded.node[which], prior, fewest
            )
    keys = np.where(by_value[offers.owner], groups[banded.find(offers.owner, bands)], offers.keys)

    grouped = offers.rekeyed(keys)
    smallest = np.minimum.reduceat(grouped.counts[-1].sum(axis=0), grouped.starts)
    gained = information(grouped.total(grouped.counts[0])) - grouped.total(information(grouped.counts[0]))
    gain = gained / grouped.total(grouped.counts[0].sum(axis=0))
    valid = np.flatnonzero(
        (grouped.sizes > 1) & (smallest >= fewest) & (gain >= settings.params.minInfoGain - TIE)
    )
    return offers.only(valid), keys[offers.branches_of(valid)]


def _bands(offers: Offers, by_value: Array) -> Array:
    """Keys that cut a long list of values, ordered by the class that each favours, into equal runs."""
    bands = offers.keys.copy()
    if not len(long := np.flatnonzero(by_value & (offers.sizes > _MOST_TO_PAIR))):
        return bands
    values = offers.only(long)
    counts = values.counts[0]
    expected = values.total(counts) / values.total(counts.sum(axis=0))
    excess = counts / counts.sum(axis=0) - expected[:, values.owner]
    likeness = excess.argmax(axis=0) + excess.max(axis=0)
    order = np.lexsort((likeness, values.owner))
    # Values with equal shares all take their middle rank, so that no band parts them.
    firsts = np.union1d(run_starts(likeness[order]), values.starts)
    tied = np.diff(firsts, append=len(order))
    rank = np.repeat(firsts + tied // 2, tied) - values.starts[values.owner]
    bands[offers.branches_of(long)[order]] = rank * _MOST_TO_PAIR // values.sizes[values.owner]
    return bands


def _merge_greedily(counts: Array, nodes: Array, prior: Prior, fewest_rows: int) -> Array:
    """Merge the best pair while that pays. From (planes, classes, offers, size) to (offers, size)."""
    weights, rows = counts[0].copy(), counts[-1].sum(axis=0)
    classes, offers, size = weights.shape

    def likelihood(of: Array, which: Array) -> Array:
        owners = np.repeat(nodes[which], of.shape[2])
        return prior.log_likelihood(of.reshape(classes, -1), owners).reshape(of.shape[1:])

    active = np.arange(offers)
    alone = likelihood(weights, active)
    firsts, seconds = np.triu_indices(size, 1)
    rise = np.full((offers, size, size), -np.inf)
    together = likelihood(weights[:, :, firsts] + weights[:, :, seconds], active)
    rise[:, firsts, seconds] = rise[:, seconds, firsts] = together - alone[:, firsts] - alone[:, seconds]
    groups = np.tile(np.arange(size), (offers, 1))
    for _ in range(size - 2):
        # Rounding makes equal rises equal to the bit, so the first pair wins on every machine.
        wanted = rise[active].round(9)
        # A group that is too small for a branch must join another, even at a loss.
        too_small = (rows[active] < fewest_rows) & (groups[active] == np.arange(size))
        forced = too_small.any(axis=1)
        wanted[forced[:, None] & ~too_small] = -np.inf
        wanted = wanted.reshape(len(active), -1)
        merging = forced | (wanted.max(axis=1) > -_BRANCH_COST)
        if not len(active := active[merging]):
            break
        kept, gone = np.sort(np.divmod(wanted.argmax(axis=1)[merging], size), axis=0)
        alone[active, kept] += alone[active, gone] + rise[active, kept, gone]
        weights[:, active, kept] += weights[:, active, gone]
        rows[active, kept] += rows[active, gone]
        groups[active] = np.where(groups[active] == gone[:, None], kept[:, None], groups[active])
        together = likelihood(weights[:, active] + weights[:, active, kept][:, :, None], active)
        others = (groups[active] == np.arange(size)) & (np.arange(size) != kept[:, None])
        updated = np.where(others, together - alone[active] - alone[active, kept][:, None], -np.inf)
        rise[active, kept] = rise[active, :, kept] = updated
        rise[active, gone] = rise[active, :, gone] = -np.inf
    return groups
