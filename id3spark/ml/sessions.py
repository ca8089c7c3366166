"""The Spark session for calls that are given a path and no DataFrame."""

from pyspark.errors import PySparkRuntimeError
from pyspark.sql import SparkSession


def current_session() -> SparkSession:
    """The running session, or else a new one. The builder alone fails to find a running Connect session."""
    try:
        return SparkSession.active()
    except PySparkRuntimeError:
        return SparkSession.builder.getOrCreate()
