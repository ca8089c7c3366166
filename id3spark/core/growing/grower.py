"""The one grower. It works level by level, and leaves the counting to whoever holds the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.growing.counting import CountTable
from id3spark.core.growing.nodes import Nodes
from id3spark.core.growing.profile import Profile
from id3spark.core.growing.settings import Settings
from id3spark.core.growing.splitting import split_nodes


@dataclass(frozen=True)
class Growth:
    """Trees that replace some leaves, one for one."""

    leaves: Array
    trees: Nodes
    profile: Profile | None  # Only from the root of the whole tree.

    @staticmethod
    def from_counts(leaves: Array, depth: Array, table: CountTable, settings: Settings) -> "Growth":
        """One more level under the leaves, whose count table this is."""
        profile = Profile.of(table, settings.layout) if depth[0] == 0 else None
        return Growth(leaves, split_nodes(table, depth, settings), profile)


class Rows(Protocol):
    """The training rows, wherever they are."""

    @property
    def local_rows(self) -> int:
        """Leaves of at most this many rows are put aside for `finish`."""

    def split(self, nodes: Nodes, leaves: Array) -> list[Growth]:
        """Count the rows in the leaves, and grow each by one level."""

    def finish(self, nodes: Nodes, leaves: Array) -> list[Growth]:
        """Grow each of the leaves to the end."""


Step = Callable[[Nodes, Array], list[Growth]]
# Runs a step on some leaves, given what to call it. Lets a caller time and report each.
Watcher = Callable[[str, Step, Nodes, Array], list[Growth]]


def _unwatched(_: str, step: Step, nodes: Nodes, leaves: Array) -> list[Growth]:
    return step(nodes, leaves)


def grow(roots: Nodes, rows: Rows, settings: Settings, watch: Watcher = _unwatched) -> Growth:
    """Grow the roots to the end."""
    nodes, profile = roots, None
    leaves, put_aside = np.arange(len(roots)), np.empty(0, np.int64)
    while len(leaves) or len(put_aside):
        small = nodes.counts[leaves, -1].sum(axis=1) <= rows.local_rows
        leaves, put_aside = leaves[~small], np.concatenate([put_aside, leaves[small]])
        finishing = not len(leaves)
        if finishing:
            growths = watch("finishing", rows.finish, nodes, put_aside)
        else:
            growths = watch(f"level {nodes.depth[leaves[0]]}", rows.split, nodes, leaves)
        profile = profile or growths[0].profile
        known = len(nodes)
        settings.check_size(known + sum(len(growth.trees) - len(growth.leaves) for growth in growths))
        nodes = nodes.grafted([(growth.leaves, growth.trees) for growth in growths])
        if finishing:
            break
        leaves = known + np.flatnonzero(settings.may_split(nodes.counts[known:], nodes.depth[known:]))
    return Growth(np.arange(len(roots)), nodes, profile)
