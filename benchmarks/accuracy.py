"""Held-out accuracy, log loss and tree size on public tables, beside recorded results of J48 and MLlib.

    python -m benchmarks.accuracy DATA PEERS [TABLE ...]

DATA holds NAME.csv or NAME.csv.gz, with the label last. PEERS is a CSV file of table, learner, accuracy,
log_loss and nodes. Without TABLE, the tables are those in PEERS.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from id3spark import fit_local

SETTINGS: dict[str, dict[str, Any]] = {
    "id3spark, defaults": {},
    "id3spark, gain ratio and grouped values": {"criterion": "gain_ratio", "groupValues": True},
    "id3spark, textbook": {"pruning": "none"},
}


def folds(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Four seeded parts. A table under 4,000 rows is tested on each in turn, a larger one on the first."""
    parts = np.array_split(np.random.default_rng(0).permutation(len(table)), 4)
    for part in parts if len(table) < 4000 else parts[:1]:
        yield table.drop(index=part.tolist()), table.iloc[part]


def measure(table: pd.DataFrame, params: dict[str, Any]) -> dict[str, float]:
    label, results = table.columns[-1], []
    for train, test in folds(table):
        tree = fit_local(train, labelCol=label, **params)
        is_true_class = test[label].to_numpy()[:, None] == np.array(tree.classes)
        of_truth = (tree.predict_proba(test) * is_true_class).sum(axis=1)
        accuracy = np.mean(tree.predict(test) == test[label].to_numpy())
        results.append((accuracy, -np.log(np.maximum(of_truth, 0.001)).mean(), tree.node_count))
    return dict(zip(("accuracy", "log_loss", "nodes"), np.mean(results, axis=0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("tables", nargs="*")
    arguments = parser.parse_args()
    peers = pd.read_csv(arguments.peers)
    names, ours = arguments.tables or list(peers.table.unique()), []
    for name in names:
        table = pd.read_csv(next(arguments.data.glob(f"{name}.csv*")), keep_default_na=False)
        ours += [{"table": name, "learner": learner, **measure(table, p)} for learner, p in SETTINGS.items()]
    results = pd.concat([pd.DataFrame(ours), peers[peers.table.isin(names)]])
    results["accuracy"] *= 100
    shown = results[~results.learner.str.startswith("MLlib")]
    print(shown.pivot(index="table", columns="learner", values="accuracy").round(1).to_string(), end="\n\n")
    print(results.drop(columns="table").groupby("learner").mean().round(3).to_string())


if __name__ == "__main__":
    main()
