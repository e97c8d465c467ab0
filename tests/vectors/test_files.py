import gzip
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fastvec import InputError, Vectors
from fastvec.io.compression import zstd
from fastvec.vectors import readers

KEYS = ["the", "1999", "café", "no\u00a0break", "broken\udcff", "\x0c"]
VECTORS = Vectors(KEYS, np.random.default_rng(0).normal(size=(len(KEYS), 5)))
TEXT = "2 3\nthe 1 2 3\ncafé -0.5 1e-3 4\n"
BINARY_ROWS = [b"the " + np.float32([1, 2, 3]).tobytes(), "café ".encode() + np.float32([-0.5, 1e-3, 4]).tobytes()]


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "vectors").write_bytes(content.encode() if isinstance(content, str) else content)
        return Vectors.load(tmp_path / "vectors")

    return load


def assert_same(found, wanted):
    assert found.keys == wanted.keys
    assert found.matrix.tobytes() == wanted.matrix.tobytes()


@pytest.mark.parametrize("name", ["v.bin", "v.vec", "v.txt", "v.safetensors", "V.BIN.GZ", "v.vec.bz2", "v.txt.xz"])
def test_saved_vectors_load_unchanged(tmp_path, name):
    VECTORS.save(tmp_path / name)
    assert_same(Vectors.load(tmp_path / name), VECTORS)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@given(
    st.lists(st.text(min_size=1).filter(lambda key: not set(key) & set(" \t\r\n")), min_size=2, unique=True),
    st.integers(2, 20),
    st.sampled_from(["v.bin", "v.vec", "v.txt", "v.safetensors"]),
)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_any_keys_survive(tmp_path, keys, dim, name):
    vectors = Vectors(keys, np.random.default_rng(dim).normal(size=(len(keys), dim)))
    vectors.save(tmp_path / name)
    assert_same(Vectors.load(tmp_path / name), vectors)


@pytest.mark.parametrize("name", ["v.bin", "v.vec", "v.txt"])
def test_gensim_reads_our_files_and_we_read_its(tmp_path, name):
    models = pytest.importorskip("gensim.models")
    vectors, path = Vectors(KEYS[:4], VECTORS.matrix[:4]), str(tmp_path / name)
    vectors.save(path)
    peer = models.KeyedVectors.load_word2vec_format(path, binary=name == "v.bin", no_header=name == "v.txt")
    assert_same(Vectors(peer.index_to_key, peer.vectors), vectors)
    peer.save_word2vec_format(path, binary=name == "v.bin", write_header=name != "v.txt")
    assert_same(Vectors.load(path), vectors)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.rstrip(),
        "\ufeff" + TEXT,
        TEXT.replace("\n", " \r\n"),
        TEXT.replace(" ", "\t"),
        "\n" + TEXT.replace("\n", "\n\n"),
        TEXT.partition("\n")[2],
        gzip.compress(TEXT.encode(), mtime=0),
        b"2 3\n" + b"".join(BINARY_ROWS),
        b"2 3\n" + b"\n".join(BINARY_ROWS) + b"\n",
    ],
    ids=["no-newline", "bom", "crlf", "tabs", "blanks", "no-header", "gz", "gensim-binary", "original-binary"],
)
def test_files_as_people_save_them(load, content):
    assert_same(load(content), Vectors(["the", "café"], [[1, 2, 3], [-0.5, 1e-3, 4]]))


def test_odd_keys_of_published_files(load):
    assert load("a 1 2\n. . . 3 4\n 5 6\n").keys == ["a", ". . .", ""]
    assert load(" 1.5 2\nx  y 3 4\nx\ty 5 6\n").keys == ["", "x  y", "x\ty"]


def test_a_binary_row_cut_in_the_wrong_place_is_refused_but_large_numbers_load(load, tmp_path):
    with pytest.raises(InputError, match="row 1: a number is absurdly large"):
        load(b"2 3\nnew york" + BINARY_ROWS[0][3:] + BINARY_ROWS[1])
    huge = Vectors(KEYS, VECTORS.matrix * 1e20)
    huge.save(tmp_path / "v.bin")
    assert_same(Vectors.load(tmp_path / "v.bin"), huge)


