"""Trees as flat arrays, and the routing of rows through them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from id3spark.core.arrays import Array, ranges

LEAF = -1  # The `feature` of a node without a test.
BY_VALUE = -1  # The `cut` of a node that does not test a threshold.
AT_MOST, ABOVE, IS_NULL = range(3)  # The keys of a threshold's branches. A category's key is its code.
_MOST_DENSE_BRANCHES = 1 << 24


@dataclass(frozen=True, eq=False)
class Structure:
    """One or more trees. The roots come first, and every node comes after its parent."""

    parent: Array  # (nodes,) -1 for a root
    feature: Array  # (nodes,)
    cut: Array  # (nodes,) the largest code that goes to the AT_MOST branch
    edge_child: Array  # (edges,) a child has an edge for each key that leads to it
    edge_key: Array  # (edges,)

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def levels(self) -> list[Array]:
        """The nodes of each depth, each level ordered by parent and then by node."""
        by_parent = np.argsort(self.parent, kind="stable")
        children = np.bincount(self.parent + 1, minlength=len(self) + 1)
        first = np.cumsum(children) - children
        found, level = [], np.array([-1])
        while len(level := by_parent[ranges(first[level + 1], children[level + 1])]):
            found.append(level)
        return found

    def positions_among(self, some_nodes: Array) -> Array:
        """A look-up from a node to its position among these. Other nodes, and -1, give their number."""
        positions = np.full(len(self) + 1, len(some_nodes))
        positions[some_nodes] = np.arange(len(some_nodes))
        return positions

    def step(self, nodes: Array, codes: Array, null_codes: Array, rows: Array | None = None) -> Array:
        """The child that each row goes to from its node, or -1. `codes` is (rows, features)."""
        feature = self.feature.take(nodes)
        keys = codes[np.arange(len(nodes)) if rows is None else rows, feature]
        if self._has_thresholds:
            cut = self.cut.take(nodes)
            sides = np.where(keys == null_codes.take(feature), IS_NULL, keys > cut)
            keys = np.where(cut == BY_VALUE, keys, sides)
        return self._branches.child(nodes, keys)

    def route(self, codes: Array, null_codes: Array) -> Array:
        """The node at which each row stops, starting from node 0."""
        reached = np.zeros(len(codes), np.int64)
        if self.feature[0] == LEAF:
            return reached
        moving, nodes = np.arange(len(codes)), reached
        while len(moving):
            children = self.step(nodes, codes, null_codes, moving)
            reached[moving] = nodes = np.maximum(children, nodes)
            onward = np.flatnonzero((children >= 0) & (self.feature.take(nodes) != LEAF))
            moving, nodes = moving.take(onward), nodes.take(onward)
        return reached

    @cached_property
    def _has_thresholds(self) -> bool:
        return bool((self.cut != BY_VALUE).any())

    @cached_property
    def _branches(self) -> "_Branches":
        return _Branches(len(self), self.parent[self.edge_child], self.edge_key, self.edge_child)


class _Branches:
    """A look-up from (node, key) to child: by index where that table is small, otherwise by search."""

    def __init__(self, nodes: int, parents: Array, keys: Array, children: Array) -> None:
        self._absent = np.zeros(nodes, np.int64)  # One past each node's largest key.
        np.maximum.at(self._absent, parents, keys.astype(np.int64) + 1)
        ends = np.cumsum(self._absent + 1)
        self._first = ends - self._absent - 1
        slots = self._first[parents] + keys
        self._slots: Array | None = None
        if ends[-1] <= _MOST_DENSE_BRANCHES:
            self._children = np.full(ends[-1], -1, np.int32)
            self._children[slots] = children
        else:
            order = np.argsort(slots)
            self._slots, self._children = np.append(slots[order], ends[-1]), np.append(children[order], -1)

    def child(self, nodes: Array, keys: Array) -> Array:
        slots = self._first.take(nodes) + np.minimum(keys, self._absent.take(nodes))
        if self._slots is None:
            return self._children.take(slots)
        found = np.searchsorted(self._slots, slots)
        return np.where(self._slots[found] == slots, self._children[found], -1)


@dataclass(frozen=True, eq=False)
class Nodes(Structure):
    """Trees that are being grown."""

    depth: Array  # (nodes,)
    counts: Array  # (nodes, planes, classes)
    cost: Array  # (nodes,) the bits that it takes to say which split was chosen

    @classmethod
    def leaves(cls, depth: Array, counts: Array) -> Self:
        """A tree of one node for each depth."""
        none, no_edges = np.full(len(depth), -1, np.int32), np.empty(0, np.int32)
        return cls(none, none, none, no_edges, no_edges, depth.astype(np.int32), counts, np.zeros(len(depth)))

    @property
    def rows(self) -> Array:
        rows: Array = self.counts[:, -1].sum(axis=1)
        return rows

    def structure(self) -> Structure:
        """Only what routing needs, to send to tasks."""
        return Structure(*(getattr(self, part.name) for part in fields(Structure)))

    def grafted(self, growths: Sequence[tuple[Array, "Nodes"]]) -> "Nodes":
        """These trees with the given leaves replaced by the roots of other trees, one for one."""
        parts = {part.name: [getattr(self, part.name)] for part in fields(self)}
        size = len(self)
        for leaves, trees in growths:
            added = len(trees) - len(leaves)
            renumbered = np.concatenate([leaves, np.arange(size, size + added)]).astype(np.int32)
            moved = replace(trees, parent=renumbered[trees.parent], edge_child=renumbered[trees.edge_child])
            for name, arrays in parts.items():
                arrays.append(getattr(moved, name)[0 if name.startswith("edge") else len(leaves) :])
            size += added
        joined = Nodes(**{name: np.concatenate(arrays) for name, arrays in parts.items()})
        for leaves, trees in growths:
            for name in ("feature", "cut", "counts", "cost"):
                getattr(joined, name)[leaves] = getattr(trees, name)[: len(leaves)]
        return joined

    def cut_back(self, keeps_split: Array) -> tuple["Nodes", Array]:
        """One tree with only the given splits, numbered level by level whatever order it was grown in.

        Also gives the number that each of its nodes has here.
        """
        kept = np.ones(len(self), bool)
        levels = self.levels
        for level in levels[1:]:
            kept[level] = kept[self.parent[level]] & keeps_split[self.parent[level]]
        order = np.concatenate(levels)
        order = order[kept[order]]
        renumbered = np.full(len(self) + 1, -1, np.int32)
        renumbered[order] = np.arange(len(order))
        edges = np.flatnonzero(kept[self.edge_child])
        edges = edges[np.lexsort((self.edge_key[edges], renumbered[self.edge_child[edges]]))]
        smaller = Nodes(
            parent=renumbered[self.parent[order]],
            feature=np.where(keeps_split, self.feature, LEAF)[order],
            cut=np.where(keeps_split, self.cut, BY_VALUE)[order],
            edge_child=renumbered[self.edge_child[edges]],
            edge_key=self.edge_key[edges],
            depth=self.depth[order],
            counts=self.counts[order],
            cost=self.cost[order],
        )
        return smaller, order
