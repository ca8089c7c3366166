"""A swap is stopped at each of its changes to the file system in turn."""

from contextlib import ExitStack
from itertools import count

import pytest

from id3spark.core.errors import ID3Error
from id3spark.lake.hadoop import FileSystem
from id3spark.lake.stage import Folder

OLD = ["dt=a/part-old", "dt=b/part-old"]
NEW = ["dt=a/part-new", "dt=c/part-new"]


class Killed(BaseException):
    pass


def fill(folder, files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text("x")


def held(folder):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("part-*"))


def swap(spark, out, replaced, dies_at=None, is_kill=True, stamp=None):
    """Returns whether the swap got to its end. After a kill, nothing more reaches the file system."""
    folder, steps = Folder(spark, str(out)), count()

    def mortal(change):
        def step(*paths):
            number = next(steps)
            if dies_at is not None and (number >= dies_at if is_kill else number == dies_at):
                raise Killed
            change(*paths)

        return step

    for name in ("write", "move", "delete"):
        setattr(folder.system, name, mortal(getattr(folder.system, name)))
    try:
        with folder.staging(stamp or {}) as stage:
            fill(type(out)(stage.removeprefix("file:")), NEW)
            folder.swap(stage, {file: file for file in NEW}, replaced)
    except Killed:
        return False
    return True


@pytest.mark.parametrize(
    ("replaced", "after"),
    [([""], NEW), (["dt=a", "dt=c"], sorted([*NEW, "dt=b/part-old"])), ([], sorted(OLD + NEW))],
    ids=["overwrite", "replace partitions", "append"],
)
def test_a_kill_at_any_step_recovers_to_the_old_files_or_the_new(spark, tmp_path, replaced, after):
    outcomes = []
    for step in count():
        out = tmp_path / str(step) / "out"
        fill(out, OLD)
        if swap(spark, out, replaced, dies_at=step):
            break
        Folder(spark, str(out)).recover({})
        assert [path.name for path in out.parent.iterdir()] == ["out"]
        outcomes.append(held(out))
    assert held(out) == after
    assert {tuple(files) for files in outcomes} == {tuple(OLD), tuple(after)}


def test_an_error_in_mid_swap_is_undone_at_once(spark, tmp_path):
    fill(tmp_path / "out", OLD)
    assert not swap(spark, tmp_path / "out", [""], dies_at=8, is_kill=False)
    assert held(tmp_path) == [f"out/{file}" for file in OLD]


def test_recovery_does_not_mix_old_files_with_another_writers(spark, tmp_path):
    fill(tmp_path / "out", OLD)
    swap(spark, tmp_path / "out", [""], dies_at=8)
    assert held(tmp_path / "out") == []
    fill(tmp_path / "out", ["dt=a/part-theirs"])
    with pytest.raises(ID3Error, match="something else has since written dt=a/part-theirs"):
        Folder(spark, str(tmp_path / "out")).recover({})


def test_only_runs_on_the_same_partition_disturb_each_other(spark, tmp_path):
    folder = Folder(spark, str(tmp_path / "out"))
    with folder.staging({"dt": "a"}) as stage:
        folder.recover({"dt": "b"})
        folder.swap(stage, {}, [])
        folder.recover({"dt": "a"})
        with pytest.raises(ID3Error, match="Another run"):
            folder.swap(stage, {}, [])


def test_a_run_that_is_starting_is_left_alone_and_one_that_lost_its_stamp_is_cleared(spark, tmp_path):
    runs = tmp_path / ".out.id3spark"
    fill(runs, ["starting/stamp.part", "ousted/new/part-0", "half-deleted/old/part-0"])
    Folder(spark, str(tmp_path / "out")).recover({"dt": "a"})
    assert [run.name for run in runs.iterdir()] == ["starting"]
    Folder(spark, str(tmp_path / "out")).recover({})
    assert not runs.exists()


def test_a_run_may_end_while_another_reads_its_stamp(spark, tmp_path):
    ending, folder = Folder(spark, str(tmp_path / "out")), Folder(spark, str(tmp_path / "out"))
    with ExitStack() as run:
        run.enter_context(ending.staging({"dt": "a"}))
        folder.system.read = lambda path: run.close() or ending.system.read(path)
        folder.recover({"dt": "b"})
        assert list((tmp_path / ".out.id3spark").iterdir()) == []


def test_an_undo_spares_a_partition_that_appears_beside_its_own(spark, tmp_path):
    out, own, other = tmp_path / "out", "dt=a/hr=1/part-old", "dt=a/hr=2/part-theirs"
    fill(out, [own])
    folder = Folder(spark, str(out))
    delete = folder.system.delete

    def die_at_the_journal(path):
        if path.endswith("/journal") and not held(out):
            folder.system.delete = delete_after_the_other_run
            raise Killed
        delete(path)

    def delete_after_the_other_run(path):
        folder.system.delete = delete
        fill(out, [other])
        delete(path)

    with pytest.raises(Killed), folder.staging({"dt": "a", "hr": "1"}) as stage:
        folder.system.delete = die_at_the_journal
        folder.swap(stage, {}, ["dt=a/hr=1"])
    assert held(out) == [own, other]


def test_a_move_that_copied_some_files_is_finished(spark, tmp_path):
    fill(tmp_path / "from", OLD)
    fill(tmp_path / "to", OLD[:1])
    FileSystem(spark, str(tmp_path)).move(f"{tmp_path}/from", f"{tmp_path}/to")
    assert held(tmp_path) == [f"to/{file}" for file in OLD]
