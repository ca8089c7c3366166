"""What class counts say: information, and evidence. Counts are (classes, ...), and results are in bits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from id3spark.core.arrays import Array
from id3spark.core.data.encoding import WEIGHT_UNIT, Layout

TIE = 1e-12  # Gains this close are equal.
PRIOR_ROWS = 2.0  # A child is expected to be like its parent, as firmly as this many rows would say.


def x_log_x(counts: Array) -> Array:
    result: Array = counts * np.log2(np.maximum(counts, 1.0))
    return result


def information(counts: Array) -> Array:
    """The entropy of whole-number counts, times their total."""
    bits: Array = x_log_x(counts.sum(axis=0)) - x_log_x(counts).sum(axis=0)
    return bits


def rows_per_weight(totals: Array, layout: Layout) -> Array:
    """What turns each class's weight into its effective number of rows, (sum w)^2 / sum w^2.

    `totals` is (planes, classes, nodes). Taking the classes one by one lets weights that only balance
    the classes leave the evidence as it is.
    """
    if layout.weights != "relative":
        return np.ones(totals.shape[1:])
    factor: Array = totals[0] / np.maximum(totals[1], 1) * (layout.square_unit / WEIGHT_UNIT**2)
    return factor


@dataclass(frozen=True)
class Prior:
    """Each node's Dirichlet prior for its children's class shares."""

    scale: Array | None  # (classes, nodes) from weights to effective rows
    alpha: Array  # (classes, nodes)
    log_gamma_alpha: Array

    @staticmethod
    def of(totals: Array, layout: Layout) -> "Prior":
        scale = rows_per_weight(totals, layout)
        effective = totals[0] * scale
        alpha = np.maximum(PRIOR_ROWS * effective / effective.sum(axis=0), 1e-300)
        return Prior(scale if layout.weights == "relative" else None, alpha, gammaln(alpha))

    def log_likelihood(self, counts: Array, nodes: Array) -> Array:
        """The Dirichlet-multinomial marginal likelihood of counts (classes, n) under the prior of nodes (n,)."""
        if self.scale is not None:
            counts = counts * self.scale.take(nodes, axis=1)
        nats = gammaln(PRIOR_ROWS) - gammaln(PRIOR_ROWS + counts.sum(axis=0))
        for of_class, alpha, log_gamma_alpha in zip(counts, self.alpha, self.log_gamma_alpha, strict=True):
            held = np.flatnonzero(of_class)  # An absent class adds nothing, and most are absent.
            owner = nodes.take(held)
            nats[held] += gammaln(of_class.take(held) + alpha.take(owner)) - log_gamma_alpha.take(owner)
        bits: Array = nats / np.log(2)
        return bits
