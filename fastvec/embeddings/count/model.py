"""The CountModel class and its options."""

from collections.abc import Iterable
from typing import ClassVar, Self

from fastvec._runtime.keys import Key
from fastvec._runtime.options import integers, one_of, option, positive_floats, variant
from fastvec.cooccurrence.counter import LEFT_ONLY, WEIGHTING, WINDOW
from fastvec.cooccurrence.matrix import Cooccurrences, SparseMatrix, as_cooccurrences
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.base import EmbeddingModel
from fastvec.embeddings.config import SAMPLE
from fastvec.embeddings.count.trainer import PRESETS, CountConfig, train_count_model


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
        None, integers(1), "keep only this many frequent words as columns", "0 is all, or for hpca all above 1e-5"
    )
    power: float | None = option(None, positive_floats(zero=True, below=2), "exponent of the singular values")
    transform: str | None = option(
        None, one_of(plain="the counts", root="their square roots", log="their logarithms"), "what to factorize"
    )
    sample: float | None = variant(SAMPLE, note="")

    kind: ClassVar[str] = "counts"
    _model_defaults: ClassVar = PRESETS
    _config_class: ClassVar = CountConfig

    def fit(
        self, corpus: Corpus | Cooccurrences | SparseMatrix, *, keys: Iterable[Key] | None = None, progress: bool = True
    ) -> Self:
        """Counts a corpus, reweights the counts and reduces them to vectors.

        Args:
            corpus: any corpus that `Word2Vec.fit` takes or, except for LSA, `Cooccurrences` or a square sparse matrix.
                Counts are used as they are, whatever the counting options say.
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
        with self._context(progress) as context:
            self._fitted = train_count_model(self._config(), as_cooccurrences(corpus, keys) or corpus, context)
        return self
