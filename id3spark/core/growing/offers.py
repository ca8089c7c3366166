"""The split that each feature offers each node, as the counts of its branches."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from id3spark.core.arrays import Array, ranges, run_starts
from id3spark.core.data.encoding import Layout
from id3spark.core.growing.counting import CountTable
from id3spark.core.growing.nodes import BY_VALUE


@dataclass(frozen=True)
class Offers:
    """Candidate splits. Each owns a run of branches; at first there is a branch for each code."""

    node: Array  # (offers,)
    feature: Array  # (offers,)
    cut: Array  # (offers,)
    cost: Array  # (offers,) bits paid for having picked this threshold or grouping among others
    starts: Array  # (offers,) the first branch
    keys: Array  # (branches,)
    counts: Array  # (planes, classes, branches)

    @staticmethod
    def of(table: CountTable, layout: Layout) -> "Offers":
        """An offer for each node and feature, in that order."""
        nodes, features = int(table.keys[-1]) // layout.slots + 1, len(layout.widths)
        node, feature = np.divmod(np.arange(nodes * features), features)
        first_keys = node * layout.slots + layout.offsets[feature]
        starts = np.searchsorted(table.keys, first_keys)
        codes = table.keys - np.repeat(first_keys, np.diff(starts, append=len(table.keys)))
        return Offers(
            node, feature, np.full(len(node), BY_VALUE), np.zeros(len(node)), starts, codes, table.counts
        )

    @cached_property
    def sizes(self) -> Array:
        return np.diff(self.starts, append=len(self.keys))

    @cached_property
    def owner(self) -> Array:
        """The offer of each branch."""
        return np.repeat(np.arange(len(self.starts)), self.sizes)

    def total(self, of_branches: Array) -> Array:
        """Sum the last axis over each offer's branches."""
        sums: Array = np.add.reduceat(of_branches, self.starts, axis=-1)
        return sums

    def branches_of(self, offers: Array) -> Array:
        return ranges(self.starts[offers], self.sizes[offers])

    def only(self, offers: Array) -> "Offers":
        if len(offers) == len(self.starts):
            return self
        sizes, branches = self.sizes[offers], self.branches_of(offers)
        node, feature, cut, cost = (part[offers] for part in (self.node, self.feature, self.cut, self.cost))
        counts = self.counts.take(branches, axis=2)
        return Offers(node, feature, cut, cost, np.cumsum(sizes) - sizes, self.keys[branches], counts)

    def find(self, offers: Array, keys: Array) -> Array:
        """The branch of each offer that has each key."""
        span = int(self.keys.max()) + 1
        return np.asarray(np.searchsorted(self.owner * span + self.keys, offers * span + keys))

    def rekeyed(self, keys: Array) -> "Offers":
        """Give the branches new keys, and merge those of an offer that now share one."""
        combined, counts = self.owner * (int(keys.max()) + 1) + keys, self.counts
        if (combined[1:] < combined[:-1]).any():
            order = np.argsort(combined, kind="stable")
            combined, keys, counts = combined[order], keys[order], counts.take(order, axis=2)
        firsts = run_starts(combined)
        starts = np.searchsorted(firsts, self.starts)
        return replace(self, starts=starts, keys=keys[firsts], counts=np.add.reduceat(counts, firsts, axis=2))
