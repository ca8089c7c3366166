"""Counting and weighing rows by their true label and a few keys, for evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from id3spark.core.arrays import Array
from id3spark.core.data.features import Feature
from id3spark.core.data.names import ColumnNames
from id3spark.core.data.values import is_number
from id3spark.core.errors import ID3Error, errors_from_tasks
from id3spark.spark.columns import arrow_type, comparable

_LABEL, _WEIGHT = "_id3_true_label", "_id3_row_weight"
_MOST_UNSEEN_LABELS = 1000


@dataclass(frozen=True, eq=False)
class Tally:
    """One entry for each group of rows."""

    keys: dict[str, list[Any]]
    labels: pa.Array
    rows: Array
    weights: Array

    def where(self, chosen: Array) -> "Tally":
        """The groups for which `chosen` is true."""
        keys = {name: list(compress(values, chosen)) for name, values in self.keys.items()}
        return Tally(keys, self.labels.filter(chosen), self.rows[chosen], self.weights[chosen])


def labelled(
    frame: DataFrame,
    kept: Mapping[int, str],
    label_col: str,
    weight_col: str | None,
    classes: Sequence[Feature],
) -> DataFrame:
    """A frame for `tally`: the label, the weight, and the columns at the `kept` positions under these names.

    The label must be comparable with each of `classes`.
    """
    if frame.isStreaming:
        raise ID3Error("A stream cannot be evaluated as a whole. Evaluate a batch read, or each micro-batch.")
    fields, names = frame.schema.fields, ColumnNames(frame.columns)
    label = names.position(label_col, "the label")
    weight = [names.position(weight_col, "the weight")] if weight_col else []
    if isinstance(kind := arrow_type(fields[label]), str) or pa.types.is_temporal(kind):
        raise ID3Error(
            f"The label {label_col!r} is {fields[label].dataType.typeName()}. "
            "Use strings, booleans or whole numbers as classes."
        )
    for known in classes:
        known.check_readable(kind)
    for field in (fields[position] for position in weight):
        if isinstance(kind := arrow_type(field), str) or not (is_number(kind) or kind == pa.string()):
            raise ID3Error(
                f"The weight {weight_col!r} is {field.dataType.typeName()}. Use a column of numbers."
            )
    source, columns = comparable(frame, [*kept, label, *weight])
    columns += [] if weight else [F.lit(1.0)]
    aliases = [*kept.values(), _LABEL, _WEIGHT]
    return source.select(*(column.alias(name) for column, name in zip(columns, aliases, strict=True)))


def tally(
    frame: DataFrame, keys: Sequence[str], label_col: str, weight_col: str | None, classes: int
) -> Tally:
    """Group a frame from `labelled`. As in training, a row that weighs nothing is not there."""
    weight = F.expr(f"try_cast({_WEIGHT} as double)")
    # Spark orders NaN above infinity. A bad weight becomes NaN, which its group's sum then shows.
    checked = F.when((weight >= 0) & (weight < float("inf")), weight).otherwise(float("nan"))
    groups = (
        frame.withColumn(_WEIGHT, checked)
        .where(F.col(_WEIGHT) != 0)
        .groupBy(_LABEL, *keys)
        .agg(F.count("*").alias("rows"), F.sum(_WEIGHT).alias("weight"))
    )
    # A row a label, so that a limit keeps a column of IDs, named by mistake, off the driver.
    by_label = groups.groupBy(_LABEL).agg(F.collect_list(F.struct("rows", "weight", *keys)))
    most = classes + _MOST_UNSEEN_LABELS
    with errors_from_tasks():
        found = by_label.limit(most + 1).collect()
    if len(found) > most:
        raise ID3Error(
            f"The label {label_col!r} has over {most:,} values, far more than the model has classes. "
            "Check that it is the right column."
        )
    entries = [entry for _, of_label in found for entry in of_label]
    weights = np.array([entry["weight"] for entry in entries], np.float64)
    if not np.isfinite(weights.sum()):
        raise ID3Error(
            f"The weight {weight_col!r} is null, negative, infinite or not a number in some row. "
            "Make each weight a finite number, zero or more."
        )
    return Tally(
        {key: [entry[index] for entry in entries] for index, key in enumerate(keys, 2)},
        pa.array([label for label, of_label in found for _ in of_label], arrow_type(frame.schema[_LABEL])),
        np.array([entry["rows"] for entry in entries], np.int64),
        weights,
    )
