"""What a run should point out about its result."""

import numpy as np

from id3spark.core.data.encoding import Encoder
from id3spark.core.growing.nodes import Nodes
from id3spark.core.growing.profile import Profile
from id3spark.core.growing.settings import Settings
from id3spark.core.params import FEWEST_ROWS_TO_WEIGH

_GIVEAWAY = 0.1  # Of the errors of always answering the commonest class, the share that a column leaves.


def notes(nodes: Nodes, grown: int, profile: Profile, encoder: Encoder, settings: Settings) -> list[str]:
    """Sentences for the summary. `grown` is the number of nodes before pruning."""
    found = []
    rows = settings.layout.rows
    if settings.params.pruning == "evidence" and not settings.weighs_evidence:
        found.append(f"Under {FEWEST_ROWS_TO_WEIGH} rows are too few to weigh, so this is the textbook tree.")
    if len(nodes) == 1:
        found.append(f"The tree is one leaf: {_why_one_leaf(grown, encoder, settings)}.")
    baseline_errors = rows - nodes.counts[0, -1].max()
    features = list(encoder.features.values())
    for index in np.flatnonzero(profile.errors_alone[: len(features)] < _GIVEAWAY * baseline_errors):
        found.append(
            f"Column {features[index].name!r} alone gives the label in "
            f"{1 - profile.errors_alone[index] / rows:.1%} of rows. "
            "If it is known only after the outcome, exclude it."
        )
    return found


def _why_one_leaf(grown: int, encoder: Encoder, settings: Settings) -> str:
    params = settings.params
    if settings.layout.classes == 1:
        return "every row has the same label"
    if not encoder.features:
        return "every column was left out"
    if params.maxDepth == 0:
        return "maxDepth is 0"
    if grown > 1:
        return "no split tells the classes apart better than chance would (pruning='none' keeps such splits)"
    limits = [f"minInfoGain ({params.minInfoGain})"] if params.minInfoGain else []
    limits += (
        [f"minInstancesPerNode ({params.minInstancesPerNode})"] if params.minInstancesPerNode > 1 else []
    )
    return f"no split meets {' and '.join(limits)}" if limits else "no column says anything about the label"
