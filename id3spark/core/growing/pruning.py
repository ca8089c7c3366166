"""Cutting a grown tree back to what the evidence supports, and the probabilities of what is left."""

import numpy as np
from scipy.special import expit

from id3spark.core.arrays import Array
from id3spark.core.growing.measures import Prior
from id3spark.core.growing.nodes import LEAF, Nodes
from id3spark.core.growing.rules import Rules

# In some tables a leaf is all one class, and in others it is much like its parent. The evidence says which.
_PRIOR_STRENGTHS = (0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
_SMOOTHING = 1.25  # Times the root of the strength: the rows' worth of its parent that a node starts with.


def prune(grown: Nodes, rules: Rules) -> tuple[Nodes, Array]:
    """The final tree, and its probabilities (nodes, classes)."""
    if not rules.weighs_evidence:
        nodes = grown.cut_back(grown.feature != LEAF)
        return nodes, _shares(nodes)
    grown = grown.cut_back(
        grown.feature != LEAF
    )  # One order of nodes, so that sums round alike on every path.
    strength = max(_PRIOR_STRENGTHS, key=lambda rows: _worth(grown, rules, rows)[0])
    nodes = grown.cut_back(_worth(grown, rules, strength) > 1e-6)
    return nodes, _smoothed(nodes, rules, strength)


def _worth(nodes: Nodes, rules: Rules, strength: float) -> Array:
    """By how many bits each node's best subtree, with the cost of its choices, beats a leaf."""
    counts = nodes.counts.transpose(1, 2, 0)
    prior = Prior.of(counts, rules.layout, strength)
    apart = np.bincount(
        nodes.parent[1:], prior.log_likelihood(counts[0][:, 1:], nodes.parent[1:]), len(nodes)
    )
    worth: Array = apart - prior.log_likelihood(counts[0], np.arange(len(nodes))) - nodes.cost
    worth[nodes.feature == LEAF] = 0
    for level in nodes.levels[:0:-1]:
        np.add.at(worth, nodes.parent[level], np.maximum(worth[level], 0))
    return worth


def _shares(nodes: Nodes) -> Array:
    shares: Array = nodes.counts[:, 0] / nodes.counts[:, 0].sum(axis=1, keepdims=True)
    return shares


def _smoothed(nodes: Nodes, rules: Rules, strength: float) -> Array:
    """A node moves from its parent's probabilities as far as it has rows, and as the split is likely real."""
    rows = Prior.of(nodes.counts.transpose(1, 2, 0), rules.layout).rows
    is_real = expit(_worth(nodes, rules, strength) * np.log(2))
    trust = rows / (rows + _SMOOTHING * np.sqrt(strength)) * is_real[nodes.parent]
    probabilities = _shares(nodes)
    for level in nodes.levels[1:]:
        inherited = probabilities[nodes.parent[level]]
        probabilities[level] = inherited + trust[level, None] * (probabilities[level] - inherited)
    return probabilities.round(
        12
    )  # The last digits differ between processors, and would change the model's ID.
