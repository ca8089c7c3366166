import numpy as np
import pyarrow as pa
import pytest

from id3spark.core.data.features import Feature
from id3spark.core.measuring.drift import Buckets

rng = np.random.default_rng(0)
DRAWS = {
    "numbers": lambda rows: rng.normal(5, 2, rows),
    "two values": lambda rows: rng.choice([1, 2], rows, p=[0.9, 0.1]),
    "50,000 values": lambda rows: rng.integers(1, 50_000, rows),
    "a long tail": lambda rows: rng.zipf(1.2, rows),
}


def trained_on(values):
    ordered = values.dtype.kind == "f"
    known = np.quantile(values, np.arange(1, 256) / 256) if ordered else np.unique(values)
    feature = Feature("x", ordered, pa.array(known))
    return Buckets.of(feature, np.bincount(feature.encode(pa.array(values)), minlength=feature.unseen_code))


def drift(buckets, values):
    return buckets.drift(buckets.count(pa.array(values)))


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize(
    ("trained", "scored", "most"), [(60_000, 60_000, 0.01), (60_000, 300, 0.07), (300, 300, 0.1)]
)
def test_a_fresh_sample_has_hardly_moved(draw, trained, scored, most):
    buckets = trained_on(draw(trained))
    assert max(drift(buckets, draw(scored)) for _ in range(10)) < most


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize("rows", [300, 20_000])
def test_a_filled_or_empty_column_has(draw, rows):
    values = draw(200_000)
    assert drift(trained_on(values), np.zeros(rows, values.dtype)) > 0.8
    assert drift(trained_on(values), [None] * rows) == 1


def test_drift_is_the_share_of_rows_that_moved():
    buckets = trained_on(np.repeat([1, 2], 500_000))
    assert drift(buckets, np.repeat([1, 2], [800_000, 200_000])) == pytest.approx(0.3, abs=0.001)


def test_no_rows_and_one_row_show_nothing():
    buckets = trained_on(DRAWS["numbers"](1000))
    assert drift(buckets, []) == drift(buckets, [5.0]) == 0
