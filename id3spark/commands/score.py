"""`id3spark score`: scan a table once, report on its predictions, gate them, and publish them."""

import logging

from id3spark.commands.flat_columns import FlatColumns
from id3spark.commands.gates import check_known, enforce, gates_of
from id3spark.commands.models import load_version, with_decision
from id3spark.commands.run import Run
from id3spark.core.measuring import scoring_figure_names
from id3spark.core.model.folder import split_version
from id3spark.lake.failures import reading_errors
from id3spark.lake.publishing import check_target, publish
from id3spark.lake.reading import read_table
from id3spark.spark.caching import cached
from id3spark.spark.monitoring import scoring_report

log = logging.getLogger("id3spark")


def execute(run: Run) -> None:
    settings, gates = run.settings, gates_of(run)
    source, target = settings.source, settings.target
    saved, version = load_version(run)
    tree = with_decision(run, saved)
    check_known(gates, scoring_figure_names(tree))
    protected = {"the input": source.location, "the model": split_version(settings["model"])[0]}
    check_target(run.spark, target, protected)
    with reading_errors():
        table = read_table(run.spark, source)
        columns = FlatColumns.of(table.frame.columns, tree, version.id, settings)
        scored = cached(columns.scored(table.frame), run.cleanup)
        report = scoring_report(scored, tree, columns.leaf)
        run.found["scoring"] = report.to_dict()
        run.print(report)

        def check() -> None:
            table.check_unchanged()
            enforce(run, gates, report.figures(), f"Nothing was written to {target.location}.")

        rows = publish(columns.output(scored), target, check)
    run.found["output"] = {"path": target.location, "rows": rows}
    log.info(f"Scored {rows:,} rows into {target.location} with version {version.id}.")
