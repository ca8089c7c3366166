"""A run's settings: its flags, over its config, over the defaults."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from id3spark.commands.arguments import parse
from id3spark.commands.config import read_config
from id3spark.commands.flags import COMMANDS
from id3spark.commands.redaction import Secrets
from id3spark.core.errors import ID3Error
from id3spark.lake.source import Source
from id3spark.lake.target import Target

_MAY_HOLD_SECRETS = ("var", "option", "output-option", "conf")
# Giving either of these takes the place of the other in a config.
_HOLDOUTS = {"holdout", "holdout-where"}


@dataclass(frozen=True)
class Settings:
    """`settings["max-depth"]` is the value of that flag."""

    command: str
    given: dict[str, Any]

    @staticmethod
    def read(arguments: Sequence[str], secrets: Secrets) -> "Settings":
        """The settings of a command line. `secrets` is told of every secret among them."""
        secrets.learn(list(arguments))
        command, flags = parse(arguments)

        def variable(name: str) -> str | None:
            value: str | None = flags.get("var", {}).get(name, os.environ.get(name))
            secrets.learn({name: value})
            return value

        layers = read_config(flags["config"], command, variable) if "config" in flags else []
        given: dict[str, Any] = {}
        for layer in [*layers, flags]:
            if layer.keys() & _HOLDOUTS:
                given = {name: value for name, value in given.items() if name not in _HOLDOUTS}
            for name, value in layer.items():
                given[name] = given.get(name, {}) | value if isinstance(value, dict) else value
                secrets.learn(value if name in _MAY_HOLD_SECRETS else str(value))
        return Settings(command, given)

    def __getitem__(self, name: str) -> Any:
        spec = COMMANDS[self.command].flags[name].spec
        return self.given.get(name, {} if spec.kind is dict else spec.default)

    def check_complete(self) -> None:
        """Refuse to run without a setting that the command needs."""
        for name, flag in COMMANDS[self.command].flags.items():
            if flag.required and not self[name]:
                raise ID3Error(f"{self.command} needs --{name} {flag.placeholder}: {flag.spec.doc}.")

    @property
    def params(self) -> dict[str, Any]:
        """The params that are set, by their names in Python."""
        flags = COMMANDS[self.command].flags
        return {param: value for name, value in self.given.items() if (param := flags[name].param)}

    @property
    def source(self) -> Source:
        return Source(
            self["input"],
            format=self["format"],
            delimiter=self["delimiter"],
            header=self["header"],
            skip_rows=self["skip-rows"],
            encoding=self["encoding"],
            where=self["where"],
            options=self["option"],
        )

    @property
    def target(self) -> Target:
        if self["partition"] and self.given.get("mode") == "error":
            raise ID3Error("--partition replaces its partition, which --mode error forbids. Leave one out.")
        return Target(
            self["output"],
            format=self["output-format"],
            mode=self["mode"],
            partition_by=tuple(self["partition-by"] or ()),
            partition=self["partition"],
            options=self["output-option"],
            allow_empty=self["allow-empty"],
        )
