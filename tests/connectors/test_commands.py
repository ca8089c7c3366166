import json

import pandas as pd

from id3spark.commands.main import main


def test_iceberg_in_delta_out_and_the_model_on_s3(spark, s3, bucket, tmp_path, capsys):
    rows = pd.DataFrame({"sky": ["sun", "rain", "sun"], "play": ["yes", "no", "yes"], "dt": ["1", "1", "2"]})
    spark.createDataFrame(rows).writeTo("ice.db.games").partitionedBy("dt").create()
    common = f"--input table:ice.db.games --model s3a://{bucket}/model"
    assert main(f"train {common} --label play --report s3a://{bucket}/report.json".split()) == 0
    report = json.load(s3.get_object(Bucket=bucket, Key="report.json")["Body"])
    version = report["model"]["id"]
    assert report["training"]["columns"]["dt"]["kind"] == "left out"

    output = (
        f"--output {tmp_path}/scores --output-format delta --partition-by dt --keep play --model-id-col v"
    )
    assert main(f"score {common}@{version} {output}".split()) == 0
    scores = spark.read.format("delta").load(f"{tmp_path}/scores").select("dt", "prediction", "v")
    assert sorted(map(tuple, scores.collect())) == [
        ("1", "no", version),
        ("1", "yes", version),
        ("2", "yes", version),
    ]
    capsys.readouterr()
    assert main(["show", "--model", f"s3a://{bucket}/model", "--as", "info"]) == 0
    assert "table:ice.db.games" in capsys.readouterr().out
