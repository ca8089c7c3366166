"""The names of the figures, which are known before any row is read, and how figures are written out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from id3spark.core.data.values import as_text
from id3spark.core.model.parts import TreeParts

OVERALL = ("rows", "accuracy", "baseline", "log_loss", "auc", "macro_f1")
BY_CLASS = ("precision", "recall", "f1")
_LOWER_IS_BETTER = ("log_loss", "changed", "unseen_rate", "drift")


def evaluation_figure_names(classes: Sequence[Any]) -> list[str]:
    """The figures that every `Evaluation` of a model with these classes has."""
    overall = [name for name in OVERALL if name != "auc" or len(classes) == 2]
    return overall + [f"{measure}.{as_text(value)}" for value in classes for measure in BY_CLASS]


def scoring_figure_names(tree: TreeParts) -> list[str]:
    """The figures of a `ScoringReport` for this tree."""
    names = ["rows", *(f"share.{as_text(value)}" for value in tree.classes)]
    for measure in ("unseen_rate", "drift"):
        names += [measure, *(f"{measure}.{feature.name}" for feature in tree.features)]
    return names


def higher_is_better(name: str) -> bool:
    """Whether the larger value of this figure is the better one."""
    return name.removeprefix("live.").partition(".")[0] not in _LOWER_IS_BETTER


def for_json(figures: Mapping[str, float]) -> dict[str, float | None]:
    """JSON has no NaN, so a figure that is undefined becomes null."""
    return {name: None if math.isnan(value) else value for name, value in figures.items()}


def shown(value: float) -> str:
    """A count with separators, any other figure to four places."""
    if isinstance(value, int):
        return f"{value:,}"
    return "undefined" if math.isnan(value) else f"{value:,.4f}"


def table(rows: Iterable[Sequence[str | float]]) -> str:
    """Aligned columns: the first to the left, the others to the right."""
    cells = [[_on_one_line(cell) if isinstance(cell, str) else shown(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in cells)


def _on_one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)
