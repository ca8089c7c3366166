"""From samples to an encoder: each column's kind, and the columns to leave out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from id3spark.core.data import binning
from id3spark.core.data.encoding import Encoder, Layout
from id3spark.core.data.features import Feature
from id3spark.core.data.sample import Sample
from id3spark.core.data.selection import Candidate, Selection
from id3spark.core.data.survey import Survey
from id3spark.core.data.values import all_whole, has_order, not_utf8, sort, type_name, within_calendar
from id3spark.core.errors import ID3Error
from id3spark.core.params import FEWEST_ROWS_TO_WEIGH, Params

_FEW_WHOLE_NUMBERS = 10
_SAMPLE_CAPACITY = 4096
_IDENTIFIER_VALUES, _IDENTIFIER_ROWS_EACH = 1000, 10
_MOST_COUNTS_IN_A_NODE = 50_000_000


@dataclass(frozen=True)
class ColumnReport:
    """What training made of a column."""

    kind: str  # "categorical", "ordered" or "left out"
    reason: str


def plan(
    selection: Selection, params: Params, run_survey: Callable[[Survey], dict[int, Sample]]
) -> tuple[Encoder, dict[str, ColumnReport]]:
    """Survey the rows, twice if a column has many real categories, and decide how to encode them."""
    capacities = dict.fromkeys(range(len(selection.positions)), max(_SAMPLE_CAPACITY, 16 * params.maxBins))
    capacities[selection.label_index] = max(_SAMPLE_CAPACITY, params.maxClasses)
    samples = run_survey(Survey(selection, capacities))
    label = _label(selection, samples.get(selection.label_index), params)
    rows = samples[selection.label_index].present

    reports = [_report(candidate, samples[i], params) for i, candidate in enumerate(selection.candidates)]
    if rows < FEWEST_ROWS_TO_WEIGH and all(report.kind == "left out" for report in reports):
        # In a handful of rows every column can look like an identifier, and there is nothing else to test.
        reports = [
            _report(replace(c, named=True), samples[i], params) for i, c in enumerate(selection.candidates)
        ]
    categorical = [index for index, report in enumerate(reports) if report.kind == "categorical"]
    for index in categorical:
        if samples[index].distinct > 2 * params.maxCategories:  # Too far past the limit to count exactly.
            _check_categories(selection.candidates[index].name, samples[index], params)
    if incomplete := [index for index in categorical if not samples[index].is_complete]:
        samples |= run_survey(Survey(selection, dict.fromkeys(incomplete, params.maxCategories)))

    features = {}
    for index, (candidate, report) in enumerate(zip(selection.candidates, reports, strict=True)):
        if report.kind == "ordered":
            thresholds = within_calendar(binning.thresholds(samples[index], params.maxBins)).unique()
            features[index] = Feature(candidate.name, True, thresholds)
        elif report.kind == "categorical":
            _check_categories(candidate.name, samples[index], params)
            features[index] = _categorical(candidate.name, samples[index])

    # With every column left out, one constant code a row still carries the counts of the classes.
    shapes = [(f.null_code, samples[i].nulls > 0, f.ordered) for i, f in features.items()] or [
        (1, False, False)
    ]
    null_codes, has_nulls, ordered = np.array(shapes, np.int64).T
    layout = Layout(
        widths=null_codes + has_nulls,
        null_codes=null_codes.copy(),
        ordered=ordered.astype(bool),
        classes=len(label.values),
        rows=rows,
        weights=params.weightKind if selection.weight else None,
    )
    _check_table_size(layout, list(features.values()))
    largest_weight = samples[len(capacities) - 1].values[-1].as_py() if selection.weight else 1.0
    columns = {candidate.name: reports[index] for index, candidate in enumerate(selection.candidates)}
    columns |= {name: ColumnReport("left out", why) for name, why in selection.left_out.items()}
    return Encoder(selection, features, label, largest_weight, layout), columns


def _label(selection: Selection, sample: Sample | None, params: Params) -> Feature:
    if sample is None or not sample.present:
        weighty = " with a weight above zero" if selection.weight else ""
        raise ID3Error(f"There are no rows{weighty} to train on. Check the source and any filter.")
    if has_order(sample.values.type) and not all_whole(sample.values):
        raise ID3Error(
            f"The label {selection.label!r} holds numbers with fractions, and ID3 predicts classes. "
            "Cut the numbers into classes, or name another label."
        )
    if not sample.is_complete or len(sample.values) > params.maxClasses:
        raise ID3Error(
            f"The label {selection.label!r} has {_how_many(sample)} values, over maxClasses "
            f"({params.maxClasses:,}). Check that it is the right column, or raise maxClasses."
        )
    return _categorical(selection.label, sample)


def _categorical(name: str, sample: Sample) -> Feature:
    try:
        sample.values.validate(full=True)  # Neither Spark nor a Parquet reader checks its strings.
    except pa.ArrowInvalid:
        raise not_utf8([name]) from None
    if not within_calendar(sample.values).equals(sample.values):
        raise ID3Error(
            f"Column {name!r} has a date outside the years 1 to 9999, in UTC, which cannot be a category. "
            "Take the column out of categoricalCols, or set such dates to null."
        )
    return Feature(name, False, sort(sample.values))


def _report(candidate: Candidate, sample: Sample, params: Params) -> ColumnReport:
    kind = sample.values.type
    if candidate.pinned:
        param = "numericCols" if candidate.pinned == "ordered" else "categoricalCols"
        return ColumnReport(candidate.pinned, f"it is named in {param}")
    values = f"{_how_many(sample)} value{'s' * (sample.distinct != 1)}"
    if has_order(kind):
        if sample.distinct > _FEW_WHOLE_NUMBERS or not all_whole(sample.values):
            return ColumnReport("ordered", f"{type_name(kind)} with {values}")
        return ColumnReport("categorical", f"whole numbers with only {values}")
    if params.pruning != "none" and not candidate.named and _looks_like_identifier(sample):
        reason = f"it looks like an identifier ({values} in {sample.present:,} rows); name it to test it"
        return ColumnReport("left out", reason)
    return ColumnReport("categorical", f"{type_name(kind)} with {values}")


def _looks_like_identifier(sample: Sample) -> bool:
    alone = int(sample.stands_for()[sample.counts == 1].sum())
    thin = sample.distinct > _IDENTIFIER_VALUES and sample.present < _IDENTIFIER_ROWS_EACH * sample.distinct
    return thin or 2 * alone > sample.present + sample.nulls


def _check_categories(name: str, sample: Sample, params: Params) -> None:
    if not sample.is_complete or len(sample.values) > params.maxCategories:
        raise ID3Error(
            f"Column {name!r} has {_how_many(sample)} values, over maxCategories ({params.maxCategories:,}). "
            "Exclude it, make it coarser, or raise maxCategories."
        )


def _check_table_size(layout: Layout, features: list[Feature]) -> None:
    if layout.slots * layout.classes > _MOST_COUNTS_IN_A_NODE:
        widest = features[int(layout.widths.argmax())]
        raise ID3Error(
            f"{layout.slots:,} feature values times {layout.classes:,} classes is over the limit of "
            f"{_MOST_COUNTS_IN_A_NODE:,} counts a node. Exclude {widest.name!r}, which has the most values, "
            "or merge classes."
        )


def _how_many(sample: Sample) -> str:
    return f"{sample.distinct:,}" if sample.is_complete else f"about {float(f'{sample.distinct:.2g}'):,.0f}"
