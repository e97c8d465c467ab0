import json
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import fastvec
from tests.reference import counts as reference


@pytest.fixture(scope="module")
def counted(sentences):
    return fastvec.Cooccurrences.count(sentences, window=3, progress=False)


def test_the_matrix_is_sparse_and_equals_brute_force(counted, sentences):
    assert isinstance(counted.matrix, sparse.csr_array)
    np.testing.assert_allclose(counted.matrix.toarray(), reference.cooccurrences(sentences, counted.keys, 3), 1e-12)
    assert counted.counts.sum() == 40_000


def test_a_saved_matrix_loads_unchanged(counted, cli):
    counted.save("counts.safetensors")
    loaded = fastvec.load("counts.safetensors")
    assert (loaded.keys, loaded.counts.tolist()) == (counted.keys, counted.counts.tolist())
    assert (loaded.matrix != counted.matrix).nnz == 0
    assert "kind: cooccurrences\nwords: 96\n" in cli("info", "counts.safetensors").out
    assert cli("similar", "counts.safetensors", "t0w0").failed_with("holds cooccurrences, not vectors")


def test_a_users_matrix_is_tidied_on_a_copy():
    given = sparse.csr_array(([1.0, 2.0, 0.0], [1, 1, 0], [0, 2, 3]), shape=(2, 2))
    tidy = fastvec.Cooccurrences(given)
    assert (tidy.keys, tidy.matrix.nnz, tidy.matrix[0, 1], given.nnz) == (["0", "1"], 1, 3, 3)


@pytest.mark.parametrize(
    ("matrix", "keys", "message"),
    [
        (np.ones((2, 2)), None, "scipy.sparse"),
        (sparse.csr_array(np.ones((2, 3))), None, "square"),
        (sparse.csr_array([[0, 1], [-2, 0]]), None, r"-2.0 at \(1, 0\)"),
        (sparse.csr_array([[0, np.nan], [1, 0]]), None, "not finite"),
        (sparse.csr_array([[0, np.inf], [1, 0]]), None, "not finite"),
        (sparse.csr_array(np.ones((2, 2))), ["a"], "needs 2 keys"),
        (sparse.csr_array(np.ones((2, 2))), ["a", "a"], "more than once"),
    ],
)
def test_a_bad_matrix_is_refused(matrix, keys, message):
    with pytest.raises(fastvec.InputError, match=message):
        fastvec.Cooccurrences(matrix, keys)


@pytest.fixture
def ratios(cli):
    lines = ["ice solid"] * 8 + ["steam gas"] * 6 + ["ice water", "steam water", "steam solid"] * 2 + ["alone"]
    Path("corpus.txt").write_text("\n".join(lines))
    return lambda *arguments: cli("ratios", "corpus.txt", *arguments, "--min-count", 1, "-q")


def test_ratios_of_given_probes(ratios):
    assert ratios("ice", "steam", "solid", "gas", "water", "alone").out.splitlines() == [
        "x\tP(x|ice)\tP(x|steam)\tratio",
        "solid\t8.00e-01\t2.00e-01\t4",
        "gas\t0.00e+00\t6.00e-01\t0",
        "water\t2.00e-01\t2.00e-01\t1",
        "alone\t0.00e+00\t0.00e+00\tn/a",
    ]


def test_ratios_finds_the_telling_probes(ratios):
    assert [row["word"] for row in json.loads(ratios("ice", "steam", "-n", 1, "--json").out)] == ["solid", "gas"]


def test_ratios_names_a_word_that_it_cannot_use(ratios):
    assert ratios("ice", "steam", "fashion").failed_with("'fashion' is not in corpus.txt")
    assert ratios("ice", "alone").failed_with("'alone' has no context words")
