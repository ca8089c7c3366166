"""The estimator."""

import os
from typing import TYPE_CHECKING, Any

from pyspark.ml import Estimator
from pyspark.sql import DataFrame

from id3spark.core.errors import ID3Error
from id3spark.core.params import Params
from id3spark.lake.reading import read_labelled
from id3spark.lake.source import Source
from id3spark.lake.training import train_on_table
from id3spark.ml.model import ID3ClassificationModel
from id3spark.ml.params import with_params
from id3spark.ml.persistence import SavedAsParams
from id3spark.ml.sessions import current_session
from id3spark.ml.tuners import fold_columns
from id3spark.spark.training import train_on_spark


@with_params(Params.specs())
class ID3Classifier(SavedAsParams, Estimator[ID3ClassificationModel]):
    """Trains an ID3 decision tree on raw columns. `explainParams()` lists the params.

    `fit` takes a DataFrame, or the path of a table (the quickest way to train on Parquet files).
    """

    if TYPE_CHECKING:

        def fit(self, dataset: DataFrame | str | os.PathLike[str], params: Any = None) -> Any: ...

    def _fit(self, dataset: DataFrame | str | os.PathLike[str]) -> ID3ClassificationModel:
        if isinstance(dataset, str | os.PathLike):
            table = read_labelled(current_session(), Source(os.fspath(dataset)))
            tree = train_on_table(table, self.given())
        elif hasattr(dataset, "sparkSession"):
            folds = dict.fromkeys(fold_columns(dataset.columns), "a tuner splits the rows by it")
            tree = train_on_spark(dataset, self.given(), folds)
        else:
            raise ID3Error("fit takes a Spark DataFrame or a path. For pandas or Arrow, use fit_local.")
        # As in Spark, the model shares the uid, so that this estimator's params can override the model's.
        return ID3ClassificationModel(tree)._resetUid(self.uid)
