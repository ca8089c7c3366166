"""The SQL is run, on the training rows and on rows that training never saw."""

import datetime as dt
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from id3spark import ID3Error, fit_local
from id3spark.core.data.values import type_name

INF, NAN = float("inf"), float("nan")
CLOCKS_GO_BACK = dt.datetime(2026, 11, 1, 5, 30, tzinfo=dt.UTC)  # New York has 01:30 now and in an hour.
MOMENTS = [CLOCKS_GO_BACK + dt.timedelta(hours=h, microseconds=m) for h in (0, 1) for m in (0, 1, 2)]
FLOATS = [-INF, -1e30, -0.0, 1e-40, 0.1, 0.3, 16777216.0, INF, NAN, 0.0, 0.2, np.nextafter(0.1, 1)]

# Training sees the first two thirds of each column's values, and null.
COLUMNS = {
    "double": pa.array(FLOATS),
    "float": pa.array(FLOATS, pa.float32()),
    "bigint": pa.array([-(2**63), 2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1, 0]),
    "decimal": pa.array([10**19 + Decimal(n) / 10**8 for n in (1, 2, 3, 5, 4, 0)], pa.decimal128(38, 18)),
    "date": pa.array([dt.date(year, 10, 10) for year in (1, 1582, 1969, 2026, 9999, 2000)]),
    "instant": pa.array(MOMENTS, pa.timestamp("us", "UTC")),
    "wall_clock": pa.array([moment.replace(tzinfo=None) for moment in MOMENTS], pa.timestamp("us")),
    "boolean": pa.array([True, False, None]),
    "text": pa.array(["a", "A", "a ", "b", "B", "c"]),
}
LABELS = [
    pa.array([True, False]),
    pa.array([-1, 1], pa.int8()),
    pa.array([3, 4], pa.int32()),
    pa.array([2**53 + 1, 0]),
    pa.array([0.0, 1.0]),
    pa.array([Decimal(1), Decimal(2)], pa.decimal128(5, 0)),
]


