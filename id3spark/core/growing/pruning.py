"""Cutting a grown tree back to what the evidence supports, and the probabilities of what is left."""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from id3spark.core.arrays import Array
from id3spark.core.growing.measures import Prior
from id3spark.core.growing.nodes import LEAF, Nodes
from id3spark.core.growing.settings import Settings

# In some tables a leaf is all one class, and in others it is much like its parent. The evidence says which.
_PRIOR_STRENGTHS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
_SMOOTHING = 1.25  # Times the root of the strength: the rows' worth of its parent that a node starts with.


def prune(grown: Nodes, settings: Settings) -> tuple[Nodes, Array]:
    """The final tree, and its probabilities (nodes, classes)."""
    if not settings.weighs_evidence:
        nodes, _ = grown.cut_back(grown.feature != LEAF)
        return nodes, _shares(nodes)
    worth, strength = max(_worth_by_strength(grown, settings), key=lambda tried: round(tried[0][0], 6))
    nodes, kept = grown.cut_back(worth > 1e-6)
    return nodes, _smoothed(nodes, worth[kept], strength, settings)


def _worth_by_strength(nodes: Nodes, settings: Settings) -> Iterator[tuple[Array, float]]:
    """By how many bits each node's best subtree, with the cost of its choices, beats a leaf."""
    splits = np.flatnonzero(nodes.feature != LEAF)
    split_above = nodes.positions_among(splits)[nodes.parent[1:]]
    of_splits = np.ascontiguousarray(nodes.counts[splits].transpose(1, 2, 0))
    of_children = np.ascontiguousarray(nodes.counts[1:, 0].T)
    levels = [level[nodes.feature[level] != LEAF] for level in nodes.levels[:0:-1]]
    for strength in _PRIOR_STRENGTHS:
        prior = Prior.of(of_splits, settings.layout, strength)
        apart = np.bincount(split_above, prior.log_likelihood(of_children, split_above), len(splits))
        worth = np.zeros(len(nodes))
        worth[splits] = (
            apart - prior.log_likelihood(of_splits[0], np.arange(len(splits))) - nodes.cost[splits]
        )
        for level in levels:
            np.add.at(worth, nodes.parent[level], np.maximum(worth[level], 0))
        yield worth, strength


def _shares(nodes: Nodes) -> Array:
    shares: Array = nodes.counts[:, 0] / nodes.counts[:, 0].sum(axis=1, keepdims=True)
    return shares


def _smoothed(nodes: Nodes, worth: Array, strength: float, settings: Settings) -> Array:
    """A node moves from its parent's probabilities as far as it has rows, and as the split is likely real."""
    rows = Prior.of(nodes.counts.transpose(1, 2, 0), settings.layout).rows
    # The last digits of a logarithm differ between processors, and would change the model's ID.
    is_real = expit(worth * np.log(2)).round(6)
    trust = rows / (rows + _SMOOTHING * np.sqrt(strength)) * is_real[nodes.parent]
    probabilities = _shares(nodes)
    for level in nodes.levels[1:]:
        inherited = probabilities[nodes.parent[level]]
        probabilities[level] = inherited + trust[level, None] * (probabilities[level] - inherited)
    return probabilities.round(12)
