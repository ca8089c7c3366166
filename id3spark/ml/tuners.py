"""The columns by which Spark's tuners split a table, which they leave in what they pass to `fit`."""

import re
import sys
import traceback

from pyspark.ml.tuning import CrossValidator

_RANDOM_SPLIT = re.compile(r"(CrossValidator|TrainValidationSplit)_[0-9a-f]+_rand")


def fold_columns(names: list[str]) -> list[str]:
    """Those of the names that a running tuner splits by."""
    chosen = {tuner.getFoldCol().lower() for tuner in _running_validators()} - {""}
    return [name for name in names if _RANDOM_SPLIT.fullmatch(name) or name.lower() in chosen]


def _running_validators() -> list[CrossValidator]:
    # A CrossValidator tells its estimator nothing and calls it from other threads: only the stacks show it.
    frames = (frame for top in sys._current_frames().values() for frame, _ in traceback.walk_stack(top))
    fitting = CrossValidator._fit.__code__
    return [frame.f_locals["self"] for frame in frames if frame.f_code is fitting]
