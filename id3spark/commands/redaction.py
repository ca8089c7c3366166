"""Keeping secrets out of logs, reports and models."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

MASK = "***"
_NAME = r"pass(?:word|wd|phrase)|secret|token|credential|auth|signature|keyid|(?:sig|sas|key)(?![a-z])"
_SECRET_NAME = re.compile(rf"(?i:{_NAME}|[._-]p(?:wd|ass)$)|^p(?:wd|ass)$")  # ${PWD} is a folder.
_IN_A_URL = (
    re.compile(r"://[^\s/:@]*:(?!\d+/)([^\s@]+(?:@[^\s@/]*)*)@"),  # user:password@, not host:8020/model@ID
    re.compile(r"(?i)\bjdbc:oracle:\w+:[^\s/@]+/([^\s@]+)@"),
    re.compile(rf"(?i)[?&;][\w.-]*(?:{_NAME}|pwd)[\w.-]*=([^\s&;]+)"),
)
# Masking so short a text wherever it occurs would garble a message, and point the secret out.
_SHORTEST_SOUGHT = 4


class Secrets:
    """The secrets of one run: values whose names say so, and the passwords and tokens in URLs."""

    def __init__(self) -> None:
        self._values: set[str] = set()
        self._named: set[tuple[str, str]] = set()

    def __bool__(self) -> bool:
        return bool(self._values)

    def learn(self, value: Any) -> None:
        """Note the secrets in a text, a list of texts or a mapping of names to texts."""
        if isinstance(value, Mapping):
            named = {
                (name, text)
                for name, text in value.items()
                if text and text.lower() not in ("true", "false") and _SECRET_NAME.search(name)
            }
            self._named |= named
            self._values |= {text for _, text in named}
            self.learn(list(value.values()))
        elif isinstance(value, list):
            for item in value:
                self.learn(item)
        elif isinstance(value, str):
            name, _, assigned = value.removeprefix("--conf=").partition("=")
            if assigned and _SECRET_NAME.search(name) and re.fullmatch(r"\w[\w.-]*", name):
                self.learn({name: assigned})  # A word of a command line that may yet fail to parse.
            self._values.update(secret for pattern in _IN_A_URL for secret in pattern.findall(value))

    def hidden(self, value: Any) -> Any:
        """A text, or anything that JSON can hold, with the secrets masked."""
        if isinstance(value, Mapping):
            return {
                name: MASK if isinstance(item, str) and (name, item) in self._named else self.hidden(item)
                for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.hidden(item) for item in value]
        return self._masked(value) if isinstance(value, str) else value

    def _masked(self, text: str) -> str:
        spellings = {
            spelling
            for secret in self._values
            if len(secret) >= _SHORTEST_SOUGHT
            for spelling in (
                secret,
                quote(secret),
                quote(secret, safe=""),
                unquote(secret),
                repr(secret)[1:-1],
            )
        }
        for secret in sorted(spellings, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return without_url_secrets(text)


def without_url_secrets(text: str) -> str:
    """The text with the passwords and tokens of its URLs masked."""
    for pattern in _IN_A_URL:
        text = pattern.sub(_without_group, text)
    return text


def _without_group(found: re.Match[str]) -> str:
    return found.string[found.start() : found.start(1)] + MASK + found.string[found.end(1) : found.end()]
