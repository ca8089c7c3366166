"""Choosing each node's split from its count table."""

from dataclasses import dataclass

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.growing.counting import CountTable
from id3spark.core.growing.grouping import group_values
from id3spark.core.growing.measures import TIE, Prior, information, x_log_x
from id3spark.core.growing.nodes import BY_VALUE, LEAF, Nodes
from id3spark.core.growing.offers import Offers
from id3spark.core.growing.settings import Settings
from id3spark.core.growing.thresholds import cut_ordered

_SUPPORTED = 3.0  # Bits of evidence from which splits compete by their gain.
_HOPELESS = -1.0  # Bits of evidence below which a node is not split,
_LARGE_SHARE = 0.01  # unless it holds this much of the table: growing on is what finds XOR.
_LOPSIDED = 0.75  # A split that leaves more of the rows together hardly brings the leaves nearer.
_FEWEST_TO_PEEL = 1000  # In a node of fewer rows, that wastes little.
_EVIDENCE_TIE = 1e-6


@dataclass(frozen=True)
class _Scores:
    """Each is (nodes, features)."""

    allowed: Array
    gain: Array
    spread: Array  # The entropy of the branches' sizes.
    evidence: Array
    lopsided: Array


def split_nodes(table: CountTable, depth: Array, settings: Settings) -> Nodes:
    """A tree for each node of the table: a leaf, or a split with leaves below it."""
    features = len(settings.layout.widths)
    offers = Offers.of(table, settings.layout)
    first_feature = offers.only(np.arange(len(depth)) * features)
    totals = first_feature.total(first_feature.counts)
    roots = Nodes.leaves(depth, totals.transpose(2, 0, 1))
    prior = Prior.of(totals, settings.layout)

    offers = cut_ordered(offers, totals, prior.rows, settings)
    scores = _score(offers, totals, prior, settings)
    allowed = scores.allowed & settings.may_split(roots.counts, depth)[:, None]
    if settings.weighs_evidence:
        feature = _choose_by_evidence(scores, allowed, roots.rows, settings)
    else:
        feature = _choose_by_criterion(scores, allowed & (scores.gain > TIE), settings)

    splitting = np.flatnonzero(feature != LEAF)
    chosen = offers.only(splitting * features + feature[splitting])
    keys = chosen.keys
    if settings.params.groupValues and len(splitting):
        chosen, keys = group_values(chosen, prior, settings)
    if not len(keys):
        return roots
    return _with_children(roots, chosen, keys, np.count_nonzero(allowed[chosen.node], axis=1))


def _score(offers: Offers, totals: Array, prior: Prior, settings: Settings) -> _Scores:
    nodes, fewest = totals.shape[2], settings.params.minInstancesPerNode
    weights, rows = offers.counts[0], offers.counts[-1].sum(axis=0)
    node_weight = totals[0].sum(axis=0)[offers.node]
    gain = (information(totals[0])[offers.node] - offers.total(information(weights))) / node_weight
    spread = evidence = lopsided = np.zeros(len(gain), bool)
    if settings.params.criterion == "gain_ratio":
        spread = (x_log_x(node_weight) - offers.total(x_log_x(weights.sum(axis=0)))) / node_weight

    large_enough = offers.sizes if fewest == 1 else offers.total(rows >= fewest)
    small_ones_can_merge = (offers.cut == BY_VALUE) & settings.params.groupValues
    allowed = (large_enough > 1) & ((large_enough == offers.sizes) | small_ones_can_merge)
    allowed &= gain >= settings.params.minInfoGain - TIE
    if settings.weighs_evidence:
        allowed &= (offers.sizes == 2) | (2 * offers.total(rows == 1) <= offers.total(rows))
        apart = offers.total(prior.log_likelihood(weights, offers.node[offers.owner]))
        evidence = apart - prior.log_likelihood(totals[0], np.arange(nodes))[offers.node] - offers.cost
        lopsided = np.maximum.reduceat(rows, offers.starts) > _LOPSIDED * offers.total(rows)
        # The gain to expect on new rows (Akaike): chance flatters the features that have more values.
        freedom = (offers.sizes - 1) * (np.count_nonzero(totals[0], axis=0)[offers.node] - 1)
        gain = gain - (freedom / np.log(2) + offers.cost) / prior.rows[offers.node]
    return _Scores(*(part.reshape(nodes, -1) for part in (allowed, gain, spread, evidence, lopsided)))


def _choose_by_criterion(scores: _Scores, allowed: Array, settings: Settings) -> Array:
    if settings.params.criterion == "gain":
        return _first_best(scores.gain, allowed, TIE)
    # As in C4.5, a lopsided split cannot win on its small spread alone: it needs an average gain.
    average = (scores.gain * allowed).sum(axis=1) / np.maximum(allowed.sum(axis=1), 1)
    ratio = scores.gain / np.maximum(scores.spread, TIE)
    return _first_best(ratio, allowed & (scores.gain >= average[:, None] - TIE), TIE)


def _choose_by_evidence(scores: _Scores, allowed: Array, rows: Array, settings: Settings) -> Array:
    # Some feature always peels a few rows off by luck, and each such split costs a pass over the rest.
    large = rows >= _LARGE_SHARE * settings.layout.rows
    lucky = scores.lopsided & (scores.evidence <= np.log2(len(settings.layout.widths)))
    allowed = allowed & ~(lucky & (rows >= _FEWEST_TO_PEEL)[:, None])
    supported = _choose_by_criterion(scores, allowed & (scores.evidence > _SUPPORTED), settings)
    hopeful = allowed & ((scores.evidence >= _HOPELESS - _EVIDENCE_TIE) | large[:, None])
    return np.where(supported != LEAF, supported, _first_best(scores.evidence, hopeful, _EVIDENCE_TIE))


def _first_best(values: Array, allowed: Array, tie: float) -> Array:
    values = np.where(allowed, values, -np.inf)
    first = (values >= values.max(axis=1, keepdims=True) - tie).argmax(axis=1)
    return np.where(allowed.any(axis=1), first, LEAF)


def _with_children(roots: Nodes, chosen: Offers, keys: Array, features_tried: Array) -> Nodes:
    """`keys` says which of the chosen splits' branches share a child."""
    children = chosen.rekeyed(keys)
    parent = children.node[children.owner]
    grouping_cost = (chosen.sizes - children.sizes) * np.log2(children.sizes)

    def of_nodes(of_splits: Array, otherwise: int) -> Array:
        values = np.full(len(roots) + len(parent), otherwise, of_splits.dtype)
        values[chosen.node] = of_splits
        return values

    return Nodes(
        parent=np.concatenate([roots.parent, parent], dtype=np.int32),
        feature=of_nodes(chosen.feature.astype(np.int32), LEAF),
        cut=of_nodes(chosen.cut.astype(np.int32), BY_VALUE),
        edge_child=(len(roots) + children.find(chosen.owner, keys)).astype(np.int32),
        edge_key=chosen.keys.astype(np.int32),
        depth=np.concatenate([roots.depth, roots.depth[parent] + 1]),
        counts=np.concatenate([roots.counts, children.counts.transpose(2, 0, 1)]),
        cost=of_nodes(np.log2(features_tried) + chosen.cost + grouping_cost, 0),
    )
