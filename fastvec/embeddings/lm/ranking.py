"""The ranking models of Collobert and Weston, and of Huang and others."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import AliasTable
from fastvec._runtime.options import (
    integers,
    one_of,
    option,
    variant,
)
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.base import NEGATIVE, NEGATIVE_POWER, SAMPLE, default_sample
from fastvec.embeddings.lm.base import ContextModel, LMPreset
from fastvec.embeddings.lm.network import FIRST_WORD
from fastvec.embeddings.lm.text import inverse_document_frequencies
from fastvec.errors import TrainingError
from fastvec.io.read import FilePath
from fastvec.training.progress import Progress
from fastvec.vectors.vectors import Vectors


class RankingModel(ContextModel):
    """Word vectors from a network that must score a true window above the same with another word in its middle."""

    model: str = option(
        "cw",
        one_of(
            cw="Collobert and Weston's network, which ranks true windows above corrupted ones",
            huang="Huang's extension of cw, which also scores the word against the rest of its line",
        ),
        "model to train",
    )
    negative: int = variant(NEGATIVE, default=8, values=integers(1, 128))
    negative_power: float = NEGATIVE_POWER
    sample: float | None = SAMPLE

    kind: ClassVar[str] = "ranking"
    _recipes: ClassVar[dict[str, LMPreset]] = {
        "cw": LMPreset("window", "ranking", 3, 96, 3, 0.1, 0.01),
        "huang": LMPreset("window", "ranking", 3, 96, 2, 0.1, 0.01, with_document=True),
    }
    _model_defaults: ClassVar = {name: preset.defaults() for name, preset in _recipes.items()}

    def fit(self, corpus: Corpus, *, vectors: Vectors | FilePath | None = None, progress: bool = True) -> Self:
        """Trains on any corpus that `Word2Vec` takes. Its words start from `vectors` where those have them."""
        self._fitted = self._train(corpus, vectors, Progress(progress))[0]
        return self

    def _tables(self, corpus: EncodedCorpus) -> dict[str, Any]:
        if len(corpus.ids) >= 2 * corpus.tokens:
            raise TrainingError("nothing was trained: no line has two words; put each sentence on one line")
        shares = np.concatenate([np.zeros(FIRST_WORD), corpus.vocabulary.counts**self.negative_power], dtype=np.float64)
        idf = inverse_document_frequencies(corpus) if self._design().with_document else None
        return {"noise": AliasTable(shares), "negative": self.negative, "idf": idf}

    def _keep_chances(self, corpus: EncodedCorpus) -> NDArray[np.float64]:
        return corpus.vocabulary.keep_chances(
            default_sample(len(corpus.vocabulary)) if self.sample is None else self.sample
        )
