"""The fitted model, as a Spark ML transformer."""

from collections.abc import Mapping
from typing import Any, Self

from pyspark.ml import Model
from pyspark.ml.util import MLReadable, MLWritable
from pyspark.sql import DataFrame, SparkSession

from id3spark.core.errors import ID3Error
from id3spark.core.model.files import Files
from id3spark.core.model.folder import ModelFolder, split_version
from id3spark.core.model.summary import TrainingSummary
from id3spark.core.model.tree import Tree
from id3spark.core.params import ScoringParams
from id3spark.ml.params import CheckedParams, with_params
from id3spark.ml.persistence import Reader, Writer, metadata_paths, write_metadata
from id3spark.spark.files import files_at
from id3spark.spark.scoring import score


@with_params(ScoringParams.specs())
class ID3ClassificationModel(CheckedParams, Model, MLReadable[Any], MLWritable):
    """Scores DataFrames with a tree. `ID3ClassificationModel(tree)` wraps one from `fit_local`."""

    def __init__(self, tree: Tree, **params: Any) -> None:
        trained = {name: value for name, value in tree.params.items() if name in self.specs}
        decision = {"positiveLabel": tree.positive_label, "threshold": tree.threshold}
        super().__init__(**trained | decision | params)
        self._tree = tree

    @property
    def tree(self) -> Tree:
        """The tree, with this model's `positiveLabel` and `threshold`."""
        return self._tree.with_threshold(self.getPositiveLabel(), self.getThreshold())

    @property
    def classes(self) -> list[Any]:
        """The label's values, sorted. Probabilities come in this order."""
        return self._tree.classes

    @property
    def featureImportances(self) -> dict[str, float]:
        """Each column's share of the information that the tree gains, largest first."""
        return self._tree.feature_importances

    @property
    def summary(self) -> TrainingSummary | None:
        """The account of the training run."""
        return self._tree.summary

    def transform(self, dataset: DataFrame, params: Mapping[Any, Any] | None = None) -> DataFrame:
        """Every row and column of `dataset`, plus the output columns. `params` overrides this model's."""
        return (self.copy(params) if params else self)._transform(dataset)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if not hasattr(dataset, "sparkSession"):
            raise ID3Error("transform takes a Spark DataFrame. For pandas or Arrow, use model.tree.predict.")
        outputs = ScoringParams.of(self.given()).outputs()
        return score(dataset, self.tree, outputs) if outputs else dataset

    def write(self) -> Writer:
        """With `overwrite()`, saving adds a version to the folder and makes it live."""
        return Writer(self._save)

    @classmethod
    def read(cls) -> Reader[Self]:
        """Loading takes a model folder `DIR`, for its live version, or `DIR@ID`."""
        return Reader(cls._load)

    def _save(self, files: Files, overwrite: bool, spark: SparkSession) -> None:
        stage = {"uid": self.uid, "params": self.given()}
        self.tree.save_in(ModelFolder(files), {"stage": stage}, overwrite=overwrite)
        if not metadata_paths(files.paths()):
            write_metadata(files, self, {}, spark)

    @classmethod
    def _load(cls, spark: SparkSession, path: str) -> Self:
        root, wanted = split_version(path)
        version, saved = ModelFolder(files_at(spark, root)).read(wanted)
        stage = version.info.get("stage", {})
        model = cls(Tree.of_version(version, saved), **stage.get("params", {}))
        return model._resetUid(stage.get("uid", model.uid))

    def __repr__(self) -> str:
        return (
            f"ID3ClassificationModel: uid={self.uid}, nodes={self._tree.node_count}, depth={self._tree.depth}"
        )

    def _repr_html_(self) -> str:
        return self.tree._repr_html_()
