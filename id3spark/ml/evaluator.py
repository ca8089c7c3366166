"""The evaluator, for Spark ML's tuners. Its figures are those of `id3spark evaluate`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.ml.evaluation import Evaluator
from pyspark.sql import DataFrame
from pyspark.sql.types import StructField

from id3spark.core.data.conversion import convert
from id3spark.core.data.features import Feature
from id3spark.core.data.names import ColumnNames
from id3spark.core.errors import ID3Error, suggestion
from id3spark.core.measuring import Evaluation, higher_is_better
from id3spark.core.measuring.figures import BY_CLASS, OVERALL
from id3spark.core.measuring.outcomes import Outcomes
from id3spark.core.params import Params, Spec
from id3spark.ml.params import with_params
from id3spark.ml.persistence import SavedAsParams
from id3spark.spark.columns import arrow_type
from id3spark.spark.outputs import CLASSES_KEY
from id3spark.spark.tally import labelled, tally

_NEED_PROBABILITIES = ("log_loss", "auc")
_MOST_CLASSES = Params().maxClasses  # Assumed when the predictions do not say how many there are.


class _MetricSpec(Spec):
    def checked(self, name: str, value: Any) -> Any:
        measure, dot, _ = super().checked(name, value).partition(".")
        if measure not in (BY_CLASS if dot else OVERALL):
            known = [*OVERALL, *(f"{measure}.CLASS" for measure in BY_CLASS)]
            raise ID3Error(f"{name} is {value!r}, which is not a metric. {suggestion(value, known)}")
        return value


@with_params(
    {
        "metricName": _MetricSpec(
            "accuracy, macro_f1, log_loss, auc, precision.CLASS, recall.CLASS or f1.CLASS", str, "accuracy"
        ),
        "labelCol": Spec("the column of true classes", str, "label"),
        "weightCol": Spec("the column of row weights", str),
        "predictionCol": Spec("the column of predicted classes", str, "prediction"),
        "probabilityCol": Spec("the model's probabilities, which log_loss and auc need", str, "probability"),
    }
)
class ID3Evaluator(SavedAsParams, Evaluator):
    """Measures the output of `ID3ClassificationModel.transform`, for labels of any type."""

    def evaluate(self, dataset: DataFrame, params: Mapping[Any, Any] | None = None) -> float:
        """The figure named by `metricName`. `params` overrides this evaluator's."""
        return (self.copy(params) if params else self)._evaluate(dataset)

    def isLargerBetter(self) -> bool:
        """Whether a tuner should seek the largest value: false only for log_loss."""
        return higher_is_better(self.getMetricName())

    def _evaluate(self, dataset: DataFrame) -> float:
        if not hasattr(dataset, "sparkSession"):
            raise ID3Error("evaluate takes a Spark DataFrame. Pass it what the model's transform returns.")
        metric, evaluation = self.getMetricName(), self._evaluation(dataset)
        figures = evaluation.figures()
        if metric == "auc" and metric not in figures:
            classes = len(evaluation.outcomes.classes)
            raise ID3Error(f"auc needs two classes, and the model has {classes}. Choose another metricName.")
        if metric not in figures:
            raise ID3Error(f"{metric!r} names no class of these rows. {suggestion(metric, figures)}")
        if np.isnan(figures[metric]):  # A tuner would take NaN for the best score.
            raise ID3Error(f"{metric} is undefined, as the rows hold only one class. Evaluate on more rows.")
        return float(figures[metric])

    def _evaluation(self, dataset: DataFrame) -> Evaluation:
        fields, names = dataset.schema.fields, ColumnNames(dataset.columns)
        label_col, weight_col = self.getLabelCol(), self.getWeightCol() or None
        prediction = names.position(self.getPredictionCol(), "the prediction")
        kept, label = {prediction: "prediction"}, self._classes(fields, names, prediction)
        if self.getMetricName() in _NEED_PROBABILITIES:
            kept[names.position(self.getProbabilityCol(), "the probabilities")] = "probability"
            if label is None:
                raise ID3Error(
                    f"Column {self.getProbabilityCol()!r} does not carry the order of its classes. "
                    "Evaluate the column as an ID3ClassificationModel's transform gives it."
                )
        rows = labelled(dataset, kept, label_col, weight_col, [label] if label else [])
        classes = len(label.values) if label else _MOST_CLASSES
        counted = tally(rows, list(kept.values()), label_col, weight_col, classes)
        predictions = pa.array(counted.keys["prediction"], arrow_type(fields[prediction]))
        label = label or Feature(label_col, False, predictions.drop_null().unique())
        predicted = label.encode(predictions).astype(np.int64)
        given = counted.keys.get("probability", np.zeros((len(predicted), len(label.values))))
        if (predicted >= label.null_code).any() or any(row is None for row in given):
            raise ID3Error("Some predictions are null or not a class of the model. Filter those rows out.")
        return Evaluation(
            Outcomes.of(label, counted.labels, predicted, np.asarray(given), counted.rows, counted.weights)
        )

    def _classes(self, fields: list[StructField], names: ColumnNames, prediction: int) -> Feature | None:
        """The model's classes, if the probability column says what they are."""
        name, kind = self.getProbabilityCol(), arrow_type(fields[prediction])
        if isinstance(kind, str) or pa.types.is_temporal(kind):
            raise ID3Error(f"Column {self.getPredictionCol()!r} does not hold classes. Check predictionCol.")
        metadata = fields[names.position(name, "the probabilities")].metadata if name in names else {}
        if CLASSES_KEY not in metadata:
            return None
        texts = pa.array(metadata[CLASSES_KEY], pa.string())
        values = texts if kind == pa.string() else convert(self.getPredictionCol(), texts, kind)
        return Feature(self.getLabelCol(), False, values)
