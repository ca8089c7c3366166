import pytest

from id3spark.core.errors import ID3Error
from id3spark.lake.publishing import check_target, publish
from id3spark.lake.reading import read_table
from id3spark.lake.source import Source
from id3spark.lake.target import Target


def test_csv_in_and_daily_parquet_out(spark, s3, bucket):
    source, out = f"s3a://{bucket}/in/t.csv", f"s3a://{bucket}/my scores"
    s3.put_object(Bucket=bucket, Key="in/t.csv", Body=b"code;n\n007;1\n008;2\n")
    table = read_table(spark, Source(source))
    with pytest.raises(ID3Error, match="holds the input"):
        check_target(spark, Target(f"s3a://{bucket}/in"), {"the input": source})

    publish(table.frame, Target(out, partition={"dt": "a"}), table.check_unchanged)
    publish(table.frame.where("n = '1'"), Target(out, partition={"dt": "a"}))
    s3.put_object(Bucket=bucket, Key="in/t.csv", Body=b"code;n\n009;30\n")
    with pytest.raises(ID3Error, match="changed while it was being read"):
        publish(table.frame, Target(out, partition={"dt": "a"}), table.check_unchanged)

    assert [tuple(row) for row in read_table(spark, Source(out)).frame.collect()] == [("007", "1", "a")]
    keys = [item["Key"] for item in s3.list_objects_v2(Bucket=bucket)["Contents"]]
    assert [key for key in keys if key.partition(".id3spark/")[2]] == []
