"""A model folder while others save to it. They cut in at each call to the file system in turn."""

import itertools

import pytest

from id3spark import ID3Error, Tree, fit_local
from id3spark.core.model.files import ArrowFiles
from id3spark.core.model.folder import ModelFolder
from tests.support import tables


@pytest.fixture(scope="module")
def trees():
    return [fit_local(tables.mixed(0, 60), pruning="none", maxDepth=depth) for depth in range(4)]


class Interrupted(ArrowFiles):
    """Files on which `other` runs during one call. A listing then misses what went and what came."""

    def __init__(self, root, call, other):
        super().__init__(root)
        self.calls_left, self.other = call, other

    def step(self):
        self.calls_left -= 1
        if self.calls_left == -1:
            self.other()

    def paths(self):
        before = super().paths()
        self.step()
        return [path for path in super().paths() if path in before]

    def read(self, paths):
        self.step()
        return super().read(paths)

    def write(self, folder, text):
        self.step()
        super().write(folder, text)

    def remove(self, folder):
        self.step()
        super().remove(folder)


@pytest.fixture
def each_race(tmp_path, trees):
    """For each moment, what `own` gave and the folder after it. Tree 0 is saved, and tree 1 is live."""

    def run(own, other):
        for call in itertools.count():
            root = str(tmp_path / str(call))
            for tree in trees[:2]:
                tree.save(root, overwrite=True)
            folder = ModelFolder(ArrowFiles(root))
            files = Interrupted(root, call, lambda folder=folder: other(folder))
            result = own(ModelFolder(files))
            if files.calls_left >= 0:
                assert call > 0
                return
            yield result, folder

    return run


def saving(tree, **options):
    return lambda folder: tree.save_in(folder, overwrite=True, **options)


def depths(folder):
    """Each version's depth and whether it is live, by opening it."""
    return {Tree.of_version(*folder.read(version.id)).depth: version.live for version in folder.versions()}


def test_saving_the_live_tree_again_never_shows_the_one_before(each_race, trees):
    for (version, _), _ in each_race(ModelFolder.read, saving(trees[1])):
        assert version.id == trees[1].id


def test_the_list_of_versions_is_one_that_the_folder_had(each_race, trees):
    for versions, _ in each_race(ModelFolder.versions, saving(trees[1])):
        assert [(v.id, v.live) for v in versions] == [(trees[1].id, True), (trees[0].id, False)]


def test_a_load_outlasts_the_retiring_of_every_version(each_race, trees):
    for read, _ in each_race(ModelFolder.read, saving(trees[2], keep=1)):
        assert Tree.of_version(*read).depth in (1, 2)


def test_a_save_outlasts_the_retiring_of_every_version(each_race, trees):
    for _, folder in each_race(saving(trees[3], keep=1), saving(trees[2], keep=1)):
        assert [depth for depth, live in depths(folder).items() if live] in ([2], [3])


def test_a_save_without_overwrite_still_sees_that_a_model_is_there(each_race, trees):
    def refused(folder):
        with pytest.raises(ID3Error) as raised:
            trees[3].save_in(folder)
        return str(raised.value)

    for message, _ in each_race(refused, saving(trees[2], keep=1)):
        assert message.startswith("A model exists")


@pytest.mark.parametrize(("own", "other"), list(itertools.product(range(4), repeat=2)))
def test_no_version_within_the_limit_is_lost(each_race, trees, own, other):
    acts = [
        saving(trees[1], promote=False),
        saving(trees[1]),
        saving(trees[2]),
        lambda folder: folder.promote(trees[0].id),
    ]
    promoted = {[None, 1, 2, 0][act] for act in (own, other)} - {None} or {1}
    for _, folder in each_race(acts[own], acts[other]):
        found = depths(folder)
        assert set(found) == {0, 1} | promoted
        assert [depth for depth, live in found.items() if live] in [[depth] for depth in promoted]
