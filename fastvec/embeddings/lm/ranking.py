"""The ranking models of Collobert and Weston, and of Huang and others."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import AliasTable
from fastvec._runtime import options
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.lm.base import ContextModel, LMPreset
from fastvec.embeddings.lm.network import FIRST_WORD
from fastvec.embeddings.lm.text import inverse_document_frequencies
from fastvec.embeddings.word2vec.model import MAX_NEGATIVE_POWER, default_sample
from fastvec.errors import TrainingError
from fastvec.io.read import FilePath
from fastvec.training.progress import Progress
from fastvec.vectors.vectors import Vectors

MAX_NEGATIVE = 128


@dataclass(kw_only=True, eq=False)
class RankingModel(ContextModel):
    """Word vectors from a network that must score a true window above the same with another word in its middle.

    Options, beside those that `Word2Vec` has for reading and counting a corpus:
        model: "cw" (Collobert and Weston), or "huang", which also scores the word against the rest of its line.
        dim: numbers in a vector.
        window: words on each side.
        hidden: units in each hidden layer.
        negative, negative_power, sample: as for `Word2Vec`.
        epochs, rate: None, here and for `window` and `hidden`, takes the model's own setting.
    """

    model: str = "cw"
    negative: int = 8
    negative_power: float = 0.75
    sample: float | None = None

    _kind: ClassVar[str] = "ranking"
    _recipes: ClassVar[dict[str, LMPreset]] = {
        "cw": LMPreset("window", "ranking", 3, 96, 3, 0.1, 0.01),
        "huang": LMPreset("window", "ranking", 3, 96, 2, 0.1, 0.01, with_document=True),
    }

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

    def _check_options(self) -> None:
        super()._check_options()
        self.negative = options.integer("negative", self.negative, 1, MAX_NEGATIVE)
        self.negative_power = options.between(
            "negative_power", self.negative_power, -MAX_NEGATIVE_POWER, MAX_NEGATIVE_POWER
        )
        self.sample = None if self.sample is None else options.positive_float("sample", self.sample, zero=True, below=1)
