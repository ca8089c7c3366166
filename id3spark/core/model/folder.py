"""A model folder: versions that never change, and records that say which is live.

Each save writes to folders of its own, the record last, so neither a crash nor another save can damage it.
"""

import hashlib
import json
import re
import secrets
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any

from id3spark.core.errors import ID3Error, some
from id3spark.core.model.files import Files

FORMAT = 1
KEEP_VERSIONS = 10
_ID_LENGTH = 12
_RECORD = re.compile(r"(records/\d{10}-[0-9a-f]{8})/part-[^/]*")
_VERSION = re.compile(r"versions/[0-9a-f]{12}-[0-9a-f]{8}/part-[^/]*")
_ATTEMPTS = 5


@dataclass(frozen=True)
class Version:
    """One saved tree, as its record describes it."""

    id: str
    sha256: str
    folder: str
    saved_at: str
    live: bool
    info: dict[str, Any]  # params, summary, and whatever the saver adds: source, filter, metrics


def split_version(location: str) -> tuple[str, str | None]:
    """`DIR@ID` as (DIR, ID), and `DIR` as (DIR, None)."""
    found = re.fullmatch(rf"(.+)@([0-9a-f]{{{_ID_LENGTH}}})", location)
    return (found[1], found[2]) if found else (location, None)


def version_id(document: str) -> str:
    return _checksum(document)[:_ID_LENGTH]


class ModelFolder:
    def __init__(self, files: Files) -> None:
        self.files = files

    def versions(self) -> list[Version]:
        """The versions, last saved or promoted first. At most one is live."""
        return _distinct(self._records(self.files.paths()))

    def read(self, wanted: str | None = None) -> tuple[Version, str]:
        """A version, by default the live one, and its document."""
        paths = self.files.paths()
        for _ in range(_ATTEMPTS):
            try:
                return self._read(paths, wanted)
            except ID3Error:  # A save may have retired that version since the listing.
                if paths == (paths := self.files.paths()):
                    raise
        return self._read(paths, wanted)

    def check_writable(self, overwrite: bool) -> None:
        """Refuse, before any work, what `save` would refuse."""
        root, paths = self.files.root, self.files.paths()
        if split_version(root)[1]:
            raise ID3Error(f"{root} names one version, which never changes. Save to the folder without @ID.")
        if not self._records(paths):
            if foreign := [path or root for path in paths if not _VERSION.fullmatch(path)]:
                raise ID3Error(
                    f"{root} is not a model folder: it holds {some(foreign, 3)}. Choose another path."
                )
        elif not overwrite:
            raise ID3Error(
                f"A model exists at {root}. Choose another path, or add a version with --mode overwrite "
                "(in Python, with overwrite)."
            )

    def save(
        self,
        document: str,
        info: dict[str, Any],
        *,
        overwrite: bool = False,
        promote: bool = True,
        keep: int = KEEP_VERSIONS,
    ) -> Version:
        """Add a version, then retire all but the latest `keep` and the live one."""
        self.check_writable(overwrite)
        now = datetime.now(UTC).isoformat(timespec="seconds")
        return self._add(
            Version(version_id(document), _checksum(document), "", now, promote, info), document, keep
        )

    def promote(self, wanted: str) -> Version:
        """Make a version live. It is written again, so a save that is retiring it meanwhile does no harm."""
        version, document = self.read(wanted)
        return self._add(replace(version, live=True), document, None)

    def _add(self, version: Version, document: str, keep: int | None) -> Version:
        nonce = secrets.token_hex(4)
        version = replace(version, folder=f"versions/{version.id}-{nonce}")
        self.files.write(version.folder, document)
        records = self._records(self.files.paths())
        number = 1 + max((int(name.removeprefix("records/")[:10]) for name in records), default=0)
        name, body = f"records/{number:010}-{nonce}", {"format": FORMAT, **asdict(version)}
        self.files.write(name, json.dumps({"sha256": _checksum(json.dumps(body)), "record": body}))
        self._retire({name: version, **records}, keep)
        return version

    def _retire(self, records: dict[str, Version | None], keep: int | None) -> None:
        readable = {name: version for name, version in records.items() if version}
        kept = {version.folder for version in _distinct(records)[:keep]}
        kept.update([version.folder for version in readable.values() if version.live][:1])
        for name, version in reversed(readable.items()):
            if version.folder not in kept:
                self.files.remove(name)
                self.files.remove(version.folder)

    def _read(self, paths: list[str], wanted: str | None) -> tuple[Version, str]:
        root, records = self.files.root, self._records(paths)
        if not records:
            raise ID3Error(f"There is no model at {root}. Check the path, and that any ID after @ is whole.")
        versions = _distinct(records)
        found = [version for version in versions if (version.id == wanted if wanted else version.live)]
        choices = (
            f"{root}@ID, with ID from {some(version.id for version in versions)}" if versions else "a backup"
        )
        if not found and None in records.values():
            raise ID3Error(f"A record of the model at {root} is damaged. Train again, or promote {choices}.")
        if not found:
            missing = f"version {wanted}" if wanted else "live version"
            raise ID3Error(f"The model at {root} has no {missing}. Use or promote {choices}.")
        parts = sorted(path for path in paths if path.startswith(f"{found[0].folder}/"))
        contents = self.files.read(parts)
        document = b"".join(contents.get(part, b"") for part in parts).replace(b"\n", b"")
        if hashlib.sha256(document).hexdigest() != found[0].sha256:
            raise ID3Error(
                f"Version {found[0].id} of the model at {root} is damaged: it fails its checksum. "
                f"Restore it, train again, or promote another version ({choices})."
            )
        return found[0], document.decode()

    def _records(self, paths: list[str]) -> dict[str, Version | None]:
        """The records by folder, newest first. None stands for a damaged one."""
        folders = {
            path: found[1] for path in sorted(paths, reverse=True) if (found := _RECORD.fullmatch(path))
        }
        contents = self.files.read(list(folders)) if folders else {}
        return {name: self._parse(contents[path]) for path, name in folders.items() if path in contents}

    def _parse(self, content: bytes) -> Version | None:
        try:
            saved = json.loads(content)
            body, intact = saved["record"], saved["sha256"] == _checksum(json.dumps(saved["record"]))
            number = int(body.pop("format"))
        except (ValueError, KeyError, TypeError, AttributeError):
            return None
        if intact and number > FORMAT:
            raise ID3Error(
                f"The model at {self.files.root} has format {number}, and this id3spark reads formats up to "
                f"{FORMAT}. Upgrade id3spark."
            )
        return Version(**body) if intact else None


def _distinct(records: dict[str, Version | None]) -> list[Version]:
    """Each version's newest record. A damaged record hides which is live: it may have promoted another."""
    deciding = next((version for version in records.values() if version is None or version.live), None)
    newest: dict[str, Version] = {}
    for version in filter(None, records.values()):
        newest.setdefault(
            version.id, replace(version, live=deciding is not None and version.id == deciding.id)
        )
    return list(newest.values())


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
