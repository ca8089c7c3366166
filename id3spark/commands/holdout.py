"""Splitting a source into the rows that training sees and those that measure it."""

from contextlib import ExitStack
from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from id3spark.core.errors import ID3Error
from id3spark.lake.reading import SourceTable
from id3spark.lake.text_types import for_condition
from id3spark.spark.caching import cached
from id3spark.spark.holdout import with_holdout


def split(
    table: SourceTable, share: float | None, where: str | None, cleanup: ExitStack
) -> tuple[SourceTable, DataFrame]:
    """The table less the held-out rows, and those rows. Both come from one cached scan."""
    if table.is_text and where is not None:
        marked, flag = _with_holdout_by_meaning(table.frame, where)
    else:
        marked, flag = with_holdout(table.frame, share, where)
    marked = cached(marked, cleanup)
    sides = {side for side, _ in marked.groupBy(flag).count().collect()}
    if len(sides) == 1:
        given = f"--holdout {share}" if where is None else f"--holdout-where {where!r}"
        taken = "every row, which leaves none to train on" if True in sides else "no row"
        raise ID3Error(f"{given} holds out {taken}. Change it, or leave it out.")
    kept = marked.where(~F.col(flag)).drop(flag)
    return replace(table, frame=kept, is_bare_parquet=False), marked.where(flag).drop(flag)


def _with_holdout_by_meaning(text: DataFrame, where: str) -> tuple[DataFrame, str]:
    """As with --where, the condition sees a CSV file's numbers and dates, and the rows stay text."""
    both, original = for_condition(text, where)
    marked, flag = with_holdout(both, where=where)
    return marked.select(f"{original}.*", flag), flag
