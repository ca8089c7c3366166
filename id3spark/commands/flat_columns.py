"""The columns that `score` writes. None is an array, so every sink can hold them."""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.commands.settings import Settings
from id3spark.core.data.names import ColumnNames, folded, unused_name
from id3spark.core.data.values import as_text
from id3spark.core.errors import ID3Error
from id3spark.core.model.tree import Tree
from id3spark.core.params import ScoringParams
from id3spark.spark.columns import by_name
from id3spark.spark.scoring import score


@dataclass(frozen=True)
class FlatColumns:
    tree: Tree
    version: str  # As saved: under another threshold, the tree itself has another ID.
    kept: list[str]  # The input's columns that are written.
    read: list[str]  # Those, and the ones that the tree tests.
    outputs: list[tuple[str, str | int]]  # Each name, with its role or the position of its class.
    prefix: str  # Of the working columns, which cannot have their own names beside the tested columns.

    @staticmethod
    def of(names: list[str], tree: Tree, version: str, settings: Settings) -> "FlatColumns":
        """Choose the columns for a table with these names."""
        known = ColumnNames(names)
        wanted = names if settings["keep"] is None else settings["keep"]
        wanted = [*wanted, *(name for name in settings["partition-by"] or () if name in known)]
        kept = list(dict.fromkeys(names[known.position(name, "named in --keep")] for name in wanted))
        tested = [names[position] for position in tree.find_columns(names)]
        outputs = _outputs(tree, settings)
        if clash := ColumnNames([*kept, *settings["partition"]]).first_clash(name for name, _ in outputs):
            raise ID3Error(
                f"The output would have two columns named {clash!r}. Leave the input's out with --keep, or "
                "rename ours with --prediction-col, --confidence-col, --reason-col and the like."
            )
        prefix = unused_name("_scored", (name.partition(":")[0] for name in names)) + ":"
        return FlatColumns(tree, version, kept, list(dict.fromkeys([*kept, *tested])), outputs, prefix)

    @property
    def leaf(self) -> str:
        """The column of `scored` that holds the node reached."""
        return f"{self.prefix}leaf"

    def scored(self, frame: DataFrame) -> DataFrame:
        """All that the report and the output need, and no more, since it is to be cached."""
        roles = {"prediction", "leaf"}
        for _, role in self.outputs:
            roles.add("probability" if isinstance(role, int) or role == "confidence" else role)
        working = {role: self.prefix + role for role in sorted(roles - {"model-id"})}
        frame = score(frame.select(*map(by_name, self.read)), self.tree, working)
        values = [
            self._value(frame, role).alias(f"{self.prefix}{index}")
            for index, (_, role) in enumerate(self.outputs)
        ]
        return frame.select(*map(by_name, [*self.read, self.leaf]), *values)

    def output(self, scored: DataFrame) -> DataFrame:
        """What is written."""
        values = (
            by_name(f"{self.prefix}{index}").alias(name) for index, (name, _) in enumerate(self.outputs)
        )
        return scored.select(*map(by_name, self.kept), *values)

    def _value(self, frame: DataFrame, role: str | int) -> Column:
        probabilities, prediction = by_name(f"{self.prefix}probability"), f"{self.prefix}prediction"
        if isinstance(role, int):
            return probabilities[role]
        if role == "model-id":
            return F.lit(self.version)
        if role != "confidence":
            return by_name(self.prefix + role)
        if self.tree.threshold is None:
            return F.array_max(probabilities)
        kind = frame.schema[prediction].dataType
        classes = F.array(*(F.lit(value).cast(kind) for value in self.tree.classes))
        return probabilities[F.call_function("array_position", classes, by_name(prediction)).cast("int") - 1]


def _outputs(tree: Tree, settings: Settings) -> list[tuple[str, str | int]]:
    """Names that were set in training hold, unless this run sets others."""
    trained = {name: value for name, value in tree.params.items() if name in ScoringParams.specs()}
    named = ScoringParams.of(trained | settings.params).outputs()
    if settings["reason"]:
        named.setdefault("reason", "reason")
    stem = named.pop("probability", "probability")
    named |= {"confidence": settings["confidence-col"], "model-id": settings["model-id-col"]}
    by_class = _probability_names(stem, tree) if settings["probabilities"] else []
    outputs: list[tuple[str | None, str | int]] = [
        *((named.get(role), role) for role in ("prediction", "confidence")),
        *((name, position) for position, name in enumerate(by_class)),
        *((named.get(role), role) for role in ("reason", "leaf", "unseen", "model-id")),
    ]
    return [(name, role) for name, role in outputs if name]


def _probability_names(stem: str, tree: Tree) -> list[str]:
    names = [f"{stem}_{as_text(value)}" for value in tree.classes]
    if len(set(folded(names))) < len(names):  # Spark cannot tell "Yes" from "yes" in a name.
        return [f"{stem}_{position}_{as_text(value)}" for position, value in enumerate(tree.classes)]
    return names
