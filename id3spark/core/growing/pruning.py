"""Cutting a grown tree back to what the evidence supports, and the probabilities of what is left."""

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.growing.measures import PRIOR_ROWS, Prior, rows_per_weight
from id3spark.core.growing.nodes import LEAF, Nodes
from id3spark.core.growing.rules import Rules


def prune(nodes: Nodes, rules: Rules) -> Nodes:
    if not rules.weighs_evidence:
        return nodes.cut_back(nodes.feature != LEAF)
    counts = nodes.counts.transpose(1, 2, 0)
    prior = Prior.of(counts, rules.layout)
    apart = np.bincount(
        nodes.parent[1:], prior.log_likelihood(counts[0][:, 1:], nodes.parent[1:]), len(nodes)
    )
    worth = apart - prior.log_likelihood(counts[0], np.arange(len(nodes))) - nodes.evidence[:, :2].sum(axis=1)
    worth[nodes.feature == LEAF] = 0
    for level in nodes.levels()[:0:-1]:
        np.add.at(worth, nodes.parent[level], np.maximum(worth[level], 0))
    return nodes.cut_back(worth > 1e-6)


def probabilities(nodes: Nodes, rules: Rules) -> Array:
    weights = nodes.counts[:, 0]
    shares: Array = weights / weights.sum(axis=1, keepdims=True)
    if not rules.weighs_evidence:
        return shares
    counts = nodes.counts.transpose(1, 2, 0)
    rows = (counts[0] * rows_per_weight(counts, rules.layout)).sum(axis=0)[:, None]
    for level in nodes.levels()[1:]:
        inherited = PRIOR_ROWS * shares[nodes.parent[level]]
        shares[level] = (rows[level] * shares[level] + inherited) / (rows[level] + PRIOR_ROWS)
    return shares
