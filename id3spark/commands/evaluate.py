"""`id3spark evaluate`: measure a model on labelled rows, alone or beside the one that it would replace."""

from id3spark.commands.gates import Gate, check_known, enforce, gates_of
from id3spark.commands.models import load, with_decision
from id3spark.commands.run import Run
from id3spark.core.errors import ID3Error, suggestion
from id3spark.core.measuring import (
    Comparison,
    Evaluation,
    comparison_figure_names,
    evaluation_figure_names,
    higher_is_better,
)
from id3spark.core.model.tree import Tree
from id3spark.lake.failures import reading_errors
from id3spark.lake.reading import read_labelled
from id3spark.spark.evaluation import compare, evaluate

_NOT_THE_MODELS = ("rows", "baseline")  # Equal for any two models, so they could never stop one.


def execute(run: Run) -> None:
    settings, gates = run.settings, gates_of(run)
    source, metric = settings.source, settings["metric"] or "accuracy"
    if settings["metric"] and settings["against"] is None:
        raise ID3Error("--metric is for --against. To set a limit on a figure, pass --min or --max.")
    tree = with_decision(run, load(run))
    live = None if settings["against"] is None else load(run, "against")
    if live is None:
        check_known(gates, evaluation_figure_names(tree.classes))
    else:
        check_known(gates, comparison_figure_names(tree.classes, live.classes))
        _check_comparable(metric, tree, live)

    with reading_errors():
        table = read_labelled(run.spark, source)
        columns = settings["label"], settings["weight-col"]
        result: Evaluation | Comparison = (
            evaluate(table.frame, tree, *columns)
            if live is None
            else compare(table.frame, tree, live, *columns)
        )
        table.check_unchanged()
    run.found["evaluation"] = result.to_dict()
    run.print(result)
    figures = result.figures()
    if live is not None:
        bound = "min" if higher_is_better(metric) else "max"
        gates.append(Gate(metric, bound, figures[f"live.{metric}"], "the live model's"))
    enforce(run, gates, figures)


def _check_comparable(metric: str, candidate: Tree, live: Tree) -> None:
    known = set(evaluation_figure_names(live.classes)).difference(_NOT_THE_MODELS)
    shared = [name for name in evaluation_figure_names(candidate.classes) if name in known]
    if metric not in shared:
        raise ID3Error(
            f"The two models cannot be compared by --metric {metric!r}. {suggestion(metric, shared)}"
        )
