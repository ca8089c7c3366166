"""The JSON record of a run."""

import json
import os
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from id3spark.commands.run import Run
from id3spark.core.errors import ID3Error
from id3spark.core.model.folder import split_version

_STATUSES = {None: "running", 0: "done", 1: "failed", 2: "refused", 3: "gate failed"}
_OPENING = b'{\n  "command"'


@dataclass
class Report:
    location: str
    run: Run
    started: float = field(default_factory=time.time)

    @staticmethod
    def begin(location: str, run: Run) -> "Report":
        """Write that the run has begun, so that a killed one does not leave the last one's success."""
        report = Report(location, run)
        report._check_harmless()
        report.write(None, None)
        return report

    def _check_harmless(self) -> None:
        for flag in ("input", "model", "against", "output", "config"):
            place = split_version(self.run.settings.given.get(flag) or "")[0]
            if place and _resolved(self.location).is_relative_to(_resolved(place)):
                raise ID3Error(f"--report {self.location} would write into --{flag}. Name another file.")
        if self._is_local and (path := _resolved(self.location)).is_file():
            with path.open("rb") as file:
                if file.read(len(_OPENING)) not in (_OPENING, b""):
                    raise ID3Error(f"--report {self.location} exists and is not a report. Name another file.")

    def write(self, status: int | None, error: str | None) -> None:
        run = self.run
        record = {
            "command": run.settings.command or None,
            "status": _STATUSES[status],
            "exit_status": status,
            "error": error,
            "started_at": datetime.fromtimestamp(self.started, UTC).isoformat(timespec="seconds"),
            "seconds": round(time.time() - self.started, 3),
            "settings": run.settings.given,
            **run.found,
        }
        text = json.dumps(_without_nan(run.secrets.hidden(record)), indent=2) + "\n"
        if not self._is_local:
            from id3spark.lake.failures import reading_errors
            from id3spark.lake.hadoop import FileSystem

            with reading_errors():
                return FileSystem(run.spark, self.location).write(self.location, text)
        try:
            path = Path(_bare(self.location))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        except OSError as failure:
            raise ID3Error(
                f"--report {self.location} cannot be written: {failure.strerror}. Name another file."
            ) from None

    @property
    def _is_local(self) -> bool:
        """A bare path is on the driver's disk, as that of --config is."""
        return "://" not in _bare(self.location)


def _bare(location: str) -> str:
    return re.sub(r"^file:(//)?", "", location)


def _resolved(location: str) -> Path:
    return Path(os.path.realpath(_bare(location)))


def _without_nan(record: Any) -> Any:
    """Strict JSON has no NaN or Infinity."""
    return json.loads(json.dumps(record, default=str), parse_constant=lambda _: None)
