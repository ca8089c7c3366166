"""`id3spark show`: print a tree in one of its forms, or a folder's versions."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from id3spark.commands.models import load_version, open_folder
from id3spark.commands.run import Run
from id3spark.core.errors import ID3Error
from id3spark.core.model.folder import Version, split_version

# The views that each flag has an effect on.
_VIEWS_OF = {
    "depth": ("text", "dot", "svg"),
    "dialect": ("sql",),
    **dict.fromkeys(("class", "top", "min-rows", "sort"), ("rules",)),
}


def execute(run: Run) -> None:
    settings, view = run.settings, run.settings["as"]
    for flag, views in _VIEWS_OF.items():
        if flag in settings.given and view not in views:
            raise ID3Error(f"--{flag} does nothing to --as {view}. Leave it out, or pass --as {views[0]}.")
    if view == "info":
        run.print(_history(run))
        return
    tree, version = load_version(run)
    printers: dict[str, Callable[[], str]] = {
        "text": lambda: tree.to_text(settings["depth"]),
        "dict": tree.to_json,
        "rules": lambda: tree.rules_text(
            settings["class"], settings["top"], settings["min-rows"], settings["sort"] or "rows"
        ),
        "sql": lambda: tree.to_sql(settings["dialect"] or "spark"),
        "dot": lambda: tree.to_dot(settings["depth"]),
        "svg": lambda: tree.to_svg(settings["depth"]),
        "html": lambda: tree.to_html(_holdout_figures(version)),
    }
    # Not masked: an export must hold the tree's values exactly, whatever they look like.
    print(printers[view](), flush=True)


def _holdout_figures(version: Version) -> dict[str, float] | None:
    metrics = version.info.get("metrics", {})
    if "holdout_rows" not in metrics:
        return None
    of_training = ("rows", "nodes", "depth", "holdout_rows")
    measured = {
        name: value for name, value in metrics.items() if name not in of_training and value is not None
    }
    return {"rows": metrics["holdout_rows"], **measured}


def _history(run: Run) -> str:
    root, wanted = split_version(run.settings["model"])
    folder = open_folder(run, root)
    versions = [version for version in folder.versions() if wanted in (None, version.id)]
    versions = versions or [folder.read(wanted)[0]]  # With none, this says what is missing.
    run.found["versions"] = [asdict(version) for version in versions]
    return "\n\n".join(map(_described, versions))


def _described(version: Version) -> str:
    info = version.info
    promoted = "" if version.promoted_at in (None, version.saved_at) else f"  promoted {version.promoted_at}"
    lines = [f"{version.id}  saved {version.saved_at}{'  live' if version.live else ''}{promoted}"]
    for name in ("source", "options", "filter", "holdout", "params", "metrics"):
        if value := info.get(name):
            lines.append(f"  {name:<9}{_in_words(value)}")
    return "\n".join(lines)


def _in_words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name}={_in_words(item)}" for name, item in value.items())
    if isinstance(value, str) and value.isprintable():
        return value
    return json.dumps(round(value, 6) if isinstance(value, float) else value, ensure_ascii=False)
