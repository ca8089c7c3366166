"""A model folder's files on any file system that Spark reads and writes, with Spark's credentials."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark import __version__ as pyspark_version
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from id3spark.core.errors import ID3Error
from id3spark.core.model.files import ArrowFiles, Files
from id3spark.spark.columns import is_connect

_LINE_LENGTH = 1 << 20
# A file system's refusal, as classic Spark ("class: cause") and Connect ("(class) cause") report it.
_REFUSAL = re.compile(r"(?:org\.apache\.hadoop|java\.(?:io|net|nio))\.[\w.]*Exception[:)] (.+)")


def files_at(spark: SparkSession, root: str) -> Files:
    """The files under `root`. A `file:` URI is on the driver's own disk, which needs no Spark job."""
    return ArrowFiles(root) if root.startswith("file:") and not is_connect(spark) else SparkFiles(spark, root)


class SparkFiles:
    """The core's `Files`, by way of DataFrame reads and writes."""

    def __init__(self, spark: SparkSession, root: str) -> None:
        self.root = root
        self._spark, self._base = spark, root.rstrip("/")

    def paths(self) -> list[str]:
        # Given one path that does not exist, Spark logs a stack trace. Given it twice, it does not.
        with self._explained():
            found = [unquote(uri) for uri in set(self._load(self._base, self._base).inputFiles())]
        if not found:
            return []
        # Spark gives full URIs and never says what it made of the root, so that is found from its name.
        name = re.escape(posixpath.basename(posixpath.abspath(self._base)))
        shared = posixpath.commonprefix([f"{uri}/" for uri in found])
        root = re.match(rf".*/{name}/(?=(records|versions|metadata)/|$)|.*/{name}/", shared)
        return [uri[root.end() if root else 0 :] for uri in found]

    def read(self, paths: Sequence[str]) -> dict[str, bytes]:
        if not paths:
            return {}
        # Their common folder is still there when another save has just retired one of them.
        folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
        with self._explained():
            found = self._load(f"{self._base}/{folder}").select("path", "content").collect()
        by_name = {tuple(row.path.split("/")[-2:]): bytes(row.content) for row in found}
        contents = {path: by_name.get(tuple(path.split("/")[-2:]), b"") for path in paths}
        # Spark skips an empty or corrupt file, which is not the same as one that has gone.
        existing = paths if all(contents.values()) else self.paths()
        return {path: content for path, content in contents.items() if content or path in existing}

    def write(self, folder: str, text: str) -> None:
        lines = [text[start : start + _LINE_LENGTH] for start in range(0, len(text), _LINE_LENGTH)]
        # An Arrow table needs no Python task, but Spark 3 does not take one.
        rows: Any = [(line,) for line in lines] if pyspark_version < "4" else pa.table({"value": lines})
        frame = self._spark.createDataFrame(rows, "value string")
        frame = frame.coalesce(1) if len(lines) == 1 else frame
        with self._explained():
            frame.write.mode("append").option("compression", "none").text(f"{self._base}/{folder}")

    def remove(self, folder: str) -> None:
        # The DataFrame API cannot delete, but overwriting with no partitions leaves no data file.
        nothing = self._spark.range(0).select(F.lit("").alias("value"), "id")
        writer = nothing.write.mode("overwrite").option("partitionOverwriteMode", "static").partitionBy("id")
        with suppress(Exception):  # Another save may be removing it too, and a folder left over does no harm.
            writer.text(f"{self._base}/{folder}")

    def _load(self, *paths: str) -> DataFrame:
        """The files in a folder, or none if it does not exist."""
        # A file that fails Hadoop's own checksum must not hide the others: the folder reports it as damaged.
        reader = self._spark.read.format("binaryFile").options(
            recursiveFileLookup=True, ignoreMissingFiles=True, ignoreCorruptFiles=True
        )
        try:
            files = reader.load([re.sub(r"[\\{}\[\]*?]", r"\\\g<0>", path) for path in paths])
            files.schema  # noqa: B018  Connect looks only when asked.
        except AnalysisException as error:
            if "PATH_NOT_FOUND" not in str(error):
                raise
            return self._spark.createDataFrame([], "path string, content binary")
        return files

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if (refusal := _REFUSAL.search(str(error))) is None:
                raise
            raise ID3Error(
                f"Cannot use {self.root} as a model folder ({refusal[1].strip()}). "
                "Check the path and its access."
            ) from error
