"""The passes over a Spark DataFrame. They use only the DataFrame API, so they run on Spark Connect."""
