import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from id3spark import ID3Error, Tree, fit_local
from id3spark.core.model.files import ArrowFiles
from id3spark.core.model.folder import ModelFolder
from tests.support import tables

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="module")
def trees():
    return [fit_local(tables.mixed(0, 2000), pruning="none", maxDepth=depth) for depth in range(4)]


def folder_at(path):
    return ModelFolder(ArrowFiles(str(path)))


def test_a_model_saved_in_format_1_opens_whole():
    """Never regenerate these files: they stand for the models that users have saved."""
    tree, rows = Tree.load(FIXTURES / "format-1"), pq.read_table(FIXTURES / "format-1-rows.parquet")
    assert tree.predict(rows).tolist() == rows["prediction"].to_pylist()
    assert tree.predict_proba(rows).tolist() == rows["probability"].to_pylist()
    assert tree.apply(rows).tolist() == rows["leaf"].to_pylist()
    assert (tree.positive_label, tree.threshold, tree.params["groupValues"]) == ("high", 0.4, True)
    assert tree.summary.rows == tree.rows[0] == tree.training_counts[0].sum() == 6000
    assert len(tree.features) == 11
    assert [version.live for version in folder_at(FIXTURES / "format-1").versions()] == [False, True]


def test_every_type_survives_saving(tmp_path):
    table = tables.every_type(1)
    tree = fit_local(table, pruning="none", positiveLabel="mid", threshold=0.2)
    assert tree.save(tmp_path / "a b%20[c]") == tree.id
    loaded = Tree.load(f"file://{tmp_path}/a b%20[c]")
    assert (loaded.to_dict(), loaded.summary, loaded.params) == (tree.to_dict(), tree.summary, tree.params)
    assert loaded.predict_proba(table).tolist() == tree.predict_proba(table).tolist()
    assert loaded.save(tmp_path / "again") == tree.id


def test_versions_are_kept_promoted_and_retired(tmp_path, trees):
    folder = folder_at(tmp_path)
    trees[0].save_in(folder)
    for tree in trees[1:]:
        tree.save_in(folder, overwrite=True, promote=False, keep=2)
    assert [(v.id, v.live) for v in folder.versions()] == [(trees[i].id, i == 0) for i in (3, 2, 0)]
    assert (Tree.load(tmp_path).depth, Tree.load(f"{tmp_path}@{trees[2].id}").depth) == (0, 2)
    for chosen in (3, 0):
        folder.promote(trees[chosen].id)
        assert Tree.load(tmp_path).depth == chosen
    with pytest.raises(ID3Error, match=f"has no version {trees[1].id}"):
        folder.promote(trees[1].id)
    assert len(list((tmp_path / "versions").iterdir())) == 3


def test_saving_refuses_an_existing_model_and_a_folder_that_is_not_one(tmp_path, trees):
    trees[0].save(tmp_path / "model")
    with pytest.raises(ID3Error, match="A model exists"):
        trees[1].save(tmp_path / "model")
    (tmp_path / "notes.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(ID3Error, match="is not a model folder"):
            trees[1].save(path, overwrite=True)
    with pytest.raises(ID3Error, match="There is no model"):
        Tree.load(tmp_path / "absent")


@pytest.mark.parametrize("steps", range(4))
def test_a_save_that_dies_at_any_step_leaves_a_good_model(tmp_path, trees, steps):
    class Dying(ArrowFiles):
        left = steps

        def write(self, folder, text):
            if self.left == 0:
                (tmp_path / folder).mkdir()
                (tmp_path / folder / "_part-00000.txt").write_text(text[:9])
            self.step()
            super().write(folder, text)

        def remove(self, folder):
            self.step()
            super().remove(folder)

        def step(self):
            if (left := self.left) == 0:
                raise KeyboardInterrupt
            self.left = left - 1

    trees[0].save(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        trees[1].save_in(ModelFolder(Dying(str(tmp_path))), overwrite=True, keep=1)
    assert Tree.load(tmp_path).depth == (steps >= 2)
    trees[2].save(tmp_path, overwrite=True)
    assert Tree.load(tmp_path).depth == 2


def test_saves_and_loads_at_once_do_no_damage(tmp_path, trees):
    def save_then_load(turn):
        trees[turn % 4].save_in(folder_at(tmp_path), overwrite=True, keep=2)
        return Tree.load(tmp_path).id

    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(save_then_load, range(40))) <= {tree.id for tree in trees}
    assert sum(version.live for version in folder_at(tmp_path).versions()) == 1


@pytest.mark.parametrize(
    "damage", [lambda text: "", lambda text: text[:99], lambda text: text.replace("1", "2")]
)
@pytest.mark.parametrize("part", ["records/0000000002-*", "versions/{id}-*"])
def test_damage_is_an_error_and_never_a_step_back(tmp_path, trees, part, damage):
    trees[0].save(tmp_path)
    trees[1].save(tmp_path, overwrite=True)
    (file,) = tmp_path.glob(part.format(id=trees[1].id) + "/part-*")
    file.write_text(damage(file.read_text()))
    with pytest.raises(ID3Error, match="damaged"):
        Tree.load(tmp_path)
    folder_at(tmp_path).promote(trees[0].id)
    assert Tree.load(tmp_path).depth == 0


def test_an_unpromoted_save_of_the_same_tree_changes_nothing_that_is_live(tmp_path, trees):
    trees[0].save_in(folder_at(tmp_path), {"source": "first"})
    trees[0].save_in(folder_at(tmp_path), {"source": "second"}, overwrite=True, promote=False)
    first, _ = folder_at(tmp_path).read()
    assert first.info["source"] == "first"
    trees[1].save(tmp_path, overwrite=True)
    assert [v.promoted_at for v in folder_at(tmp_path).versions() if not v.live] == [first.promoted_at]


def test_a_newer_format_asks_for_an_upgrade(tmp_path, trees):
    trees[1].save(tmp_path)
    trees[0].save(tmp_path, overwrite=True)
    file = max(tmp_path.glob("records/*/part-*"))
    record = json.loads(file.read_text())["record"] | {"format": 2, "later": "field"}
    file.write_text(
        json.dumps({"sha256": hashlib.sha256(json.dumps(record).encode()).hexdigest(), "record": record})
    )
    with pytest.raises(ID3Error, match=r"has format 2.*Upgrade id3spark"):
        Tree.load(tmp_path)
    assert Tree.load(f"{tmp_path}@{trees[1].id}").depth == 1
