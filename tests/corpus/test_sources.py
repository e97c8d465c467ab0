import bz2
import gzip
import lzma

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fastvec import InputError
from fastvec._native.text import LINE_END, MAX_TOKEN_BYTES
from fastvec.io import read as reading
from fastvec.io.read import read_text
from tests.data.corpora import LINES, TEXT, encode, lines_of


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        "\ufeff" + TEXT,
        TEXT.replace("\n", "\r\n") + "\r\n",
        TEXT.replace("\n", "\r"),
        TEXT.replace(" ", "\t"),
        "\n\n  " + TEXT.replace("\n", " \n\n ").replace(" ", "  "),
        gzip.compress(TEXT.encode("utf-8-sig"), mtime=0),
        gzip.compress(TEXT[:9].encode(), mtime=0) + gzip.compress(TEXT[9:].encode(), mtime=0),
        bz2.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
    ],
    ids=["plain", "bom", "crlf", "cr", "tabs", "blanks", "gz", "joined-gz", "bz2", "xz"],
)
def test_files_as_people_save_them(file, content):
    assert lines_of(file(content)) == LINES


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding(file, encoding):
    assert lines_of(file(TEXT.encode(encoding)), encoding=encoding) == LINES


@given(st.text("ab é€\n\t", max_size=80).filter(str.strip), st.integers(3, 12))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_block_boundaries_lose_no_token(file, monkeypatch, text, block):
    monkeypatch.setattr(reading, "BLOCK_BYTES", block)
    assert lines_of(file(text)) == [line.split() for line in text.split("\n") if line.split()]


def test_one_huge_line_is_whole(file):
    encoded = encode(file("alpha beta gamma " * 600_000))
    assert encoded.ids.tolist() == [0, 1, 2] * 600_000 + [LINE_END]


def test_folders_patterns_and_lists(file, tmp_path):
    first, second = file("a b", "texts/1[x].txt"), file(gzip.compress(b"c d"), "texts/deep/2.gz")
    file(b"\xff\0", "texts/.DS_Store")
    for corpus in (tmp_path / "texts", f"{tmp_path}/texts/*", f"{tmp_path}/texts/**", [str(first), second]):
        assert lines_of(corpus) == [["a", "b"], ["c", "d"]]


def test_a_generator_is_read_once_and_its_tokens_stay_whole():
    lines = [["new york", "a\nb", "c"], [], ("c", "new york")]
    assert lines_of(iter(line) for line in lines) == [lines[0], list(lines[2])]


def test_the_vocabulary_goes_by_count_then_by_bytes():
    assert list(encode([["z", "b", "a", "z", "é", "B"]]).vocabulary.words) == ["z", "B", "a", "b", "é"]


def test_rare_words_leave_no_gap(file):
    assert lines_of(file(TEXT), min_count=2) == [["the", "café"], ["the", "café"], ["the"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n\t\n", "is empty"),
        (b"fine\nfine\nbad \xe9 byte", "line 3: not utf-8 text.*--encoding.*--errors"),
        (b"cut short \xc3", "line 1: not utf-8"),
        ("two words".encode("utf-16-le"), "NUL.*--encoding"),
        (gzip.compress(b"words " * 1000, mtime=0)[:-12], "truncated"),
        (bz2.compress(b"words " * 1000)[:-12], "truncated"),
        (lzma.compress(b"words " * 1000)[:-12], "truncated"),
        (b"PK\x03\x04 archive", "truncated"),
        ("x" * (MAX_TOKEN_BYTES + 1) + " y", "token of over"),
    ],
    ids=["empty", "blank", "latin-1", "cut", "utf-16", "gz", "bz2", "xz", "zip", "long-token"],
)
def test_bad_files_are_named(file, content, message):
    with pytest.raises(InputError, match=f"corpus.*{message}"):
        encode(file(content))


def test_the_line_of_a_bad_byte_counts_earlier_blocks(file, monkeypatch):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 16)
    with pytest.raises(InputError, match="line 101:"):
        encode(file("é ok\n".encode() * 100 + b"\xff"))


def test_errors_can_be_replaced(file):
    assert lines_of(file(b"a \xff b"), errors="replace") == [["a", "\ufffd", "b"]]


@pytest.mark.parametrize(
    ("corpus", "message"),
    [
        (["the cat sat", ["on"]], "sentence 2 is a list"),
        ([["a"], "b c"], "sentence 2 is a str"),
        ([["a", 3]], "type int"),
        ([["a\0b"]], "control character"),
        ([["\ud800"]], "surrogate"),
        ([], "empty"),
        (7, "cannot train on int"),
    ],
)
def test_bad_iterables_are_explained(corpus, message):
    with pytest.raises(InputError, match=message):
        encode(corpus)


def test_every_word_under_min_count_names_the_highest_count():
    with pytest.raises(InputError, match=r"min-count 5.*highest count is 3"):
        encode(LINES, min_count=5)


def test_a_missing_file_or_an_empty_folder(tmp_path):
    with pytest.raises(FileNotFoundError):
        encode(f"{tmp_path}/*.txt")
    with pytest.raises(InputError, match="holds no files"):
        encode(tmp_path)


@pytest.mark.parametrize("codec", [gzip, bz2, lzma])
def test_every_stream_of_a_compressed_file_is_read_or_reported(tmp_path, codec):
    first, second, path = codec.compress(b"a b\n" * 50_000), codec.compress(b"c d\n"), tmp_path / "corpus"
    path.write_bytes(first + bytes(4) + second)
    assert "".join(read_text(path)) == "a b\n" * 50_000 + "c d\n"
    for damaged in (second[:1] + b"?" + second[2:], second[:-5]):
        path.write_bytes(first + damaged)
        with pytest.raises(InputError, match="truncated or damaged"):
            list(read_text(path))
