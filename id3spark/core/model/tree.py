"""The tree that training gives: it scores, prints and saves itself without Spark."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array, smallest_unsigned
from id3spark.core.data.frames import arrow_column, column_names
from id3spark.core.data.names import ColumnNames
from id3spark.core.exports import drawing, nested, page, sql, text
from id3spark.core.exports.rules import rank
from id3spark.core.model import document
from id3spark.core.model.files import ArrowFiles
from id3spark.core.model.folder import KEEP_VERSIONS, ModelFolder, Version, split_version
from id3spark.core.model.parts import TreeParts, checked_decision
from id3spark.core.model.reasons import reasons
from id3spark.core.model.summary import TrainingSummary
from id3spark.core.params import Label, ScoringParams

if TYPE_CHECKING:
    import pandas as pd

_CODES_AT_A_TIME = 1 << 24


class Tree(TreeParts):
    """A decision tree. Where a method takes a frame, that is a pandas DataFrame or an Arrow table."""

    def predict(self, frame: Any) -> Array:
        """Each row's predicted label."""
        classes: Array = self.label.values.to_numpy(zero_copy_only=False)
        return classes.take(self.predicted.take(self.apply(frame)))

    def predict_proba(self, frame: Any) -> Array:
        """Each row's probabilities, (rows, classes), in the order of `classes`."""
        return self.probabilities.take(self.apply(frame), axis=0)

    def explain(self, frame: Any) -> list[str]:
        """Each row's rule, in words."""
        return list(self.outputs("reason", self.apply(frame)).to_pylist())

    def apply(self, frame: Any) -> Array:
        """The node at which each row stops."""
        positions = self.find_columns(column_names(frame))
        return self.route([arrow_column(frame, position) for position in positions], len(frame))

    def find_columns(self, names: Sequence[str]) -> list[int]:
        """Where each tested column is among a table's."""
        known = ColumnNames(names)
        return [known.position(feature.name, "the model tests it") for feature in self.features]

    def route(self, columns: Sequence[pa.Array | pa.ChunkedArray], rows: int) -> Array:
        """As `apply`, given one column for each of `features`."""
        null_codes = np.array([feature.null_code for feature in self.features], np.int64)
        code = smallest_unsigned(int(null_codes.max(initial=0)) + 2)
        reached = np.zeros(rows, np.int64)
        step = max(_CODES_AT_A_TIME // max(len(columns), 1), 1 << 14)
        for start in range(0, rows, step):
            codes = np.empty((len(columns), min(step, rows - start)), code)
            for row, feature, column in zip(codes, self.features, columns, strict=True):
                row[:] = feature.encode(column.slice(start, step))
            reached[start : start + step] = self.nodes.route(codes.T, null_codes)
        return reached

    def outputs(self, role: str, nodes: Array) -> pa.Array:
        """The "prediction", "leaf", "reason" or "unseen" column for rows that stop at these nodes."""
        if role == "prediction":
            return self.label.values.take(self.predicted.take(nodes))
        if role == "reason":
            distinct, positions = np.unique(nodes, return_inverse=True)
            return pa.array(reasons(self, distinct), pa.string()).take(positions)
        if role == "unseen":
            tested = self.nodes.feature.take(nodes)
            return pa.array([f.name for f in self.features], pa.string()).take(
                pa.array(tested, mask=tested < 0)
            )
        return pa.array(nodes, pa.int32())

    def with_threshold(self, positiveLabel: Label | None, threshold: float | None) -> Self:
        """The same tree, predicting `positiveLabel` from `threshold` up; with None, the likeliest class."""
        checked = ScoringParams.of({"positiveLabel": positiveLabel, "threshold": threshold})
        positive = checked_decision(self.label, checked.positiveLabel, checked.threshold)
        if (positive, checked.threshold) == (self.positive_label, self.threshold):
            return self
        return replace(self, positive_label=positive, threshold=checked.threshold)

    def to_dict(self) -> Any:
        """`{column: {key: subtree or label}}`; for a tree of one leaf, its label.

        A key is a value (None for null), a tuple of values, or a threshold such as `"<= 3.5"`.
        """
        return nested.to_dict(self)

    def to_json(self) -> str:
        """`to_dict` as JSON text, in which every branch keeps a key of its own."""
        return nested.to_json(self)

    def to_text(self, max_depth: int | None = None) -> str:
        """One line a node, down to `max_depth` or else as deep as fits a few screens."""
        return text.to_text(self, max_depth)

    def rules(
        self,
        label: Label | None = None,
        top: int | None = None,
        min_rows: int | None = None,
        sort: str = "rows",
    ) -> "pd.DataFrame":
        """One rule a leaf, with its node, prediction, rows, confidence and lift.

        Of the rules that predict `label` and hold `min_rows` or more, gives the `top` by `sort`, which is
        "rows", "confidence" or "lift".
        """
        return rank(self, label, top, min_rows, sort).to_frame()

    def rules_text(
        self,
        label: Label | None = None,
        top: int | None = None,
        min_rows: int | None = None,
        sort: str = "rows",
    ) -> str:
        """`rules` as a numbered list that explains its own figures."""
        return rank(self, label, top, min_rows, sort).to_text()

    def to_sql(self, dialect: str = "spark") -> str:
        """One expression for "spark" or "duckdb" that gives each row's prediction."""
        return sql.to_sql(self, dialect)

    def to_dot(self, max_depth: int | None = None) -> str:
        """Graphviz source, down to `max_depth` or else as deep as fits a page."""
        return drawing.to_dot(self, max_depth)

    def to_svg(self, max_depth: int | None = None) -> str:
        """`to_dot` as a picture. Needs Graphviz's `dot` program."""
        return drawing.to_svg(self, max_depth)

    def to_html(self, metrics: Mapping[str, float] | None = None) -> str:
        """One self-contained page. `metrics` are hold-out figures to show on it, by name."""
        return page.to_html(self, metrics)

    def _repr_html_(self) -> str:
        return page.inline(self)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<Tree for {self.label.name!r}: {self.node_count:,} nodes, depth {self.depth}>"

    def __getstate__(self) -> dict[str, Any]:
        """Tasks need none of what has been cached."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @cached_property
    def id(self) -> str:
        """The ID that this tree has as a saved version. It is made from the content."""
        return document.content_id(self)

    def save(self, path: str | os.PathLike[str], overwrite: bool = False) -> str:
        """Save to a model folder, and return the version's ID. With `overwrite`, add a version to one."""
        return self.save_in(ModelFolder(ArrowFiles(os.fspath(path))), overwrite=overwrite).id

    def save_in(
        self,
        folder: ModelFolder,
        info: dict[str, Any] | None = None,
        *,
        overwrite: bool = False,
        promote: bool = True,
        keep: int = KEEP_VERSIONS,
    ) -> Version:
        """As `save`, with more to record and a say in what goes live."""
        own = {"params": self.params, "summary": self.summary and self.summary.to_dict()}
        return folder.save(
            self.id, document.dump(self), own | (info or {}), overwrite=overwrite, promote=promote, keep=keep
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open the live version of the model folder `DIR`, or the version `DIR@ID`."""
        root, wanted = split_version(os.fspath(path))
        return cls.of_version(*ModelFolder(ArrowFiles(root)).read(wanted))

    @classmethod
    def of_version(cls, version: Version, saved: str) -> Self:
        """The tree of what `ModelFolder.read` gives."""
        summary = version.info["summary"] and TrainingSummary.from_dict(version.info["summary"])
        return cls(**document.parse(saved), summary=summary, params=version.info["params"])
