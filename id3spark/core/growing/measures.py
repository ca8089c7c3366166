"""What class counts say: information, and evidence. Counts are (classes, ...), and results are in bits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import gammaln

from id3spark.core.arrays import Array
from id3spark.core.data.encoding import WEIGHT_UNIT, Layout

TIE = 1e-12  # Gains this close are equal.
_TABULATED = 1 << 16


def _tabulated(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """The same function, looked up for small whole numbers: most counts are."""
    table = function(np.arange(_TABULATED))

    def looked_up(counts: Array) -> Array:
        if counts.dtype.kind == "i" and counts.max(initial=0) < _TABULATED:
            return table.take(counts, mode="clip")
        return function(counts)

    return looked_up


x_log_x = _tabulated(lambda counts: counts * np.log2(np.maximum(counts, 1.0)))


@cache
def _normaliser(strength: float) -> Callable[[Array], Array]:
    return _tabulated(lambda rows: gammaln(strength) - gammaln(strength + rows))


def information(counts: Array) -> Array:
    """The entropy of whole-number counts, times their total."""
    bits: Array = x_log_x(counts.sum(axis=0)) - x_log_x(counts).sum(axis=0)
    return bits


@dataclass(frozen=True)
class Prior:
    """A Dirichlet prior for each node's children: its own class shares, worth `strength` rows."""

    strength: float
    rows: Array  # (nodes,) the effective number
    scale: Array | None  # (classes, nodes) from weights to effective rows
    alpha: Array  # (classes, nodes)
    log_gamma_alpha: Array

    @staticmethod
    def of(totals: Array, layout: Layout, strength: float = 2.0) -> "Prior":
        """`totals` is (planes, classes, nodes)."""
        effective, scale = totals[0], None
        if layout.weights == "relative":
            # Effective rows are (sum w)^2 / sum w^2. Taken class by class, weights that only balance
            # the classes leave the evidence as it is.
            scale = totals[0] / np.maximum(totals[1], 1) * (layout.square_unit / WEIGHT_UNIT**2)
            effective = totals[0] * scale
        rows = effective.sum(axis=0)
        alpha = np.maximum(strength * effective / rows, 1e-300, order="C")
        return Prior(strength, rows, scale, alpha, gammaln(alpha))

    def log_likelihood(self, counts: Array, nodes: Array) -> Array:
        """The marginal likelihood of counts (classes, n) under the priors of nodes (n,)."""
        if self.scale is not None:
            counts = counts * self.scale.take(nodes, axis=1)
        nats = _normaliser(self.strength)(counts.sum(axis=0))
        held = np.flatnonzero(counts > 0)  # An absent class adds nothing, and most are absent.
        label = held // len(nodes)
        branch = held - label * len(nodes)
        own = label * self.alpha.shape[1] + nodes.take(branch)
        terms = gammaln(counts.take(held) + self.alpha.take(own)) - self.log_gamma_alpha.take(own)
        nats += np.bincount(branch, terms, len(nodes))
        bits: Array = nats / np.log(2)
        return bits
