"""The GloVe model and its options."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

from fastvec._runtime.gensim_names import explains_arguments
from fastvec._runtime.keys import Key
from fastvec._runtime.options import one_of, option, positive_floats, variant
from fastvec.cooccurrence.counter import LEFT_ONLY, WEIGHTING, WINDOW
from fastvec.cooccurrence.matrix import Cooccurrences, SparseMatrix, as_cooccurrences
from fastvec.corpus.sources import Corpus
from fastvec.corpus.word_lists import GivenVocabulary, GivenWords
from fastvec.embeddings.glove.config import GloVeConfig
from fastvec.embeddings.glove.distributed import train_glove_on_cluster
from fastvec.embeddings.glove.trainer import train_glove
from fastvec.embeddings.resumable import ResumableModel
from fastvec.io.read import FilePath
from fastvec.training.model import EPOCHS, RATE
from fastvec.vectors.vectors import Vectors


class GloVe(ResumableModel):
    """GloVe: word and context vectors whose dot products fit the log co-occurrence counts.

    Example:
        >>> fastvec.GloVe(dim=8, combine="joined").fit("corpus.txt", progress=False).vectors.dim
        16
    """

    window: int = WINDOW
    weighting: str = WEIGHTING
    left_only: bool = LEFT_ONLY
    epochs: int = variant(EPOCHS, default=15)
    x_max: float = option(10.0, positive_floats(), "count from which a co-occurrence has its full weight in the loss")
    alpha: float = option(0.75, positive_floats(zero=True), "exponent of the weight below that count")
    rate: float = variant(RATE, default=0.1)
    clip: float = option(100.0, positive_floats(), "bound on each component of a gradient")
    combine: str = option(
        "sum",
        one_of(sum="word plus context", word="word only", context="context only", joined="both, end to end"),
        "vectors to give",
    )

    kind: ClassVar[str] = "glove"
    _config_class: ClassVar = GloVeConfig
    _local_trainer: ClassVar = train_glove
    _cluster_trainer: ClassVar = train_glove_on_cluster

    @explains_arguments
    def fit(
        self,
        corpus: Corpus | Cooccurrences | SparseMatrix,
        y: object = None,
        *,
        keys: Iterable[Key] | None = None,
        vocab: GivenVocabulary | None = None,
        vectors: Vectors | FilePath | None = None,
        freeze: GivenWords | bool = False,
        callback: Callable[[Self], object] | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains a new model on a corpus, or on counts.

        Args:
            corpus: any corpus that `Word2Vec.fit` takes, `Cooccurrences`, or a square sparse matrix. Counts are used
                as they are, whatever the counting options say.
            keys: the word of each row of a sparse matrix.
            y, vocab, vectors, freeze, callback, progress: as in `Word2Vec.fit`.

        Returns:
            The model itself.

        Example:
            >>> counted = fastvec.Cooccurrences.count("corpus.txt", window=5, progress=False)
            >>> fastvec.GloVe(dim=8).fit(counted, progress=False).vectors.keys == counted.keys
            True
        """
        given: Any = corpus if keys is None else as_cooccurrences(corpus, keys)
        return super().fit(given, vocab=vocab, vectors=vectors, freeze=freeze, callback=callback, progress=progress)
