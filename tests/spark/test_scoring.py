import re

import numpy as np
import pyarrow as pa
import pytest
from chispa import assert_df_equality
from pyspark import __version__ as pyspark_version
from pyspark.sql import functions as F

from id3spark import ID3ClassificationModel, ID3Classifier, ID3Error, fit_local
from id3spark.spark import jvm_walk, scoring
from tests.support import tables

OUTPUTS = {"leafCol": "leaf", "reasonCol": "reason", "unseenCol": "unseen"}


@pytest.fixture(params=["jvm loop", "jvm levels", "python"])
def scorer(request, monkeypatch):
    monkeypatch.setattr(scoring, "suits_jvm", lambda *_: request.param != "python")
    monkeypatch.setattr(jvm_walk, "_compiles_loops", lambda _: request.param == "jvm loop")


def assert_scores_as_the_tree_does(tree, table, frame):
    scored = ID3ClassificationModel(tree, **OUTPUTS).transform(frame)
    assert scored.columns == [*frame.columns, "prediction", "probability", "leaf", "reason", "unseen"]
    rows, nodes = scored.select(scored.columns[-5:]).collect(), tree.apply(table)
    assert [row.leaf for row in rows] == nodes.tolist()
    assert [row.prediction for row in rows] == tree.predict(table).tolist()
    assert [row.probability for row in rows] == tree.predict_proba(table).tolist()
    assert [row.reason for row in rows] == tree.explain(table)
    assert [row.unseen for row in rows] == tree.outputs("unseen", nodes).to_pylist()


@pytest.mark.parametrize("pinned", [False, True])
def test_every_type_scores_as_the_tree_does(frame_of, settings, scorer, pinned):
    settings("spark.sql.session.timeZone", "America/Los_Angeles")
    settings("spark.sql.timestampType", "TIMESTAMP_NTZ")
    train, fresh = tables.every_type(3), tables.every_type(4)
    tree = fit_local(
        train, pruning="none", maxDepth=7, categoricalCols=train.column_names[:-1] if pinned else None
    )
    assert len(tree.features) == 11
    assert (tree.nodes.feature[tree.apply(fresh)] >= 0).any()
    assert_scores_as_the_tree_does(tree, fresh, frame_of(fresh))


@pytest.mark.parametrize("params", tables.OPTIONS[1:3])
def test_every_option_scores_as_the_tree_does(frame_of, scorer, params):
    fresh = tables.mixed(7, 2000)
    assert_scores_as_the_tree_does(fit_local(tables.mixed(6), **params), fresh, frame_of(fresh))


@pytest.mark.parametrize("name", ["exact xor", "one row", "150 classes", "300 values", "depth 60"])
def test_edge_cases_score_as_the_tree_does(frame_of, name):
    table = tables.edge_cases()[name]
    assert_scores_as_the_tree_does(fit_local(table, pruning="none"), table, frame_of(table))


def test_a_tree_of_depth_200_scores(frame_of):
    table = pa.table({"x": np.arange(201), "label": np.arange(201) % 2})
    tree = fit_local(table, pruning="none")
    assert tree.depth == 200
    assert_scores_as_the_tree_does(tree, table, frame_of(table))


def test_predictions_have_the_labels_type(spark, scorer):
    for kind in ("tinyint", "double", "boolean", "decimal(3,0)"):
        frame = spark.range(4).select(
            (F.col("id") % 2).alias("x"), (F.col("id") % 2).cast(kind).alias("label")
        )
        table = pa.table(
            {"x": [0, 1], "label": pa.array([0, 1], pa.int8()).cast(scoring.arrow_type(frame.schema[1]))}
        )
        scored = ID3ClassificationModel(fit_local(table), probabilityCol="").transform(frame)
        assert_df_equality(scored, frame.withColumn("prediction", F.col("label")), ignore_nullable=True)


def test_ordinary_trees_score_in_the_jvm_and_read_only_tested_columns(frame_of, capsys):
    frame = frame_of(tables.weather())
    scored = ID3ClassificationModel(fit_local(tables.weather(), labelCol="play")).transform(frame)
    scored.select("prediction").explain("formatted")
    plan = capsys.readouterr().out
    assert "ReadSchema: struct<outlook:string,humidity:string,windy:boolean>" in plan
    assert "Python" not in plan
    assert scored.select(frame["play"]).count() == 14


def test_the_tree_is_unpacked_once_for_rows_that_are_on_the_driver(spark, capsys):
    model = ID3ClassificationModel(fit_local(pa.table({"x": [*"aabb"], "label": [0, 0, 1, 1]})))
    scored = model.transform(spark.sql("select col1 x from values ('b'), ('a')"))
    scored.explain()
    plan = capsys.readouterr().out
    assert "Generate" in plan  # Left to the executors, and not run by the optimiser.
    assert "split(" not in plan
    assert [row.prediction for row in scored.collect()] == [1, 0]


