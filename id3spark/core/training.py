"""One training run, from a table to a tree. Spark and `fit_local` differ only in the table."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.data.encoding import WEIGHT_UNIT, Encoder, source_changed
from id3spark.core.data.features import Feature
from id3spark.core.data.planning import plan
from id3spark.core.data.sample import Sample
from id3spark.core.data.selection import Selection
from id3spark.core.data.survey import Survey
from id3spark.core.growing.grower import Growth, Rows, Step, grow
from id3spark.core.growing.nodes import Nodes
from id3spark.core.growing.profile import Profile
from id3spark.core.growing.pruning import prune
from id3spark.core.growing.settings import Settings
from id3spark.core.model.notes import notes
from id3spark.core.model.parts import checked_decision
from id3spark.core.model.summary import TrainingSummary
from id3spark.core.model.tree import Tree
from id3spark.core.params import Params

log = logging.getLogger("id3spark")


class TrainingTable(Protocol):
    """The selected columns of the training rows."""

    selection: Selection
    reader: str  # How they are read, for the summary.

    def survey(self, request: Survey) -> dict[int, Sample]:
        """Sample the columns."""

    def encoded(self, encoder: Encoder, settings: Settings) -> Rows:
        """The rows as codes, ready to be counted."""


@dataclass
class _Clock:
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - start, 3)


def train(table: TrainingTable, given: Mapping[str, Any]) -> Tree:
    """Survey, encode, grow and prune. `given` holds the params that the user set."""
    params, clock = Params.of(given), _Clock()
    with clock.phase("survey"):
        encoder, columns = plan(table.selection, params, table.survey)
    layout, settings = encoder.layout, Settings(params, encoder.layout)
    log.info(
        f"survey: {layout.rows:,} rows, {len(encoder.features):,} features, {clock.seconds['survey']:.1f} s"
    )
    label = Feature(encoder.label.name, False, encoder.label.values.cast(table.selection.label_type))
    positive = checked_decision(label, params.positiveLabel, params.threshold)

    with clock.phase("growing"):
        uncounted = np.zeros((1, layout.planes, layout.classes), np.int64)
        uncounted[0, -1, 0] = layout.rows
        grown = grow(
            Nodes.leaves(np.zeros(1), uncounted), table.encoded(encoder, settings), settings, _with_progress
        )
    assert grown.profile is not None
    if grown.trees.counts[0, -1].sum() != layout.rows:
        raise source_changed()
    with clock.phase("pruning"):
        nodes, probabilities = prune(grown.trees, settings)
        tree = _assembled(nodes, probabilities, label, grown.profile, encoder)

    remarks = notes(nodes, len(grown.trees), grown.profile, encoder, settings)
    summary = TrainingSummary(
        layout.rows, len(nodes), tree.depth, table.reader, columns, remarks, clock.seconds
    )
    set_params = {name: getattr(params, name) for name in given}
    return replace(
        tree, positive_label=positive, threshold=params.threshold, summary=summary, params=set_params
    )


def _with_progress(name: str, step: Step, nodes: Nodes, leaves: Array) -> list[Growth]:
    start = time.perf_counter()
    growths = step(nodes, leaves)
    open_nodes = f"{len(leaves):,} open node{'s' * (len(leaves) != 1)}"
    log.info(
        f"{name}: {open_nodes}, {nodes.counts[leaves, -1].sum():,} rows, {time.perf_counter() - start:.1f} s"
    )
    return growths


def _assembled(
    nodes: Nodes, probabilities: Array, label: Feature, profile: Profile, encoder: Encoder
) -> Tree:
    """A tree that knows only the features that it tests."""
    layout, offered = encoder.layout, list(encoder.features.values())
    tested = np.unique(nodes.feature[nodes.feature >= 0])
    feature = np.where(nodes.feature >= 0, np.searchsorted(tested, nodes.feature), nodes.feature)
    by_code = np.split(profile.rows, layout.offsets[1:-1])
    unit = encoder.largest_weight / WEIGHT_UNIT if layout.weights == "relative" else 1.0
    return Tree(
        label=label,
        features=[offered[index] for index in tested],
        training_counts=[np.append(by_code[index], 0)[: offered[index].null_code + 1] for index in tested],
        nodes=replace(nodes.structure(), feature=feature.astype(np.int32)),
        rows=nodes.rows,
        weights=nodes.counts[:, 0] * unit,
        probabilities=probabilities,
    )
