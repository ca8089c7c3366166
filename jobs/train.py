"""Train a tree on a cluster. The flags are those of `id3spark train`.

spark-submit --py-files id3spark.zip jobs/train.py --config conf/nightly-train.toml --var DATE=2027-01-02
"""

import sys

from id3spark.commands.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
