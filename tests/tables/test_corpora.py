"""A corpus in a table gives the lines that its plain text does."""

import csv
import gzip
import io
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fastvec
from fastvec import InputError
from fastvec.corpus.shards import File, Shard, shard_blocks
from fastvec.corpus.sources import ReadOptions
from fastvec.formats.triples import load_triples
from fastvec.io import read as reading
from tests.data.corpora import lines_of

TEXTS = ['the "big" café, sat', "one; two\nthree", "", '"No" is a word']
LINES = [line.split() for text in TEXTS for line in text.splitlines()]
RECORDS = [{"id": number, "text": text or None} for number, text in enumerate(TEXTS)]


def written(texts=TEXTS, header=("id", "text", "label"), **dialect):
    writer = csv.writer(file := io.StringIO(), **dialect)
    writer.writerows([header] * bool(header) + [(number, text, "pos") for number, text in enumerate(texts)])
    return file.getvalue()


@pytest.mark.parametrize("name", ["rows.csv", "rows"])
@pytest.mark.parametrize(
    "content",
    [
        written(),
        "\ufeff" + written(delimiter=";", header=("ID", " Text ", "Label")),
        written(delimiter="\t", lineterminator="\n"),
        written(quoting=csv.QUOTE_ALL),
        "sep=;\nReviews of 2024;;\n;;\n" + written(delimiter=";") + ";;\n\n",
        written(TEXTS[:2]) + "\ufeff" + written(TEXTS[2:]),
        'id\ttext\n0\tthe "big" café, sat\n1\tone; two\n1\tthree\n2\t\n3\t"No" is a word\n',
        'text\nthe "big" café, sat\n"one; two\nthree"\n"No" is a word\n',
        gzip.compress(written().encode()),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2).replace('"text"', '"Text"'),
        "".join(json.dumps(record) + "\r\n" for record in RECORDS),
    ],
    ids=range(12),
)
def test_tables_as_people_save_them(file, content, name):
    assert lines_of(file(content, name), text_field="text") == LINES


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (written(header=()), {"text_field": "2"}),
        (written(delimiter="^"), {"text_field": "text", "delimiter": "^"}),
        (written(delimiter="\t").encode("utf-16"), {"text_field": "text", "encoding": "utf-16"}),
        (json.dumps([{"a": {"b.c": text}} for text in TEXTS]), {"text_field": "a.b.c"}),
        (json.dumps({"data": RECORDS}), {"text_field": "data.text"}),
        (json.dumps({"text": dict(enumerate(TEXTS))}), {"text_field": "text.*"}),
        (json.dumps([{"tokens": line} for line in LINES]), {"text_field": "tokens"}),
        ("\n".join(map(json.dumps, LINES)), {"text_field": "."}),
        (json.dumps(TEXTS), {"text_field": "."}),
        (json.dumps([["a label", text] for text in TEXTS]), {"text_field": "2"}),
    ],
    ids=range(10),
)
def test_fields_by_number_and_by_path(file, content, options):
    assert lines_of(file(content, "rows.json" if content[0] in ("[", "{") else "rows"), **options) == LINES


@given(st.lists(st.text('ab ",;\t\n', max_size=12), min_size=1, max_size=6), st.sampled_from(",;"), st.integers(40, 60))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_text_survives_quoting_and_block_boundaries(file, monkeypatch, texts, delimiter, block):
    monkeypatch.setattr(reading, "BLOCK_BYTES", block)
    texts = ["a", *texts]
    lines = [line.split() for text in texts for line in text.split("\n") if line.split()]
    assert lines_of(file(written(texts, delimiter=delimiter)), text_field="text") == lines
    assert lines_of(file(json.dumps([{"text": text, "x": True} for text in texts])), text_field="text") == lines


def test_a_quotation_mark_between_tabs_joins_no_rows(file):
    with pytest.warns(UserWarning, match="line 2: read as a row of its own"):
        assert lines_of(file('id\ttext\n1\t"a b\n2\tc d"\n'), text_field="text") == [['"a', "b"], ["c", 'd"']]


