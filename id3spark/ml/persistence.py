"""Saving and loading in the way that pyspark.ml expects, without ever deleting first."""

import json
import os
import time
from collections.abc import Callable
from operator import itemgetter
from typing import Any, Generic, Self, TypeVar

from pyspark.ml.util import MLReadable, MLReader, MLWritable, MLWriter
from pyspark.sql import SparkSession

from id3spark.core.errors import ID3Error, some
from id3spark.core.model.files import Files
from id3spark.ml.params import CheckedParams
from id3spark.ml.sessions import current_session
from id3spark.spark.files import files_at

T = TypeVar("T")
_METADATA = "metadata"


class Writer(MLWriter):
    def __init__(self, save: Callable[[Files, bool, SparkSession], None]) -> None:
        super().__init__()
        self._save = save

    def save(self, path: str | os.PathLike[str]) -> None:
        spark = self._sparkSession or current_session()
        self._save(files_at(spark, os.fspath(path)), self.shouldOverwrite, spark)


class Reader(MLReader[Any], Generic[T]):
    def __init__(self, load: Callable[[SparkSession, str], T]) -> None:
        super().__init__()
        self._load = load

    def load(self, path: str | os.PathLike[str]) -> T:
        return self._load(self._sparkSession or current_session(), os.fspath(path))


def write_metadata(files: Files, stage: CheckedParams, params: dict[str, Any], spark: SparkSession) -> None:
    """What a Pipeline reads to find a stage's class. The name is the public one, which never moves."""
    metadata = {
        "class": _public_name(type(stage)),
        "timestamp": int(time.time() * 1000),
        "sparkVersion": spark.version,
        "uid": stage.uid,
        "paramMap": params,
        "defaultParamMap": {},
    }
    files.write(_METADATA, json.dumps(metadata))


def metadata_paths(paths: list[str]) -> list[str]:
    return [path for path in paths if path.startswith(f"{_METADATA}/part-")]


class SavedAsParams(CheckedParams, MLReadable[Any], MLWritable):
    """An estimator or an evaluator: its params are all there is to save."""

    def write(self) -> Writer:
        return Writer(self._save)

    @classmethod
    def read(cls) -> Reader[Self]:
        return Reader(cls._load)

    def _save(self, files: Files, overwrite: bool, spark: SparkSession) -> None:
        if paths := files.paths():
            if not overwrite:
                raise ID3Error(f"{files.root} exists. Choose another path, or use write().overwrite().")
            if paths != metadata_paths(paths) or self._newest(files) is None:
                raise ID3Error(
                    f"{files.root} holds {some(paths, 3)}, not a saved {type(self).__name__}. "
                    "Choose another path."
                )
        write_metadata(files, self, self.given(), spark)

    @classmethod
    def _load(cls, spark: SparkSession, path: str) -> Self:
        if (saved := cls._newest(files_at(spark, path))) is None:
            raise ID3Error(f"There is no saved {cls.__name__} at {path}. Check the path.")
        uid, params = saved
        return cls(**params)._resetUid(uid)

    @classmethod
    def _newest(cls, files: Files) -> tuple[str, dict[str, Any]] | None:
        """The uid and the params of the last save: through Spark, each save adds a file."""
        try:
            saved = map(json.loads, files.read(metadata_paths(files.paths())).values())
            own = [
                (metadata["timestamp"], metadata["uid"], dict(metadata["paramMap"]))
                for metadata in saved
                if metadata["class"] == _public_name(cls)
            ]
            return max(own, key=itemgetter(0))[1:] if own else None
        except ID3Error:
            raise
        except (ValueError, KeyError, TypeError):
            raise ID3Error(
                f"The {cls.__name__} saved at {files.root} is damaged. Restore it, or save to a new path."
            ) from None


def _public_name(cls: type) -> str:
    module = "id3spark" if cls.__module__.startswith("id3spark.") else cls.__module__
    return f"{module}.{cls.__name__}"
