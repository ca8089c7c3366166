"""One run of a command: what it was given, what it has opened, and what it has found."""

import logging
import re
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from id3spark.commands import session
from id3spark.commands.redaction import Secrets
from id3spark.commands.settings import Settings

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


@dataclass
class Run:
    settings: Settings
    secrets: Secrets
    cleanup: ExitStack
    found: dict[str, Any] = field(default_factory=dict)  # For the report, filled in as the run goes.

    @cached_property
    def spark(self) -> "SparkSession":
        """The session, started on first use: many runs end without one. The caller's is left as it is."""
        if spark := session.active_session():
            if self.settings.given.get("conf"):
                logging.getLogger("id3spark").warning("Spark is running already, so --conf is not applied.")
            return spark
        spark = session.start(self.settings, bool(self.secrets))
        if session.is_submitted():  # A local JVM ends by itself with this process, which saves the wait.
            self.cleanup.callback(spark.stop)
        return spark

    def is_on_this_disk(self, location: str) -> bool:
        """Whether a location is known to be local. A cluster may take a bare path to mean HDFS."""
        if re.match(r"[\w+.-]+:/", location):
            return location.startswith("file:")
        return not session.is_submitted() and session.active_session() is None

    def print(self, result: object) -> None:
        """Write a result to standard output."""
        print(self.secrets.hidden(str(result)), flush=True)
