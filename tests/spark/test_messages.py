import numpy as np
from pyspark.sql import functions as F

from id3spark.spark.messages import by_topic, gather, partition_keys, produce, receive


def test_partition_keys_reach_each_partition(spark):
    keys = F.explode(F.array(*map(F.lit, partition_keys(37))))
    hashed = spark.range(1).select(keys.alias("key")).select(F.pmod(F.hash("key"), F.lit(37)))
    assert [row[0] for row in hashed.collect()] == list(range(37))


def test_messages_that_span_batches_arrive_whole_at_their_task(spark, settings):
    settings("spark.sql.execution.arrow.maxRecordsPerBatch", "7")

    def send(batches):
        for batch in batches:
            for number in batch.column(0).to_pylist():
                yield number % 2, np.full(number * 3000, number)

    def describe(batches):
        yield sorted((topic, len(array), int(array.sum())) for topic, array in receive(batches))

    arrived = gather(by_topic(produce(spark.range(0, 6, 1, 3), send), 2), describe)
    assert arrived == [[(topic, n * 3000, n * n * 3000) for n in range(topic, 6, 2)] for topic in (0, 1)]
