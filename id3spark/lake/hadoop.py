"""The few operations of Hadoop's FileSystem that publishing needs. Paths are full URIs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyspark.sql import SparkSession

from id3spark.core.errors import ID3Error
from id3spark.lake.failures import reading_errors


class FileSystem:
    """The file system that holds a path, with the session's settings and credentials."""

    def __init__(self, spark: SparkSession, path: str) -> None:
        if not hasattr(spark, "_jsparkSession"):
            raise ID3Error("Publishing needs classic Spark, not Spark Connect. Run it with spark-submit.")
        jvm: Any = spark._jvm
        self._jvm = jvm
        self._path = jvm.org.apache.hadoop.fs.Path
        self._system = self._path(path).getFileSystem(spark._jsparkSession.sessionState().newHadoopConf())

    def qualified(self, path: str) -> str:
        """The full URI of a path."""
        return str(self._system.makeQualified(self._path(path)).toString())

    def real(self, path: str) -> str:
        """The full URI of a path, with local symbolic links followed."""
        uri = self.qualified(path)
        return f"file:{os.path.realpath(uri.removeprefix('file:'))}" if uri.startswith("file:") else uri

    def exists(self, path: str) -> bool:
        """Whether a file or a folder is there."""
        return bool(self._system.exists(self._path(path)))

    def is_folder(self, path: str) -> bool:
        """Whether a folder is there."""
        return bool(self._system.isDirectory(self._path(path)))

    @contextmanager
    def unless_gone(self, path: str) -> Iterator[None]:
        """Pass over a failure if the path is no longer there, as when another run has just taken it."""
        try:
            yield
        except Exception:
            if self.exists(path):
                raise

    def children(self, folder: str) -> list[str]:
        """The names in a folder, hidden ones too; none if it is not there."""
        if self.is_folder(folder):
            with self.unless_gone(folder):
                return sorted(
                    entry.getPath().getName() for entry in self._system.listStatus(self._path(folder))
                )
        return []

    def glob(self, pattern: str) -> list[str]:
        """The paths that match a pattern."""
        return [status.getPath().toString() for status in self._system.globStatus(self._path(pattern)) or ()]

    def read(self, path: str) -> str:
        """A small file's text."""
        stream = self._system.open(self._path(path))
        try:
            return bytes(self._jvm.org.apache.commons.io.IOUtils.toByteArray(stream)).decode()
        finally:
            stream.close()

    def write(self, path: str, text: str) -> None:
        """Write a small file."""
        stream = self._system.create(self._path(path), True)
        try:
            stream.write(text.encode())
        finally:
            stream.close()

    def move(self, source: str, destination: str) -> None:
        """Rename a file or folder. A folder already there is merged into, so a move can be resumed."""
        if self.is_folder(destination):
            for name in self.children(source):
                self.move(f"{source}/{name}", f"{destination}/{name}")
            self.delete(source)
            return
        self.delete(destination)  # An object store copies and then deletes, so a killed move leaves both.
        self._system.mkdirs(self._path(destination).getParent())
        if not self._system.rename(self._path(source), self._path(destination)):
            raise OSError(f"Could not move {source} to {destination}")

    def delete(self, path: str) -> None:
        """Remove a file, or a folder and all in it, if it is there."""
        if not self._system.delete(self._path(path), True) and self.exists(path):
            raise OSError(f"Could not delete {path}")

    def prune(self, folder: str, top: str) -> None:
        """Remove a folder and its parents, up to and with `top`, for as long as they are empty."""
        while folder.startswith(top) and not self.children(folder):
            self._system.delete(self._path(folder), False)
            folder = os.path.dirname(folder)


def qualified(spark: SparkSession, path: str) -> str:
    """The full URI that Hadoop resolves a path to, such as `file:/data/x` or `hdfs://host/user/me/x`."""
    with reading_errors():
        return FileSystem(spark, path).qualified(path)
