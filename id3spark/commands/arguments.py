"""Reading the command line."""

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from id3spark.commands.flags import COMMANDS, Flag
from id3spark.core.errors import ID3Error, suggestion


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ID3Error(f"{message[0].upper()}{message[1:]}. See {self.prog} --help.")


def parse(arguments: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The command, and the checked value of each flag that is given."""
    parsed, unknown = _parser().parse_known_args(arguments)
    given = vars(parsed)
    command = given.pop("command")
    flags = COMMANDS[command].flags
    # What follows a misspelt flag may be a secret, so only the flag is repeated.
    for name in (word.partition("=")[0] for word in unknown if word.startswith("--")):
        raise ID3Error(f"{command} has no flag {name}. {suggestion(name, (f'--{known}' for known in flags))}")
    if unknown:
        raise ID3Error(
            "An argument belongs to no flag. Put quotes around a glob or a value with spaces; "
            f"see id3spark {command} --help."
        )
    for name, value in given.items():
        if flags[name].spec.kind is list:
            given[name] = ",".join(value)
    return command, {name: flags[name].value(value, f"--{name}") for name, value in given.items()}


def report_named_in(arguments: Sequence[str]) -> str | None:
    """The value of --report, even among flags that make no sense."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("--report", nargs="?")
    named: str | None = parser.parse_known_args(arguments)[0].report
    return named


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="id3spark", description="Exact, readable ID3 decision trees on Apache Spark.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in COMMANDS.items():
        needed = (f"--{flag.name} {flag.placeholder}" for flag in command.flags.values() if flag.required)
        subparser = commands.add_parser(
            name,
            usage=f"id3spark {name} {' '.join(needed)} [flags]",
            help=command.doc,
            description=f"{command.doc.capitalize()}.",
            allow_abbrev=False,
        )
        for title, flags in command.groups.items():
            group = subparser.add_argument_group(title)
            for flag in flags:
                group.add_argument(*(f"--{spelling}" for spelling in flag.names), **_declaration(flag))
    return parser


def _declaration(flag: Flag) -> dict[str, Any]:
    spec = flag.spec
    default = "" if spec.default is None or spec.default is False else f" (default: {spec.default})"
    # Without a default, a flag that is not given leaves the config's value alone.
    common = {"dest": flag.name, "default": argparse.SUPPRESS, "help": spec.doc.replace("%", "%%") + default}
    if spec.kind is bool:
        return common | {"action": argparse.BooleanOptionalAction}
    action = "append" if spec.kind in (list, dict) else "store"
    return common | {"action": action, "metavar": "|".join(spec.choices) or flag.placeholder}
