"""Seeded mutations of good files. Each must be read or refused, and under `make sanitize` touch no stray byte.

FASTVEC_FUZZ_CASES makes a run longer, and FASTVEC_FUZZ_SEED makes it another.
"""

import random
import re
from contextlib import suppress

import numpy as np
import pytest

import fastvec
from fastvec import fasttext
from fastvec._native.classifier import split_labels
from fastvec._native.cooccurrence import CELL
from fastvec._native.subwords import read_dictionary
from fastvec._native.text import LINE_END, TokenTable
from fastvec._native.vector_text import read_rows
from fastvec.cli import main
from tests.data.fasttext import old_format
from tests.native.conftest import FUZZ_CASES, FUZZ_SEED

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PIECES = [
    *(bytes([byte]) for byte in b" \t\r\n\0\x01\x7f\x80\xff-+.eE09"),
    *b"nan inf 1e39 1e-50 1e99999999999 4294967296 99999999999999999999 0.00000000000000000001".split(),
    *(b"\xef\xbb\xbf", b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", b"\0\0\0\0", b"x" * 70),
]


def mutants(content, cases=FUZZ_CASES):
    draw = random.Random(FUZZ_SEED)
    for _ in range(cases):
        mutant = bytearray(content)
        for _ in range(draw.choice([1, 1, 2, 5])):
            at, other = (draw.randrange(min(len(mutant), draw.choice([16, 10**9])) + 1) for _ in range(2))
            piece = draw.choice([draw.choice(PIECES), draw.randbytes(1), mutant[other : other + 40], b""])
            mutant[at : at + draw.choice([0, 1, len(piece), len(piece), 8, len(mutant)])] = piece
        yield bytes(mutant)


def exact(content):
    """A copy with no slack after its end, so that ASan sees a read past it."""
    return np.frombuffer(content, np.uint8).copy()


def test_the_splitter_and_its_spilled_tables():
    for text in mutants("a bb\tlonger-than-eight é\r\nlonger-than-eight-too a\n".encode() * 3, 5 * FUZZ_CASES):
        table, again = TokenTable(), TokenTable()
        ids = table.split(exact(text), b" \t\0", b"\r\n")
        tokens, counts = table.tokens(np.arange(len(table))), table.counts()
        assert [tokens[id] for id in ids if id != LINE_END] == re.findall(rb"[^ \t\0\r\n]+", text)
        again.absorb(table.spill()[0])
        assert dict(zip(again.tokens(np.arange(len(again))), again.counts(), strict=True)) == dict(
            zip(tokens, counts, strict=True)
        )


def test_damaged_entries_of_a_spilled_table():
    table, refused = TokenTable.of([b"a", b"longer-than-eight", b"c"]), 0
    for entries in mutants(table.spill()[0].tobytes()):
        try:
            TokenTable.of([b"a"]).recount(exact(entries), np.zeros(3, np.uint32))
            TokenTable().absorb(exact(entries))
        except OverflowError:
            refused += 1
    assert 0 < refused < FUZZ_CASES


@pytest.mark.parametrize("name", ["v.bin", "v.vec", "v.txt", "v.vec.gz", "v.safetensors"])
def test_vector_files(tmp_path, name):
    path, refused = tmp_path / name, 0
    fastvec.Vectors(["a", "é", "12", "longer-than-eight"], np.random.default_rng(0).normal(size=(4, 3))).save(path)
    good = path.read_bytes()
    for content in (good, *mutants(good)):
        for binary in (False, True):
            read_rows(exact(content.partition(b"\n")[2] + b"\n" * (not binary)), binary, np.empty((4, 3), np.float32))
        path.write_bytes(content)
        try:
            vectors = fastvec.Vectors.load(path)
            assert np.isfinite(vectors.matrix).all()
            assert len(set(vectors.keys)) == len(vectors.matrix)
        except fastvec.InputError:
            assert content != good
            refused += 1
    assert 0 < refused < FUZZ_CASES


def test_cooccurrence_records(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "vocab.txt").write_text("a 9\nb 8\nc 7\n")
    statuses = set()
    for content in mutants(np.array([(1, 2, 30), (2, 1, 30), (3, 1, 0.5), (3, 3, 200)], CELL).tobytes()):
        (tmp_path / "cells").write_bytes(content)
        statuses.add(main(["glove", "-input-file", "cells", "-iter", "2", "-threads", "1", "-vector-size", "3"]))
    assert statuses == {0, 1}


@pytest.mark.parametrize("kind", ["word2vec", "glove", "cooccurrences"])
def test_model_files_that_open_can_be_trained(tmp_path, kind):
    words = [["a", "b", "c", "a", "d"]] * 20
    fastvec.Cooccurrences.count(words, progress=False).save(tmp_path / "cooccurrences")
    fastvec.Word2Vec(dim=2, hs=True, sample=0).fit(words, progress=False).save(tmp_path / "word2vec")
    fastvec.GloVe(dim=2).fit(words, progress=False).save(tmp_path / "glove")
    good, opened = (tmp_path / kind).read_bytes(), 0
    header = 8 + int.from_bytes(good[:8], "little")
    same_size = (good[:header] + (body + good[header:])[: len(good) - header] for body in mutants(good[header:]))
    for content in (*mutants(good), *same_size):
        (tmp_path / "damaged").write_bytes(content)
        with suppress(fastvec.FastvecError):
            loaded, opened = fastvec.load(tmp_path / "damaged"), opened + 1
            if kind == "cooccurrences":
                fastvec.GloVe(dim=2, epochs=1, threads=1).fit(loaded, progress=False)
            else:
                loaded.update([*words, ["e"] * 5], epochs=1, threads=1, progress=False)
    assert 0 < opened < 2 * FUZZ_CASES


@pytest.mark.parametrize("format", ["fasttext", "old-fasttext", "float16", "int8"])
def test_files_with_subwords(tmp_path, format):
    path, refused = tmp_path / "model", 0
    model = fastvec.Word2Vec(dim=2, sample=0, epochs=1, subwords=True, buckets=5)
    vectors = model.fit([["cats", "é", "cat"]] * 30, progress=False).vectors
    vectors.save(path, **{"format": "fasttext"} if "fasttext" in format else {"format": "safetensors", "dtype": format})
    good = old_format(path.read_bytes(), vectors) if format == "old-fasttext" else path.read_bytes()
    for content in (good, *mutants(good)):
        read_dictionary(exact(content[92:]), 3)
        path.unlink()  # An earlier one may still be mapped.
        path.write_bytes(content)
        try:
            loaded = fastvec.Vectors.load(path)
            assert np.isfinite(loaded.get(["cats", "dogs"])).all() and np.isfinite(loaded.matrix).all()
        except fastvec.InputError:
            assert content != good
            refused += 1
    assert 0 < refused < FUZZ_CASES


@pytest.mark.parametrize("kind", ["bin", "ftz", "safetensors"])
def test_classifiers(file, tmp_path, kind):
    lines, refused = file("__label__a x é\n__label__b y z\n__label__c z\n"), 0
    model = fasttext.train_supervised(lines, dim=1, maxn=2, bucket=5, wordNgrams=2, loss="hs", verbose=0)
    if kind == "ftz":
        model.quantize(cutoff=7, qnorm=True, qout=True)
    model.save_model(path := tmp_path / "model")
    if kind == "safetensors":
        fastvec.Classifier(buckets=5).fit(lines, progress=False).save(path)
    good = path.read_bytes()
    for content in (good, *mutants(good)):
        split_labels(exact(content), b"\0")
        path.unlink()
        path.write_bytes(content)
        try:
            found = fastvec.Classifier.load(path).predict_proba([content.decode("utf-8", "surrogateescape"), "x z"])
            assert np.isfinite(found).all()
        except fastvec.InputError:
            assert content != good
            refused += 1
    assert 0 < refused < FUZZ_CASES
