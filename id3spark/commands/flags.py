"""Every flag of every command, once. The command line and config files are both read by this table."""

import csv
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from id3spark.core.errors import ID3Error
from id3spark.core.params import Params, ScoringParams, Spec

_SHORT_NAMES = {
    "labelCol": "label",
    "featureCols": "features",
    "excludeCols": "exclude",
    "categoricalCols": "categorical",
    "numericCols": "numeric",
}
# Params whose meaning is a little different in a command.
_PARAM_DOCS = {
    "labelCol": "the column of classes; by default, the last column of a single CSV file",
    "categoricalCols": "columns that get a branch for each value, or all",
    "probabilityCol": "output: how the names of the --probabilities columns begin",
}
_PLACEHOLDERS: dict[type, str] = {int: "N", float: "X", list: "A,B", dict: "KEY=VALUE", object: "CLASS"}


@dataclass(frozen=True)
class Flag:
    """A setting. One of kind `dict` is repeated as KEY=VALUE, or is a table in a config."""

    names: tuple[str, ...]  # Without the dashes.
    spec: Spec
    placeholder: str
    param: str | None = None  # The param that it sets.
    required: bool = False

    @property
    def name(self) -> str:
        return self.names[0]

    def value(self, given: Any, called: str) -> Any:
        """The checked value of a flag's text or of a config's value. `called` names it in an error."""
        kind = self.spec.kind
        if kind is dict:
            return _pairs(given, called, self.placeholder)
        if isinstance(given, str) and kind is list:
            given = next(csv.reader([given.replace("\n", " ")], skipinitialspace=True), [])
        elif isinstance(given, str) and kind is bool:
            given = {"true": True, "false": False}.get(given.lower(), given)
        elif isinstance(given, str) and kind in (int, float):
            with suppress(ValueError):  # The check below says what it takes.
                given = kind(given)
        return self.spec.checked(called, given)


