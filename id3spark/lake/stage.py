"""Putting staged files in a folder's place, so that a failure or a kill at any moment can be undone.

A run works in `.NAME.id3spark/RUN/` beside the folder `NAME`:

    stamp     the partition that the run writes; runs with different stamps leave each other alone
    new/      the staged files
    journal   what the swap will add and remove; while it exists, the swap counts as not done
    old/      what the swap has taken out so far
"""

import json
import os
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlsplit

from pyspark.sql import SparkSession

from id3spark.core.errors import ID3Error
from id3spark.lake.files import list_files
from id3spark.lake.globs import literal_path
from id3spark.lake.hadoop import FileSystem


def _join(folder: str, relative: str) -> str:
    return f"{folder}/{relative}" if relative else folder


class Folder:
    """A folder of data files that changes only by journalled swaps."""

    def __init__(self, spark: SparkSession, path: str) -> None:
        self.spark = spark
        self.system = FileSystem(spark, path)
        self.uri = self.system.real(path)
        parent, name = os.path.split(self.uri)
        if not urlsplit(self.uri).path.strip("/"):
            raise ID3Error(f"The output {path} is the top of its file system. Name a folder inside it.")
        self._runs = f"{parent}/.{name}.id3spark"

    def files(self, folder: str | None = None) -> list[str]:
        """The data files under this folder, or under another on its file system, as relative paths."""
        folder = folder or self.uri
        if not self.system.is_folder(folder):
            return []
        top = folder.replace("file:/", "file:///", 1)  # As Spark spells it.
        # A run on another partition may move its folder away in the middle of the listing.
        found = list_files(self.spark, literal_path(folder), {"ignoremissingfiles": "true"})
        return [file.removeprefix(f"{top}/") for file in found]

    def recover(self, stamp: Mapping[str, str]) -> None:
        """Undo and clear away what earlier runs left, unless they write another partition than `stamp`."""
        for name in self.system.children(self._runs):
            run = f"{self._runs}/{name}"
            if not stamp or self._is_in_the_way(run, stamp):
                self._abandon(run)
        self._tidy(stamp)

    @contextmanager
    def staging(self, stamp: Mapping[str, str]) -> Iterator[str]:
        """A hidden place to write to. On leaving, it is removed, and an unfinished swap is undone."""
        run = f"{self._runs}/{uuid.uuid4().hex}"
        try:
            self._record(run, "stamp", dict(stamp))
            yield f"{run}/new"
        finally:
            self._abandon(run)
            self._tidy(stamp)

    def swap(self, stage: str, added: Mapping[str, str], replaced: Collection[str]) -> None:
        """Publish staged files.

        `added` maps staged files to their published names. `replaced` lists the subfolders that the stage's
        take the place of, with "" for the whole folder. All are relative paths.
        """
        run = os.path.dirname(stage)
        if not self._has(run, "stamp"):
            raise ID3Error(f"Another run has begun to write {self.uri}. Run them one after the other.")
        journal = {"added": list(added.values()), "replaced": list(replaced), "before": self.files()}
        self._record(run, "journal", journal)
        for part in replaced:
            if self.system.exists(_join(self.uri, part)):
                self.system.move(_join(self.uri, part), _join(f"{run}/old", part))
            if self.system.exists(_join(stage, part)):
                self.system.move(_join(stage, part), _join(self.uri, part))
            else:
                self.system.prune(os.path.dirname(_join(self.uri, part)), f"{self.uri}/")
        for staged, published in added.items():
            if "" not in replaced and os.path.dirname(staged) not in replaced:
                self.system.move(f"{stage}/{staged}", f"{self.uri}/{published}")
        self.system.delete(f"{run}/journal")
        self.system.write(f"{self.uri}/_SUCCESS", "")

    def _is_in_the_way(self, run: str, stamp: Mapping[str, str]) -> bool:
        has_files = self._has(run, "new") or self._has(run, "old")
        if self._has(run, "stamp"):
            with self.system.unless_gone(f"{run}/stamp"):
                theirs = json.loads(self.system.read(f"{run}/stamp"))
                return all(theirs.get(column, value) == value for column, value in stamp.items())
        return has_files  # With neither stamp nor files, it may be a run that is just starting.

    def _has(self, run: str, name: str) -> bool:
        return self.system.exists(f"{run}/{name}")

    def _record(self, run: str, name: str, content: object) -> None:
        # Renamed into place, so that a kill cannot leave half of it.
        self.system.write(f"{run}/{name}.part", json.dumps(content))
        self.system.move(f"{run}/{name}.part", f"{run}/{name}")

    def _abandon(self, run: str) -> None:
        if self._has(run, "journal"):
            self._undo(run)
            self.system.delete(f"{run}/journal")
        self.system.delete(run)

    def _tidy(self, stamp: Mapping[str, str]) -> None:
        # Beside a run with a stamp, another may be about to use the shared folder.
        if not stamp:
            self.system.prune(self._runs, self._runs)

    def _undo(self, run: str) -> None:
        """Every step may be repeated, since Spark gives each run's files names of their own."""
        journal = json.loads(self.system.read(f"{run}/journal"))
        now, added = set(self.files()), set(journal["added"])
        emptied = {os.path.dirname(file) for file in self.files(f"{run}/old")}
        foreign = [file for file in now - added - set(journal["before"]) if os.path.dirname(file) in emptied]
        if foreign:
            raise ID3Error(
                f"A run was killed while publishing {self.uri}, and something else has since written "
                f"{min(foreign)} there. Take what you need from {run}/old, then delete {run}."
            )
        for file in now & added:
            self.system.delete(f"{self.uri}/{file}")
            self.system.prune(os.path.dirname(f"{self.uri}/{file}"), self.uri)
        for part in journal["replaced"]:  # One by one, as the folders above them are other runs' too.
            if self.system.exists(_join(f"{run}/old", part)):
                self.system.move(_join(f"{run}/old", part), _join(self.uri, part))
