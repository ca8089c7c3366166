"""Caching a frame for the length of one run."""

from contextlib import ExitStack

from pyspark import StorageLevel
from pyspark.sql import DataFrame


def cached(frame: DataFrame, cleanup: ExitStack) -> DataFrame:
    """Cache a frame until `cleanup` closes. Kept serialised, it spills to disk without being unpacked."""
    cleanup.callback(frame.unpersist)
    return frame.persist(StorageLevel.MEMORY_AND_DISK)