@pytest.mark.parametrize("header", ["", "4 2\n"])
@pytest.mark.parametrize("space", [" ", "\t"])
@pytest.mark.parametrize("first", range(4))
def test_a_tab_ends_the_key(load, header, space, first):
    keys = ["the", "ENTITY/Route 9", "Python 3.1", "1 000 000"]
    keys = keys[first:] + keys[:first]
    text = header + "".join(f"{key}\t0.5{space}{row}\r\n" for row, key in enumerate(keys))
    assert_same(load(text), Vectors(keys, [[0.5, row] for row in range(4)]))


def test_tabs_that_separate_only_the_numbers_end_no_key(load):
    assert_same(load("a 0.5\t2\nb -0.25\t4\n"), Vectors("ab", [[0.5, 2], [-0.25, 4]]))
    assert_same(load("a 0.5 2\t\nRoute 9\t1 4\n"), Vectors(["a", "Route 9"], [[0.5, 2], [1, 4]]))


@pytest.mark.parametrize(
    "header", ["word\t0\t1\t2", "\t0\t1\t2", " 0 1 2", "ID 1 2 3", "word\t0.0\t1.0\t2.0", "gene\tV1\tV2\tV3"]
)
def test_a_header_of_column_numbers_is_no_vector(load, header):
    found = load(f"{header}\nking\t.5\t.2\t.1\nqueen\t.4\t.1\t.3\n")
    assert_same(found, Vectors(["king", "queen"], [[0.5, 0.2, 0.1], [0.4, 0.1, 0.3]]))


def test_a_long_numbered_header_needs_no_known_name(load):
    assert load("Wort 0 1 2 3 4 5 6 7\nder" + " 0.5" * 8).keys == ["der"]


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("7\t0.5\t0.25\n-3\t0.1\t0.2\n", ["7", "-3"]),
        ("0 1 2\n1 3 4\n", ["0", "1"]),
        ("3.14 0.5 0.25\npi 0.1 0.2\n", ["3.14", "pi"]),
        ("2 2\n401.9 0.5 0.25\n250.0 0.1 0.2\n", ["401.9", "250.0"]),
        ("401.9\t0.5 0.25\n250.0\t0.1 0.2\n", ["401.9", "250.0"]),
    ],
)
def test_numbers_can_be_keys(load, content, keys):
    assert load(content).keys == keys


@pytest.mark.parametrize("dim", [1, 2, 5])
def test_the_projectors_files_load_again(tmp_path, dim):
    vectors = Vectors(["7", "new york", "café"], np.arange(3 * dim).reshape(3, dim))
    vectors.save(path := tmp_path / "p.tsv")
    assert_same(Vectors.load(path), vectors)
    assert Vectors.load(path, limit=2).keys == vectors.keys[:2]
    (metadata := tmp_path / "p.metadata.tsv").write_text("word\tcount\na\t9\nb\t5\nc\t1\n")
    assert Vectors.load(path).keys == ["a", "b", "c"]
    metadata.write_text("a\nb\n")
    with pytest.raises(InputError, match=r"p\.metadata\.tsv lists 2 for its 3 rows"):
        Vectors.load(path)
    path.write_text("7\t0.5\t1\n8\t0.25\t2\n")
    assert Vectors.load(path).keys == ["7", "8"]


def test_a_matrix_in_id_order_from_a_text_file(load):
    matrix = load("4 2\n</s> 9 9\n1 1 2\n10 3 4\n2 5 6\n").by_id()
    assert (len(matrix), matrix[[0, 1, 2, 10]].tolist()) == (11, [[0, 0], [1, 2], [5, 6], [3, 4]])
    for keys, message in [(["1", "x"], "not 'x'"), (["1", "01"], "same id"), (["1", "-2"], "key=int")]:
        with pytest.raises(InputError, match=message):
            Vectors(keys, np.eye(2)).by_id()


