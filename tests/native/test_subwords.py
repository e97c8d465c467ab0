from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec._native.subwords import MAX_CHARACTERS, Regression, ngram_buckets, sum_rows
from fastvec._runtime.arrays import starts_of
from tests.reference import subwords as reference
from tests.reference.gradients import central_differences


@given(
    st.lists(st.binary(max_size=12) | st.text("aé€😀<", max_size=8).map(str.encode)),
    st.integers(1, 4),
    st.integers(0, 3),
)
def test_the_buckets_are_those_of_the_reference(encoded, min_n, more):
    words = [word.decode("utf-8", "surrogateescape") for word in encoded]
    buckets, starts = ngram_buckets(words, min_n, min_n + more, 1009)
    found = [buckets[start:stop].tolist() for start, stop in pairwise(starts)]
    assert found == [reference.ngram_buckets(word, min_n, min_n + more, 1009) for word in words]


def test_a_huge_token_has_few_ngrams():
    _, starts = ngram_buckets(["é" * MAX_CHARACTERS, "é" * 2**19, "a" + "\udc80" * 2**20, "</s>"], 3, 3, 10, "</s>")
    assert np.diff(starts).tolist() == [MAX_CHARACTERS, MAX_CHARACTERS, 0, 0]


def test_sums_of_unaligned_rows():
    matrix = np.random.default_rng(0).normal(size=(5, 19)).astype(np.float32)
    unaligned = np.frombuffer(b"x" + matrix.tobytes(), np.uint8)[1:].reshape(5, -1)
    found = sum_rows(unaligned, np.array([4, 0, 4, 2]), np.array([0, 3, 3, 4]), np.float32([0.5, 1, 2]))
    np.testing.assert_allclose(found, [matrix[4] + matrix[0] / 2, 0 * matrix[0], 2 * matrix[2]], atol=1e-6)
    with pytest.raises(ValueError, match="outside"):
        sum_rows(unaligned, np.array([5]), np.array([0, 1]), np.float32([1]))


def test_the_regression_ends_where_the_gradient_of_the_ridge_loss_is_zero():
    random, words, ngrams, dim = np.random.default_rng(0), 12, 7, 19
    has = random.random((words, ngrams)) < 0.4
    counts = np.maximum(has.sum(axis=1), 1)
    weights, ridges = (has / counts[:, None]).astype(np.float32), np.linspace(0.2, 1, words, dtype=np.float32)
    vectors = random.normal(size=(words, dim)).astype(np.float32)
    rows, duals = np.zeros((ngrams, dim), np.float32), np.zeros_like(vectors)
    links = starts_of(has.sum(axis=1)), np.nonzero(has)[1].astype(np.uint32), weights[has]
    regression = Regression(vectors, ridges, rows, duals, *links)
    regression.steps(np.tile(np.arange(words, dtype=np.uint32), 100))
    fitted = rows.astype(float)
    gradient = central_differences(lambda: reference.ridge_loss(fitted, vectors, weights, ridges / counts), fitted)
    assert np.abs(fitted).max() > 0.1 and np.abs(gradient).max() < 1e-4
    np.testing.assert_allclose(weights @ rows + ridges[:, None] * duals, vectors, atol=1e-5)
    with pytest.raises(ValueError, match="outside"):
        regression.steps(np.uint32([words]))
