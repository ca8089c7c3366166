"""Measurements beside other learners. Run each as `python -m benchmarks.NAME`."""
