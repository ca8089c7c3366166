import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from id3spark import ID3Classifier, ID3Error, fit_local

TEXTS = [None, "", " ", "\0", "\x1f", ",", "ÿ", "þÀ", "null", "天气", "\U0010ffff", "long " * 2000]


@pytest.mark.parametrize("large", ["false", "true"])
def test_every_text_arrives_as_it_left(frame_of, settings, large):
    settings("spark.sql.execution.arrow.maxRecordsPerBatch", "5")
    settings("spark.sql.execution.arrow.useLargeVarTypes", large)
    pairs = [(first, second) for first in TEXTS for second in TEXTS]
    first, second = zip(*pairs, strict=True)
    table = pa.table({"a": first, "n": [0.5] * len(pairs), "b": second, "label": range(len(pairs))})
    tree = ID3Classifier(pruning="none").fit(frame_of(table)).tree
    assert list(tree.predict(table)) == list(range(len(pairs)))
    assert tree.id == fit_local(table, pruning="none").id


@pytest.mark.parametrize("latin", [b"K\xf6ln", b"\xc1vila, L'Ha\xff"])
@pytest.mark.parametrize("direct", [False, True])
def test_training_refuses_bytes_that_are_not_utf8(spark, tmp_path, latin, direct):
    towns = pa.array([latin, b"Rome"] * 2).view(pa.string())
    pq.write_table(pa.table({"town": towns, "label": [0, 1] * 2}), tmp_path / "t.parquet")
    with pytest.raises(ID3Error, match="'town' holds bytes that are not UTF-8"):
        ID3Classifier().fit(tmp_path if direct else spark.read.parquet(str(tmp_path)))


def test_a_column_that_is_left_out_may_hold_any_encoding(frame_of):
    names = pa.array([b"\xc1ngel Lo\xff%d" % number for number in range(200)]).view(pa.string())
    table = pa.table({"name": names, "x": [*"ab"] * 100, "label": [0, 1] * 100})
    assert ID3Classifier().fit(frame_of(table)).tree.to_dict() == {"x": {"a": 0, "b": 1}}
