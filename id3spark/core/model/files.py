"""The little that a model folder needs from a file system, and pyarrow's way to give it."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Protocol

import pyarrow as pa
from pyarrow import fs

from id3spark.core.errors import ID3Error


class Files(Protocol):
    """The files under one root. Paths are relative to it; names that begin with `_` or `.` do not count."""

    root: str

    def paths(self) -> list[str]:
        """Every file; `[""]` if the root itself is one."""

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        """The content of those files that still exist."""

    def write(self, folder: str, text: str) -> None:
        """Put a line of text in a new folder, perhaps cut among several files. Each appears whole."""

    def remove(self, folder: str) -> None:
        """Delete a folder's files."""


class ArrowFiles:
    """Files on any file system that pyarrow knows."""

    def __init__(self, root: str) -> None:
        self.root = root
        local = re.sub(
            r"^file:(//)?(?=/)", "", root
        )  # Hadoop does not escape its paths, so they are not URIs.
        with self._explained():
            if "://" in local:
                self._system, base = fs.FileSystem.from_uri(re.sub(r"^s3[an]:", "s3:", root))
            else:
                self._system, base = fs.LocalFileSystem(), os.path.abspath(local)
        self._base: str = base.rstrip("/")

    def paths(self) -> list[str]:
        with self._explained():
            if self._system.get_file_info(self._base or "/").is_file:
                return [""]
            found = self._system.get_file_info(fs.FileSelector(f"{self._base}/", True, recursive=True))
        relative = (posixpath.relpath(info.path, self._base or "/") for info in found if info.is_file)
        return [path for path in relative if not re.search(r"(^|/)[_.]", path)]

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        contents = {}
        for path in paths:
            with (
                self._explained(),
                suppress(FileNotFoundError),
                self._system.open_input_file(f"{self._base}/{path}") as file,
            ):
                contents[path] = file.read()
        return contents

    def write(self, folder: str, text: str) -> None:
        unfinished = f"{self._base}/{folder}/_part-00000.txt"
        with self._explained():
            self._system.create_dir(f"{self._base}/{folder}")
            with self._system.open_output_stream(unfinished) as file:
                file.write(f"{text}\n".encode())
            self._system.move(unfinished, f"{self._base}/{folder}/part-00000.txt")

    def remove(self, folder: str) -> None:
        with suppress(OSError):  # Another save may be removing it too, and a folder left over does no harm.
            self._system.delete_dir(f"{self._base}/{folder}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowInvalid) as error:
            cause = " ".join(str(error).split())
            raise ID3Error(
                f"Cannot use {self.root} as a model folder ({cause}). Check the path and its access."
            ) from None
