import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from id3spark import ID3Classifier, ID3Error, fit_local
from id3spark.spark import training
from tests.support import tables
from tests.support.naive import naive_id3


@pytest.fixture
def every_task_counts(monkeypatch):
    """Small tables would otherwise be merged into one partition."""
    monkeypatch.setattr(training, "_FEWEST_CELLS_A_TASK", 1)


def fit(frame, **params):
    return ID3Classifier(**params).fit(frame).tree


@pytest.mark.slow
@pytest.mark.parametrize("local", [{}, {"maxLocalRows": 0}])
def test_public_tables_give_the_known_trees(shared, frame_of, local):
    for name, known in tables.expected_trees(shared).items():
        table = tables.public(shared, name)
        assert fit(frame_of(table), labelCol=table.columns[-1], pruning="none", **local).to_dict() == known, (
            name
        )


@pytest.mark.parametrize(
    ("partitions", "params"),
    [
        (1, {"maxLocalRows": 0, "maxMemoryInMB": 0.001}),
        (7, {"maxLocalRows": 9, "maxMemoryInMB": 0.001}),
        pytest.param(64, {"maxLocalRows": 40}, marks=pytest.mark.slow),
    ],
)
def test_any_partitioning_gives_the_naive_tree(frame_of, every_task_counts, partitions, params):
    table = tables.random_categories(4, rows=50)
    tree = fit(frame_of(table).repartition(partitions, F.rand(partitions)), pruning="none", **params)
    assert tree.depth >= 3
    assert tree.to_dict() == naive_id3(table.to_pylist(), table.column_names[:-1])


@pytest.mark.slow
@pytest.mark.parametrize("name", tables.edge_cases())
def test_edge_cases_give_the_local_tree(frame_of, name):
    table = tables.edge_cases()[name]
    tree = fit(frame_of(table), pruning="none", maxLocalRows=58 if name == "depth 60" else 0)
    assert tree.id == fit_local(table, pruning="none").id


def test_70_000_values_each_get_a_branch(frame_of, every_task_counts):
    values = np.arange(70_000)
    table = pa.table({"x": values.astype(str), "label": values % 7 % 2})
    frame = frame_of(table).repartition(2)
    model = ID3Classifier(pruning="none", maxLocalRows=0).fit(frame)
    assert model.tree.to_dict() == {"x": {str(value): value % 7 % 2 for value in range(70_000)}}
    assert model.transform(frame).where("prediction = label").count() == 70_000


@pytest.mark.parametrize("params", tables.OPTIONS)
def test_every_option_gives_the_local_tree(frame_of, every_task_counts, params):
    table = tables.mixed(5)
    tree = fit(frame_of(table).repartition(3), maxLocalRows=9000, maxMemoryInMB=1, **params)
    assert tree.node_count > 10
    assert tree.id == fit_local(table, **params).id


def test_every_type_gives_the_local_tree_in_any_time_zone(frame_of, settings):
    settings("spark.sql.session.timeZone", "America/Los_Angeles")
    table = tables.every_type(2)
    assert fit(frame_of(table), pruning="none").id == fit_local(table, pruning="none").id


def test_identifiers_and_untestable_types_are_left_out_and_named(spark):
    frame = spark.range(30_000).selectExpr(
        "concat(id, '@example.org') email",
        "array(id) a",
        "map(1, id) m",
        "struct(id) s",
        "X'00' b",
        "id % 3 x",
    )
    tree = fit(frame.withColumn("label", F.col("x") == 1))
    assert tree.to_dict() == {"x": {0: False, 1: True, 2: False}}
    assert list(tree.summary.left_out) == ["email", "a", "m", "s", "b"]


@pytest.mark.parametrize(
    ("query", "params", "message"),
    [
        ("select id x, id label from range(0)", {}, "There are no rows"),
        ("select id x, nullif(id, 3) label from range(9)", {}, "^The label 'label' is null"),
        ("select id x, id label from range(50000)", {}, "over maxClasses"),
        (
            "select array(id) x, 1 label from range(9)",
            {"featureCols": ["x"]},
            "'x' is array, which a tree cannot",
        ),
        (
            "select id x, id % 2 label from range(200)",
            {"pruning": "none", "maxNodes": 9},
            "^The tree grew past maxNodes",
        ),
    ],
)
def test_bad_input_gets_one_clear_error(spark, query, params, message):
    with pytest.raises(ID3Error, match=message):
        fit(spark.sql(query), **params)


@pytest.mark.parametrize("change", ["labels", "values"])
def test_a_source_that_changes_under_a_lost_cache_is_an_error(spark, tmp_path, monkeypatch, change):
    marker, split = tmp_path / "changed", training.SparkRows.split

    def rows(_):
        x, y = np.arange(600) % 3, np.arange(600) % 5
        label = (x + y + (marker.exists() and change == "labels")) % 4
        yield pa.record_batch({"x": x + 9 * (marker.exists() and change == "values"), "y": y, "label": label})

    def split_then_lose_the_cache(self, nodes, leaves):
        growths = split(self, nodes, leaves)
        marker.touch()
        spark.catalog.clearCache()
        return growths

    monkeypatch.setattr(training.SparkRows, "split", split_then_lose_the_cache)
    with pytest.raises(ID3Error, match="The source changed"):
        fit(spark.range(0, 1, 1, 1).mapInArrow(rows, "x long, y long, label long"), maxLocalRows=0)