@pytest.mark.parametrize(("kind", "columns"), [(str, 72), (float, 45), (str, 90), (float, 80)])
def test_no_generated_method_is_too_large_for_the_jvm_to_compile(frame_of, capsys, kind, columns):
    rng = np.random.default_rng(0)
    values = {f"c{i}": (rng.integers(0, 3, 9000) + 0.5).astype(kind) for i in range(columns)}
    table = pa.table({**values, "label": rng.integers(0, 2, 9000)})
    tree = fit_local(table, pruning="none")
    assert len(tree.features) == columns
    scored = ID3ClassificationModel(tree).transform(frame_of(table))
    scored.explain("codegen")
    assert max(map(int, re.findall(r"maxMethodCodeSize:(\d+)", capsys.readouterr().out))) < 8000
    assert [row.prediction for row in scored.collect()] == tree.predict(table).tolist()


def test_compatible_types_give_the_same_predictions(frame_of):
    table = tables.mixed(8, 3000)
    tree, frame = fit_local(table, pruning="none", maxDepth=5), frame_of(table)
    casts = {"shop": "int", "amount": "string", "serial": "double", "copies": "smallint"}
    assert_scores_as_the_tree_does(
        tree, table, frame.withColumns({c: F.col(c).cast(t) for c, t in casts.items()})
    )


def test_names_that_differ_only_in_case_are_two_columns(spark):
    frame = spark.createDataFrame([("a", "p", 0), ("a", "q", 1)] * 2, "x string, X string, label int")
    model = ID3Classifier(probabilityCol="").fit(frame)
    assert model.tree.to_dict() == {"X": {"p": 0, "q": 1}}
    assert [tuple(row) for row in model.transform(frame).collect()] == [
        (*row, row[2]) for row in frame.collect()
    ]


def test_padded_and_collated_strings_are_plain_text(spark, scorer):
    spark.sql("create table padded (x char(5)) using parquet")
    try:
        spark.sql("insert into padded values ('a'), ('A')")
        frames = [spark.table("padded")]
        if not pyspark_version.startswith("3."):
            frames.append(spark.sql("select col1 collate UTF8_LCASE x from values ('a'), ('A')"))
        tree = fit_local(pa.table({"x": [*"aAb"], "label": [1, 2, 0]}), pruning="none")
        for frame in frames:
            scored = ID3ClassificationModel(tree).transform(frame).collect()
            assert {(row.x.strip(), row.prediction) for row in scored} == {("a", 1), ("A", 2)}
    finally:
        spark.sql("drop table padded")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda frame: frame.withColumnRenamed("outlook", "outlok"),
            "no column 'outlook'.*Did you mean 'outlok'",
        ),
        (lambda frame: frame.withColumn("Prediction", F.lit(1)), "output column 'prediction' exists already"),
        (
            lambda frame: frame.withColumn("outlook", F.lit(1)),
            "'outlook' is bigint, but the model was trained on text",
        ),
        (lambda frame: frame.withColumn("windy", F.array()), "'windy' is array"),
    ],
)
def test_a_frame_that_does_not_fit_the_model_is_refused(frame_of, change, message):
    model = ID3ClassificationModel(fit_local(tables.weather(), labelCol="play"))
    with pytest.raises(ID3Error, match=message):
        model.transform(change(frame_of(tables.weather())))


def test_null_against_every_value_needs_no_threshold(frame_of, scorer):
    table = pa.table({"x": [0.5, 0.5, 0.5, None], "y": [-1.5, 2.5, 9.5, 2.5], "label": [0, 1, 1, 2]})
    tree = fit_local(table, pruning="none", minInfoGain=0.01, featureCols=["x"])
    assert tree.to_dict() == {"x": {"not null": 1, None: 2}}
    fresh = pa.table({"x": [-9.0, 0.0, 9.0, None, float("nan")], "y": [0.0] * 5})
    for each in (tree, fit_local(table, pruning="none")):
        assert_scores_as_the_tree_does(each, fresh, frame_of(fresh))


def test_bytes_that_are_not_utf8_are_an_unseen_value(spark, scorer):
    tree = fit_local(pa.table({"x": ["Köln", "Köln", None], "label": [0, 0, 1]}), pruning="none")
    frame = spark.sql("select string(col1) x from values (X'4BF66C6E'), (X'C1FF'), (null)")
    scored = ID3ClassificationModel(tree, unseenCol="unseen").transform(frame)
    assert [tuple(row) for row in scored.select("prediction", "unseen").collect()] == [
        (0, "x"),
        (0, "x"),
        (1, None),
    ]


def test_true_and_false_as_text_match_in_any_case(frame_of, scorer):
    words = {"windy": ["False", "True", "True", "True"], "word": ["true", "true", "TRUE", "TRUE"]}
    tree = fit_local(pa.table({**words, "label": [0, 1, 2, 2]}), pruning="none")
    fresh = pa.table({"windy": ["FALSE", "TRUE", "true"], "word": ["true", "true", "TRUE"]})
    scored = (
        ID3ClassificationModel(tree).transform(frame_of(fresh)).select("prediction", F.expr(tree.to_sql()))
    )
    assert [tuple(row) for row in scored.collect()] == [(0, 0), (1, 1), (2, 2)]


def test_columns_may_have_the_names_of_working_ones(spark, scorer):
    model = ID3ClassificationModel(
        fit_local(pa.table({"x": [*"aabb"], "label": [0, 0, 1, 1]})), probabilityCol=""
    )
    scored = model.transform(spark.sql("select 'b' x, 7 _id3_node, 8 _id3_result"))
    assert [tuple(row) for row in scored.collect()] == [("b", 7, 8, 1)]
