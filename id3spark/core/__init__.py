"""The algorithm and the tree. Nothing here imports pyspark."""
