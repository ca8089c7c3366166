"""Training on a table of the lake."""

from collections.abc import Mapping
from typing import Any

from id3spark.core.data.names import ColumnNames
from id3spark.core.model.tree import Tree
from id3spark.core.params import Params
from id3spark.lake.failures import reading_errors
from id3spark.lake.reading import SourceTable, typed
from id3spark.spark.training import train_on_spark


def train_on_table(table: SourceTable, given: Mapping[str, Any]) -> Tree:
    """Type a CSV file's columns, train with these params, and check that the files did not change."""
    params = Params.of(given)
    with reading_errors():
        frame = typed(table, keep_text=_untyped(table.frame.columns, params))
        partitions = dict.fromkeys(table.partition_columns, "it is a partition column; name it to test it")
        tree = train_on_spark(frame, given, partitions, table.is_bare_parquet)
        table.check_unchanged()
    return tree


def _untyped(names: list[str], params: Params) -> list[str]:
    """The columns of a CSV file that stay text: pinned categories, and those that training does not read."""
    wanted = names if params.featureCols is None else params.featureCols
    unwanted = [*(params.excludeCols or ()), *(params.categoricalCols or ())]
    read = ColumnNames([*wanted, params.labelCol, params.weightCol or ""])
    return [name for name in names if name not in read] + unwanted
