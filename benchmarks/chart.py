"""Draw the README's chart from the last run of `benchmarks.speed`."""

import json

from matplotlib import pyplot, rcParams

from benchmarks.speed import RESULTS

if __name__ == "__main__":
    results = json.loads(RESULTS.read_text())
    against_mllib = {
        work: times for work, times in results.items() if "scikit" not in work and "depth" not in work
    }
    ratios = sorted((theirs / ours, work) for work, (ours, theirs) in against_mllib.items())
    rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(8, 3), layout="constrained")
    bars = axes.barh([work for _, work in ratios], [ratio for ratio, _ in ratios], color="#3b6ea5")
    axes.bar_label(bars, fmt="%.1f×", padding=3)
    axes.axvline(1, color="#555", linewidth=1, linestyle="--")
    axes.set_xlabel("Times as fast as MLlib (dashed: MLlib)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig("docs/images/speed.svg", metadata={"Date": None})
