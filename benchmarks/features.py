"""Seconds for each feature, small and large: `python -m benchmarks.features [CASE ...]`.

The tables have another seed and mix of columns than those of `benchmarks.speed`.
"""

import io
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import partial

import pyarrow.csv
import pyarrow.parquet
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from benchmarks.tables import Shape
from benchmarks.timing import compute, run_cases, session, timed
from id3spark import ID3ClassificationModel, ID3Classifier, ID3Evaluator, Tree, fit_local
from id3spark.commands.main import main

SHAPES = [
    Shape(rows, strings=12, numbers=4, classes=3, smallest_split=min(5000 / rows, 1 / 4), seed=7)
    for rows in (1000, 10**6)
]

Work = dict[str, Callable[[], object]]


def report(work_on: Callable[[Shape, str], Work]) -> None:
    """Time each piece of work once on each table, after one round on the small table to warm up."""
    seconds: dict[str, list[float]] = {}
    for shape in (SHAPES[0], *SHAPES):
        with tempfile.TemporaryDirectory() as folder:
            for name, work in work_on(shape, folder).items():
                seconds.setdefault(name, []).append(timed(work)[0])
    for name, (_, small, large) in seconds.items():
        print(f"| {name} | {small:.1f} | {large:.1f} |", flush=True)


def _api(spark: SparkSession, shape: Shape, folder: str, everything: bool = True) -> Work:
    files, saved = shape.files(), f"{folder}/model"
    frame, model = spark.read.parquet(files), ID3Classifier().fit(files)
    basics: Work = {
        "`fit(frame)`": lambda: ID3Classifier().fit(frame),
        "`transform`": lambda: compute(model.transform(frame)),
        "`save`, then `load`": lambda: (model.save(saved), ID3ClassificationModel.load(saved)),
    }
    if not everything:
        return {f"Connect: {name}": work for name, work in basics.items()}
    return basics | {
        "Spark alone, reading the table": lambda: compute(frame),
        "Spark alone, copying it to Parquet": lambda: frame.write.parquet(f"{folder}/copy"),
        "`fit(path)`": lambda: ID3Classifier().fit(files),
        "`fit(path)`, gain ratio and grouped values": lambda: ID3Classifier(
            criterion="gain_ratio", groupValues=True
        ).fit(files),
        "`fit(frame)`, relative weights": lambda: ID3Classifier(weightCol="w").fit(
            frame.withColumn("w", F.col("n1"))
        ),
        "`transform` with `reasonCol`": lambda: compute(model.transform(frame, {"reasonCol": "reason"})),
        "`ID3Evaluator`, with `transform`": lambda: ID3Evaluator().evaluate(model.transform(frame)),
    }


def _run(line: str) -> None:
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as log:
        status = main(line.split())
    assert status == 0, log.getvalue()


def _commands(shape: Shape, folder: str) -> Work:
    pyarrow.csv.write_csv(pyarrow.parquet.read_table(shape.files()), f"{folder}/rows.csv")
    files, model = f"--input {shape.files()}", f"--model {folder}/model"
    lines = {
        # The first command starts the JVM, and would fit its compiler to the small table.
        "`train`": f"train {files} {model} --label label --conf spark.driver.defaultJavaOptions=",
        "`train` on CSV": f"train --input {folder}/rows.csv --model {folder}/csv",
        "`train --weight-col`": f"train {files} --model {folder}/weighted --label label --weight-col n1",
        "`train --group-values`": f"train {files} --model {folder}/grouped --label label --group-values",
        "`train --holdout 0.2`": f"train {files} --model {folder}/held --label label --holdout 0.2",
        "`score`, all columns to Parquet": f"score {files} {model} --output {folder}/scores",
        "`score --reason`": f"score {files} {model} --output {folder}/reasons --reason",
        "`score` from CSV": f"score --input {folder}/rows.csv {model} --output {folder}/csv-scores",
        "`evaluate`": f"evaluate {files} {model}",
    }
    work: Work = {name: partial(_run, line) for name, line in lines.items()}
    return work | {"`fit(path)` on CSV": lambda: ID3Classifier().fit(f"{folder}/rows.csv")}


def _exports(shape: Shape, folder: str) -> Work:
    """Of the unpruned tree, which is far larger than the default. Each includes loading it."""
    tree = fit_local(pyarrow.parquet.read_table(shape.files()), pruning="none")
    tree.save(folder)
    print(f"{shape.rows:,} rows: {tree!r}")
    forms = ("text", "rules", "dict", "sql", "svg", "html")
    return {f"`show --as {form}`": partial(_run, f"show --model {folder} --as {form}") for form in forms} | {
        "`tree.rules()`, every rule": lambda: Tree.load(folder).rules(),
        "`tree.to_dict()`": lambda: Tree.load(folder).to_dict(),
    }


def api() -> None:
    report(partial(_api, session()))


def commands() -> None:
    """In this process, on the session that the first command starts, so without the start of a JVM."""
    report(_commands)


def exports() -> None:
    report(_exports)


def connect() -> None:
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.driver.memory": "4g",
    }
    spark = SparkSession.builder.remote("local[*]").config(map=dict(settings)).getOrCreate()
    report(partial(_api, spark, everything=False))


if __name__ == "__main__":
    if sys.argv[1:]:
        run_cases(api, commands, exports, connect)
    else:  # Each case needs a session of its own kind, and a process holds one.
        for case in (api, commands, exports, connect):
            subprocess.run([sys.executable, "-m", "benchmarks.features", case.__name__], check=True)
