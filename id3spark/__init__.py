"""Exact, readable ID3 decision trees on Apache Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from id3spark.core.errors import ID3Error
    from id3spark.core.local import fit_local
    from id3spark.core.model.tree import Tree
    from id3spark.ml.classifier import ID3Classifier
    from id3spark.ml.evaluator import ID3Evaluator
    from id3spark.ml.model import ID3ClassificationModel
    from id3spark.spark.evaluation import compare, evaluate
    from id3spark.spark.holdout import with_holdout
    from id3spark.spark.monitoring import scoring_report

__all__ = [
    "ID3ClassificationModel",
    "ID3Classifier",
    "ID3Error",
    "ID3Evaluator",
    "Tree",
    "compare",
    "evaluate",
    "fit_local",
    "scoring_report",
    "with_holdout",
]

# Imported on first use, so that `Tree` and `fit_local` work without loading pyspark.
_MODULES = {
    "ID3Error": "core.errors",
    "fit_local": "core.local",
    "Tree": "core.model.tree",
    "ID3Classifier": "ml.classifier",
    "ID3Evaluator": "ml.evaluator",
    "ID3ClassificationModel": "ml.model",
    "evaluate": "spark.evaluation",
    "compare": "spark.evaluation",
    "with_holdout": "spark.holdout",
    "scoring_report": "spark.monitoring",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'id3spark' has no attribute {name!r}")
    return getattr(import_module(f"id3spark.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
