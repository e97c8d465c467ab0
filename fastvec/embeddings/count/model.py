"""The CountModel class: a matrix of counts, a reweighting and a reduction."""

from collections.abc import Iterable
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.hardware import thread_count
from fastvec._runtime.keys import Key
from fastvec._runtime.options import integers, one_of, option, positive_floats, variant
from fastvec.cooccurrence.counter import LEFT_ONLY, WEIGHTING, WINDOW, CellCounter, Window
from fastvec.cooccurrence.matrix import Cooccurrences, SparseMatrix, as_cooccurrences, to_sparse
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.base import EmbeddingModel
from fastvec.embeddings.config import SAMPLE, EmbeddingConfig
from fastvec.embeddings.count.svd import truncated_svd
from fastvec.embeddings.count.term_document import word_document_matrix
from fastvec.embeddings.count.weighting import REWEIGHTINGS, plain
from fastvec.embeddings.fit_context import FitContext, require_two_words
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.errors import InputError, OptionError, TrainingError
from fastvec.training.progress import Progress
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
HPCA_CONTEXT_SHARE = 1e-5
# A preset's own subsampling spares words up to this count, since a small corpus has no text to spare.
UNSAMPLED_COUNT = 2000


class CountModel(EmbeddingModel):
    """Word vectors from counts alone. The memory budget bounds the counting, but the matrix is held in memory.

    Example:
        >>> fastvec.CountModel(model="lsa", dim=8).fit("corpus.txt", progress=False).vectors.dim
        8
    """

    model: str = option(
        "ppmi",
        one_of(
            ppmi="SVD of positive pointwise mutual information",
            lsa="latent semantic analysis: SVD of the words' counts in each line",
            hal="Hyperspace Analogue to Language: the counts that vary most",
            coals="SVD of correlations between words (COALS)",
            hpca="Hellinger PCA: SVD of the roots of context probabilities",
            svd="SVD of the counts, their roots or their logarithms",
        ),
        "model to train",
    )
    window: int | None = variant(WINDOW, default=None)
    weighting: str | None = variant(WEIGHTING, default=None)
    left_only: bool | None = variant(LEFT_ONLY, default=None)
    contexts: int | None = option(
        None, integers(0), "keep only this many frequent words as columns", "0 is all, or for hpca all above 1e-5"
    )
    power: float | None = option(None, positive_floats(zero=True, below=2), "exponent of the singular values")
    transform: str | None = option(
        None, one_of(plain="the counts", root="their square roots", log="their logarithms"), "what to factorize"
    )
    sample: float | None = variant(SAMPLE, note="")

    kind: ClassVar[str] = "counts"
    _model_defaults: ClassVar = PRESETS
    _config_class: ClassVar = EmbeddingConfig

    def fit(
        self,
        corpus: Corpus | Cooccurrences | SparseMatrix,
        y: object = None,
        *,
        keys: Iterable[Key] | None = None,
        progress: bool = True,
    ) -> Self:
        """Counts a corpus, reweights the counts and reduces them to vectors.

        Args:
            corpus: any corpus that `Word2Vec.fit` takes or, except for LSA, `Cooccurrences` or a square sparse matrix.
                Counts are used as they are, whatever the counting options say.
            y: ignored. scikit-learn passes it.
            keys: the word of each row of a sparse matrix.
            progress: whether to show bars and log each stage.

        Returns:
            The model itself.

        Example:
            >>> counted = fastvec.Cooccurrences.count("corpus.txt", window=2, progress=False)
            >>> fastvec.CountModel(dim=8).fit(counted, progress=False).vectors.keys == counted.keys
            True
        """
        self._check_options()
        with self._context(corpus, progress) as context:
            vocabulary, matrix = self._count(as_cooccurrences(corpus, keys) or corpus, context)
        require_two_words(vocabulary)
        if not matrix.nnz:
            raise InputError("there is nothing to train on: no two words co-occur; put each sentence on one line")
        context.progress.note(f"{matrix.nnz:,} non-zero cells in {matrix.shape[1]:,} columns")
        most = 2 * len(vocabulary) if self.model == "hal" else min(matrix.shape)
        if self.dim > most:
            columns = "lines" if self.model == "lsa" else "contexts"
            shape = f"{matrix.shape[0]:,} words and {matrix.shape[1]:,} {columns}"
            raise OptionError("dim", f"must be at most {most:,} for {self.model} on {shape}, not {self.dim}")
        vectors = _hal(matrix, self.dim) if self.model == "hal" else self._factorize(matrix, context.progress)
        self._keep(TrainedEmbeddings(vocabulary, {"vectors": vectors}, []))
        return self

    def fit_transform(self, *arguments: object) -> NoReturn:
        """Refuses to be a step of a pipeline, since its `transform` is an option and not a method."""
        raise InputError("in a pipeline, write fastvec.SentenceVectors(fastvec.CountModel(...))")

    def _count(self, corpus: Corpus | Cooccurrences, context: FitContext) -> tuple[Vocabulary, SparseMatrix]:
        """The matrix is the run's own, to change in place."""
        if isinstance(corpus, Cooccurrences):
            if self.model == "lsa":
                raise InputError("lsa counts words in documents, so it needs a corpus, not a co-occurrence matrix")
            frequent = np.argsort(-corpus.counts, kind="stable")[: self._context_count(corpus.counts)]
            return Vocabulary(corpus.keys, corpus.counts), corpus.matrix[:, np.sort(frequent)]
        source = context.reading.open(corpus)
        threads = thread_count(self.threads)
        encoded = encode_corpus(source, context.min_count, threads, context.progress, context.memory, self.max_vocab)
        if self.model == "lsa":
            return encoded.vocabulary, word_document_matrix(encoded)
        if sample := self._setting("sample"):
            encoded = encoded.subsampled(self.sample or max(sample, UNSAMPLED_COUNT / encoded.tokens), self.seed)
        window = Window.checked(*map(self._setting, ("window", "weighting", "left_only")))
        columns = self._context_count(encoded.vocabulary.counts)
        counter = CellCounter(encoded, window, context.memory, threads, columns)
        return encoded.vocabulary, to_sparse(counter.cells(context.progress), len(encoded.vocabulary), columns)

    def _context_count(self, counts: NDArray[np.int64]) -> int:
        if self.model == "hpca" and not self.contexts:
            return int((counts >= HPCA_CONTEXT_SHARE * counts.sum(dtype=float)).sum()) or len(counts)
        return min(self._setting("contexts") or len(counts), len(counts))

    def _factorize(self, matrix: SparseMatrix, progress: Progress) -> NDArray[np.float32]:
        REWEIGHTINGS[self._setting("transform") or self.model](matrix)
        if not matrix.nnz or matrix.data.max() < 1e-12:
            problem = f"{self.model} finds no word more likely in one place than another"
            raise TrainingError(f"nothing was trained: {problem}")
        vectors, values = truncated_svd(matrix, self.dim, self.seed, thread_count(self.threads), progress)
        return np.ascontiguousarray(vectors * values ** self._setting("power"), np.float32)


def _hal(matrix: SparseMatrix, dim: int) -> NDArray[np.float32]:
    """A word's row joined to its column, cut to the entries that vary most among words, at unit length."""
    plain(matrix)
    words = matrix.shape[0]
    squares = matrix.power(2)
    spread = np.concatenate([squares.sum(axis=axis) - matrix.sum(axis=axis) ** 2 / words for axis in (0, 1)])
    chosen = np.sort(np.argsort(-spread, kind="stable")[:dim])
    before = matrix[:, chosen[chosen < words]]
    after = matrix[chosen[chosen >= words] - words].T
    return unit_rows(np.hstack([before.toarray(), after.toarray()], dtype=np.float32))
