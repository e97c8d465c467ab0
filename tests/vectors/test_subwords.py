"""Vectors for unknown words, fastText's files, and quantized files."""

import gzip
import json
import pickle
import shutil
import struct
import subprocess
import tracemalloc

import numpy as np
import pytest

import fastvec
from fastvec import InputError, Vectors
from fastvec.vectors.subwords import NgramRule, Subwords
from tests.conftest import STORED, run_process
from tests.data.fasttext import old_format
from tests.reference.subwords import ngram_buckets

KEYS = ["</s>", "cat", "cats", "dog", "caf\xe9", "a", "br\udce9ken", "two words"]
UNKNOWN = ["dogs", "caf\xe9s", "\udcff\udc80x", "b"]
RULE = NgramRule(2, 4, 50)


@pytest.fixture(params=["sparse", "dense"])
def vectors(request):
    random = np.random.default_rng(0)
    made = Vectors(KEYS, random.normal(size=(len(KEYS), 6)))
    rows = random.normal(size=(50, 6)).astype(np.float32)
    table = np.arange(0, 50, 2, dtype=np.uint32), random.integers(9, size=25).astype(np.uint32)
    made.subwords = Subwords(RULE, rows[:9], *table) if request.param == "sparse" else Subwords(RULE, rows)
    return made


def test_an_unknown_word_is_the_mean_of_its_ngrams(vectors):
    subwords, dense = vectors.subwords, np.zeros((50, 6))
    dense[slice(None) if subwords.used is None else subwords.used] = subwords.matrix[
        slice(None) if subwords.rows is None else subwords.rows
    ]
    wanted = [dense[ngram_buckets(word, *RULE)].mean(axis=0) for word in UNKNOWN]
    np.testing.assert_allclose(vectors[[*UNKNOWN, "cat"]], [*wanted, vectors.matrix[1]], atol=1e-6)
    assert "dogs" not in vectors and vectors.has_vector("dogs") and vectors.get(3) is None
    for missing in (lambda: vectors.index("dogs"), lambda: vectors[""], lambda: vectors[3]):
        with pytest.raises(KeyError):
            missing()


def test_every_query_takes_an_unknown_word(vectors, tmp_path):
    vector = vectors["dogs"]
    assert vectors.most_similar("dogs") == vectors.most_similar(vector) == vectors.neighbours(["dogs"])[0]
    assert vectors.search(["dogs"], 2, skip_unknown=True)[0].tolist() == [
        [key for key, _ in vectors.most_similar(vector, topn=2)]
    ]
    assert vectors.similarity("dogs", vector) == pytest.approx(1) and vectors.analogy("cat", "dogs", "dog")
    assert vectors.odd_one_out(["dogs", "cat", "b"]) and (vectors.get("dogs") == vector).all()
    embedder = fastvec.SentenceVectors(vectors).fit()
    embedder.save(tmp_path / "m")
    for each in (embedder, fastvec.load(tmp_path / "m")):
        np.testing.assert_allclose(
            each.transform(["Dogs!", "cat dogs"]), [vector, (vector + vectors["cat"]) / 2], atol=1e-6
        )


def test_evaluate_counts_the_composed_items(vectors, cli, file):
    vectors.save("v.safetensors")
    ratings = [f"{word} cat {vectors.similarity(word.lower(), 'cat')}\n" for word in ("Dogs", "dog", "b", "cats")]
    (found,) = json.loads(cli("evaluate", "v.safetensors", file("".join(ratings)), "--json").out)
    assert (found["covered"], found["composed"], found["pearson"]) == (4, 2, pytest.approx(1))
    assert "2 with a word composed" in cli("evaluate", "v.safetensors", "corpus").out
    answer = next(key for key, _ in vectors.analogy("cat", "cats", "dogs"))
    found = fastvec.evaluate(vectors, file(f"cat\tcats\tdogs\t{answer}\ncat\tcats\tdog\tdogs\n"))
    assert (found["covered"], found["composed"], found["correct"]) == (1, 1, 1)


@pytest.mark.parametrize("kind", ["new", "old", "gz", "safetensors"])
def test_a_fasttext_file_reads_back(vectors, file, tmp_path, kind):
    vectors.save(path := tmp_path / "model.bin", format="fasttext")
    if kind == "safetensors":
        Vectors.load(path).save(path := tmp_path / "v.safetensors")
    elif kind != "new":
        path = file(gzip.compress(path.read_bytes()) if kind == "gz" else old_format(path.read_bytes(), vectors))
    for loaded in (fastvec.load(path), pickle.loads(pickle.dumps(Vectors.load(path)))):
        assert loaded.keys == KEYS and loaded.similarity("dogs", "a") == pytest.approx(
            vectors.similarity("dogs", "a"), 1e-3
        )
        np.testing.assert_allclose(loaded[KEYS[1:] + UNKNOWN], vectors[KEYS[1:] + UNKNOWN], atol=1e-5)
        assert np.allclose(loaded.matrix, vectors.matrix, atol=1e-5) != (kind == "old")  # There </s> has n-grams.
    first = Vectors.load(path, limit=2)
    assert len(first.matrix) == 2 and np.allclose(first[["cat", "dogs"]], vectors[["cat", "dogs"]], atol=1e-5)


