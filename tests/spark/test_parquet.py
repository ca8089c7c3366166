import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from id3spark import ID3Classifier, ID3Error, fit_local
from id3spark.spark import training
from tests.support import tables

DIRECT, BY_SPARK = "Parquet decoded directly", "read by Spark"
TABLE = tables.mixed(9, 4000)


def assert_same_as_sparks_reader(spark, path, reader, **params):
    tree = ID3Classifier(**params).fit(path).tree
    assert tree.summary.reader == reader
    assert tree.node_count > 3
    frame = spark.read.parquet(str(path)).drop(*tree.summary.left_out)
    assert tree.id == ID3Classifier(**params).fit(frame).tree.id
    return tree


def test_row_groups_plain_pages_nulls_and_hidden_and_empty_files(spark, tmp_path):
    folder, table = tmp_path / "odd name %20+", tables.every_type(5)
    folder.mkdir()
    pq.write_table(table[:700], folder / "a.parquet", row_group_size=130)
    pq.write_table(table[700:].select(table.column_names[::-1]), folder / "b.parquet", use_dictionary=False)
    pq.write_table(table[:0], folder / "c.parquet")
    (folder / "d.parquet").touch()
    for hidden in ("_staged.parquet", ".a.parquet"):
        pq.write_table(table[:99], folder / hidden)
    tree = assert_same_as_sparks_reader(spark, folder, DIRECT, pruning="none")
    assert tree.id == fit_local(table, pruning="none").id


def test_sparks_own_files_with_int96_timestamps(spark, frame_of, tmp_path, settings):
    settings("spark.sql.session.timeZone", "Asia/Kolkata")
    table = tables.every_type(6).drop_columns("date")
    frame_of(table).write.parquet(str(tmp_path / "t"))
    tree = ID3Classifier(pruning="none").fit(tmp_path / "t").tree
    assert (tree.summary.reader, tree.id) == (DIRECT, fit_local(table, pruning="none").id)


@pytest.mark.parametrize(("params", "reader"), [({}, DIRECT), ({"categoricalCols": ["shop"]}, BY_SPARK)])
def test_partition_columns_are_features_only_by_name(spark, tmp_path, params, reader):
    pq.write_to_dataset(TABLE, tmp_path, partition_cols=["shop"])
    tree = assert_same_as_sparks_reader(spark, tmp_path, reader, **params)
    assert ("shop" in tree.summary.left_out) == (not params)


def test_a_table_too_large_for_one_task_a_core_is_read_in_more(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("id3spark.spark.parquet._MOST_CELLS_A_TASK", 8000)
    pq.write_table(TABLE, tmp_path / "a.parquet", row_group_size=500)
    tree = ID3Classifier().fit(tmp_path).tree
    assert (tree.summary.reader, tree.id) == (DIRECT, fit_local(TABLE).id)


def test_files_with_differing_schemas_are_left_to_spark(spark, tmp_path):
    pq.write_table(TABLE[:2000], tmp_path / "a.parquet")
    pq.write_table(TABLE[2000:].drop_columns("amount"), tmp_path / "b.parquet")
    assert_same_as_sparks_reader(spark, tmp_path, BY_SPARK)


@pytest.mark.parametrize("marker", ["_delta_log/00000000000000000000.json", "metadata/v1.metadata.json"])
def test_a_table_formats_folder_is_never_read_as_bare_parquet(spark, tmp_path, marker):
    pq.write_table(TABLE, tmp_path / "a.parquet")
    (tmp_path / marker).parent.mkdir()
    (tmp_path / marker).write_text("{}")
    with pytest.raises(ID3Error, match=r"(?i)delta|iceberg"):
        ID3Classifier().fit(tmp_path)


def test_a_file_replaced_between_passes_is_an_error(spark, tmp_path, monkeypatch):
    pq.write_table(TABLE, tmp_path / "a.parquet")
    encoded = training._SparkTable.encoded

    def replace_then_encode(*arguments):
        pq.write_table(
            TABLE.set_column(0, "shop", pa.array(TABLE["shop"].to_pylist()[::-1])), tmp_path / "a.parquet"
        )
        return encoded(*arguments)

    monkeypatch.setattr(training._SparkTable, "encoded", replace_then_encode)
    with pytest.raises(ID3Error, match="The source changed"):
        ID3Classifier().fit(tmp_path)
