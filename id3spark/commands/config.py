"""Reading a TOML config. Its top-level keys are for every command that has them; a table is for one."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from id3spark.commands.flags import COMMANDS, Flag
from id3spark.core.errors import ID3Error, suggestion

_VARIABLE = re.compile(r"\$(\$?)\{([^}]*)\}")
_FLAGS_ONLY = ("config", "var")


def read_config(path: str, command: str, variable: Callable[[str], str | None]) -> list[dict[str, Any]]:
    """The checked settings for a command: those at the top, then its own. `variable` fills in ${NAME}."""
    top = _load(path)
    # `promote` is a command's table, or else the switch of `train`.
    tables = {name: top.pop(name) for name in COMMANDS if isinstance(top.get(name), dict)}
    _check_keys(top, {name: flag for c in COMMANDS.values() for name, flag in c.flags.items()}, path)
    for name, table in tables.items():
        _check_keys(table, COMMANDS[name].flags, f"[{name}] of {path}")

    def filled(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if not (value := variable(found[2])):
            raise ID3Error(
                f"{path} needs ${{{found[2]}}}, which is {'empty' if value == '' else 'not set'}. "
                f"Pass --var {found[2]}=VALUE, or set it in the environment."
            )
        return value

    flags = COMMANDS[command].flags
    return [
        dict(
            _setting(key, _substituted(value, filled), flags, path)
            for key, value in table.items()
            if key in _keys(flags)
        )
        for table in (top, tables.get(command, {}))
    ]


def _load(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ID3Error(f"The config {path} cannot be read: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise ID3Error(f"The config {path} is not TOML in UTF-8: {error}. Mend it.") from None


def _keys(flags: Mapping[str, Flag]) -> list[str]:
    negated = [f"no-{name}" for name, flag in flags.items() if flag.spec.kind is bool]
    return [name for name in [*flags, *negated] if name not in _FLAGS_ONLY]


def _check_keys(table: Mapping[str, Any], flags: Mapping[str, Flag], place: str) -> None:
    for key, value in table.items():
        if key not in _keys(flags):
            known = [*_keys(flags), *(COMMANDS if isinstance(value, dict) else ())]
            raise ID3Error(f"There is no key {key!r}, which is in {place}. {suggestion(key, known)}")


def _setting(key: str, given: Any, flags: Mapping[str, Flag], path: str) -> tuple[str, Any]:
    flag = flags[key.removeprefix("no-")]
    value = flag.value(given, f"{key} in {path}")
    return flag.name, not value if key.startswith("no-") else value


def _substituted(value: Any, filled: Callable[[re.Match[str]], str]) -> Any:
    """Variables are filled in after parsing, so that their values cannot change the file's structure."""
    if isinstance(value, dict):
        return {key: _substituted(item, filled) for key, item in value.items()}
    if isinstance(value, list):
        return [_substituted(item, filled) for item in value]
    return _VARIABLE.sub(filled, value) if isinstance(value, str) else value
