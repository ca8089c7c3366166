"""The report on a scored frame."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from id3spark.core.data.names import ColumnNames
from id3spark.core.errors import errors_from_tasks
from id3spark.core.measuring import ScoringReport
from id3spark.core.measuring.drift import BUCKETS, Buckets
from id3spark.core.model.tree import Tree
from id3spark.spark.columns import comparable
from id3spark.spark.messages import Batches

# Moving values to Python is the whole cost of drift, and this many rows fix it to about 0.003.
_DRIFT_ROWS = 200_000


def scoring_report(scored: DataFrame, tree: Tree, leaf_col: str) -> ScoringReport:
    """Report on a frame that has the tested columns and, in `leaf_col`, the node that each row reached.

    The frame is read twice, so cache it. Counts are exact; the drift of a large frame is that of a sample.
    """
    names = scored.columns
    positions = [ColumnNames(names).position(leaf_col, "the node reached"), *tree.find_columns(names)]
    source, columns = comparable(scored, positions)
    leaf, *tested = (column.alias(f"c{index}") for index, column in enumerate(columns))
    with errors_from_tasks():
        reached = source.select(leaf).groupBy("c0").count().collect()
        nodes, rows = np.array(reached, np.int64).reshape(-1, 2).T
        if tested and rows.any():
            share = _DRIFT_ROWS / int(rows.sum())
            drift = _drift(
                (source.sample(fraction=share, seed=0) if share < 1 else source).select(*tested), tree
            )
        else:
            drift = [0.0] * len(tested)
    return ScoringReport.of_nodes(tree, nodes, rows, drift)


def _drift(tested: DataFrame, tree: Tree) -> list[float]:
    buckets = list(map(Buckets.of, tree.features, tree.training_counts))

    def count(batches: Batches) -> Iterator[pa.RecordBatch]:
        counts = np.zeros(len(buckets) * BUCKETS, np.int64)
        for batch in batches:
            counts += np.concatenate(list(map(Buckets.count, buckets, batch.columns)))
        yield pa.record_batch({"slot": np.arange(len(counts), dtype=np.int64), "rows": counts})

    totals = tested.mapInArrow(count, "slot bigint, rows bigint").groupBy("slot").agg(F.sum("rows"))
    counts = np.array([rows for _, rows in sorted(totals.collect())]).reshape(-1, BUCKETS)
    return list(map(Buckets.drift, buckets, counts))