def test_with_a_delimiter_alone_each_field_is_a_token(file):
    path = file('whole milk,"a, b",,\nsoda\n', "baskets.csv")
    assert lines_of(path, delimiter=",") == [["whole milk", "a, b"], ["soda"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", written()),
        ("a.TSV", written(delimiter="\t")),
        ("a.txt", written()),
        ("a", json.dumps(RECORDS, indent=1)),
    ],
    ids=range(4),
)
def test_a_table_without_a_text_field_lists_its_columns(file, name, content):
    with pytest.raises(InputError, match=r"'id', 'text'.*--text-field"):
        lines_of(file(content, name))


@pytest.mark.parametrize("line", ["Well, then", "a , b", "1,000 dollars", "a\tb\tc", '"Yes," he said', "[1] a { b }"])
def test_plain_text_is_not_taken_for_a_table(file, line):
    assert lines_of(file(f"{line}\n" * 30)) == [line.split()] * 30


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,body\n1,a\n", "line 1: there is no column 'text', only 'id', 'body'"),
        ("id,body\n1,a\n2,text\n3,b\n", "line 1: there is no column 'text'"),
        ("id,text\n1,\"['a', 'b']\"\n", "line 2: .*printed list"),
        ("\ntext,id,text\na,1,b\n", "line 2: the column 'text' appears 2 times"),
        ('id,text\n1,a\n2,"b\n3,c\n', "line 3: a quote is not closed"),
        ('id,text\n1,"a\n2,"b"\n', "line 2: a quote is not closed"),
        ('text\n"a\nb\n', "line 2: a quote is not closed"),
        ("id,text\n1,a\n2,b, c\n", "line 3: expected 2 columns.*quote"),
        ("id,text\n1,a\n2\n", "line 3: expected 2 columns"),
        ('[{"text": "a"},\n{"text": "b"}', "line 2: .*not closed"),
        ('[{"text": "a"},\n{"text": b}]', "line 2: not JSON"),
        ('{"text": "a"}\n{"text": "a", "text": "b"}', "line 2: .*twice"),
        ('{"text": {"body": "a"}}', "line 1: .*'text.body'"),
        ('{"text": ["a b", "c d"]}', r"line 1: .*'text\.\*'"),
    ],
    ids=range(14),
)
def test_a_bad_table_names_its_row(file, content, message):
    with pytest.raises(InputError, match=f"corpus, {message}"):
        lines_of(file(content), text_field="text")


@pytest.mark.parametrize("row", ["1,{}", '1,"{0}\n{0}"', '{{"text": "{}"}}'])
def test_a_field_past_the_limit(file, row):
    first = '{"text": "a"}' if row.startswith("{") else "id,text"
    words = "a " * (reading.MAX_LINE_CHARACTERS // (2 * row.count("\n") + 2) + 1)
    with pytest.raises(InputError, match=r"corpus, line 2: .*limit"):
        lines_of(file(f"{first}\n{row.format(words)}\n"), text_field="text")


@pytest.mark.parametrize("kind", ["csv", "json"])
def test_memory_does_not_grow_with_the_rows(file, monkeypatch, kind):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 1 << 16)
    monkeypatch.setattr("fastvec.corpus.blocks._BLOCK_CHARACTERS", 1 << 16)
    texts = ["some words " * 200] * 3000
    path = file(written(texts) if kind == "csv" else json.dumps([{"text": text} for text in texts]))
    tracemalloc.start()
    try:
        size = sum(len(block.text) for block in ReadOptions(text_field="text").open(path).blocks)
        assert tracemalloc.get_traced_memory()[1] < size / 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["csv", "array", "lines"])
def test_shards_of_a_table_hold_each_row_once(file, kind):
    texts = [f"row{number}\nend" if number % 100 else "" for number in range(9000)]
    records = [{"text": text} for text in texts]
    contents = {
        "csv": written(texts),
        "array": json.dumps(records, indent=1),
        "lines": "\n".join(map(json.dumps, records)),
    }
    whole = File(str(file(contents[kind])), len(contents[kind]))
    reader = ReadOptions(text_field="text").file_reader()
    blocks = [block for low in (0, 0.5) for block in shard_blocks(Shard(whole, low, low + 0.5), reader)]
    assert sorted(b"".join(block.text for block in blocks).decode().split()) == sorted(" ".join(texts).split())
    assert sum(block.missing for block in blocks) == 90


