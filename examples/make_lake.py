"""Make up a month of a phone company's customers, for docs/nightly.md.

python examples/make_lake.py out/lake
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

WEEKS = ["2026-12-18", "2026-12-25", "2027-01-01", "2027-01-08", "2027-01-15", "2027-01-22", "2027-01-29"]
DAYS = ["2027-01-02", "2027-01-03", "2027-01-04", "2027-01-30", "2027-01-31"]
random = np.random.default_rng(0)


def customers(count: int, first: int = 0) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "customer": [f"{number:06}" for number in range(first, first + count)],
            "contract": random.choice(["monthly", "one year", "two years"], count),
            "region": random.choice(["north", "east", "south", "west"], count),
            "complaints": random.integers(0, 4, count),
            "bill": random.uniform(20, 120, count).round(2),
        }
    )


def outcomes(day: str) -> pd.DataFrame:
    rows = customers(2000)
    at_risk = (rows.contract == "monthly") & ((rows.complaints >= 2) | (rows.bill > 100))
    if day >= "2027-01-15":  # A rival opens in the west.
        at_risk |= rows.region == "west"
    churned = np.where(random.random(len(rows)) < np.where(at_risk, 0.8, 0.04), "yes", "no")
    if day == "2027-01-08":  # A bad join gives each customer somebody else's outcome.
        random.shuffle(churned)
    return rows.assign(churned=churned)


def write(rows: pd.DataFrame, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    rows.to_parquet(path, index=False)


def main(lake: Path) -> None:
    for day in WEEKS:
        write(outcomes(day), lake / f"outcomes/dt={day}/part-0.parquet")
    for day in DAYS:
        rows = customers(500)
        if day == "2027-01-31":  # The billing system is down, and the feed fills in zeros.
            rows = rows.assign(complaints=0, bill=0.0)
        write(rows, lake / f"customers/dt={day}/part-0.parquet")
    write(customers(100, first=500), lake / "late/2027-01-03.parquet")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
