"""The peer: MLlib's tree with the steps that it needs. As a script: `python mllib.py FILES MODEL`."""

import sys

from pyspark.ml import PipelineModel
from pyspark.ml.classification import DecisionTreeClassifier
from pyspark.ml.feature import IndexToString, StringIndexer, VectorAssembler
from pyspark.sql import DataFrame, SparkSession


def fit(frame: DataFrame, depth: int = 10) -> PipelineModel:
    """One indexer for all strings, the assembled input cached, and entropy. It predicts into `answer`."""
    strings = [name for name, kind in frame.dtypes if kind == "string" and name != "label"]
    numbers = [name for name, kind in frame.dtypes if kind != "string"]
    indexed = [f"{name}_index" for name in strings]
    indexer = StringIndexer(inputCols=[*strings, "label"], outputCols=[*indexed, "class"]).fit(frame)
    assembler = VectorAssembler(inputCols=indexed + numbers, outputCol="features")
    assembled = assembler.transform(indexer.transform(frame)).select("features", "class").cache()
    try:
        tree = DecisionTreeClassifier(labelCol="class", impurity="entropy", maxDepth=depth).fit(assembled)
    finally:
        assembled.unpersist()
    labels = IndexToString(inputCol="prediction", outputCol="answer", labels=list(indexer.labelsArray[-1]))
    return PipelineModel([indexer, assembler, tree, labels])


if __name__ == "__main__":
    spark = (
        SparkSession.builder.config("spark.driver.memory", "4g")
        .config("spark.ui.enabled", "false")
        .getOrCreate()
    )
    fit(spark.read.parquet(sys.argv[1])).write().overwrite().save(sys.argv[2])