@pytest.fixture
def parquet(tmp_path):
    pyarrow, writer = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

    def write(records):
        writer.write_table(pyarrow.Table.from_pylist(records), tmp_path / "rows", row_group_size=3)
        return tmp_path / "rows"

    return write


def test_parquet(parquet):
    assert lines_of(parquet(RECORDS), text_field="TEXT") == LINES
    assert lines_of(parquet([{"a": record} for record in RECORDS]), text_field="a.text") == LINES
    assert lines_of(parquet([{"tokens": line} for line in LINES]), text_field="tokens") == LINES
    for field, message in (
        (None, "'id', 'text'.*--text-field"),
        ("body", "no field 'body'"),
        ("id", "row 1: .*string"),
    ):
        with pytest.raises(InputError, match=message):
            lines_of(parquet(RECORDS), text_field=field, errors="replace")
    (path := parquet(RECORDS)).write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"rows.*truncated or damaged"):
        lines_of(path, text_field="text")


def test_every_format_of_rows_reads_parquet_and_frames(parquet):
    pandas = pytest.importorskip("pandas")
    vectors = fastvec.Vectors(["a", "b", "c"], [[1, 0], [1, 1], [0, 1]])
    for make in (parquet, pandas.DataFrame):
        assert fastvec.load_pairs(make([{"score": 2.5, "sentence2": "c", "sentence1": "a b"}])) == [("a b", "c", 2.5)]
        assert fastvec.read_dictionary(make([{"dog": "a", "cat": "b"}])) == [("a", "b")]
        rated = [{"word1": "a", "word2": word, "score": score} for word, score in (("a", 9), ("b", 5), ("c", 1))]
        assert fastvec.evaluate(vectors, make(rated))["spearman"] == pytest.approx(1)
        assert load_triples(make([{"tail": "t", "head": "h", "relation": "r"}]))[0][:4] == ("h", "r", "t", None)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_columns_and_frames(library):
    module = pytest.importorskip(library)
    frame = getattr(module, "table" if library == "pyarrow" else "DataFrame")
    table = frame({"text": [text or None for text in TEXTS], "tokens": LINES, "ids": [None, [1, 2], [], [2]]})
    assert lines_of(table["text"]) == lines_of(table["tokens"]) == lines_of(table, text_field="Text") == LINES
    assert lines_of(table["ids"]) == [[1, 2], [2]]
    with pytest.raises(InputError, match=r"'user', 'item', 'time'.*For events"):
        lines_of(frame({"user": [1], "item": [2], "time": [3]}))
    vectors = fastvec.Vectors(frame({"key": ["a", "b", "c"]})["key"], [[1, 0], [1, 1], [0, 1]])
    keys = frame({"key": ["c", "a"]})["key"]
    assert vectors[keys].tolist() == vectors.get(keys).tolist() == [[0, 1], [1, 0]]
    assert vectors.search(keys, 1)[0].tolist() == [["b"], ["b"]] and vectors.most_similar(keys)[0][0] == "b"


@pytest.mark.parametrize("container", [list, tuple, iter, np.array])
def test_any_iterable_of_strings(container):
    assert lines_of(container(TEXTS)) == LINES


def test_records_in_memory():
    assert lines_of(RECORDS, text_field="text") == LINES


def test_paths_are_not_taken_for_text(file):
    path = str(file("a b", "a.txt"))
    for paths in ([path, "missing folder"], ["missing.txt", "my notes.txt"]):
        with pytest.raises(FileNotFoundError):
            lines_of(paths)
    with pytest.raises(InputError, match="pass the paths as a list"):
        lines_of(iter([path]))


def test_an_ambiguous_separator_names_the_option(file):
    with pytest.raises(InputError, match=r"line 1: .*--delimiter"):
        lines_of(path := file("1,a; b\n2,c; d\n"), text_field="2")
    assert lines_of(path, text_field="2", delimiter=",") == [["a;", "b"], ["c;", "d"]]


def test_chunks_of_a_table_and_an_open_one(file):
    path = file(written(), "rows.csv")
    with pytest.importorskip("pandas").read_csv(path, chunksize=3) as chunks:
        assert lines_of(chunks, text_field="text") == LINES
    with open(path) as opened, pytest.raises(InputError, match="pass its path"):
        lines_of(opened, text_field="text")
