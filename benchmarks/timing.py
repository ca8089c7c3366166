"""What the benchmarks share: a session, a stopwatch, and a command line that picks cases."""

import os
import sys
import time
from collections.abc import Callable
from functools import cache
from statistics import median
from typing import TypeVar

from pyspark.sql import DataFrame, SparkSession

T = TypeVar("T")

os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
os.environ["PYSPARK_PYTHON"] = sys.executable


@cache
def session() -> SparkSession:
    """Local Spark on every core, with a 4 GB heap and otherwise its defaults."""
    builder = SparkSession.builder.master("local[*]").config("spark.driver.memory", "4g")
    spark = (
        builder.config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("OFF")
    return spark


def timed(work: Callable[[], T], runs: int = 1) -> tuple[float, T]:
    """The median seconds of some runs, and the last result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return median(seconds), result


def compute(frame: DataFrame) -> None:
    """Compute every row and keep none."""
    frame.write.format("noop").mode("overwrite").save()


def run_cases(*cases: Callable[[], None]) -> None:
    """Run the cases that the command line names, or all."""
    by_name = {case.__name__: case for case in cases}
    if unknown := set(sys.argv[1:]) - set(by_name):
        sys.exit(f"There is no case {min(unknown)!r}. Choose from {', '.join(by_name)}.")
    for name in sys.argv[1:] or by_name:
        by_name[name]()
