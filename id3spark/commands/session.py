"""Getting a Spark session: the caller's, spark-submit's, or else a local one."""

import logging
import os
import re
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from id3spark.commands.settings import Settings
from id3spark.commands.workload import is_light
from id3spark.core.errors import ID3Error

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_UNLESS_CHOSEN = {
    "spark.sql.legacy.javaCharsets": "true",  # Without it, Spark 4 reads only a few encodings.
    "spark.sql.inMemoryColumnarStorage.compressed": "false",  # A command's cache is read only a few times.
}
# PySpark logs a failed query here, stack trace and all, before raising the error that a command reports.
_QUERY_LOGS = ("DataFrameQueryContextLogger", "SQLQueryContextLogger")
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_LARGEST_HEAP_MB = 31 << 10  # Above this, the JVM's pointers double in size.
_NO_JAVA = r"JAVA_HOME is not set|java: (No such file|not found|cannot execute)|Unable to locate a Java"
_OLD_JAVA = r"UnsupportedClassVersionError|Unrecognized (VM )?option"


def active_session() -> "SparkSession | None":
    """The session of a program that calls a command, if there is one."""
    if "pyspark" not in sys.modules:  # Importing it takes longer than a whole `show`.
        return None
    from pyspark.sql import SparkSession

    return SparkSession.getActiveSession()


def is_submitted() -> bool:
    """Whether spark-submit started this process."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def start(settings: Settings, has_secrets: bool) -> "SparkSession":
    """A new session, with --conf on top of our own settings."""
    from pyspark.sql import SparkSession

    conf, verbose = settings.given.get("conf", {}), settings.given.get("verbose", False)
    for name in _QUERY_LOGS:
        logging.getLogger(name).disabled = True
    if is_submitted():
        spark = SparkSession.builder.config(map=conf).getOrCreate()
    else:
        spark = _start_here(_local_settings(is_light(settings)) | conf, quiet=has_secrets or not verbose)
    chosen = spark.sparkContext.getConf()
    for key, value in _UNLESS_CHOSEN.items():
        if not chosen.contains(key):
            spark.conf.set(key, value)
    # The JVM's log cannot be masked, and it quotes paths and options.
    if has_secrets or not (verbose or is_submitted()):
        spark.sparkContext.setLogLevel("OFF")
    elif not chosen.contains("spark.log.level"):
        spark.sparkContext.setLogLevel("INFO" if verbose else "WARN")
    return spark


def _local_settings(light: bool) -> dict[str, str]:
    # The optimising compiler pays only over many rows. Until then it takes cores from the work.
    compiler = " -XX:TieredStopAtLevel=1" if light else ""
    return {
        "spark.master": "local[*]",
        "spark.app.name": "id3spark",
        "spark.driver.memory": f"{_heap_mb()}m",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.defaultJavaOptions": f"-XX:+UseParallelGC{compiler}",
        "spark.hadoop.fs.defaultFS": "file:///",
        "spark.python.sql.dataFrameDebugging.enabled": "false",  # Calls to the JVM for every column.
        "spark.sql.shuffle.partitions": str(os.cpu_count() or 1),
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }


def _heap_mb() -> int:
    """Half of the machine's or the container's memory. Python's workers need the rest."""
    limits = [path.read_text().strip() for path in map(Path, _CONTAINER_LIMITS) if path.exists()]
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    usable = min([installed, *(int(limit) for limit in limits if limit.isdigit())])
    return min(max(usable >> 21, 512), _LARGEST_HEAP_MB)


def _start_here(settings: Mapping[str, str], quiet: bool) -> "SparkSession":
    from pyspark import SparkConf, SparkContext
    from pyspark.errors import PySparkRuntimeError
    from pyspark.java_gateway import launch_gateway
    from pyspark.sql import SparkSession

    # Workers must have this interpreter's packages, whichever Python comes first on the path.
    os.environ["PYSPARK_PYTHON"] = os.environ["PYSPARK_DRIVER_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        destination = output if quiet else sys.__stderr__
        try:
            gateway = launch_gateway(conf, {"stdout": destination, "stderr": destination})  # type: ignore[no-untyped-call]
        except PySparkRuntimeError:
            output.seek(0)
            raise _not_started(output.read()) from None
    return SparkSession(SparkContext(gateway=gateway))


def _not_started(output: str) -> ID3Error:
    remedy = "Install Java 17 (apt install openjdk-17-jre-headless), or point JAVA_HOME at it."
    if re.search(_NO_JAVA, output):
        return ID3Error(f"Spark needs Java, and none was found. {remedy}")
    if re.search(_OLD_JAVA, output):
        return ID3Error(f"This Java is too old for Spark. {remedy}")
    cause = re.search(r"^.*(Error|Exception).*", output, re.MULTILINE)
    return ID3Error(
        f"Spark did not start{f' ({cause[0].strip()})' if cause else ''}. Check --conf and JAVA_HOME; "
        "--verbose shows Spark's log."
    )
