"""The run of a count model: a matrix of counts, a reweighting and a reduction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.hardware import thread_count
from fastvec.cooccurrence.counter import CellCounter, Window
from fastvec.cooccurrence.matrix import Cooccurrences, SparseMatrix, to_sparse
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.config import EmbeddingConfig
from fastvec.embeddings.count import weighting
from fastvec.embeddings.count.svd import truncated_svd
from fastvec.embeddings.count.term_document import word_document_matrix
from fastvec.embeddings.fit_context import FitContext, require_two_words
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.errors import InputError, OptionError, TrainingError
from fastvec.vectors.search import unit_rows

# Each model's published settings. An option that a model lacks here does not apply to it.
PRESETS: dict[str, dict[str, Any]] = {
    "ppmi": {"window": 2, "weighting": "ramp", "left_only": False, "contexts": 0, "power": 0.5, "sample": 1e-4},
    "lsa": {"power": 1},
    "hal": {"window": 10, "weighting": "ramp", "left_only": True, "sample": 0},
    "coals": {"window": 4, "weighting": "ramp", "left_only": False, "contexts": 14_000, "power": 0.5, "sample": 0},
    "hpca": {"window": 5, "weighting": "flat", "left_only": False, "contexts": 0, "power": 0, "sample": 0},
    "svd": {"window": 10, "weighting": "harmonic", "left_only": False, "contexts": 10_000, "power": 0.5, "sample": 0}
    | {"transform": "log"},
}
# By the model, or for svd by its transform.
REWEIGHTINGS = {
    "ppmi": weighting.ppmi,
    "lsa": weighting.log_entropy,
    "coals": weighting.correlation,
    "hpca": weighting.hellinger,
    "log": weighting.log,
    "root": weighting.root,
    "plain": weighting.plain,
}
HPCA_CONTEXT_SHARE = 1e-5
# A preset's own subsampling spares words up to this count, since a small corpus has no text to spare.
UNSAMPLED_COUNT = 2000


@dataclass(frozen=True)
class CountConfig(EmbeddingConfig):
    """The options of `CountModel` that its trainer needs. None stands for the preset's value."""

    model: str
    window: int | None
    weighting: str | None
    left_only: bool | None
    contexts: int | None
    power: float | None
    transform: str | None
    sample: float | None

    def setting(self, name: str) -> Any:
        return PRESETS[self.model].get(name) if getattr(self, name) is None else getattr(self, name)


def train_count_model(config: CountConfig, corpus: Corpus | Cooccurrences, context: FitContext) -> TrainedEmbeddings:
    vocabulary, matrix = _count(config, corpus, context)
    require_two_words(vocabulary)
    if not matrix.nnz:
        raise InputError("there is nothing to train on: no two words co-occur; put each sentence on one line")
    context.progress.note(f"{matrix.nnz:,} non-zero cells in {matrix.shape[1]:,} columns")
    most = 2 * len(vocabulary) if config.model == "hal" else min(matrix.shape)
    if config.dim > most:
        columns = "lines" if config.model == "lsa" else "contexts"
        shape = f"{matrix.shape[0]:,} words and {matrix.shape[1]:,} {columns}"
        raise OptionError("dim", f"must be at most {most:,} for {config.model} on {shape}, not {config.dim}")
    vectors = _hal(matrix, config.dim) if config.model == "hal" else _factorize(config, matrix, context)
    return TrainedEmbeddings(vocabulary, {"vectors": vectors}, [])


def _count(config: CountConfig, corpus: Corpus | Cooccurrences, context: FitContext) -> tuple[Vocabulary, SparseMatrix]:
    """The matrix is the run's own, to change in place."""
    if isinstance(corpus, Cooccurrences):
        if config.model == "lsa":
            raise InputError("lsa counts words in documents, so it needs a corpus, not a co-occurrence matrix")
        frequent = np.argsort(-corpus.counts, kind="stable")[: _context_count(config, corpus.counts)]
        return corpus._vocabulary(), corpus.matrix[:, np.sort(frequent)]
    source = context.reading.open(corpus)
    threads = thread_count(context.threads)
    encoded = encode_corpus(source, context.min_count, threads, context.progress, context.memory, context.max_vocab)
    if config.model == "lsa":
        return encoded.vocabulary, word_document_matrix(encoded)
    if sample := config.setting("sample"):
        encoded = encoded.subsampled(config.sample or max(sample, UNSAMPLED_COUNT / encoded.tokens), config.seed)
    window = Window.checked(*map(config.setting, ("window", "weighting", "left_only")))
    columns = _context_count(config, encoded.vocabulary.counts)
    counter = CellCounter(encoded, window, context.memory, threads, columns)
    return encoded.vocabulary, to_sparse(counter.cells(context.progress), len(encoded.vocabulary), columns)


def _context_count(config: CountConfig, counts: NDArray[np.int64]) -> int:
    if config.model == "hpca" and not config.contexts:
        return int((counts >= HPCA_CONTEXT_SHARE * counts.sum(dtype=float)).sum()) or len(counts)
    return min(config.setting("contexts") or len(counts), len(counts))


def _factorize(config: CountConfig, matrix: SparseMatrix, context: FitContext) -> NDArray[np.float32]:
    REWEIGHTINGS[config.setting("transform") or config.model](matrix)
    if not matrix.nnz or matrix.data.max() < 1e-12:
        raise TrainingError(f"nothing was trained: {config.model} finds no word more likely in one place than another")
    vectors, values = truncated_svd(matrix, config.dim, config.seed, thread_count(context.threads), context.progress)
    return np.ascontiguousarray(vectors * values ** config.setting("power"), np.float32)


def _hal(matrix: SparseMatrix, dim: int) -> NDArray[np.float32]:
    """A word's row joined to its column, cut to the entries that vary most among words, at unit length."""
    weighting.plain(matrix)
    words = matrix.shape[0]
    squares = matrix.power(2)
    spread = np.concatenate([squares.sum(axis=axis) - matrix.sum(axis=axis) ** 2 / words for axis in (0, 1)])
    chosen = np.sort(np.argsort(-spread, kind="stable")[:dim])
    before = matrix[:, chosen[chosen < words]]
    after = matrix[chosen[chosen >= words] - words].T
    return unit_rows(np.hstack([before.toarray(), after.toarray()], dtype=np.float32))
