"""Every param, once. Spark ML's params, the commands' flags and `fit_local` are all made from these."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, Self

from id3spark.core.errors import ID3Error, some, suggestion

FEWEST_ROWS_TO_WEIGH = 100  # Under this, evidence pruning gives way to the textbook tree.

Label = str | bool | int | float


@dataclass(frozen=True)
class Spec:
    """What a param means and which values it takes."""

    doc: str
    kind: type  # str, bool, int, float, list (of column names) or object (a label)
    default: Any = None
    choices: tuple[str, ...] = ()
    least: float = 0
    most: float = math.inf

    def checked(self, name: str, value: Any) -> Any:
        """The value in its plain Python form, or an ID3Error that says what the param takes."""
        if hasattr(value, "tolist"):  # NumPy scalars and arrays, and pandas indexes
            value = value.tolist()
        if value is None and self.default is None:
            return None
        if self.kind is list:
            names = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [None]
            valid, wanted = all(isinstance(n, str) for n in names), "a list of column names"
            value = names if valid else value
        elif self.kind in (int, float):
            number, noun = (Integral, "a whole number") if self.kind is int else (Real, "a number")
            valid = isinstance(value, number) and not isinstance(value, bool)
            valid = valid and self.least <= value <= self.most
            wanted = f"{noun} from {self.least} " + ("up" if self.most == math.inf else f"to {self.most}")
            value = self.kind(value) if valid else value
        elif self.choices:
            valid, wanted = value in self.choices, f"one of {some(self.choices)}"
        elif self.kind is object:
            valid, wanted = isinstance(value, Label), "one of the label's values"
        else:
            valid, wanted = isinstance(value, self.kind), "True or False" if self.kind is bool else "a string"
        if not valid:
            raise ID3Error(f"{name} is {value!r}. Set it to {wanted}.")
        return value


def _param(doc: str, kind: type, default: Any = None, **limits: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(doc, kind, default, **limits)})


@dataclass(frozen=True)
class _Group:
    @classmethod
    def specs(cls) -> dict[str, Spec]:
        """Each param's description, by name."""
        return {param.name: param.metadata["spec"] for param in fields(cls)}

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Checked params. An unknown name is an error."""
        specs = cls.specs()
        for name in values.keys() - specs.keys():
            raise ID3Error(f"There is no param {name!r}. {suggestion(name, specs)}")
        return cls(**{name: specs[name].checked(name, value) for name, value in values.items()})


@dataclass(frozen=True)
class ScoringParams(_Group):
    """The params that scoring reads."""

    positiveLabel: Label | None = _param("the class that `threshold` is about", object)
    threshold: float | None = _param("predict positiveLabel from this probability up", float, most=1)
    predictionCol: str = _param("output: the predicted label", str, "prediction")
    probabilityCol: str = _param("output: the probability of each class; '' for none", str, "probability")
    leafCol: str | None = _param("output: the number of the node reached", str)
    reasonCol: str | None = _param("output: the rule of that node, in words", str)
    unseenCol: str | None = _param("output: the column whose value had no branch", str)

    def outputs(self) -> dict[str, str]:
        """The name of each output column that is on, by its role."""
        roles = ("prediction", "probability", "leaf", "reason", "unseen")
        return {role: name for role in roles if (name := getattr(self, f"{role}Col"))}


@dataclass(frozen=True)
class Params(ScoringParams):
    """The params of training. The model takes over those that scoring reads."""

    labelCol: str = _param("the column of classes: strings, booleans or whole numbers", str, "label")
    featureCols: list[str] | None = _param("the columns to test; by default, every other column", list)
    excludeCols: list[str] | None = _param("columns not to test", list)
    categoricalCols: list[str] | None = _param("columns that get a branch for each value", list)
    numericCols: list[str] | None = _param("columns that are split at thresholds", list)
    weightCol: str | None = _param("the column of row weights", str)
    weightKind: str = _param(
        "relative weights have no scale; with counts, weight 3 is the row three times",
        str,
        "relative",
        choices=("relative", "counts"),
    )
    criterion: str = _param("how splits are ranked", str, "gain", choices=("gain", "gain_ratio"))
    pruning: str = _param(
        "evidence refuses splits that the counts do not support; none is textbook ID3",
        str,
        "evidence",
        choices=("evidence", "none"),
    )
    groupValues: bool = _param("let values that behave alike share a branch", bool, False)
    minInfoGain: float = _param("the least information gain of a split, in bits", float, 0.0)
    maxDepth: int | None = _param("the most tests on a path from the root", int)
    minInstancesPerNode: int = _param("the fewest rows in any branch of a split", int, 1, least=1)
    maxBins: int = _param(
        "the most intervals that an ordered column is cut into", int, 256, least=2, most=65536
    )
    maxCategories: int = _param("refuse a categorical column with more values", int, 1_000_000, least=1)
    maxClasses: int = _param("refuse a label with more values", int, 1_000, least=1)
    maxNodes: int = _param("refuse to grow more nodes, counted before pruning", int, 10_000_000, least=1)
    maxMemoryInMB: float = _param("the memory for one task's count tables", float, 256.0, least=0.001)
    maxLocalRows: int | None = _param(
        "finish a node of at most this many rows in one task; 0: never; by default, sized to the table",
        int,
    )