def typed_case(kind):
    """A tree that picks a column by `which`, then tells all of that column's values apart."""
    parts, seen, labels = [], [], []
    for name, values in COLUMNS.items():
        parts.append(
            pa.table({"which": [name] * (len(values) + 1), name: values.take([*range(len(values)), None])})
        )
        seen += [index < len(values) * 2 // 3 for index in range(len(values))] + [kind == "categorical"]
        labels += [f"{name} {index}" for index in range(len(values) + 1)]
    table = pa.concat_tables(parts, promote_options="default")
    training = table.append_column("label", pa.array(labels)).filter(seen)
    pinned = [name for name in COLUMNS if kind == "categorical" or name not in ("boolean", "text")]
    tree = fit_local(training, pruning="none", featureCols=table.column_names, **{f"{kind}Cols": pinned})
    assert {feature.name for feature in tree.features} >= set(COLUMNS)
    return tree, table


def mixed_case(**params):
    random = np.random.default_rng(1)

    def rows(count, letters):
        x = np.where(random.random(count) < 0.1, NAN, random.normal(size=count))
        letter = random.choice([*letters, None], count)
        high = (np.nan_to_num(x, nan=1) > 0.3) ^ np.isin(letter, list("abc")) ^ (random.random(count) < 0.2)
        label = np.where(high, "yes", random.choice(["no", "maybe"], count))
        return pa.table(
            {"x": pa.array(x, mask=random.random(count) < 0.05), "letter": letter, "label": label}
        )

    return fit_local(rows(1200, "abcdef"), **params), rows(500, "abcdefg")


def float_groups_case():
    x = [*map(float, range(24)), NAN]
    table = pa.table({"x": x * 40, "label": [int(value < 12) for value in x] * 40})
    tree = fit_local(table, groupValues=True, categoricalCols=["x"])
    assert " IN (" in tree.to_sql()
    return tree, pa.table({"x": [*x, -0.0, None, 0.5]})


def small_and_deep_case():
    x = [*np.arange(24) + 0.5, NAN]
    tree = fit_local(pa.table({"x": x, "label": [index % 2 for index in range(25)]}), pruning="none")
    assert "coalesce" in tree.to_sql()
    return tree, pa.table({"x": [*x, None, INF]})


def not_null_case():
    tree = fit_local(pa.table({"x": [0.5, 0.5, None, None, None], "label": list("aabbb")}))
    assert "IS NOT NULL" in tree.to_sql()
    return tree, pa.table({"x": [0.5, INF, -INF, NAN, None]})


def label_case(classes):
    table = pa.table({"x": ["a", "b"] * 3, "label": classes.take([0, 1] * 3)})
    return fit_local(table), pa.table({"x": ["a", "b", "c"]})


@pytest.fixture(scope="module")
def cases(awkward, awkward_table, deep, grouped, one_leaf):
    return {
        "ordered types": typed_case("numeric"),
        "categorical types": typed_case("categorical"),
        "awkward": (awkward, awkward_table.select([0])),
        "deep": (deep, pa.table({"x": [*range(-1, 602), None]})),
        "deep and bushy": mixed_case(pruning="none"),
        "small and deep": small_and_deep_case(),
        "threshold": mixed_case(pruning="none", maxDepth=2, positiveLabel="maybe", threshold=0.2),
        "groups": (grouped, pa.table({"x": ["a", "b", "c", None, '["a", "b"]', "new"]})),
        "float groups": float_groups_case(),
        "not null": not_null_case(),
        "one leaf": (one_leaf, pa.table({"x": ["a", None]})),
    } | {f"{classes.type} label": label_case(classes) for classes in LABELS}


def test_duckdb_predicts_as_the_tree_does(cases):
    with duckdb.connect() as database:
        database.execute("SET TimeZone = 'America/New_York'; SET default_collation = 'nocase'")
        for name, (tree, table) in cases.items():
            # A table of its own, because DuckDB would hand tests on an Arrow table back to Arrow.
            database.register("given", table)
            database.execute("CREATE OR REPLACE TABLE copied AS FROM given")
            found = database.sql(f"SELECT {tree.to_sql('duckdb')} FROM copied").to_arrow_table().column(0)
            assert found.to_pylist() == tree.predict(table).tolist(), name
            assert found.type == tree.label.type, name


@pytest.fixture
def new_york(spark):
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    yield spark
    spark.conf.set("spark.sql.session.timeZone", before)


def spark_frame(spark, table, folder):
    pq.write_table(table, path := str(folder / "rows.parquet"))
    return spark.read.option("datetimeRebaseMode", "CORRECTED").parquet(path)


def test_spark_predicts_as_the_tree_does(new_york, cases, tmp_path):
    """Spark's cost is by the query, so the cases' columns go side by side and share one."""
    from pyspark.sql import functions as F

    # Spark takes seconds to plan the large deep trees, and the small one is written the same way.
    chosen = [case for name, case in cases.items() if not name.startswith("deep")]
    columns, expressions = {}, []
    for index, (tree, table) in enumerate(chosen):
        sql = tree.to_sql()
        for name in table.column_names:
            own = f"{name}{index}" if name.isidentifier() else name
            sql, columns[own] = sql.replace(f"`{name}`", f"`{own}`"), table[name]
        expressions.append(F.expr(sql).alias(f"case{index}"))
    rows = np.arange(max(map(len, columns.values())))
    wide = pa.table({name: column.take(rows % len(column)) for name, column in columns.items()})
    scored = spark_frame(new_york, wide, tmp_path).select(*expressions)
    for (tree, table), found, (_, kind) in zip(
        chosen, zip(*scored.collect(), strict=True), scored.dtypes, strict=True
    ):
        assert list(found[: len(table)]) == tree.predict(table).tolist()
        assert kind == type_name(tree.label.type)


def test_spark_predicts_as_transform_does(new_york, cases, tmp_path):
    from pyspark.sql import functions as F

    from id3spark import ID3ClassificationModel

    tree, table = cases["threshold"]
    scored = ID3ClassificationModel(tree).transform(spark_frame(new_york, table, tmp_path))
    transformed, found = zip(*scored.select("prediction", F.expr(tree.to_sql())).collect(), strict=True)
    assert found == transformed
    assert len(set(found)) > 1


def test_spark_ignores_a_collation(spark, cases):
    if spark.version < "4":
        pytest.skip("collations came with Spark 4")
    tree, _ = cases["groups"]
    rows = "SELECT v COLLATE UTF8_LCASE AS x FROM VALUES ('a'), ('A'), ('c'), ('C') AS t(v)"
    found = [row[0] for row in spark.sql(f"SELECT {tree.to_sql()} FROM ({rows})").collect()]
    assert found == tree.predict(pa.table({"x": list("aAcC")})).tolist()
    assert found[2] != found[3]


def test_weather(weather):
    assert weather.to_sql().splitlines() == [
        "CASE",
        "  WHEN CAST(`outlook` AS STRING) = 'rain' THEN CASE",
        "    WHEN lower(CAST(`windy` AS STRING)) = 'true' THEN 'no'",
        "    ELSE 'yes'",
        "  END",
        "  WHEN CAST(`outlook` AS STRING) = 'sunny' THEN CASE",
        "    WHEN CAST(`humidity` AS STRING) = 'normal' THEN 'yes'",
        "    ELSE 'no'",
        "  END",
        "  ELSE 'yes'",
        "END",
    ]


@pytest.mark.parametrize("name", ["deep", "deep and bushy"])
def test_a_deep_tree_nests_little(cases, name):
    tree, _ = cases[name]
    nesting = max(len(line) - len(line.lstrip()) for line in tree.to_sql().splitlines()) // 2
    assert nesting <= np.log2(tree.node_count) < tree.depth


def test_an_unknown_dialect_is_refused(weather):
    with pytest.raises(ID3Error, match="Choose from 'spark', 'duckdb'"):
        weather.to_sql("oracle")