@pytest.mark.parametrize(
    ("start", "row"),
    [(b"", b"ab 0 0\n"), (b"a 1 2\n", b"\n"), (b"1 3\n", BINARY_ROWS[0]), (b"9000000 3\n", BINARY_ROWS[0])],
    ids=["text", "blank-lines", "extra-rows", "promised"],
)
def test_a_small_file_that_expands_without_end_is_refused(load, start, row):
    with pytest.raises(InputError, match="past the limit of 128 MB for a compressed file"):
        load(zstd.compress(start) + zstd.compress(row * (2**22 // len(row))) * 300)


def test_rows_past_the_memory_are_refused(tmp_path, large, monkeypatch):
    monkeypatch.setattr(readers, "available_memory", lambda: 1 << 20)
    for name, message in [("v.bin", "promises 6,000 rows"), ("v.txt", "its first")]:
        large.save(tmp_path / name)
        with pytest.raises(InputError, match=f"{message}.*the 1.0 MB available"):
            Vectors.load(tmp_path / name)
        assert len(Vectors.load(tmp_path / name, limit=100)) == 100


def test_the_first_of_a_repeated_key_wins_with_a_warning(load):
    with pytest.warns(UserWarning, match="repeats a key"):
        assert load("3 1\na 1\nb 2\na 3\n").matrix.tolist() == [[1], [2]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a 1 2\rb 3 4\r", "lone CR"),
        ("0 3\n", "no vectors"),
        ("0.12\t-0.5\t0.33\n-0.7\t0.25\t0.1\n", "has no keys"),
        ("a\tNA\t1\t2\nb\t3\t1\t2\n", "line 1: 'NA' is not a number"),
        ("1 0.5\n2.5e-01 3\n", "has no keys"),
        ("1 0 0\n0 1 0\n0 0 1\n", "has no keys"),
        ("  0.12  0.5\n  0.7  0.25\n", "has no keys"),
        ("0\t1\t2\n0.12\t-0.5\t0.33\n", "may be a header"),
        ("gene\t1\t2\t3\nBRCA1\t.5\t.2\t.1\n", "line 1: this may be a header"),
        ("a\t1 2 3\nRoute 9\t1 2\n", "line 2: expected a key and 3 numbers, found 2 after the tab"),
        ("plain prose, with no numbers", "line 1: not a vector file"),
        ("2 3\na 1\nb 1 2 3\n", "line 2: expected a key and 3 numbers"),
        ("a 1 2\nb 1 2 3\n", "line 2: expected a key and 2 numbers"),
        ("a 1 2\nb 1 x\n", "line 2: 'x' is not a number"),
        ("a 1 2\nb 1 nan\n", "row 2: 'b'.*not finite"),
        ("1 2\na 1 2\nb 1 2\n", "promises 1 rows.*holds 2"),
        (b"999999999999 3\n" + BINARY_ROWS[0], "promises 999,999,999,999 rows"),
        (b"2 3\n" + b"\n".join(BINARY_ROWS)[:-2], "truncated.*row 2"),
        ("a 1 2 3\nb 4 5c 7 8 9\n", "line 2: expected a key and 3"),
        (b"2 3\na 0.1 0.2\ncaf\xe9 0.1 0.2 0.3\n", "line 2: expected a key and 3"),
        (b"2 3\n" + b"\r\n".join(BINARY_ROWS), "row 2: its key holds a line end"),
        ("3 2\na 1 2\n", "row 2 is missing"),
        ("a 1 2\n\n. . 1 2\nb 1 1_0\n", "line 4: '1_0' is not a number"),
        ("a 1 2\nb 1 1e39\n", "row 2: 'b'.*not finite"),
        ("1 99999999999\na 1\n", "past the limit"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "truncated or damaged fastText model"),
        (b"a 1 2\nb 1 \x80\0\0\n", "line 2: binary data in no known vector format"),
        (pickle.dumps([1]), "pickle"),
        (TEXT.encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_files_are_explained(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_what_cannot_be_saved_is_refused(tmp_path):
    spaced = Vectors(["new york"], [[1.0]])
    with pytest.raises(InputError, match="'new york'"):
        spaced.save(tmp_path / "v.bin")
    with pytest.raises(InputError, match="which format"):
        spaced.save(tmp_path / "v.dat")
    assert not list(tmp_path.iterdir())
    spaced.save(tmp_path / "v.dat", format="safetensors")
    assert Vectors.load(tmp_path / "v.dat").keys == ["new york"]


@pytest.fixture(scope="module")
def large():
    keys = [f"w{row}" for row in range(6000)]
    return Vectors(keys, np.random.default_rng(0).normal(size=(len(keys), 100)))


@pytest.mark.parametrize("name", ["v.bin", "v.vec", "v.txt", "v.safetensors", "v.bin.gz"])
def test_files_of_several_blocks_and_their_first_rows(tmp_path, large, name):
    large.save(tmp_path / name)
    for limit in (None, 1, 5000, 6000, 6001):
        assert_same(Vectors.load(tmp_path / name, limit=limit), Vectors(large.keys[:limit], large.matrix[:limit]))


def test_a_late_mistake_names_its_line_unless_the_limit_comes_first(tmp_path, large):
    large.save(path := tmp_path / "v.txt")
    path.write_bytes(path.read_bytes() + b"\nshort 1\n")
    with pytest.raises(InputError, match="line 6002: expected a key and 100"):
        Vectors.load(path)
    assert len(Vectors.load(path, limit=6000)) == 6000


def test_a_boastful_header_allocates_nothing(load):
    tracemalloc.start()
    with pytest.raises(InputError, match="promises 100,000,000 rows"):
        load(b"100000000 3\n" + BINARY_ROWS[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25


def test_the_native_file_is_mapped_and_never_written_to(tmp_path):
    VECTORS.save(path := tmp_path / "v.safetensors")
    mapped = Vectors.load(path)
    assert not mapped.matrix.flags.owndata
    mapped.matrix[0] = 7
    assert_same(Vectors.load(path), VECTORS)
    mapped.save(path)
    assert_same(Vectors.load(path), mapped)
    assert_same(pickle.loads(pickle.dumps(mapped)), mapped)


def test_convert_and_the_projector(cli, tmp_path):
    VECTORS.save("v.bin")
    assert cli("convert", "v.bin", "-o", "v.txt.gz", "--limit", 5).status == 0
    assert cli("convert", "v.txt.gz", "-o", "p.tsv").status == 0
    assert (np.loadtxt("p.tsv", np.float32, delimiter="\t") == VECTORS.matrix[:5]).all()
    assert (tmp_path / "p.metadata.tsv").read_text(errors="surrogateescape").split("\n") == [*KEYS[:5], ""]
    assert cli("convert", "v.bin", "-o", "blank.tsv").failed_with("projector cannot hold")
    assert cli("convert", "v.bin", "-o", "v.bin", "--limit", 0).failed_with("also an input")
    assert cli("convert", "v.bin").failed_with("required")
    assert cli("convert", "v.bin", "a", "-o", "b").failed_with(
        "unrecognized arguments: a (see `fastvec convert --help`)"
    )
    assert not list(tmp_path.glob("*blank*"))


def test_keys_that_would_read_back_as_numbers_are_not_written(tmp_path):
    with pytest.raises(InputError, match=r"\.vec"):
        Vectors(["0.5", "-1.25"], [[1, 2], [3, 4]]).save(tmp_path / "v.txt")


def test_whole_numbers_take_the_keys_beside_them(file):
    file("cat\ndog\n", "s.metadata.tsv")
    assert Vectors.load(file("1\t0\t1\n0\t1\t1\n", "s.tsv"))["dog"].tolist() == [0, 1, 1]
