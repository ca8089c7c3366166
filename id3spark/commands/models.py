"""Opening the model that a flag names."""

from id3spark.commands.run import Run
from id3spark.core.errors import ID3Error
from id3spark.core.model.files import ArrowFiles
from id3spark.core.model.folder import ModelFolder, Version, split_version
from id3spark.core.model.tree import Tree
from id3spark.lake.source import table_name


def open_folder(run: Run, root: str) -> ModelFolder:
    """A folder on this disk needs no Spark. Any other is reached with Spark's connectors and credentials."""
    if table_name(root) is not None:
        raise ID3Error(f"{root} names a table, and a model is a folder. Give a path.")
    if run.is_on_this_disk(root):
        return ModelFolder(ArrowFiles(root))
    from id3spark.lake.hadoop import qualified
    from id3spark.spark.files import files_at

    return ModelFolder(files_at(run.spark, qualified(run.spark, root)))


def load(run: Run, flag: str = "model") -> Tree:
    """The tree of `load_version`."""
    return load_version(run, flag)[0]


def load_version(run: Run, flag: str = "model") -> tuple[Tree, Version]:
    """The version that `DIR` or `DIR@ID` names now. A later save or promotion does not change it."""
    root, wanted = split_version(run.settings[flag])
    version, document = open_folder(run, root).read(wanted)
    run.found[flag] = {"path": root, "id": version.id, "live": version.live}
    return Tree.of_version(version, document), version


def with_decision(run: Run, tree: Tree) -> Tree:
    """The tree under this run's --positive-label and --threshold, each by default as in training."""
    params = run.settings.params
    return tree.with_threshold(
        params.get("positiveLabel", tree.positive_label), params.get("threshold", tree.threshold)
    )
