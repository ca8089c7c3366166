"""Reading the columns of a pandas DataFrame or an Arrow table."""

from typing import Any

import pyarrow as pa

from id3spark.core.errors import ID3Error


def column_names(frame: Any) -> list[str]:
    """The names in a pandas frame or an Arrow table."""
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return list(frame.schema.names)
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise ID3Error(
            f"Expected a pandas DataFrame or an Arrow table, not {type(frame).__module__}."
            f"{type(frame).__name__}. For a Spark DataFrame, use ID3Classifier and the model's transform."
        )
    return [str(name) for name in frame.columns]


def arrow_column(frame: Any, position: int) -> pa.Array | pa.ChunkedArray:
    """One column, in Arrow's form."""
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return frame.column(position)
    try:
        return pa.array(frame.iloc[:, position], from_pandas=True)
    except (pa.ArrowException, OverflowError) as error:
        raise ID3Error(
            f"Column {frame.columns[position]!r} does not hold values of one type ({error.args[0]}). "
            "Give it one, for example with astype(str), or exclude it."
        ) from None
