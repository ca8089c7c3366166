import pytest

from id3spark import ID3Error
from id3spark.core.model.files import ArrowFiles
from id3spark.spark import files as module
from id3spark.spark.files import SparkFiles


@pytest.mark.parametrize("name", ["a b%20+#?&=@'é模型", "[a]{b,c}*\\d", "_hidden", "12:30", "versions"])
def test_odd_folder_names(spark, tmp_path, name):
    root = str(tmp_path / name)
    files = SparkFiles(spark, root + "/")
    assert files.paths() == []
    files.write("versions/one", "é, 1")
    (path,) = files.paths()
    assert ArrowFiles(root).paths() == [path]
    assert files.read([path]) == {path: "é, 1\n".encode()}


def test_a_long_text_comes_back_in_order(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(module, "_LINE_LENGTH", 10)
    files, text = SparkFiles(spark, str(tmp_path)), ",".join(map(str, range(500)))
    files.write("versions/one", text)
    paths = sorted(files.paths())
    assert b"".join(map(files.read(paths).get, paths)).replace(b"\n", b"").decode() == text


def test_a_removed_file_is_gone_and_an_empty_one_is_not(spark, tmp_path):
    files = SparkFiles(spark, str(tmp_path))
    for name in ("gone", "kept", "empty"):
        ArrowFiles(str(tmp_path)).write(f"records/{name}", name)
    (tmp_path / "records/empty/part-00000.txt").write_text("")
    paths = files.paths()
    files.remove("records/gone")
    assert files.read(paths) == {
        "records/kept/part-00000.txt": b"kept\n",
        "records/empty/part-00000.txt": b"",
    }


def test_a_folder_that_cannot_be_removed_does_not_fail_the_save(spark, tmp_path):
    (tmp_path / "records").write_text("in the way")
    files = SparkFiles(spark, str(tmp_path))
    files.remove("records/old")
    assert files.paths() == ["records"]


def test_a_root_that_is_a_file(spark, tmp_path):
    (tmp_path / "model").write_text("text")
    assert SparkFiles(spark, str(tmp_path / "model")).paths() == [""]


def test_a_file_system_that_refuses_gives_one_line(spark, tmp_path):
    (tmp_path / "file").write_text("text")
    with pytest.raises(ID3Error, match=r"^Cannot use .*file/model as a model folder \(.*\)\. Check .*\.$"):
        SparkFiles(spark, str(tmp_path / "file/model")).write("versions/one", "text")
    with pytest.raises(ID3Error, match=r"^Cannot use .*No FileSystem for scheme.*\.$"):
        SparkFiles(spark, "nosuchscheme:///model").paths()