def _pairs(given: Any, called: str, placeholder: str) -> dict[str, str]:
    if isinstance(given, Mapping):
        return _flattened(given)
    items = [str(item).partition("=") for item in (given if isinstance(given, list) else [given])]
    if placeholder == "METRIC=X":  # A class such as <=50K can be part of a metric's name.
        items = ["".join(item).rpartition("=") for item in items]
    if not all(key and equals for key, equals, _ in items):
        raise ID3Error(f"A value of {called} is incomplete. Write it as {placeholder}.")
    return {key.strip(): value for key, _, value in items}


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """TOML reads `spark.driver.memory = "4g"` as nested tables."""
    flat: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            flat |= _flattened(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = str(value).lower() if isinstance(value, bool) else str(value)
    return flat


def _flag(name: str, doc: str, kind: type = str, default: Any = None, shown: str = "", **limits: Any) -> Flag:
    return Flag((name,), Spec(doc, kind, default, **limits), shown or _PLACEHOLDERS.get(kind, "COL"))


def _needed(name: str, doc: str, shown: str) -> Flag:
    return replace(_flag(name, doc, shown=shown), required=True)


def _param_flag(param: str, spec: Spec) -> Flag:
    kebab = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", param).lower()
    names = (_SHORT_NAMES[param], kebab) if param in _SHORT_NAMES else (kebab,)
    default = None if param == "labelCol" else spec.default
    spec = replace(spec, doc=_PARAM_DOCS.get(param, spec.doc), default=default)
    return Flag(names, spec, _PLACEHOLDERS.get(spec.kind, "COL"), param)


PARAM_FLAGS = {param: _param_flag(param, spec) for param, spec in Params.specs().items()}

_INPUT = _needed("input", "a path, a glob or table:catalog.db.name", "SRC")
_MODEL = _needed("model", "a model folder, or DIR@ID for one version", "DIR")
_READING = [
    _flag("format", "parquet, orc, csv, json, delta or iceberg, if the input does not tell", shown="F"),
    _flag("delimiter", r"what separates a CSV file's cells, such as ; or \t", shown="C"),
    _flag("header", "whether a CSV file's first row names its columns", bool, True),
    _flag("skip-rows", "lines above a CSV file's header", int, 0),
    _flag("encoding", "a CSV file's encoding, if not UTF-8", shown="E"),
    _flag("where", "read only the rows that meet this Spark SQL condition", shown="SQL"),
    _flag("option", "an option of Spark's reader", dict),
]
_GATES = [
    _flag("min", "exit 3 and publish nothing if this figure is lower", dict, shown="METRIC=X"),
    _flag("max", "exit 3 and publish nothing if this figure is higher", dict, shown="METRIC=X"),
]
_RUNNING = [
    _flag("config", "a TOML file whose keys are these flags; flags win", shown="FILE"),
    _flag("var", "a value for ${NAME} in the config; it wins over the environment", dict, shown="NAME=VALUE"),
    _flag("report", "write the run as JSON, even if it fails", shown="FILE"),
    _flag("conf", "a Spark setting", dict),
    _flag("verbose", "show Spark's own log", bool, False),
]
_TRAIN = [
    _INPUT,
    _needed("model", "the model folder to save in", "DIR"),
    _flag("mode", "overwrite adds a version to a model", str, "error", choices=("error", "overwrite")),
    _flag("holdout", "measure the tree on this share of the rows, kept from training", float, most=1),
    _flag("holdout-where", "the same, on the rows that meet this Spark SQL condition", shown="SQL"),
    _flag("promote", "whether the new version goes live", bool, True),
    _flag("keep-versions", "how many versions to keep besides a live one; by default 10", int, least=1),
]
_SCORE = [
    _INPUT,
    _MODEL,
    _needed("output", "a folder or table:catalog.db.name", "DST"),
    _flag("output-format", "parquet, orc, csv, json, delta or iceberg", shown="F"),
    _flag("output-option", "an option of Spark's writer", dict),
    _flag("mode", "error, overwrite, append or replace-partitions", str, "error", "MODE"),
    _flag("partition", "stamp the rows with this value, and replace that partition", dict, shown="COL=VALUE"),
    _flag("partition-by", "partition the output by these columns", list),
    _flag("allow-empty", "take no rows for a result, which empties the --partition", bool, False),
    _flag("keep", "the input's columns to write; by default, all", list),
    _flag("probabilities", "add a column for each class's probability", bool, False),
    _flag("reason", "add each row's rule, in words", bool, False),
    _flag("confidence-col", "output: the predicted class's probability; '' for none", str, "confidence"),
    _flag("model-id-col", "output: the ID of the model's version"),
]
_EVALUATE = [
    _INPUT,
    _MODEL,
    _flag("against", "the model to beat: exit 3 if --model is worse", shown="DIR"),
    _flag("metric", "the figure by which --against judges; by default, accuracy", shown="METRIC"),
    _flag("label", "the column of true classes; by default, the one in training"),
    _flag("weight-col", "the column of row weights; by default, the one in training; '' for none"),
]
_VIEWS = ("text", "info", "rules", "dict", "sql", "dot", "svg", "html")
_SHOW = [
    _MODEL,
    _flag("as", "what to print", str, "text", choices=_VIEWS),
    _flag("depth", "text, dot, svg: how many levels to show", int),
    _flag("dialect", "sql: whose SQL to write; by default, Spark's", choices=("spark", "duckdb")),
    _flag("class", "rules: only those that predict this class", object),
    _flag("top", "rules: how many to show", int, least=1),
    _flag("min-rows", "rules: only those with this many training rows", int),
    _flag("sort", "rules: their order", choices=("rows", "confidence", "lift")),
]
_DECISION = [PARAM_FLAGS["positiveLabel"], PARAM_FLAGS["threshold"]]
_SCORING = [PARAM_FLAGS[param] for param in ScoringParams.specs()]


@dataclass(frozen=True)
class Command:
    doc: str
    groups: dict[str, list[Flag]]

    @property
    def flags(self) -> dict[str, Flag]:
        """The flags by each of their names."""
        return {name: flag for group in self.groups.values() for flag in group for name in flag.names}


_ON_A_TABLE = {"reading": _READING, "gates": _GATES, "running": _RUNNING}
COMMANDS = {
    "train": Command(
        "grow a tree from a table, and save it",
        {"train": _TRAIN, "params": list(PARAM_FLAGS.values()), **_ON_A_TABLE},
    ),
    "score": Command("write a table's predictions", {"score": _SCORE, "params": _SCORING, **_ON_A_TABLE}),
    "evaluate": Command(
        "measure a model on rows whose labels are known",
        {"evaluate": _EVALUATE, "params": _DECISION, **_ON_A_TABLE},
    ),
    "show": Command("print a tree, its rules or its versions", {"show": _SHOW, "running": _RUNNING}),
    "promote": Command(
        "make a version live, or roll back to one",
        {"promote": [_needed("model", "the version", "DIR@ID")], "running": _RUNNING},
    ),
}


def with_flag_names(message: str) -> str:
    """A message from the library, with params called by their flags. Quoted names are the user's own."""
    return re.sub(
        r"(?<![\w'/-])[a-z]+(?:[A-Z][a-z]*)+(?![\w'/])",
        lambda word: f"--{PARAM_FLAGS[word[0]].name}" if word[0] in PARAM_FLAGS else word[0],
        message,
    )
