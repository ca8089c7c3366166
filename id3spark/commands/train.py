"""`id3spark train`: grow a tree, measure it, gate it, and save it as a version."""

import logging
from typing import Any

from id3spark.commands import holdout
from id3spark.commands.gates import Gate, check_known, enforce, gates_of
from id3spark.commands.models import open_folder
from id3spark.commands.redaction import without_url_secrets
from id3spark.commands.run import Run
from id3spark.core.data.names import ColumnNames
from id3spark.core.errors import ID3Error
from id3spark.core.measuring import evaluation_figure_names
from id3spark.core.measuring.figures import for_json
from id3spark.core.model.folder import KEEP_VERSIONS
from id3spark.core.model.tree import Tree
from id3spark.lake.failures import reading_errors
from id3spark.lake.publishing import check_apart
from id3spark.lake.reading import SourceTable, read_labelled
from id3spark.lake.training import train_on_table
from id3spark.spark.evaluation import evaluate

log = logging.getLogger("id3spark")

_OWN_FIGURES = ["rows", "nodes", "depth"]


def execute(run: Run) -> None:
    settings, gates = run.settings, gates_of(run)
    source, overwrite = settings.source, settings["mode"] == "overwrite"
    holds_out = settings["holdout"] is not None or settings["holdout-where"] is not None
    _check_settings(run, gates, holds_out)
    folder = open_folder(run, settings["model"])
    with reading_errors():
        folder.check_writable(overwrite)
        check_apart(run.spark, settings["model"], {"the input": source.location})
        table = read_labelled(run.spark, source)
        params = _params(run, table)
        if holds_out:
            tree, figures = _train_and_measure(run, table, params, gates)
        else:
            tree, figures = _train(run, table, params)
        enforce(run, gates, figures, "No model was saved.")
        version = tree.save_in(
            folder,
            _provenance(run, table) | {"metrics": for_json(figures)},
            overwrite=overwrite,
            promote=settings["promote"],
            keep=settings["keep-versions"] or KEEP_VERSIONS,
        )
    run.found["model"] = {"path": settings["model"], "id": version.id, "live": version.live}
    log.info("Saved, and live." if version.live else "Saved, and not promoted.")
    # Scripts capture this line, so a secret that happens to be part of the path must not garble it.
    print(f"{without_url_secrets(settings['model'])}@{version.id}", flush=True)


def _check_settings(run: Run, gates: list[Gate], holds_out: bool) -> None:
    """Refuse what can be refused without Spark."""
    settings = run.settings
    if settings["holdout"] is not None and settings["holdout-where"] is not None:
        raise ID3Error("--holdout and --holdout-where are both given. Keep one.")
    if settings["holdout"] in (0, 1):
        raise ID3Error(f"--holdout is {settings['holdout']:g}. Set it above 0 and below 1, such as 0.2.")
    if settings["threshold"] is not None and settings["positive-label"] is None:
        raise ID3Error("--threshold is set without --positive-label. Name the class that it is about.")
    # The classes are not known yet, so those that the gates name are taken on trust until they are.
    named = [gate.metric.partition(".")[2] or "CLASS" for gate in gates]
    measured = dict.fromkeys([*_holdout_names(named), "auc"])
    for gate in gates:
        if gate.metric in measured and not holds_out:
            raise ID3Error(
                f"--{gate.bound} {gate.metric} needs rows to measure. Pass --holdout or --holdout-where."
            )
    check_known(gates, [*_OWN_FIGURES, *measured])


def _params(run: Run, table: SourceTable) -> dict[str, Any]:
    """The params, with those filled in that depend on the table."""
    params, columns = run.settings.params, table.frame.columns
    if "labelCol" not in params:
        if not table.is_single_csv_file:
            raise ID3Error(
                "Only a single CSV file has its last column taken for the label. Pass --label COL."
            )
        params["labelCol"] = columns[-1]
        log.info(f"The label is the last column, {columns[-1]!r}. --label names another.")
    if params.get("categoricalCols") == ["all"]:
        others = [params["labelCol"], params.get("weightCol", ""), *params.get("numericCols", ())]
        others += params.get("excludeCols", ())
        if "featureCols" not in params:
            others += table.partition_columns
        not_pinned = ColumnNames(others)
        params["categoricalCols"] = [c for c in params.get("featureCols", columns) if c not in not_pinned]
    return params


def _train(run: Run, table: SourceTable, params: dict[str, Any]) -> tuple[Tree, dict[str, float]]:
    tree = train_on_table(table, params)
    assert tree.summary is not None
    log.info(tree.summary)
    run.found["training"] = tree.summary.to_dict()
    run.print(f"{tree}\n")
    return tree, {name: getattr(tree.summary, name) for name in _OWN_FIGURES}


def _train_and_measure(
    run: Run, table: SourceTable, params: dict[str, Any], gates: list[Gate]
) -> tuple[Tree, dict[str, float]]:
    kept, held_out = holdout.split(table, run.settings["holdout"], run.settings["holdout-where"], run.cleanup)
    tree, figures = _train(run, kept, params)
    check_known(gates, [*figures, *_holdout_names(tree.classes)])
    evaluation = evaluate(held_out, tree)
    table.check_unchanged()
    run.found["holdout"] = evaluation.to_dict()
    run.print(f"On the held-out rows:\n{evaluation}\n")
    return tree, figures | {_renamed(name): value for name, value in evaluation.figures().items()}


def _holdout_names(classes: list[Any]) -> list[str]:
    return [_renamed(name) for name in evaluation_figure_names(classes)]


def _renamed(figure: str) -> str:
    return "holdout_rows" if figure == "rows" else figure


def _provenance(run: Run, table: SourceTable) -> dict[str, Any]:
    """Which rows the tree came from."""
    settings = run.settings
    provenance: dict[str, Any] = run.secrets.hidden(
        {
            "source": settings["input"],
            "format": table.format,
            "options": settings["option"],
            "filter": settings["where"],
            "holdout": settings["holdout"] or settings["holdout-where"],
        }
    )
    return provenance
