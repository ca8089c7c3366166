"""Which columns training reads, decided from the schema and the params before any row is read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array
from id3spark.core.data.conversion import convert
from id3spark.core.data.names import ColumnNames, folded
from id3spark.core.data.values import as_numpy, canonical, canonical_type, is_number, type_name
from id3spark.core.errors import ID3Error
from id3spark.core.params import Params

# A name with its Arrow type, or with the name of a type that Arrow has no use for here.
Schema = Sequence[tuple[str, pa.DataType | str]]

_MOST_REPEATS = 1 << 40


@dataclass(frozen=True)
class Candidate:
    """A column that the tree may test."""

    name: str
    pinned: str | None  # "categorical", "ordered" or None
    named: bool  # The user asked for it by name, so it is never left out.


@dataclass(frozen=True)
class Selection:
    """The columns of a block of training rows: the candidates, then the label, then any weight."""

    positions: list[int]  # In the source table.
    candidates: list[Candidate]
    label: str
    label_type: pa.DataType
    weight: str | None
    weights_are_counts: bool
    left_out: dict[str, str]

    @property
    def label_index(self) -> int:
        return len(self.candidates)

    def block(self, columns: Sequence[pa.Array | pa.ChunkedArray]) -> list[pa.Array]:
        """The selected columns made canonical and checked, less the rows that weigh nothing."""
        block = [canonical(column) for column in columns]
        for index, candidate in enumerate(self.candidates):
            if candidate.pinned == "ordered" and canonical_type(block[index].type) == pa.string():
                block[index] = canonical(convert(candidate.name, block[index], pa.float64()))
        if self.weight is not None:
            block[-1] = self._checked_weights(block[-1])
            if not (weighty := as_numpy(block[-1]) > 0).all():
                block = [column.filter(weighty) for column in block]
        if block[self.label_index].null_count:
            raise ID3Error(
                f"The label {self.label!r} is null or NaN in some rows. Filter them out or give them a "
                "class; in a spreadsheet's file, look for a row of totals or units."
            )
        return block

    def repeats(self, block: Sequence[pa.Array]) -> Array | None:
        """How many rows each row of a block stands for; None where that is one."""
        return as_numpy(block[-1]).astype(np.int64) if self.weights_are_counts else None

    def _checked_weights(self, column: pa.Array) -> pa.Array:
        assert self.weight is not None
        if column.type != pa.float64():
            column = convert(self.weight, column, pa.float64())
        weights = column.to_numpy(zero_copy_only=False)
        valid, wanted = np.isfinite(weights) & (weights >= 0), "a finite number, zero or more"
        if self.weights_are_counts:
            valid &= (weights == np.floor(weights)) & (weights <= _MOST_REPEATS)
            wanted = "a whole number from 0 to 2^40 with weightKind='counts'"
        if not valid.all():
            found = weights[~valid][0]
            raise ID3Error(
                f"The weight {self.weight!r} is {'null or NaN' if np.isnan(found) else found} in some row. "
                f"Make each weight {wanted}."
            )
        return column


def select(schema: Schema, params: Params, by_name_only: dict[str, str]) -> Selection:
    """Choose the columns. Those in `by_name_only` are left out, for the reason given, unless named."""
    names = ColumnNames([name for name, _ in schema])

    def positions(param: str) -> list[int]:
        return [names.position(name, f"named in {param}") for name in getattr(params, param) or []]

    label = names.position(params.labelCol, "the label")
    weight = [names.position(params.weightCol, "the weight")] if params.weightCol else []
    pins = dict.fromkeys(positions("categoricalCols"), "categorical")
    for position in positions("numericCols"):
        if pins.setdefault(position, "ordered") != "ordered":
            name = schema[position][0]
            raise ID3Error(f"Column {name!r} is in categoricalCols and in numericCols. Keep it in one.")
    features, excluded = positions("featureCols"), set(positions("excludeCols"))
    for position in {label, *weight} & set(features) or {label} & set(weight):
        raise ID3Error(
            f"Column {schema[position][0]!r} has two roles among label, weight and features. Give it one."
        )

    outputs = folded(params.outputs().values())
    named = {*features, *pins}
    chosen, left_out = [], {}
    for position in range(len(schema)) if params.featureCols is None else dict.fromkeys(features):
        name, kind = schema[position]
        if position in (label, *weight) or position in excluded:
            continue
        if position in named:
            _check_testable(name, kind, pins.get(position))
        elif _canonical(kind) is None:
            left_out[name] = f"its type, {_describe(kind)}, cannot be tested"
        elif name.lower() in outputs:
            left_out[name] = "it has the name of an output column"
        elif name in by_name_only:
            left_out[name] = by_name_only[name]
        if name not in left_out:
            chosen.append(names.position(name, "a feature"))
    if not chosen:
        reasons = "".join(f" {name!r} is left out: {why}." for name, why in list(left_out.items())[:5])
        raise ID3Error(f"There is no column to test.{reasons} Give the table a feature besides the label.")

    for name, kind in (schema[position] for position in weight):
        if (found := _canonical(kind)) is None or not (is_number(found) or found == pa.string()):
            raise ID3Error(f"The weight {name!r} is {_describe(kind)}. Use a column of numbers.")
    return Selection(
        positions=[*chosen, label, *weight],
        candidates=[Candidate(schema[p][0], pins.get(p), p in named) for p in chosen],
        label=schema[label][0],
        label_type=_label_type(*schema[label]),
        weight=schema[weight[0]][0] if weight else None,
        weights_are_counts=bool(weight) and params.weightKind == "counts",
        left_out=left_out,
    )


def _canonical(kind: pa.DataType | str) -> pa.DataType | None:
    return None if isinstance(kind, str) else canonical_type(kind)


def _describe(kind: pa.DataType | str) -> str:
    return kind if isinstance(kind, str) else type_name(kind)


def _check_testable(name: str, kind: pa.DataType | str, pinned: str | None) -> None:
    if _canonical(kind) is None:
        raise ID3Error(
            f"Column {name!r} is {_describe(kind)}, which a tree cannot test. "
            "Derive a string, boolean, number, date or timestamp from it, or leave it out."
        )
    if pinned == "ordered" and _canonical(kind) == pa.bool_():
        raise ID3Error(f"Column {name!r} is boolean, which has no thresholds. Take it out of numericCols.")


def _label_type(name: str, kind: pa.DataType | str) -> pa.DataType:
    found = _canonical(kind)
    if found is None or pa.types.is_temporal(found):
        raise ID3Error(
            f"The label {name!r} is {_describe(kind)}. Use strings, booleans or whole numbers as classes."
        )
    return kind if pa.types.is_signed_integer(kind) else found
