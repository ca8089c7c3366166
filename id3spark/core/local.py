"""Training in this process, with no JVM."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa

from id3spark.core.data.encoding import Encoder
from id3spark.core.data.frames import arrow_column, column_names
from id3spark.core.data.names import ColumnNames
from id3spark.core.data.sample import Sample
from id3spark.core.data.selection import select
from id3spark.core.data.survey import Survey
from id3spark.core.growing.in_memory import RowsInMemory
from id3spark.core.growing.settings import Settings
from id3spark.core.model.tree import Tree
from id3spark.core.params import Params
from id3spark.core.training import train

_CELLS_A_BLOCK = 1 << 23


def fit_local(frame: Any, **params: Any) -> Tree:
    """Train on a pandas DataFrame or an Arrow table. The params and the tree are `ID3Classifier`'s."""
    return train(_LocalTable(frame, Params.of(params)), params)


class _LocalTable:
    reader = "in memory"

    def __init__(self, frame: Any, params: Params) -> None:
        names = column_names(frame)
        unread = _ruled_out(names, params)
        read = {p: arrow_column(frame, p) for p in range(len(names)) if p not in unread}
        schema = [(name, read[p].type if p in read else "not read") for p, name in enumerate(names)]
        self.selection = select(schema, params, {})
        columns = [read[position] for position in self.selection.positions]
        step = max(_CELLS_A_BLOCK // len(columns), 1 << 16)
        slices = ([column.slice(start, step) for column in columns] for start in range(0, len(frame), step))
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            self._blocks = list(threads.map(self.selection.block, slices))

    def survey(self, request: Survey) -> dict[int, Sample]:
        return request.merge(map(request.sample, self._blocks))

    def encoded(self, encoder: Encoder, settings: Settings) -> RowsInMemory:
        rows = np.concatenate([encoder.encode(block) for block in self._blocks])
        return RowsInMemory(rows, np.zeros(len(rows), np.int64), 1, settings)


def _ruled_out(names: list[str], params: Params) -> set[int]:
    """The columns that training will not read: in pandas, they may hold anything."""
    known = ColumnNames(names)

    def positions(some: list[str | None] | list[str]) -> set[int]:
        return {known.position(name, "named in the params") for name in some if name and name in known}

    unlisted = set(range(len(names))) - positions(params.featureCols) if params.featureCols else set()
    return (unlisted | positions(params.excludeCols or [])) - positions([params.labelCol, params.weightCol])
