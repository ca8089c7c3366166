"""Seeded tables for the tests."""

import datetime
import itertools
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

AWKWARD = [
    "it's",
    'say "hi"',
    "back\\slash",
    "two\nlines",
    "",
    "null",
    None,
    "天气",
    "${env:HOME}",
    "'); drop--",
]
WEATHER_TREE = {
    "outlook": {
        "overcast": "yes",
        "rain": {"windy": {False: "yes", True: "no"}},
        "sunny": {"humidity": {"high": "no", "normal": "yes"}},
    }
}


def weather():
    """Quinlan's fourteen days."""
    days = """sunny hot high 0 no, sunny hot high 1 no, overcast hot high 0 yes, rain mild high 0 yes,
        rain cool normal 0 yes, rain cool normal 1 no, overcast cool normal 1 yes, sunny mild high 0 no,
        sunny cool normal 0 yes, rain mild normal 0 yes, sunny mild normal 1 yes, overcast mild high 1 yes,
        overcast hot normal 0 yes, rain mild high 1 no"""
    frame = pd.DataFrame(
        map(str.split, days.split(",")), columns=["outlook", "temperature", "humidity", "windy", "play"]
    )
    return frame.assign(windy=frame.windy == "1")


def public(shared, name, **options):
    """A public table, by default with every column as text."""
    options = options or {"dtype": str}
    return pd.read_csv(next((shared / "data").glob(f"{name}.csv*")), keep_default_na=False, **options)


def expected_trees(shared):
    return {path.stem: json.loads(path.read_text()) for path in sorted((shared / "expected").glob("*.json"))}


def random_categories(seed, rows=None):
    """A few string columns with nulls and awkward values, and a label that partly follows them."""
    rng = np.random.default_rng(seed)
    rows = rows or int(rng.integers(1, 150))
    codes = [rng.integers(0, rng.integers(1, 8), rows) for _ in range(rng.integers(1, 6))]
    noise = rng.integers(0, 3, rows) * (rng.random(rows) < 0.3)
    values = pa.array(rng.permutation(np.array(AWKWARD, object)), pa.string())
    columns = {f"f{index}": values.take(code) for index, code in enumerate(codes)}
    return pa.table({**columns, "label": (codes[0] + codes[-1] // 2 + noise) % rng.integers(2, 5)})


def edge_cases():
    """Tables at the corners of the algorithm, by name."""
    bits = np.array(list(itertools.product("01", repeat=3)))
    steps = np.tril(np.ones((61, 60), bool), -1) & np.eye(61, 60, -1, bool)
    many = np.arange(600)
    return {
        "xor": pa.table({"a": bits[1:, 0], "b": bits[1:, 1], "label": bits[1:, 0] != bits[1:, 1]}),
        "exact xor": pa.table({"a": bits[:, 0], "b": bits[:, 1], "label": bits[:, 0] != bits[:, 1]}),
        "contradictory": pa.table({"a": list("xxxxyy"), "label": list("qppqqq")}),
        "one class": pa.table({"a": list("xyz"), "label": [7, 7, 7]}),
        "one row": pa.table({"a": ["x"], "label": ["only"]}),
        "150 classes": pa.table(
            {"a": (many % 15).astype(str), "b": (many % 20).astype(str), "label": many % 150}
        ),
        "300 values": pa.table({"a": (many % 300).astype(str), "b": many < 450, "label": many % 7 % 3}),
        "depth 60": pa.table({**{f"s{i}": steps[:, i] for i in range(60)}, "label": np.arange(61) > 0}),
    }


def every_type(seed, rows=1500):
    """A column of each testable type, with their hardest values. The label depends on all of them."""
    rng = np.random.default_rng(seed)
    fall_back = datetime.datetime(2026, 11, 1, 8, 0, tzinfo=datetime.UTC)  # 01:00 comes twice in Los Angeles.
    instants = [fall_back + datetime.timedelta(minutes=15 * i, microseconds=i) for i in range(12)]
    doubles = [-np.inf, -1e300, -0.0, 0.0, 5e-324, 0.1, 0.30000000000000004, 2.5, 1e22, np.inf, np.nan]
    pools = {
        "text.with `ticks`": pa.array(AWKWARD),
        "是 否": pa.array([False, True, None]),
        "few": pa.array([-1, 3, 20, None], pa.int8()),
        "few doubles": pa.array([-0.0, 0.0, 1.0, 1e15, np.nan, None]),
        "big": pa.array([-(2**63), *(2**53 + i for i in range(12)), 2**63 - 1, None]),
        "double": pa.array([*doubles, None]),
        "float": pa.array([0.1, 0.2, 0.3, 1e-7, 3e38, np.nan, None], pa.float32()),
        "decimal": pa.array(
            [*(Decimal(10**19) + Decimal(i) / 10**8 for i in range(6)), None], pa.decimal128(38, 8)
        ),
        "date": pa.array(
            [datetime.date(1, 1, 1), datetime.date(2027, 1, 2), datetime.date(9999, 12, 31), None]
        ),
        "instant": pa.array([*instants, None]),
        "wall clock": pa.array([*(instant.replace(tzinfo=None) for instant in instants), None]),
    }
    picks = {name: rng.integers(0, len(pool), rows) for name, pool in pools.items()}
    score = sum(pick / len(pools[name]) for name, pick in picks.items()) + rng.normal(0, 0.2, rows)
    label = np.array(["low", "mid", "high"])[np.digitize(score, np.quantile(score, [0.4, 0.7]))]
    return pa.table({**{name: pools[name].take(pick) for name, pick in picks.items()}, "label": label})


def mixed(seed, rows=20_000):
    """Categories, more numbers than a sample holds, and two kinds of weight."""
    rng = np.random.default_rng(seed)
    shop, city = rng.integers(0, 6, rows), rng.integers(0, 90, rows)
    amount = np.where(rng.random(rows) < 0.3, 0, rng.lognormal(3, 1, rows))
    odds = (shop % 3 - 1) * 1.5 + (city % 2) * 1.5 + (amount > 30) * 2 - 1.5
    return pa.table(
        {
            "shop": shop.astype(str),
            "city": city.astype(str),
            "amount": pa.array(amount, mask=rng.random(rows) < 0.05),
            "serial": rng.integers(0, 10**9, rows),
            "share": rng.random(rows) + 0.1,
            "copies": rng.integers(0, 4, rows),
            "label": rng.random(rows) < 1 / (1 + np.exp(-odds)),
        }
    )


OPTIONS = [
    {"excludeCols": ["share", "copies"]},
    {
        "criterion": "gain_ratio",
        "groupValues": True,
        "weightCol": "share",
        "positiveLabel": True,
        "threshold": 0.3,
    },
    {
        "weightCol": "copies",
        "weightKind": "counts",
        "minInstancesPerNode": 20,
        "groupValues": True,
        "maxBins": 16,
    },
    {"pruning": "none", "maxDepth": 4, "criterion": "gain_ratio", "weightCol": "share"},
]
