import gzip
import json

import pytest

from id3spark.core.errors import ID3Error
from id3spark.lake.failures import reading_errors
from id3spark.lake.reading import read_table
from id3spark.lake.source import Source

CLEAN = "town,code,play\nNew York,007,yes\nKöln,,no\n"
ROWS = [
    {"town": "New York", "code": "007", "play": "yes"},
    {"town": "Köln", "code": None, "play": "no"},
]


@pytest.fixture
def read(spark, tmp_path):
    def read(content, name="t.csv", **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return rows_at(spark, tmp_path / name, **settings)

    return read


def rows_at(spark, path, **settings):
    with reading_errors():
        return [row.asDict() for row in read_table(spark, Source(str(path), **settings)).frame.collect()]


FORMS = {
    "semicolons": (CLEAN.replace(",", ";"), {}),
    "tabs": (CLEAN.replace(",", "\t"), {"name": "t.tsv"}),
    "crlf and a byte-order mark": ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
    "cr": (CLEAN.replace("\n", "\r"), {}),
    "gzip": (gzip.compress(CLEAN.encode()), {"name": "t.csv.gz"}),
    "blank lines and spaces": ('\ntown , code,play\n\n "New York" , 007 ,yes \n  \nKöln, ,no\n\n', {}),
    "title": ("\ufeffGames, 2027\r\n\r\n" + CLEAN.replace("\n", "\r\n \r\n"), {"skip_rows": 2}),
    "delimiters at the ends of lines": (CLEAN.replace("\n", ",,\r\n"), {}),
    "windows-1252": (CLEAN.encode("cp1252"), {"encoding": "windows-1252"}),
    "utf-16": (CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"), {"encoding": "utf-16"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_gives_the_clean_rows(read, form):
    content, settings = FORMS[form]
    assert read(content, **settings) == ROWS


FAULTS = {
    "title": ("Games of 2027\n" + CLEAN.replace(",", ";"), {}, "--skip-rows"),
    "padded title": ("Games,,\n" + CLEAN, {}, "empty name.*--skip-rows"),
    "late cell with no name": (
        "a,b,\n" + "1,2,\n" * 99 + "1,2,x\n",
        {},
        "'x' in a column with an empty name",
    ),
    "empty name": ("a,,c\n1,2,3\n", {}, "Column 2 has an empty name"),
    "duplicate name": ("a,b,A\n1,2,3\n", {}, "duplicate name 'a'"),
    "short row": (CLEAN + "Rome,1\n", {}, "ragged row: 'Rome,1'"),
    "long row": (CLEAN * 40 + "Rome,1,no,\n", {}, "ragged row: 'Rome,1,no,'"),
    "open quote": (CLEAN + 'Rome,1,"no\nOslo,2,no\n', {}, "never closed"),
    "early byte": (CLEAN.encode("cp1252"), {}, "not utf-8.*--encoding"),
    "late byte": (CLEAN.encode() * 40 + b"K\xf6ln,1,no\n", {}, "not utf-8.*--encoding"),
    "late byte in gbk": (b"a,b\n" * 99 + b"\xff,1\n", {"encoding": "gbk"}, "not gbk"),
    "unknown encoding": (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
    "cut gzip": (gzip.compress(CLEAN.encode() * 40)[:-12], {"name": "t.csv.gz"}, "cut short"),
    "nothing": ("\n", {}, "no lines"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named(read, fault):
    content, settings, message = FAULTS[fault]
    with pytest.raises(ID3Error, match=message):
        read(content, **settings)


def test_csv_spectrum(spark, shared):
    files = sorted((shared / "data/csv-spectrum/csvs").iterdir())
    assert len(files) == 11
    for file in files:
        expected = json.loads((file.parent.parent / "json" / f"{file.stem}.json").read_bytes())
        assert rows_at(spark, file) == expected, file.name


def test_the_semicolon_bank_file_equals_the_clean_one(spark, shared):
    clean, original = (
        read_table(spark, Source(str(shared / "data" / name))).frame.toPandas()
        for name in ("bank-marketing.csv.gz", "bank-marketing-original-semicolon.csv.gz")
    )
    assert len(clean) == 45_211
    assert clean.equals(original)


def test_cells_come_out_as_they_went_in(read):
    content = 'a.b,`c`,天气\n""," x ",5" nail\nnull,"say ""hi"", C:\\",\ufffd\n'
    assert read(content) == [
        {"a.b": "", "`c`": " x ", "天气": '5" nail'},
        {"a.b": "null", "`c`": 'say "hi", C:\\', "天气": "\ufffd"},
    ]


def test_spaces_separate_a_file_with_no_header(read):
    assert read("sunny hot no\nrain mild yes\n", name="t.data", header=False) == [
        {"c1": "sunny", "c2": "hot", "c3": "no"},
        {"c1": "rain", "c2": "mild", "c3": "yes"},
    ]


def test_a_nul_in_a_cell_is_part_of_it(read):
    assert read("a;b\nx\0y;1\n") == [{"a": "x\0y", "b": "1"}]


def test_one_column_with_spaces(read):
    assert read("town\nNew York\nRome\n") == [{"town": "New York"}, {"town": "Rome"}]


def test_a_row_of_empty_cells_between_tabs_is_kept(read):
    assert read("a\tb\n\t\n1\t\n") == [{"a": None, "b": None}, {"a": "1", "b": None}]


def test_lines_that_end_with_a_delimiter_in_several_partitions(spark, tmp_path):
    for day in "xy":
        (tmp_path / f"dt={day}").mkdir()
        (tmp_path / f"dt={day}/t.csv").write_text(f"a;b;\n1;{day};\n")
    rows = sorted(rows_at(spark, tmp_path), key=str)
    assert rows == [{"a": "1", "b": day, "dt": day} for day in "xy"]


def test_a_plain_file_is_split_between_tasks_even_with_quotes(spark, tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + f'"x, ""y""",{"z" * 200}\n' * 30_000)
    table = read_table(spark, Source(str(tmp_path / "t.csv")))
    assert table.is_single_csv_file
    assert table.frame.rdd.getNumPartitions() > 1
    assert table.frame.count() == 30_000


@pytest.mark.parametrize("title", ["", "Title\n"])
def test_files_whose_headers_differ_are_refused(spark, tmp_path, title):
    (tmp_path / "1.csv").write_text(title + "a,b\n1,2\n")
    (tmp_path / "2.csv").write_text(title + "b,a\n2,1\n")
    with pytest.raises(ID3Error, match=r"headers differ: \S+2.csv"):
        rows_at(spark, tmp_path, skip_rows=title.count("\n"))


def test_partition_values_stay_text(spark, tmp_path):
    for store in ("007", "8"):
        (tmp_path / f"store={store}").mkdir()
        (tmp_path / f"store={store}/t.csv").write_text("a,b\n1,2\n")
    table = read_table(spark, Source(str(tmp_path)))
    assert (table.partition_columns, table.is_single_csv_file) == (("store",), False)
    assert sorted(map(tuple, table.frame.collect())) == [("1", "2", "007"), ("1", "2", "8")]
