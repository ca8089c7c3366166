"""What a tree is made of, and what follows directly from it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array
from id3spark.core.data.conversion import try_convert
from id3spark.core.data.features import Feature
from id3spark.core.data.values import as_python, as_text
from id3spark.core.errors import ID3Error, some
from id3spark.core.growing.nodes import ABOVE, BY_VALUE, IS_NULL, LEAF, Structure
from id3spark.core.model.conditions import Condition
from id3spark.core.model.summary import TrainingSummary
from id3spark.core.params import Label


@dataclass(frozen=True, eq=False, repr=False)
class TreeParts:
    """Node 0 is the root. Nodes are numbered level by level, so a node's children are consecutive."""

    label: Feature  # Its values are the classes, sorted, in the label's own type.
    features: list[Feature]  # Only those that the tree tests.
    training_counts: list[Array]  # For each feature, the training rows with each code up to `null_code`.
    nodes: Structure
    rows: Array  # (nodes,) training rows
    weights: Array  # (nodes, classes) training rows by class, weighted
    probabilities: Array  # (nodes, classes)
    positive_label: Label | None = None
    threshold: float | None = None
    summary: TrainingSummary | None = field(default=None, kw_only=True)
    params: dict[str, Any] = field(default_factory=dict, kw_only=True)  # Those set for training.

    @cached_property
    def classes(self) -> list[Any]:
        """The label's values, sorted. Probabilities come in this order."""
        return as_python(self.label.values)

    @property
    def node_count(self) -> int:
        return len(self.nodes)

    @cached_property
    def node_depths(self) -> Array:
        sizes = [len(level) for level in self.nodes.levels]
        return np.repeat(np.arange(len(sizes)), sizes)

    @property
    def depth(self) -> int:
        """The most tests on any path from the root."""
        return int(self.node_depths[-1])

    @cached_property
    def predicted(self) -> Array:
        """Each node's prediction, as a position in `classes`."""
        if self.threshold is None or self.positive_label is None or len(self.classes) == 1:
            return np.asarray(self.probabilities.argmax(axis=1))
        positive = class_position(self.label, self.positive_label)
        others = np.where(np.arange(len(self.classes)) == positive, -1, self.probabilities)
        return np.where(self.probabilities[:, positive] >= self.threshold, positive, others.argmax(axis=1))

    @cached_property
    def gains(self) -> Array:
        """The information gain of each node's split, in bits; zero at a leaf."""
        totals = self.weights.sum(axis=1)
        shares = self.weights / totals[:, None]
        information = -(self.weights * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
        below = np.bincount(self.nodes.parent[1:], information[1:], self.node_count)
        return np.where(self.nodes.feature >= 0, np.maximum(information - below, 0) / totals, 0)

    @property
    def feature_importances(self) -> dict[str, float]:
        """Each column's share of the information that the tree gains, largest first."""
        gained = np.bincount(self.nodes.feature + 1, self.gains * self.weights.sum(axis=1))[1:]
        shares = (gained / (gained.sum() or 1)).tolist()
        offered = (
            []
            if self.summary is None
            else [c for c in self.summary.columns.items() if c[1].kind != "left out"]
        )
        importances = {name: 0.0 for name, _ in offered}
        importances.update(zip((feature.name for feature in self.features), shares, strict=True))
        return dict(sorted(importances.items(), key=lambda item: -item[1]))

    def is_leaf(self, node: int) -> bool:
        return bool(self.nodes.feature[node] == LEAF)

    def children(self, node: int) -> range:
        return range(self._first_child[node], self._first_child[node + 1])

    def condition(self, node: int) -> Condition:
        """What a row at this node's parent must satisfy to come here."""
        parent = self.nodes.parent[node]
        feature, cut = self.features[self.nodes.feature[parent]], self.nodes.cut[parent]
        keys = self.nodes.edge_key[self._first_edge[node] : self._first_edge[node + 1]].tolist()
        values = feature.python_values
        if cut == BY_VALUE:
            return Condition(feature, tuple(values[key] if key < len(values) else None for key in keys))
        if keys == [IS_NULL]:
            return Condition(feature, (None,))
        threshold = values[cut] if cut < len(values) else None
        return (
            Condition(feature, above=threshold) if keys == [ABOVE] else Condition(feature, at_most=threshold)
        )

    @cached_property
    def _first_child(self) -> Array:
        return np.searchsorted(self.nodes.parent, np.arange(self.node_count + 1))

    @cached_property
    def _first_edge(self) -> Array:
        return np.searchsorted(self.nodes.edge_child, np.arange(self.node_count + 1))


def class_position(label: Feature, value: Label) -> int:
    """The position among the classes of a label's value, or of its text as a flag gives it."""
    converted = try_convert(pa.array([as_text(value)]), label.type) if label.type != pa.string() else None
    wanted = as_text(value) if converted is None else as_python(converted)[0]
    wanted, compared = wanted.lower() if label.ignores_case else wanted, as_python(label.compared)
    if wanted not in compared:
        raise ID3Error(
            f"{value!r} is not a class of {label.name!r}. Choose from {some(label.python_values)}."
        )
    return compared.index(wanted)


def checked_decision(label: Feature, positive: Label | None, threshold: float | None) -> Label | None:
    """`positiveLabel` in the plain form that is saved, once it is known to go with `threshold`."""
    if positive is None:
        if threshold is not None:
            raise ID3Error("threshold is set without positiveLabel. Name the class that it is about.")
        return None
    value = as_python(label.values)[class_position(label, positive)]
    return value if isinstance(value, Label) else int(value)