def test_the_commands(vectors, cli, tmp_path):
    vectors.keys[6] = "unbroken"
    vectors.save("v.safetensors")
    assert cli("convert", "v.safetensors", "-o", "m.bin", "--format", "fasttext").status == 0
    assert "min_n=2 max_n=4 buckets=50" in cli("info", "m.bin").out
    piped = run_process("similarity", "-", "dogs", "dog", input=(tmp_path / "m.bin").read_bytes())
    assert float(piped.stdout) == pytest.approx(vectors.similarity("dogs", "dog"), abs=1e-4)
    assert "no subwords" in cli("convert", "m.bin", "-o", "v.vec", "--limit", 3).err
    assert cli("convert", "m.bin", "-o", "v.vec", "--dtype", "int8").failed_with("--dtype must be float32")
    assert cli("convert", "m.bin", "-o", "v.safetensors", "--dtype", "int4").failed_with("--dtype must be one of")


def test_gensim_loads_the_file(vectors, tmp_path):
    vectors.keys[6] = "unbroken"
    vectors.save(tmp_path / "model.bin", format="fasttext")
    peer = pytest.importorskip("gensim.models.fasttext").load_facebook_model(tmp_path / "model.bin").wv
    words = [*vectors.keys[1:], "dogs", "caf\xe9s"]
    assert peer.index_to_key == vectors.keys and np.allclose(peer[words], vectors[words], atol=1e-5)


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs the program fasttext on the PATH")
def test_fasttext_loads_the_file(vectors, tmp_path):
    vectors.save(tmp_path / "model.bin", format="fasttext")
    words = [*KEYS[:-1], *UNKNOWN]
    asked = " ".join(words).encode("utf-8", "surrogateescape")
    printed = subprocess.check_output(["fasttext", "print-word-vectors", tmp_path / "model.bin"], input=asked)
    found = [list(map(float, line.split()[1:])) for line in printed.splitlines()]
    np.testing.assert_allclose(found, vectors[words], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["lee_fasttext", "toy-model", "crime-and-punishment", "pang_lee_polarity_fasttext"])
def test_real_files_give_the_vectors_that_fasttext_wrote(shared_data, name):
    model, written = (Vectors.load(*(shared_data / "fasttext").glob(f"{name}.{kind}*")) for kind in ("bin", "vec"))
    assert model.keys == written.keys
    np.testing.assert_allclose(model.matrix, written.matrix, atol=1e-4, rtol=1e-4)


def test_a_file_that_claims_more_than_it_holds(vectors, tmp_path):
    vectors.save(path := tmp_path / "model.bin", format="fasttext")
    good = path.read_bytes()
    rows = good.index(struct.pack("<qq", 58, 6))
    claims = (
        good[:64] + struct.pack("<ii", 2**31 - 1, 2**31 - 1) + good[72:],
        good[:rows] + b"\x7f" * 8 + good[rows + 8 :],
    )
    tracemalloc.start()
    try:
        for content in (*claims, *(good[:size] for size in range(4, len(good), 37)), good[:-1]):
            path.write_bytes(content)
            with pytest.raises(InputError, match=r"model\.bin is a truncated or damaged fastText model"):
                Vectors.load(path)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 2e-3), ("int8", 2e-2)])
def test_a_quantized_file_answers_alike(vectors, tmp_path, dtype, tolerance):
    vectors.matrix[5] = 0
    vectors.save(tmp_path / "v.safetensors", dtype=dtype)
    loaded = Vectors.load(tmp_path / "v.safetensors")
    np.testing.assert_allclose(loaded[KEYS + UNKNOWN], vectors[KEYS + UNKNOWN], atol=tolerance)
    np.testing.assert_allclose(loaded.cosines("dogs"), vectors.cosines("dogs"), atol=tolerance)
    assert loaded.clusters(2) == vectors.clusters(2) and (loaded.matrix == loaded[KEYS]).all()


def test_float16_refuses_a_number_that_it_cannot_hold(tmp_path):
    with pytest.raises(InputError, match="float16 cannot hold"):
        Vectors(["a"], [[1e5]]).save(tmp_path / "v.safetensors", dtype="float16")


@pytest.mark.parametrize("settings", [{"dtype": "int8"}, {"dtype": "float16"}, {"format": "fasttext"}])
def test_the_whole_matrix_is_not_expanded(tmp_path, settings):
    matrix = np.random.default_rng(0).random((5000, 2000), np.float32)
    Vectors(map(str, range(5000)), matrix).save(path := tmp_path / "v.safetensors", **settings)
    tracemalloc.start()
    try:
        loaded = Vectors.load(path)
        assert loaded.similarity("1", "2") > 0.5
        assert "format" in settings or (loaded.most_similar("1") and loaded.neighbours(["1", "2"]))
        assert tracemalloc.get_traced_memory()[1] < matrix.nbytes / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["word2vec-subwords-v3", "vectors-int8-v3", "vectors-float16-v3"])
def test_stored_files_keep_opening(name):
    vectors = Vectors.load(STORED / f"{name}.safetensors")
    assert [vectors.most_similar(word)[0][0][:2] for word in ("t3w1", "t5w77")] == ["t3", "t5"]
