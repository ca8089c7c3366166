"""Array types and the few operations on runs of elements that the core shares."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def run_starts(keys: Array) -> Array:
    """The positions at which a run of equal keys begins."""
    begins = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=begins[1:])
    return np.flatnonzero(begins)


def runs(keys: Array) -> list[slice]:
    """One slice for each run of equal keys."""
    return [slice(*ends) for ends in pairwise([*run_starts(keys).tolist(), len(keys)])]


def ranges(starts: Array, lengths: Array) -> Array:
    """The ranges [start, start + length), end to end."""
    ends = np.cumsum(lengths)
    positions: Array = np.arange(lengths.sum()) + np.repeat(starts - (ends - lengths), lengths)
    return positions


def smallest_unsigned(count: int) -> np.dtype[Any]:
    """The narrowest type that holds the codes 0 to count - 1."""
    return np.min_scalar_type(max(count - 1, 0))


def stable_order(keys: Array, count: int) -> Array:
    """The stable sorting order of keys that lie in [0, count)."""
    if count <= 1 << 16:  # NumPy sorts these by radix.
        return np.argsort(keys.astype(smallest_unsigned(count)), kind="stable")
    position_bits = len(keys).bit_length()
    packed = (keys.astype(np.int64) << position_bits) | np.arange(len(keys))
    packed.sort()  # Vectorised, where argsort is not.
    order: Array = packed & ((1 << position_bits) - 1)
    return order
