"""The weights of words in a sentence's vector, and learning them from scored pairs of sentences."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import row_blocks, starts_of
from fastvec.vectors.search import Matrix

Weights = NDArray[np.float64]

SIF_SMOOTHING = 1e-3
TAG_WEIGHTS = {"NOUN": 1.0, "PROPN": 1.0, "VERB": 0.8, "ADJ": 0.7, "ADV": 0.7, "NUM": 0.5, "": 0.1}  # "" is any other
WORD_L2 = 1e-4
_MOST_STEPS = 100


@dataclass
class Tokens:
    """The known words of some sentences. Sentence k has those from starts[k] up to starts[k + 1]."""

    rows: NDArray[np.int64]
    tags: NDArray[np.str_]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, sentences: list[list[int]], tags: Iterable[str] | None = None) -> Self:
        """From the row of each word, which is -1 if it has none."""
        rows = np.fromiter(chain.from_iterable(sentences), np.int64)
        listed = np.full(len(rows), "") if tags is None else np.array(list(tags), str)
        return cls(rows[rows >= 0], listed[rows >= 0], starts_of(rows >= 0)[starts_of(list(map(len, sentences)))])

    @property
    def sentence_ids(self) -> NDArray[np.intp]:
        """The sentence of each token."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def sums(self, weights: Weights, matrix: Matrix | Weights) -> Any:
        """The weighted sum of each sentence's rows of the matrix."""
        from scipy import sparse

        shape = len(self.starts) - 1, len(matrix)
        return sparse.csr_array((weights.astype(matrix.dtype), self.rows, self.starts), shape) @ matrix


def idf_weights(tokens: Tokens, words: int) -> Weights:
    """A sentence is a document, and a word that none holds counts as held by one."""
    documents = np.bincount(np.unique(tokens.sentence_ids * words + tokens.rows) % words, minlength=words)
    return np.asarray(np.log((len(tokens.starts) - 1) / documents.clip(1)))


def sif_weights(tokens: Tokens, words: int) -> Weights:
    return SIF_SMOOTHING / (SIF_SMOOTHING + np.bincount(tokens.rows, minlength=words) / len(tokens.rows))


class PairLoss:
    """The squared error of an affine map of the cosine, where a word weighs its start times exp(θ_word + θ_tag).

    Sentences 2 k and 2 k + 1 make pair k. The parameters are the words' θ, the tags' θ, a slope and an intercept.
    """

    def __init__(self, tokens: Tokens, matrix: Matrix, start: Weights, scores: Weights) -> None:
        self.words, places = np.unique(tokens.rows, return_inverse=True)
        self.tags, self._tag_places = np.unique(tokens.tags, return_inverse=True)
        self._tokens = Tokens(places, tokens.tags, tokens.starts)
        self._matrix = matrix[self.words].astype(float)
        self._start = start[tokens.rows]
        self._scores = scores

    def minimize(self) -> tuple[Weights, Weights]:
        """The factors of `words` and of `tags`."""
        from scipy import optimize

        start = np.append(np.zeros(len(self.words) + len(self.tags)), [np.ptp(self._scores), self._scores.min()])
        bounds = [(-10, 10)] * (len(start) - 2) + [(None, None)] * 2
        options = {"maxiter": _MOST_STEPS}
        found = optimize.minimize(self, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        return np.exp(found[: len(self.words)]), np.exp(found[len(self.words) : -2])

    def __call__(self, parameters: Weights) -> tuple[float, Weights]:
        """The loss and its gradient."""
        tokens = self._tokens
        word_logs, tag_logs, (slope, intercept) = np.split(parameters, [len(self.words), -2])
        weights = self._start * np.exp(word_logs[tokens.rows] + tag_logs[self._tag_places])
        sums = tokens.sums(weights, self._matrix)
        lengths = np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-12)
        units = (sums / lengths).reshape(len(self._scores), 2, -1)
        cosines = (units[:, 0] * units[:, 1]).sum(axis=1)
        errors = slope * cosines + intercept - self._scores

        by_error = 2 * errors / len(errors)
        by_unit = (units[:, ::-1] - units * cosines[:, None, None]) * (slope * by_error)[:, None, None]
        by_sum = by_unit.reshape(sums.shape) / lengths
        sentence_ids = tokens.sentence_ids
        by_token = np.empty(len(weights))
        for block in row_blocks(len(weights), sums.shape[1]):
            by_token[block] = np.einsum("td,td->t", by_sum[sentence_ids[block]], self._matrix[tokens.rows[block]])
        by_word = np.bincount(tokens.rows, by_token * weights) + 2 * WORD_L2 * word_logs
        by_tag = np.bincount(self._tag_places, by_token * weights)
        loss = np.mean(errors**2) + WORD_L2 * word_logs @ word_logs
        return float(loss), np.r_[by_word, by_tag, by_error @ cosines, by_error.sum()]
