"""The report on a scored frame."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.core.data.names import ColumnNames
from id3spark.core.errors import errors_from_tasks
from id3spark.core.measuring import ScoringReport
from id3spark.core.measuring.drift import BUCKETS, Buckets
from id3spark.core.model.tree import Tree
from id3spark.spark.columns import comparable
from id3spark.spark.messages import Batches
from id3spark.spark.transport import Transport

# Moving values to Python is the whole cost of drift, and this many rows fix it to about 0.003.
_DRIFT_ROWS = 200_000


def scoring_report(scored: DataFrame, tree: Tree, leaf_col: str) -> ScoringReport:
    """Report on a frame that has the tested columns and, in `leaf_col`, the node that each row reached.

    The frame is read twice, so cache it. Counts are exact; the drift of a large frame is that of a sample.
    """
    names = scored.columns
    positions = [ColumnNames(names).position(leaf_col, "the node reached"), *tree.find_columns(names)]
    source, columns = comparable(scored, positions)
    with errors_from_tasks():
        reached = source.select(columns[0].alias("node")).groupBy("node").count().collect()
        nodes, rows = np.array(reached, np.int64).reshape(-1, 2).T
        if tree.features and rows.any():
            share = _DRIFT_ROWS / int(rows.sum())
            sample = source.sample(fraction=share, seed=0) if share < 1 else source
            drift = _drift(sample, columns[1:], Transport.of(scored, positions[1:]), tree)
        else:
            drift = [0.0] * len(tree.features)
    return ScoringReport.of_nodes(tree, nodes, rows, drift)


def _drift(frame: DataFrame, tested: list[Column], transport: Transport, tree: Tree) -> list[float]:
    buckets = list(map(Buckets.of, tree.features, tree.training_counts))

    def count(batches: Batches) -> Iterator[pa.RecordBatch]:
        counts = np.zeros(len(buckets) * BUCKETS, np.int64)
        for batch in batches:
            columns = transport.receive(pa.table(batch).columns)
            counts += np.concatenate(list(map(Buckets.count, buckets, columns)))
        yield pa.record_batch({"slot": np.arange(len(counts), dtype=np.int64), "rows": counts})

    sent = frame.select(*transport.send(tested))
    totals = sent.mapInArrow(count, "slot bigint, rows bigint").groupBy("slot").agg(F.sum("rows"))
    counts = np.array([rows for _, rows in sorted(totals.collect())]).reshape(-1, BUCKETS)
    return list(map(Buckets.drift, buckets, counts))
