from decimal import Decimal
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pytest

from id3spark.core.data.binning import thresholds
from id3spark.core.data.sample import Sample
from id3spark.core.data.values import canonical


def sample(values, capacity=4096):
    return Sample.of(canonical(pa.array(values)), None, capacity)


def content(of):
    return (
        dict(zip(of.values.to_pylist(), of.counts.tolist(), strict=True)),
        of.nulls,
        of.present,
        of.halvings,
    )


@pytest.mark.parametrize("kind", [int, float, str, Decimal])
@pytest.mark.parametrize("seed", range(5))
def test_parts_merge_into_exactly_the_sample_of_the_whole(kind, seed):
    rng = np.random.default_rng(seed)
    column = pa.array([kind(n) if n % 50 else None for n in rng.integers(-900, 900, 3000).tolist()])
    cuts = [0, *sorted(rng.integers(0, 3000, 6)), 3000]
    parts = [sample(column[a:b], 64) for a, b in pairwise(cuts)]
    merged = Sample.merged([Sample.merged(parts[:3], 64), *parts[:2:-1]], 64)
    assert not merged.is_complete
    assert content(merged) == content(sample(column, 64))


@pytest.mark.parametrize(
    "values", [np.arange(300_000), np.arange(300_000).astype(str), 2**60 + np.arange(300_000)]
)
def test_the_number_of_values_is_estimated_well(values):
    assert sample(values).distinct == pytest.approx(300_000, rel=0.07)


@pytest.mark.parametrize("spread", ["uniform", "lognormal", "narrow"])
def test_thresholds_are_own_values_that_cut_evenly(spread):
    rng = np.random.default_rng(0)
    values = {
        "uniform": rng.random(200_000),
        "lognormal": rng.lognormal(0, 8, 200_000),
        "narrow": np.append(40.7 + rng.random(198_000) / 1000, rng.uniform(-90, 90, 2000)),
    }[spread]
    cuts = thresholds(sample(values), 256).to_numpy()
    assert len(cuts) == 255
    assert np.isin(cuts, values).all()
    assert np.bincount(np.searchsorted(cuts, values)).max() < 2.5 * len(values) / 256


def test_a_pile_of_zeros_gets_a_bin_to_itself_and_no_more():
    values = np.append(np.zeros(900_000), np.random.default_rng(0).normal(0, 1, 100_000))
    cuts = thresholds(sample(values), 256).to_pylist()
    assert {0.0, values[values < 0].max()} < set(cuts)
    assert len(cuts) == 255
