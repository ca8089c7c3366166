"""How good a tree's predictions are, and how far scored rows have moved from training's."""

from id3spark.core.measuring.comparison import Comparison, comparison_figure_names
from id3spark.core.measuring.evaluation import Evaluation
from id3spark.core.measuring.figures import evaluation_figure_names, higher_is_better, scoring_figure_names
from id3spark.core.measuring.scoring_report import ScoringReport

__all__ = [
    "Comparison",
    "Evaluation",
    "ScoringReport",
    "comparison_figure_names",
    "evaluation_figure_names",
    "higher_is_better",
    "scoring_figure_names",
]
