"""A tree as the JSON document that a model folder holds. docs/model-format.md describes it."""

import base64
import hashlib
import json
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from id3spark.core.arrays import Array
from id3spark.core.data.features import Feature
from id3spark.core.data.values import as_numpy, named_type, type_name
from id3spark.core.growing.nodes import Structure
from id3spark.core.model.folder import FORMAT, ID_LENGTH
from id3spark.core.model.parts import TreeParts

_STRUCTURE = ("parent", "feature", "cut", "edge_child", "edge_key")


def dump(tree: TreeParts) -> str:
    """The document. Times and sources are kept outside it."""
    return _dump(tree, lambda raw: base64.b64encode(zlib.compress(raw, 1)).decode())


def content_id(tree: TreeParts) -> str:
    """A hash of what the document holds, and not of how it is packed: builds of zlib differ in that."""
    outline = _dump(tree, lambda raw: hashlib.sha256(raw).hexdigest())
    return hashlib.sha256(outline.encode()).hexdigest()[:ID_LENGTH]


def _dump(tree: TreeParts, as_text: Callable[[bytes], str]) -> str:
    def pack(numbers: Array, kind: str) -> str:
        return as_text(numbers.astype(kind).tobytes())

    features = [
        _dump_feature(feature) | {"training_counts": pack(counts, "<i8")}
        for feature, counts in zip(tree.features, tree.training_counts, strict=True)
    ]
    return json.dumps(
        {
            "format": FORMAT,
            "label": _dump_feature(tree.label),
            "positive_label": tree.positive_label,
            "threshold": tree.threshold,
            "features": features,
            **{name: pack(getattr(tree.nodes, name), "<i4") for name in _STRUCTURE},
            "rows": pack(tree.rows, "<i8"),
            "weights": pack(tree.weights, "<f8"),
            "probabilities": pack(tree.probabilities, "<f8"),
        }
    )


def parse(text: str) -> dict[str, Any]:
    """The fields of `TreeParts`, from a document whose checksum and format number have been checked."""
    saved = json.loads(text)
    by_class = (-1, len(saved["label"]["values"]))
    return {
        "label": _parse_feature(saved["label"]),
        "features": [_parse_feature(feature) for feature in saved["features"]],
        "training_counts": [_unpack(feature["training_counts"], "<i8") for feature in saved["features"]],
        "nodes": Structure(**{name: _unpack(saved[name], "<i4") for name in _STRUCTURE}),
        "rows": _unpack(saved["rows"], "<i8"),
        "weights": _unpack(saved["weights"], "<f8").reshape(by_class),
        "probabilities": _unpack(saved["probabilities"], "<f8").reshape(by_class),
        "positive_label": saved["positive_label"],
        "threshold": saved["threshold"],
    }


def _dump_feature(feature: Feature) -> dict[str, Any]:
    values = pa.array(as_numpy(feature.values)) if pa.types.is_temporal(feature.type) else feature.values
    return {
        "name": feature.name,
        "type": type_name(feature.type),
        "ordered": feature.ordered,
        "values": values.cast(pa.string()).to_pylist(),  # As text, which no JSON reader rounds.
    }


def _parse_feature(saved: dict[str, Any]) -> Feature:
    kind, values = named_type(saved["type"]), pa.array(saved["values"], pa.string())
    if pa.types.is_temporal(kind):
        values = values.cast(pa.int32() if kind == pa.date32() else pa.int64())
    return Feature(saved["name"], saved["ordered"], values.cast(kind))


def _unpack(text: str, kind: str) -> Array:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), kind)
