"""id3spark beside MLlib, in one warm JVM: `python -m benchmarks.speed [CASE ...]`.

The ratios also go to out/speed.json, from which `benchmarks.chart` draws.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq
from pyspark.ml import PipelineModel
from pyspark.sql import DataFrame
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

from benchmarks import mllib
from benchmarks.tables import Shape, plain
from benchmarks.timing import compute, run_cases, session, timed
from id3spark import ID3ClassificationModel, ID3Classifier, Tree, fit_local

RESULTS = Path("out/speed.json")
MAIN = Shape(5_000_000, smallest_split=1 / 250)  # The default tree has about 21,000 nodes.
_OUR_RUNS = 3  # MLlib's long runs are made once.


def record(work: str, ours: float, theirs: float, remark: str = "") -> None:
    print(f"{work}: {ours:.2f} s against {theirs:.2f} s, {theirs / ours:.1f}x. {remark}", flush=True)
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    RESULTS.write_text(json.dumps(results | {work: [ours, theirs]}, indent=1))


def frame_of(shape: Shape) -> DataFrame:
    return session().read.parquet(shape.files())


@cache
def warm_up() -> None:
    """Let the JVM compile both learners' code, and Python's workers start."""
    frame = frame_of(Shape(400_000))
    for model in (mllib.fit(frame), ID3Classifier().fit(frame), ID3Classifier().fit(Shape(400_000).files())):
        compute(model.transform(frame))


@cache
def peer(shape: Shape, depth: int = 10) -> tuple[float, PipelineModel]:
    shape.files()
    warm_up()
    return timed(lambda: mllib.fit(frame_of(shape), depth))


def accuracies(shape: Shape, tree: Tree, pipeline: PipelineModel) -> str:
    rows = shape.held_out()
    ours = np.mean(tree.predict(rows) == rows["label"].to_numpy())
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(rows, f"{folder}/rows.parquet")
        theirs = pipeline.transform(session().read.parquet(folder)).where("answer = label").count() / len(
            rows
        )
    return f"Accuracy {ours:.1%} against {theirs:.1%}; {tree.node_count:,} nodes, depth {tree.depth}."


def train(
    work: str, shape: Shape, from_files: bool = True, depth: int = 10, **params: Any
) -> ID3ClassificationModel:
    theirs, pipeline = peer(shape, depth)
    estimator = ID3Classifier(**params)
    ours, model = timed(lambda: estimator.fit(shape.files() if from_files else frame_of(shape)), _OUR_RUNS)
    record(work, ours, theirs, accuracies(shape, model.tree, pipeline))
    assert isinstance(model, ID3ClassificationModel)
    return model


def score(work: str, model: ID3ClassificationModel, pipeline: PipelineModel) -> None:
    ours, _ = timed(lambda: compute(model.transform(frame_of(MAIN)).select("prediction")), _OUR_RUNS)
    theirs, _ = timed(lambda: compute(pipeline.transform(frame_of(MAIN)).select("answer")))
    record(work, ours, theirs, f"{model.tree.node_count:,} nodes, depth {model.tree.depth}.")


def strings() -> None:
    train("Train from Parquet, 5M x 20 strings", MAIN)
    train("Train from a DataFrame, 5M x 20 strings", MAIN, from_files=False)


def scoring() -> None:
    """MLlib's trees are fitted on a sample: their depth, not their rows, sets their time to score."""
    warm_up()
    for work, depth in (("Score 5M rows", None), ("Score 5M rows, depth 5", 5)):
        model = ID3Classifier(maxDepth=depth).fit(MAIN.files())
        score(work, model, mllib.fit(frame_of(MAIN).sample(fraction=0.04, seed=0), depth or 10))


def large_tree() -> None:
    train("Train from Parquet, 5M x 20, ten times the tree", replace(MAIN, smallest_split=1 / 2500))


def depth5() -> None:
    train("Train from a DataFrame, depth 5", MAIN, from_files=False, depth=5, maxDepth=5)


def wide() -> None:
    train("Train from Parquet, 200k x 300 strings", Shape(200_000, 300, smallest_split=1 / 100))


def numeric() -> None:
    train("Train from Parquet, 5M x 20, half numeric", replace(MAIN, strings=10, numbers=10))


def small() -> None:
    warm_up()
    shape = Shape(1000, smallest_split=1 / 4)
    frame = frame_of(shape)
    theirs, pipeline = timed(lambda: mllib.fit(frame), 5)
    ours, model = timed(lambda: ID3Classifier().fit(frame), 5)
    record("Train on a 1,000-row DataFrame", ours, theirs, accuracies(shape, model.tree, pipeline))


def textbook() -> None:
    model = train("Train unpruned, against depth 20", MAIN, depth=20, pruning="none")
    with tempfile.TemporaryDirectory() as folder:
        saving, _ = timed(lambda: model.save(folder))
        loading, loaded = timed(lambda: ID3ClassificationModel.load(folder))
    print(f"  Save {saving:.1f} s, load {loading:.1f} s.")
    score("Score 5M rows unpruned, against depth 20", loaded, peer(MAIN, 20)[1])


def process() -> None:
    files = MAIN.files()

    def run(*arguments: str) -> float:
        return timed(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True))[0]

    with tempfile.TemporaryDirectory() as folder:
        ours = run(
            "-m", "id3spark", "train", "--input", files, "--label", "label", "--model", f"{folder}/ours"
        )
        record("Whole train process, 5M x 20", ours, run("-m", "benchmarks.mllib", files, f"{folder}/theirs"))


def local() -> None:
    shape = Shape(1_000_000, smallest_split=1 / 500)
    frame, fresh = plain(shape.sample(shape.rows, 1)).to_pandas(), shape.held_out().to_pandas()
    pipeline = make_pipeline(OrdinalEncoder(), DecisionTreeClassifier(criterion="entropy", max_depth=10))
    theirs, _ = timed(lambda: pipeline.fit(frame.drop(columns="label"), frame.label))
    ours, tree = timed(lambda: fit_local(frame), _OUR_RUNS)
    right = (
        np.mean(tree.predict(fresh) == fresh.label),
        pipeline.score(fresh.drop(columns="label"), fresh.label),
    )
    record(
        "fit_local, 1M x 20, against scikit-learn",
        ours,
        theirs,
        "Accuracy {:.1%} against {:.1%}.".format(*right),
    )


if __name__ == "__main__":
    RESULTS.parent.mkdir(exist_ok=True)
    run_cases(local, process, strings, scoring, wide, numeric, small, large_tree, depth5, textbook)
