"""The finished tree: scoring, reading, measuring and saving it."""
