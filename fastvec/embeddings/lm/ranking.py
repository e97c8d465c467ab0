"""The ranking models of Collobert and Weston, and of Huang and others."""

from typing import ClassVar, Self

import numpy as np

from fastvec._native.word2vec import AliasTable
from fastvec._runtime.options import integers, one_of, option, variant
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.config import NEGATIVE, NEGATIVE_POWER, SAMPLE, default_sample
from fastvec.embeddings.fit_context import require_two_words
from fastvec.embeddings.lm.base import ContextModel
from fastvec.embeddings.lm.network import FIRST_WORD
from fastvec.embeddings.lm.text import inverse_document_frequencies
from fastvec.embeddings.lm.trainer import LMTrainer
from fastvec.embeddings.warm_start import WarmStart
from fastvec.errors import TrainingError
from fastvec.io.read import FilePath
from fastvec.vectors.vectors import Vectors


class RankingModel(ContextModel):
    """Word vectors from a network that must score a true window above the same with another word in its middle.

    Example:
        >>> fastvec.RankingModel(dim=8).fit("corpus.txt", progress=False).vectors.dim
        8
    """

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
    _model_defaults: ClassVar = {
        "cw": {"window": 3, "hidden": 96, "epochs": 3, "rate": 0.1},
        "huang": {"window": 3, "hidden": 96, "epochs": 2, "rate": 0.1},
    }

    def fit(
        self, corpus: Corpus, y: object = None, *, vectors: Vectors | FilePath | None = None, progress: bool = True
    ) -> Self:
        """Trains a new model.

        Args:
            corpus: any corpus that `Word2Vec.fit` takes.
            y: ignored. scikit-learn passes it.
            vectors: pretrained vectors of the same `dim`, or their file. The words that they hold start from them.
            progress: whether to show a bar and log each epoch.

        Returns:
            The model itself.

        Raises:
            TrainingError: if the run diverges, or ends with a network that ignores the context.

        Example:
            >>> model = fastvec.RankingModel(model="huang", dim=8).fit("corpus.txt", progress=False)
            >>> model.history[-1] < 0.5  # An untrained network has a loss of 1.
            True
        """
        self._check_options()
        config = self._config()
        with self._context(corpus, progress, start=WarmStart.new(self.dim, vectors)) as context:
            with context.count(context.reading.open(corpus)) as counted:
                vocabulary = counted.vocabulary(context.min_count, self.max_vocab, config.word_bytes())
                require_two_words(vocabulary)
                encoded = counted.encode(vocabulary)
            context.describe(vocabulary, encoded.tokens, counted.coverage)
            if len(encoded.ids) >= 2 * encoded.tokens:
                raise TrainingError("nothing was trained: no line has two words; put each sentence on one line")
            shares = np.concatenate([np.zeros(FIRST_WORD), vocabulary.counts**self.negative_power], dtype=np.float64)
            idf = inverse_document_frequencies(encoded) if config.with_document else None
            tables = {"noise": AliasTable(shares), "negative": self.negative, "idf": idf}
            kept = vocabulary.keep_chances(default_sample(vocabulary) if self.sample is None else self.sample)
            self._keep(LMTrainer(config, self._schedule(encoded), encoded, kept, context, **tables).train())
        return self
