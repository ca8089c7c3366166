"""A tree as one web page. The page holds the tree as flat lists, and draws only what is unfolded."""

import html
import json
from collections.abc import Mapping
from importlib.resources import files
from numbers import Integral, Real
from string import Template
from typing import Any

import numpy as np

from id3spark.core.errors import ID3Error
from id3spark.core.exports.figures import colour, confidences, counted, hidden_note, percent
from id3spark.core.exports.rules import Ranking, rank
from id3spark.core.exports.walking import depth_limit, first_children, nodes_within
from id3spark.core.growing.nodes import LEAF
from id3spark.core.model.conditions import in_words
from id3spark.core.model.parts import TreeParts
from id3spark.core.model.reasons import distinct_conditions, rules_of

_TOP_RULES = 10
_MOST_CLASSES_WITH_RULES = 30
_NODES_IN_NOTEBOOK = 5_000  # A notebook saves every output in its file.
_SMALLEST_SHARE = 0.002  # Less is under a pixel of the bar.


def to_html(tree: TreeParts, metrics: Mapping[str, float] | None = None) -> str:
    """The whole tree, its top rules and importances, and any hold-out figures."""
    return _page(tree, tree.node_count, metrics or {})


def inline(tree: TreeParts) -> str:
    """The page in a sandboxed frame, so that it and the notebook cannot touch each other."""
    count = nodes_within(tree, depth_limit(tree, None, _NODES_IN_NOTEBOOK))
    page = html.escape(_page(tree, count, {}))
    return (
        f'<iframe sandbox="allow-scripts" title="Decision tree" srcdoc="{page}" '
        'style="width: 100%; height: 540px; border: 0; resize: vertical"></iframe>'
    )


def _page(tree: TreeParts, count: int, metrics: Mapping[str, float]) -> str:
    leaves = int(np.count_nonzero(tree.nodes.feature == LEAF))
    sizes = (counted(int(tree.rows[0]), "training row"), counted(tree.node_count, "node"))
    data = {
        "label": in_words(tree.label.name),
        "about": " · ".join([*sizes, counted(leaves, "rule"), f"depth {tree.depth}"]),
        "note": hidden_note(tree, count),
        "classes": [[in_words(value), colour(position)] for position, value in enumerate(tree.classes)],
        "metrics": [[in_words(name), _metric(name, value)] for name, value in metrics.items()],
        "importances": [
            [in_words(name), share, percent(share)]
            for name, share in tree.feature_importances.items()
            if share
        ],
        "rules": _top_rules(tree),
        "nodes": _nodes(tree, count),
    }
    own = files(__package__)
    return Template(own.joinpath("page.html").read_text("utf-8")).substitute(
        title=html.escape(in_words(tree.label.name)),
        style=own.joinpath("page.css").read_text("utf-8"),
        script=own.joinpath("page.js").read_text("utf-8"),
        # Without a "<", no value can end the script element or open a comment in it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _nodes(tree: TreeParts, count: int) -> dict[str, Any]:
    conditions, positions = distinct_conditions(tree, np.arange(1, count))
    confidence, levels = np.unique(confidences(tree, np.arange(count)), return_inverse=True)
    texts, positions_of_levels = np.unique([percent(c) for c in confidence.tolist()], return_inverse=True)
    shares = tree.weights[:count] / tree.weights[:count].sum(axis=1, keepdims=True)
    owners, classes = np.nonzero(shares >= _SMALLEST_SHARE)
    return {
        "conditions": [str(condition) for condition in conditions],
        "condition": [None, *positions.tolist()],
        "confidences": texts.tolist(),
        "confidence": positions_of_levels[levels].tolist(),
        "firstChild": first_children(tree, count).tolist(),
        "splits": (tree.nodes.feature[:count] != LEAF).astype(int).tolist(),
        "rows": tree.rows[:count].tolist(),
        "predicted": tree.predicted[:count].tolist(),
        "firstShare": np.searchsorted(owners, np.arange(count + 1)).tolist(),
        "shareClass": classes.tolist(),
        "sharePerMille": np.rint(shares[owners, classes] * 1000).astype(int).tolist(),
    }


def _top_rules(tree: TreeParts) -> list[list[Any]]:
    """The largest rules of all, and then of each class."""
    labels = tree.classes if len(tree.classes) <= _MOST_CLASSES_WITH_RULES else []
    return [_listed(rank(tree, label, _TOP_RULES)) for label in [None, *labels]]


def _listed(ranking: Ranking) -> list[Any]:
    rules = rules_of(ranking.tree, ranking.nodes, lambda rule: list(map(str, rule)))
    return [
        [rule, predicted, rows, percent(confidence), f"{lift:.2f}"]
        for rule, (_, predicted, rows, confidence, lift) in zip(rules, ranking, strict=True)
    ]


def _metric(name: str, value: object) -> str:
    if isinstance(value, Integral):
        return f"{value:,}"
    if value is not None and not isinstance(value, Real):
        raise ID3Error(f"The metric {name!r} is {value!r}. Give metrics as a flat dict of name to number.")
    return "undefined" if value is None or np.isnan(float(value)) else f"{float(value):.3f}"
