"""Choosing each node's split from its count table."""

from dataclasses import dataclass, replace

import numpy as np

from id3spark.core.arrays import Array
from id3spark.core.growing.branches import Offers
from id3spark.core.growing.counting import CountTable
from id3spark.core.growing.grouping import group_values
from id3spark.core.growing.measures import TIE, Prior, information, x_log_x
from id3spark.core.growing.nodes import BY_VALUE, LEAF, Nodes
from id3spark.core.growing.rules import Rules
from id3spark.core.growing.thresholds import cut_ordered

K = dict(sup=1.0, hope=-3.0, all=0, gcost=0.0, mdl=0, avg=1.0, rank="", si=0.0)
_LARGE_SHARE = 0.01  # A node this large is split even against the evidence: that is what finds XOR.


@dataclass(frozen=True)
class _Scores:
    """Each is (nodes, features)."""

    allowed: Array
    gain: Array
    spread: Array  # The entropy of the branches' sizes.
    evidence: Array


def split_nodes(table: CountTable, depth: Array, rules: Rules) -> Nodes:
    """A tree for each node of the table: a leaf, or a split with leaves below it."""
    features = len(rules.layout.widths)
    offers = Offers.of(table, rules.layout)
    first_feature = offers.only(np.arange(len(depth)) * features)
    totals = first_feature.total(first_feature.counts)
    node_counts = totals.transpose(2, 0, 1)
    prior = Prior.of(totals, rules.layout)

    offers = cut_ordered(offers, totals, rules)
    scores = _score(offers, totals, prior, rules)
    grouping = rules.params.groupValues
    if grouping and K["all"]:
        g = offers.rekeyed(group_values(offers, prior, rules))
        gs = _score(g, totals, prior, rules)
        ev = np.maximum(
            scores.evidence,
            gs.evidence - K["gcost"] * ((offers.sizes - g.sizes) * np.log2(g.sizes)).reshape(len(depth), -1),
        )
        scores = replace(gs, evidence=ev)
    allowed = scores.allowed & rules.may_split(node_counts, depth)[:, None]
    if rules.weighs_evidence:
        feature = _choose_by_evidence(scores, allowed, node_counts[:, -1].sum(axis=1), rules)
    else:
        allowed &= scores.gain > TIE
        feature = _choose(scores, allowed, rules)

    roots = Nodes.leaves(depth, node_counts)
    if not len(splitting := np.flatnonzero(feature != LEAF)):
        return roots
    chosen = offers.only(splitting * features + feature[splitting])
    keys = group_values(chosen, prior, rules) if grouping else chosen.keys
    children = chosen.rekeyed(keys)
    tried = np.count_nonzero(scores.allowed[splitting], axis=1)
    cost = np.stack(
        [chosen.cost, np.log2(tried), (chosen.sizes - children.sizes) * np.log2(children.sizes)], 1
    )
    return _with_children(roots, chosen, keys, children, cost)


def _score(offers: Offers, totals: Array, prior: Prior, rules: Rules) -> _Scores:
    nodes = totals.shape[2]
    weights, rows = offers.counts[0], offers.counts[-1].sum(axis=0)
    node_weight = totals[0].sum(axis=0)[offers.node]
    gain = (information(totals[0])[offers.node] - offers.total(information(weights))) / node_weight
    spread = (x_log_x(node_weight) - offers.total(x_log_x(weights.sum(axis=0)))) / node_weight
    allowed = (offers.sizes > 1) & (gain >= rules.params.minInfoGain - TIE)
    allowed &= np.minimum.reduceat(rows, offers.starts) >= rules.params.minInstancesPerNode
    evidence = np.zeros(len(gain))
    if rules.weighs_evidence:
        allowed &= (offers.sizes == 2) | (2 * offers.total(rows == 1) <= offers.total(rows))
        apart = offers.total(prior.log_likelihood(weights, offers.node[offers.owner]))
        evidence = apart - prior.log_likelihood(totals[0], np.arange(nodes))[offers.node] - offers.cost
        if K["mdl"]:
            gain = gain - K["mdl"] * offers.cost / node_weight
        if K["rank"] == "ev":
            gain = evidence / node_weight
    return _Scores(*(part.reshape(nodes, -1) for part in (allowed, gain, spread, evidence)))


def _choose(scores: _Scores, allowed: Array, rules: Rules) -> Array:
    if rules.params.criterion == "gain":
        return _first_best(scores.gain, allowed, TIE)
    # As in C4.5, a lopsided split cannot win on its small spread alone: it needs an average gain.
    average = (scores.gain * allowed).sum(axis=1) / np.maximum(allowed.sum(axis=1), 1)
    ratio = scores.gain / np.maximum(scores.spread + K["si"], TIE)
    return _first_best(ratio, allowed & (scores.gain >= K["avg"] * average[:, None] - TIE), TIE)


def _choose_by_evidence(scores: _Scores, allowed: Array, rows: Array, rules: Rules) -> Array:
    supported = _choose(scores, allowed & (scores.evidence > K["sup"]), rules)
    large = rows >= _LARGE_SHARE * rules.layout.rows
    hopeful = allowed & ((scores.evidence >= K["hope"]) | large[:, None])
    return np.where(supported != LEAF, supported, _first_best(scores.evidence, hopeful, 1e-6))


def _first_best(values: Array, allowed: Array, tie: float) -> Array:
    values = np.where(allowed, values, -np.inf)
    first = (values >= values.max(axis=1, keepdims=True) - tie).argmax(axis=1)
    return np.where(allowed.any(axis=1), first, LEAF)


def _with_children(roots: Nodes, chosen: Offers, keys: Array, children: Offers, cost: Array) -> Nodes:
    def of_nodes(of_splits: Array, otherwise: float) -> Array:
        spread = np.full((len(roots) + len(children.keys), *of_splits.shape[1:]), otherwise, of_splits.dtype)
        spread[chosen.node] = of_splits
        return spread

    parent = children.node[children.owner]
    span = int(keys.max()) + 1
    child_of_key = np.searchsorted(children.owner * span + children.keys, chosen.owner * span + keys)
    return Nodes(
        parent=np.concatenate([roots.parent, parent], dtype=np.int32),
        feature=of_nodes(chosen.feature.astype(np.int32), LEAF),
        cut=of_nodes(chosen.cut.astype(np.int32), BY_VALUE),
        edge_child=(len(roots) + child_of_key).astype(np.int32),
        edge_key=chosen.keys.astype(np.int32),
        depth=np.concatenate([roots.depth, roots.depth[parent] + 1]),
        counts=np.concatenate([roots.counts, children.counts.transpose(2, 0, 1)]),
        evidence=of_nodes(cost, 0),
    )
