"""ID3 as the textbook states it, row by row, to check the real one against."""

from collections import Counter
from math import log2


def entropy(labels):
    return -sum(n / len(labels) * log2(n / len(labels)) for n in Counter(labels).values())


def by_value(rows, feature):
    return [
        {value: [row for row in rows if row[feature] == value] for value in {row[feature] for row in rows}}
    ]


def by_threshold(rows, feature):
    """Each way to part the numbers, lowest threshold first, with null on its own."""
    numbers = sorted({row[feature] for row in rows} - {None})
    ways = []
    for threshold in numbers[:-1] or numbers:
        branches = {}
        for row in rows:
            branches.setdefault(None if row[feature] is None else row[feature] <= threshold, []).append(row)
        ways.append(branches)
    return ways


def naive_id3(rows, features, label="label", ordered=(), depth=0, **params):
    """The tree as nested dictionaries. A threshold's keys are True (at most), False and None."""
    labels = [row[label] for row in rows]
    counts = Counter(labels)
    majority = min(value for value, n in counts.items() if n == max(counts.values()))
    if len(counts) == 1 or depth == params.get("maxDepth"):
        return majority
    splits = []
    for feature in features:
        for branches in (by_threshold if feature in ordered else by_value)(rows, feature):
            roomy = min(map(len, branches.values())) >= params.get("minInstancesPerNode", 1)
            gain = entropy(labels) - sum(
                len(p) * entropy([r[label] for r in p]) for p in branches.values()
            ) / len(rows)
            if gain > 1e-12 and gain >= params.get("minInfoGain", 0) - 1e-12 and roomy:
                splits.append((gain, feature, branches))
    if not splits:
        return majority
    best = max(gain for gain, _, _ in splits)
    _, feature, branches = next(split for split in splits if split[0] >= best - 1e-12)
    grown = {
        key: naive_id3(part, features, label, ordered, depth + 1, **params) for key, part in branches.items()
    }
    return {feature: grown}
