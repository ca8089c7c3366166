"""The grower's rows on a cluster: a Spark aggregation for each level, and one shuffle to finish."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
from pyspark.sql import DataFrame

from id3spark.core.arrays import Array, run_starts, runs, stable_order
from id3spark.core.data.encoding import source_changed
from id3spark.core.growing.counting import CountTable, RunningSum, SortedRows, batch_numbers, count
from id3spark.core.growing.grower import Growth, grow
from id3spark.core.growing.in_memory import RowsInMemory
from id3spark.core.growing.nodes import Nodes, Structure
from id3spark.core.growing.settings import Settings
from id3spark.spark.caching import cached
from id3spark.spark.messages import (
    Batches,
    Message,
    by_topic,
    collect,
    gather,
    produce,
    receive,
    results,
    unpickled,
)

_LOCAL_BYTES = 64 << 20  # Of records in a task that finishes nodes. Growing takes several times that.
_TOO_SMALL_TO_SHARE = 4 << 20

Reader = Callable[[Batches], Iterable[Array]]


class SparkRows:
    """Records in the partitions of a frame. They are cached if more than one pass will need them."""

    def __init__(
        self, frame: DataFrame, read: Reader, tasks: int, settings: Settings, cleanup: ExitStack
    ) -> None:
        self._frame, self._read, self._tasks, self._settings, self._cleanup = (
            frame,
            read,
            tasks,
            settings,
            cleanup,
        )

    @property
    def local_rows(self) -> int:
        if (chosen := self._settings.params.maxLocalRows) is not None:
            return chosen
        layout = self._settings.layout
        fair_share = max(layout.rows // self._tasks, _TOO_SMALL_TO_SHARE // layout.record.itemsize)
        return min(fair_share, _LOCAL_BYTES // _working_bytes(self._settings))

    def split(self, nodes: Nodes, leaves: Array) -> list[Growth]:
        if self._read is not _read_cached:
            self._frame = cached(produce(self._frame, partial(_as_messages, self._read)), self._cleanup)
            self._read = _read_cached
        numbers = batch_numbers(nodes.rows[leaves], self._settings.layout, self._settings.memory)
        level = _Level(
            _Router(nodes.structure(), leaves, self._read, self._settings),
            runs(numbers),
            nodes.depth[leaves[0]],
        )
        tables = by_topic(produce(self._frame, level.count), min(self._tasks, len(level.batches)))
        return _checked(gather(tables, level.split), nodes, leaves)

    def finish(self, nodes: Nodes, leaves: Array) -> list[Growth]:
        sizes = nodes.rows[leaves]
        rounds = -(-int(sizes.sum()) * _working_bytes(self._settings) // (2 * _LOCAL_BYTES * self._tasks))
        tasks = min(rounds * self._tasks, len(leaves))
        shares = _share_out(sizes, tasks)
        order = np.argsort(shares, kind="stable")
        router = _Router(nodes.structure(), leaves[order], self._read, self._settings)
        roots = Nodes.leaves(nodes.depth[router.leaves], nodes.counts[router.leaves])
        finishing = _Finishing(
            router, roots.depth, roots.counts, np.append(run_starts(shares[order]), len(leaves))
        )
        if tasks == self._tasks == 1:  # The rows are together already.
            grown = results(self._frame.coalesce(1), lambda rows: finishing.grow(finishing.send(rows)))
        else:
            shuffled = by_topic(produce(self._frame, finishing.send), tasks)
            grown = results(shuffled, lambda sent: finishing.grow(receive(sent)))
        if len(nodes) + 2 * sizes.sum() > self._settings.most_nodes:
            # The subtrees could be too many to collect, so count them first.
            grown = cached(grown, self._cleanup)
            self._settings.check_size(len(nodes) + sum(gather(grown, _nodes_added)))
        return _checked(collect(grown), nodes, leaves)


@dataclass(frozen=True)
class _Router:
    """Finds each row's open leaf, in a task."""

    structure: Structure
    leaves: Array
    read: Reader
    settings: Settings

    def blocks(self, batches: Batches) -> Iterator[tuple[Array, Array]]:
        """Records, and each one's position among the leaves: past the last, if it is in none."""
        positions = self.structure.positions_among(self.leaves)
        for rows in self.read(batches):
            yield rows, positions.take(self.structure.route(rows["codes"], self.settings.layout.null_codes))


