"""How time, memory and traffic grow: `python -m benchmarks.scale [CASE ...]`."""

import logging
import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import psutil
from pyspark.sql import functions as F

from benchmarks.speed import MAIN, frame_of
from benchmarks.tables import Shape
from benchmarks.timing import compute, run_cases, session, timed
from id3spark import ID3ClassificationModel, ID3Classifier, ID3Error
from id3spark.spark import training


@contextmanager
def peak_memory() -> Iterator[dict[str, int]]:
    """The largest resident size, in MB, of this driver, the JVM and any one Python worker."""
    peaks, done, driver = {"driver": 0, "jvm": 0, "worker": 0}, threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.2):
            for process in (driver, *driver.children(recursive=True)):
                with suppress(psutil.Error):
                    role = "driver" if process == driver else "jvm" if process.name() == "java" else "worker"
                    peaks[role] = max(peaks[role], process.memory_info().rss >> 20)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()


def fit(work: str, shape: Shape, **params: Any) -> ID3ClassificationModel | None:
    files, model = shape.files(), None

    def attempt() -> str:
        nonlocal model
        try:
            model = ID3Classifier(**params).fit(files)
        except ID3Error as error:
            return f"refused: {error}"
        return f"{model.tree.node_count:,} nodes"

    with peak_memory() as peaks:
        seconds, outcome = timed(attempt)
    print(f"{work}: {seconds:.1f} s, peak MB {peaks}, {outcome}", flush=True)
    return model


def rows() -> None:
    fit("5M x 20", MAIN)
    fit("50M x 20", replace(MAIN, rows=50_000_000))


def columns() -> None:
    shape = Shape(2_000_000)
    fit("2M x 20", shape)
    fit("with columns of 500, 5,000 and 50,000 values", replace(shape, wide=(500, 5000, 50_000)))


def fit_and_score(work: str, shape: Shape) -> None:
    model = fit(work, shape)
    assert model is not None
    seconds, _ = timed(lambda: compute(model.transform(frame_of(shape))))
    alone, _ = timed(lambda: compute(frame_of(shape).withColumn("one", F.lit(1))))
    print(
        f"  scored, with every input column kept, in {seconds:.1f} s; adding a constant takes {alone:.1f} s"
    )


def width() -> None:
    fit_and_score("40k x 2,500", Shape(40_000, 2500, smallest_split=1 / 20))


def classes() -> None:
    fit_and_score("1M x 20, 100 classes", Shape(1_000_000, classes=100, smallest_split=1 / 500))


def skew() -> None:
    frame = frame_of(MAIN).selectExpr(
        "*", "if(hash(s0, s1, s2, s3, s4, s5) % 100 = 0, label, 'usual') AS gate"
    )
    lopsided = timed(
        lambda: ID3Classifier(featureCols=["gate", *frame.columns[:20]], criterion="gain_ratio").fit(frame)
    )
    even = timed(lambda: ID3Classifier(featureCols=frame.columns[:20], criterion="gain_ratio").fit(frame))
    tree = lopsided[1].tree
    share = tree.rows[tree.children(0)].max() / tree.rows[0]
    print(
        f"A child of the root with {share:.1%} of 5M rows: {lopsided[0]:.1f} s; without it, {even[0]:.1f} s"
    )


def refusals() -> None:
    fit("maxNodes", MAIN, pruning="none", maxNodes=100_000)
    wide = Shape(2_000_000, wide=(500, 5000, 50_000))
    fit("maxCategories", wide, maxCategories=10_000)
    fit("maxClasses", wide, labelCol="w50000")


def traffic() -> None:
    """Bytes shuffled, from Spark's own stage metrics, and the size of what comes back to the driver."""
    context: Any = session().sparkContext
    returned, collect = [0], type(frame_of(MAIN)).collect

    def shuffled() -> int:
        context._jsc.sc().listenerBus().waitUntilEmpty()
        return int(context._jsc.sc().statusStore().executorList(True).head().totalShuffleWrite())

    def measured_collect(frame: Any) -> Any:
        result = collect(frame)
        returned[0] += len(pickle.dumps(result))
        return result

    class EachStep(logging.Handler):
        before = 0

        def emit(self, record: logging.LogRecord) -> None:
            print(f"  {record.msg}; shuffled {shuffled() - self.before:,} B, returned {returned[0]:,} B")
            self.before, returned[0] = shuffled(), 0

    log = logging.getLogger("id3spark")
    log.setLevel(logging.INFO)
    for partitions in (8, 512):
        frame = frame_of(Shape(1_000_000)).repartition(partitions).localCheckpoint()
        print(f"1M x 20 in {partitions} partitions")
        log.addHandler(handler := EachStep())
        handler.before = shuffled()
        # Small partitions would be merged, and it is a large table's traffic that is wanted.
        with (
            patch.object(training, "_FEWEST_CELLS_A_TASK", 1),
            patch.object(type(frame), "collect", measured_collect),
        ):
            ID3Classifier(maxLocalRows=200_000).fit(frame)
        log.removeHandler(handler)


if __name__ == "__main__":
    session()
    ID3Classifier().fit(Shape(400_000).files())
    run_cases(rows, columns, width, classes, skew, refusals, traffic)
