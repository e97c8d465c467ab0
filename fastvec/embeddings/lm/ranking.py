"""The ranking models of Collobert and Weston, and of Huang and others."""

from typing import ClassVar, Self

from fastvec._runtime.options import integers, one_of, option, variant
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.config import NEGATIVE, NEGATIVE_POWER, SAMPLE
from fastvec.embeddings.lm.base import ContextModel
from fastvec.embeddings.lm.config import RankingConfig, defaults_of
from fastvec.embeddings.lm.trainer import train_ranking_model
from fastvec.embeddings.warm_start import WarmStart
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
    _model_defaults: ClassVar = defaults_of("cw", "huang")
    _config_class: ClassVar = RankingConfig

    def fit(self, corpus: Corpus, *, vectors: Vectors | FilePath | None = None, progress: bool = True) -> Self:
        """Trains a new model.

        Args:
            corpus: any corpus that `Word2Vec.fit` takes.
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
        with self._context(progress, start=WarmStart.new(self.dim, vectors)) as context:
            self._fitted = train_ranking_model(self._config(), corpus, context)
        return self