@dataclass(frozen=True)
class _Level:
    """The two sides of one level's aggregation. A topic is a batch of leaves."""

    router: _Router
    batches: list[slice]
    depth: int

    def count(self, batches: Batches) -> Iterator[Message]:
        settings, sums, held = self.router.settings, dict[int, RunningSum](), 0
        for rows, leaf in self.router.blocks(batches):
            by_leaf = SortedRows.of(rows, leaf, len(self.router.leaves), settings.layout.classes)
            for topic, batch in enumerate(self.batches):
                if len((of_batch := by_leaf.of_nodes(batch)).rows):
                    held += sums.setdefault(topic, RunningSum()).add(count(of_batch, settings.layout))
                if held > settings.memory / 2:
                    yield from ((full, running.total()) for full, running in sums.items())
                    sums, held = {}, 0
        yield from ((topic, running.total()) for topic, running in sums.items())

    def split(self, batches: Batches) -> Iterator[Growth]:
        for topic, messages in groupby(receive(batches), itemgetter(0)):
            running, leaves = RunningSum(), self.router.leaves[self.batches[topic]]
            for _, table in messages:
                running.add(table)
            total: CountTable = running.total()
            if len(run_starts(total.keys // self.router.settings.layout.slots)) != len(leaves):
                raise source_changed()
            yield Growth.from_counts(leaves, np.full(len(leaves), self.depth), total, self.router.settings)


@dataclass(frozen=True)
class _Finishing:
    """The two sides of the shuffle of small leaves' rows. A topic is a task's share of the leaves."""

    router: _Router
    depth: Array
    counts: Array
    bounds: Array  # Where each share begins among the router's leaves; last, their number.

    def send(self, batches: Batches) -> Iterator[Message]:
        for rows, leaf in self.router.blocks(batches):
            order = stable_order(leaf, len(self.depth) + 1)
            leaf = leaf.take(order)
            ends = np.searchsorted(leaf, self.bounds)
            for topic in np.flatnonzero(np.diff(ends)).tolist():
                share = slice(ends[topic], ends[topic + 1])
                roots = leaf[share] - self.bounds[topic]
                starts = run_starts(roots)
                yield topic, (rows.take(order[share]), roots[starts], np.diff(starts, append=len(roots)))

    def grow(self, sent: Iterable[Message]) -> Iterator[Growth]:
        for topic, messages in groupby(sent, itemgetter(0)):
            rows, roots, sizes = map(np.concatenate, zip(*(content for _, content in messages), strict=True))
            share, settings = slice(self.bounds[topic], self.bounds[topic + 1]), self.router.settings
            leaves = self.router.leaves[share]
            if len(np.unique(roots)) != len(leaves):
                raise source_changed()
            in_memory = RowsInMemory(rows, np.repeat(roots, sizes), len(leaves), settings)
            del rows
            grown = grow(Nodes.leaves(self.depth[share], self.counts[share]), in_memory, settings)
            yield Growth(leaves, grown.trees, grown.profile)


def _working_bytes(settings: Settings) -> int:
    """What a row takes in a finishing task: narrow records are outweighed by their indices."""
    return max(settings.layout.record.itemsize, 24)


def _share_out(sizes: Array, tasks: int) -> Array:
    """A task for each size: largest first, each to the task that has least."""
    loads, shares = [(0, task) for task in range(tasks)], np.empty(len(sizes), np.int64)
    for index in np.argsort(-sizes).tolist():
        load, shares[index] = loads[0]
        heapq.heapreplace(loads, (load + int(sizes[index]), int(shares[index])))
    return shares


def _checked(growths: list[Growth], nodes: Nodes, leaves: Array) -> list[Growth]:
    """A lost cache block is read again from the source, which must still give the counts that it gave."""
    complete = sum(len(growth.leaves) for growth in growths) == len(leaves)
    counted = [growth for growth in growths if growth.profile is None]  # The root had no counts yet.
    if not complete or any(
        (g.trees.counts[: len(g.leaves)] != nodes.counts[g.leaves]).any() for g in counted
    ):
        raise source_changed()
    return growths


def _as_messages(read: Reader, batches: Batches) -> Iterator[Message]:
    return ((0, rows) for rows in read(batches))


def _read_cached(batches: Batches) -> Iterator[Array]:
    return (rows for _, rows in receive(batches))


def _nodes_added(batches: Batches) -> Iterator[int]:
    for growth in unpickled(batches):
        yield len(growth.trees) - len(growth.leaves)
