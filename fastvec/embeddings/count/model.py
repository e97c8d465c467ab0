"""The count models: a matrix of counts, a reweighting and a reduction."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.hardware import thread_count
from fastvec._runtime.keys import Key
from fastvec._runtime.options import (
    integers,
    one_of,
    option,
    positive_floats,
    variant,
)
from fastvec.cooccurrence.counter import LEFT_ONLY, WEIGHTING, WINDOW, CellCounter, Window
from fastvec.cooccurrence.matrix import Cooccurrences, SparseMatrix, as_cooccurrences, to_sparse
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.base import (
    SAMPLE,
    EmbeddingModel,
    TrainedEmbeddings,
    require_two_words,
)
from fastvec.embeddings.count import weighting as count_weights
from fastvec.embeddings.count.svd import truncated_svd
from fastvec.embeddings.count.term_document import word_document_matrix
from fastvec.errors import InputError, OptionError, TrainingError
from fastvec.training.progress import Progress
from fastvec.vectors.search import unit_rows

TRANSFORMS = {"log": count_weights.log, "root": count_weights.root, "plain": count_weights.plain}
HPCA_CONTEXT_SHARE = 1e-5
# A recipe's own subsampling spares words up to this count, since a small corpus has no text to spare.
UNSAMPLED_COUNT = 2000


@dataclass(frozen=True)
class CountPreset:
    """A model's published settings. None marks an option that does not apply to it."""

    reweight: Callable[[SparseMatrix], None] | None = None
    window: int | None = None
    weighting: str | None = None
    left_only: bool | None = None
    contexts: int | None = None
    power: float | None = None
    transform: str | None = None
    sample: float | None = 0


PRESETS = {
    "ppmi": CountPreset(count_weights.ppmi, 2, "ramp", False, 0, 0.5, sample=1e-4),
    "lsa": CountPreset(count_weights.log_entropy, power=1, sample=None),
    "hal": CountPreset(None, 10, "ramp", True),
    "coals": CountPreset(count_weights.correlation, 4, "ramp", False, 14_000, 0.5),
    "hpca": CountPreset(count_weights.hellinger, 5, "flat", False, 0, 0),
    "svd": CountPreset(None, 10, "harmonic", False, 10_000, 0.5, "log"),
}
_PRESET_OPTIONS = ("window", "weighting", "left_only", "contexts", "power", "transform", "sample")


class CountModel(EmbeddingModel):
    """Word vectors from counts alone. The memory budget bounds the counting, but the matrix is held in memory."""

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
        None, integers(1), "keep only this many frequent words as columns", "0 is all, or for hpca all above 1e-5"
    )
    power: float | None = option(None, positive_floats(zero=True, below=2), "exponent of the singular values")
    transform: str | None = option(
        None, one_of(plain="the counts", root="their square roots", log="their logarithms"), "what to factorize"
    )
    sample: float | None = variant(SAMPLE, note="")

    kind: ClassVar[str] = "counts"
    _model_defaults: ClassVar = {name: vars(preset) for name, preset in PRESETS.items()}

    def fit(
        self, corpus: Corpus | Cooccurrences | SparseMatrix, *, keys: Iterable[Key] | None = None, progress: bool = True
    ) -> Self:
        """Fits a corpus or, except for LSA, `Cooccurrences` or a square sparse matrix whose rows `keys` names.

        A matrix is used as it is, whatever the counting options say.
        """
        self._check_options()
        display, recipe = Progress(progress), self._recipe()
        with self._scratch():
            vocabulary, matrix = self._count(corpus, keys, recipe, display)
        require_two_words(vocabulary)
        if not matrix.nnz:
            raise InputError("there is nothing to train on: no two words co-occur; put each sentence on one line")
        display.note(f"{matrix.nnz:,} non-zero cells in {matrix.shape[1]:,} columns")
        most = 2 * len(vocabulary) if self.model == "hal" else min(matrix.shape)
        if self.dim > most:
            columns = "lines" if self.model == "lsa" else "contexts"
            shape = f"{matrix.shape[0]:,} words and {matrix.shape[1]:,} {columns}"
            raise OptionError("dim", f"must be at most {most:,} for {self.model} on {shape}, not {self.dim}")

        vectors = _hal(matrix, self.dim) if self.model == "hal" else self._factorise(matrix, recipe, display)
        self._fitted = TrainedEmbeddings(vocabulary, {"vectors": vectors}, [])
        return self

    def _count(
        self, corpus: Corpus | Cooccurrences, keys: Iterable[Key] | None, recipe: CountPreset, progress: Progress
    ) -> tuple[Vocabulary, SparseMatrix]:
        """The matrix is the model's own, to change in place."""
        if (given := as_cooccurrences(corpus, keys)) is not None:
            if self.model == "lsa":
                raise InputError("lsa counts words in documents, so it needs a corpus, not a co-occurrence matrix")
            frequent = np.argsort(-given.counts, kind="stable")[: self._context_count(given.counts, recipe)]
            return given._vocabulary(), given.matrix[:, np.sort(frequent)]
        source, threads = self._reading().open(cast(Corpus, corpus)), thread_count(self.threads)
        encoded = encode_corpus(source, self.min_count, threads, progress, self._budget(), self.max_vocab)
        if self.model == "lsa":
            return encoded.vocabulary, word_document_matrix(encoded)
        if recipe.sample:
            sample = self.sample or max(recipe.sample, UNSAMPLED_COUNT / encoded.tokens)
            encoded = encoded.subsampled(sample, self.seed)
        window = Window.checked(recipe.window, recipe.weighting, recipe.left_only)
        columns = self._context_count(encoded.vocabulary.counts, recipe)
        counter = CellCounter(encoded, window, self._budget(), threads, columns)
        return encoded.vocabulary, to_sparse(counter.cells(progress), len(encoded.vocabulary), columns)

    def _context_count(self, counts: NDArray[np.int64], recipe: CountPreset) -> int:
        if self.model == "hpca" and not recipe.contexts:
            return int((counts >= HPCA_CONTEXT_SHARE * counts.sum(dtype=float)).sum()) or len(counts)
        return min(recipe.contexts or len(counts), len(counts))

    def _factorise(self, matrix: SparseMatrix, recipe: CountPreset, progress: Progress) -> NDArray[np.float32]:
        (recipe.reweight or TRANSFORMS[str(recipe.transform)])(matrix)
        if not matrix.nnz or matrix.data.max() < 1e-12:
            raise TrainingError(
                f"nothing was trained: {self.model} finds no word more likely in one place than another"
            )
        vectors, values = truncated_svd(matrix, self.dim, self.seed, thread_count(self.threads), progress)
        return np.ascontiguousarray(vectors * values ** (recipe.power or 0), np.float32)

    def _recipe(self) -> CountPreset:
        return replace(PRESETS[self.model], **{name: self._setting(name) for name in _PRESET_OPTIONS})

    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        return {"vectors": (words, self.dim)}


def _hal(matrix: SparseMatrix, dim: int) -> NDArray[np.float32]:
    """A word's row joined to its column, cut to the entries that vary most among words, at unit length."""
    count_weights.plain(matrix)
    words, squares = matrix.shape[0], matrix.power(2)
    spread = np.concatenate([squares.sum(axis=axis) - matrix.sum(axis=axis) ** 2 / words for axis in (0, 1)])
    chosen = np.sort(np.argsort(-spread, kind="stable")[:dim])
    before, after = matrix[:, chosen[chosen < words]], matrix[chosen[chosen >= words] - words].T
    return unit_rows(np.hstack([before.toarray(), after.toarray()], dtype=np.float32))
