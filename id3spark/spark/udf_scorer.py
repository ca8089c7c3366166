"""Scoring by the core's own routing, in Python tasks. Only the tested columns leave the JVM."""

from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from id3spark.core.data.names import unused_name
from id3spark.core.data.values import INSTANT
from id3spark.core.model.tree import Tree
from id3spark.spark.columns import computed_apart, spark_type
from id3spark.spark.outputs import as_output
from id3spark.spark.transport import Transport


def score_in_python(
    frame: DataFrame, columns: list[Column], kinds: list[pa.DataType], tree: Tree, outputs: dict[str, str]
) -> DataFrame:
    """`columns` and `kinds` are the frame's, one for each of the tree's features."""
    # pandas would make an object of each row's list, so each class's probability is a field of its own.
    roles = [role for role in outputs if role != "probability"]
    by_class = [f"p{position}" for position in range(len(tree.classes)) if "probability" in outputs]
    types = {"prediction": spark_type(tree.label.type), "leaf": "int", "reason": "string", "unseen": "string"}
    fields = [*(f"{role}:{types[role]}" for role in roles), *(f"{p}:double" for p in by_class)]
    returned = f"struct<{','.join(fields)}>"
    transport = Transport([feature.name for feature in tree.features], kinds)

    def with_arrow(*sent: pa.Array) -> pa.Array:
        nodes = tree.route(transport.receive([pa.chunked_array([column]) for column in sent]), len(sent[0]))
        shares = tree.probabilities.take(nodes, axis=0).T if by_class else ()
        values = [*(tree.outputs(role, nodes) for role in roles), *map(pa.array, shares)]
        return pa.StructArray.from_arrays(values, [*roles, *by_class])

    def with_pandas(*series: pd.Series) -> pd.DataFrame:
        sent = [pa.array(column, from_pandas=True) for column in series]
        result: pd.DataFrame = pa.RecordBatch.from_struct_array(with_arrow(*sent)).to_pandas()
        return result

    functions: Any = F
    if hasattr(F, "arrow_udf"):
        function = functions.arrow_udf(with_arrow, returned)
    else:
        function = functions.pandas_udf(with_pandas, returned)
        columns = [_whole_through_pandas(column, kind) for column, kind in zip(columns, kinds, strict=True)]
    last, result = (
        unused_name(stem, [*frame.columns, *outputs.values()]) for stem in ("_id3_last", "_id3_result")
    )
    # Inside the UDF's own step, joining the text takes three times as long.
    *others, joined = transport.send(columns)
    scored = frame.select("*", computed_apart(joined).alias(last))
    scored = scored.select("*", function(*others, F.col(last)).alias(result))
    values = {role: F.col(result)[role] for role in roles}
    values["probability"] = F.array(*(f"{result}.{field}" for field in by_class))
    named = [as_output(values[role], tree, role, name) for role, name in outputs.items()]
    return scored.select("*", *named).drop(last, result)


def _whole_through_pandas(column: Column, kind: pa.DataType) -> Column:
    """pandas rounds a bigint column that has nulls, and bends timestamps to its own zone and range."""
    if kind == INSTANT:
        return F.unix_micros(column).cast("string")
    return column.cast("string") if kind == pa.int64() or pa.types.is_timestamp(kind) else column
