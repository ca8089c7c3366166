"""The `id3spark` command: run one command, and turn how it ends into a message and an exit status."""

import io
import logging
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module

from id3spark.commands.arguments import report_named_in
from id3spark.commands.flags import with_flag_names
from id3spark.commands.gates import GateFailed
from id3spark.commands.redaction import Secrets
from id3spark.commands.report import Report
from id3spark.commands.run import Run
from id3spark.commands.settings import Settings
from id3spark.core.errors import ID3Error

DONE, FAILED, REFUSED, GATE_FAILED = range(4)

log = logging.getLogger("id3spark")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, such as `["train", "--input", ...]`, and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):  # A scheduler's locale may not hold the table's text.
        sys.stdout.reconfigure(encoding="utf-8")
    secrets = Secrets()
    with _logging_to_stderr(secrets), ExitStack() as cleanup:
        run, report = Run(Settings("", {}), secrets, cleanup), None

        def work() -> None:
            nonlocal report
            try:
                run.settings = Settings.read(words, secrets)
            finally:  # Bad settings are a failure to report too.
                if location := run.settings.given.get("report") or report_named_in(words):
                    report = Report.begin(location, run)
            run.settings.check_complete()
            # Imported only now, so that `show` does not load Spark.
            import_module(f"id3spark.commands.{run.settings.command}").execute(run)

        status, error = _outcome(work)
        if (begun := report) is not None:
            written, _ = _outcome(lambda: begun.write(status, error))
            return status or written
        return status


def _outcome(work: Callable[[], None]) -> tuple[int, str | None]:
    """The exit status of some work, and its error, which is logged."""
    try:
        work()
    except GateFailed as failure:
        status, error = GATE_FAILED, str(failure)
    except ID3Error as refusal:
        status, error = REFUSED, " ".join(with_flag_names(str(refusal)).splitlines())
    except BrokenPipeError:  # As after `| head`. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED, "Standard output was closed."
    except KeyboardInterrupt:
        status, error = FAILED, "Interrupted."
    except Exception:
        status, error = FAILED, traceback.format_exc().rstrip()
    else:
        return DONE, None
    log.error(f"id3spark: {error}")
    return status, error


@contextmanager
def _logging_to_stderr(secrets: Secrets) -> Iterator[None]:
    class Masking(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return str(secrets.hidden(super().format(record)))

    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(Masking())
    with ExitStack() as undo:
        undo.callback(log.setLevel, log.level)
        undo.callback(setattr, log, "propagate", log.propagate)
        undo.callback(log.removeHandler, handler)
        log.setLevel(logging.INFO)
        log.propagate = False  # Another handler would not mask secrets.
        log.addHandler(handler)
        yield
