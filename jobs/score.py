"""Score a table on a cluster. The flags are those of `id3spark score`.

spark-submit --py-files id3spark.zip jobs/score.py --config conf/nightly-score.toml --var DATE=2027-01-02
"""

import sys

from id3spark.commands.main import main

if __name__ == "__main__":
    sys.exit(main(["score", *sys.argv[1:]]))
