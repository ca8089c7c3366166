"""A model folder: versions that never change, and records that say which is live.

Each save writes to folders of its own, the record last, so neither a crash nor another save can damage it.
A record is removed only for a newer one, so saves at once cannot each count on what the other removes.
"""

import hashlib
import json
import re
import secrets
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any

from id3spark.core.errors import ID3Error, some
from id3spark.core.model.files import Files

FORMAT = 1
KEEP_VERSIONS = 10
ID_LENGTH = 12
_RECORD = re.compile(r"(records/\d{10}-[0-9a-f]{8})/part-[^/]*")
_VERSION = re.compile(r"versions/[0-9a-f]{12}-[0-9a-f]{8}/part-[^/]*")


@dataclass(frozen=True)
class Version:
    """One saved tree, as its record describes it."""

    id: str
    sha256: str
    folder: str
    saved_at: str
    live: bool
    promoted_at: str | None  # When it last went live.
    format: int
    info: dict[str, Any]  # params, summary, and whatever the saver adds: source, filter, metrics


Records = dict[str, Version | None]  # By folder, newest first. None stands for a damaged one.


def split_version(location: str) -> tuple[str, str | None]:
    """`DIR@ID` as (DIR, ID), and `DIR` as (DIR, None)."""
    found = re.fullmatch(rf"(.+)@([0-9a-f]{{{ID_LENGTH}}})", location)
    return (found[1], found[2]) if found else (location, None)


class ModelFolder:
    def __init__(self, files: Files) -> None:
        self.files = files

    def versions(self) -> list[Version]:
        """The versions, last saved or promoted first. At most one is live."""
        return _distinct(self._look()[1])

    def read(self, wanted: str | None = None) -> tuple[Version, str]:
        """A version, by default the live one, and its document."""
        while True:
            paths, records = self._look()
            try:
                return self._read(paths, records, wanted)
            except ID3Error:  # A save may have retired that version since.
                if _own(self.files.paths()) == _own(paths):
                    raise

    def check_writable(self, overwrite: bool) -> None:
        """Refuse, before any work, what `save` would refuse."""
        root, (paths, records) = self.files.root, self._look()
        if split_version(root)[1]:
            raise ID3Error(f"{root} names one version, which never changes. Save to the folder without @ID.")
        if not records:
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
        tree_id: str,
        document: str,
        info: dict[str, Any],
        *,
        overwrite: bool = False,
        promote: bool = True,
        keep: int = KEEP_VERSIONS,
    ) -> Version:
        """Add a version, then retire all but the latest `keep` and the live one."""
        self.check_writable(overwrite)
        now = _now()
        version = Version(
            tree_id, _checksum(document), "", now, promote, now if promote else None, FORMAT, info
        )
        return self._add(version, document, keep)

    def promote(self, wanted: str) -> Version:
        """Make a version live. It is written again, so a save that is retiring it meanwhile does no harm."""
        version, document = self.read(wanted)
        return self._add(replace(version, live=True, promoted_at=_now()), document, None)

    def _add(self, version: Version, document: str, keep: int | None) -> Version:
        nonce = secrets.token_hex(4)
        version = replace(version, folder=f"versions/{version.id}-{nonce}")
        self.files.write(version.folder, document)
        _, records = self._look()
        promotions = {other.id: other.promoted_at for other in _distinct(records)}
        version = replace(version, promoted_at=version.promoted_at or promotions.get(version.id))
        number = 1 + max((int(name.removeprefix("records/")[:10]) for name in records), default=0)
        name, body = f"records/{number:010}-{nonce}", asdict(version)
        self.files.write(name, json.dumps({"sha256": _checksum(json.dumps(body)), "record": body}))
        self._retire({name: version, **records}, keep)
        return version

    def _retire(self, records: Records, keep: int | None) -> None:
        readable = {name: version for name, version in records.items() if version}
        newest: dict[str, str] = {}
        for version in readable.values():
            newest.setdefault(version.id, version.folder)
        kept = set(list(newest.values())[:keep])
        kept.update([version.folder for version in readable.values() if version.live][:1])
        for name, version in reversed(readable.items()):
            if version.folder not in kept:
                self.files.remove(name)
                self.files.remove(version.folder)

    def _read(self, paths: list[str], records: Records, wanted: str | None) -> tuple[Version, str]:
        root = self.files.root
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
        if found[0].format > FORMAT:
            raise ID3Error(
                f"Version {found[0].id} of the model at {root} has format {found[0].format}, and this "
                f"id3spark reads formats up to {FORMAT}. Upgrade id3spark."
            )
        parts = sorted(path for path in paths if path.startswith(f"{found[0].folder}/"))
        contents = self.files.read(parts)
        document = b"".join(contents.get(part, b"") for part in parts).replace(b"\n", b"")
        if hashlib.sha256(document).hexdigest() != found[0].sha256:
            raise ID3Error(
                f"Version {found[0].id} of the model at {root} is damaged: it fails its checksum. "
                f"Restore it, train again, or promote another version ({choices})."
            )
        return found[0], document.decode()

    def _look(self) -> tuple[list[str], Records]:
        """The paths and records as they stood at one moment.

        While a save runs, a listing can miss both the record that goes and the one that replaces it, which
        would make an older version seem live. So this reads until the listings before and after agree.
        """
        paths = self.files.paths()
        while True:
            records, after = self._records(paths), self.files.paths()
            if _own(after) == _own(paths):
                return paths, records
            paths = after

    def _records(self, paths: list[str]) -> Records:
        folders = {
            path: found[1] for path in sorted(paths, reverse=True) if (found := _RECORD.fullmatch(path))
        }
        contents = self.files.read(list(folders)) if folders else {}
        return {name: _parse(contents[path]) for path, name in folders.items() if path in contents}


def _own(paths: list[str]) -> set[str]:
    """What saves write. Another program's busy folder must not keep a reader waiting."""
    return {path for path in paths if _RECORD.fullmatch(path) or _VERSION.fullmatch(path)}


def _parse(content: bytes) -> Version | None:
    """Later formats keep these fields, so their folders can still be listed."""
    try:
        saved = json.loads(content)
        intact = saved["sha256"] == _checksum(json.dumps(saved["record"]))
        return (
            Version(**{part.name: saved["record"][part.name] for part in fields(Version)}) if intact else None
        )
    except (ValueError, KeyError, TypeError):
        return None


def _distinct(records: Records) -> list[Version]:
    """Each version's newest record, or its live one. A damaged record may have promoted another."""
    live = next((version for version in records.values() if version is None or version.live), None)
    newest: dict[str, Version] = {}
    for version in filter(None, records.values()):
        newest.setdefault(
            version.id, live if live and live.id == version.id else replace(version, live=False)
        )
    return list(newest.values())


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
