"""`id3spark promote`: make a version live."""

from id3spark.commands.models import open_folder
from id3spark.commands.run import Run
from id3spark.core.errors import ID3Error
from id3spark.core.model.folder import split_version


def execute(run: Run) -> None:
    root, wanted = split_version(run.settings["model"])
    if wanted is None:
        raise ID3Error(
            f"{root} names no version. Pass --model DIR@ID with a whole ID, which show --as info lists."
        )
    folder = open_folder(run, root)
    before = next((version.id for version in folder.versions() if version.live), None)
    folder.promote(wanted)
    run.found["model"] = {"path": root, "id": wanted, "live": True, "replaced": before}
    run.print(
        f"{root}@{wanted} is live" + (f", in place of {before}." if before not in (None, wanted) else ".")
    )
