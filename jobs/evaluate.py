"""Measure a model on a cluster. The flags are those of `id3spark evaluate`.

spark-submit --py-files id3spark.zip jobs/evaluate.py --input table:lake.outcomes --model s3a://bucket/models/churn
"""

import sys

from id3spark.commands.main import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
