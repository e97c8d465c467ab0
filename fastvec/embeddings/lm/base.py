"""What the language models and the ranking models share: their options, training and stored arrays."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.lm import MAX_CONTEXT
from fastvec._runtime.hardware import thread_count
from fastvec._runtime.options import (
    integers,
    option,
    variant,
)
from fastvec.cooccurrence.counter import WINDOW
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.scan import CountedCorpus, count_corpus, describe
from fastvec.corpus.sources import Corpus, Source
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary
from fastvec.embeddings.base import DIM, Arrays, EmbeddingModel, TrainedEmbeddings, require_two_words
from fastvec.embeddings.lm.network import FIRST_WORD, ContextNetwork, LMArchitecture
from fastvec.embeddings.lm.text import id_counts
from fastvec.embeddings.lm.trainer import LMTrainer
from fastvec.embeddings.warm_start import WarmStart
from fastvec.errors import OptionError
from fastvec.io.read import FilePath
from fastvec.nn.trainer import TrainConfig, Training
from fastvec.training.model import EPOCHS, RATE
from fastvec.training.progress import Progress
from fastvec.training.resources import ResourceEstimate
from fastvec.vectors.pretrained import load_vectors
from fastvec.vectors.search import centred_directions
from fastvec.vectors.vectors import Vectors

MAX_UNITS = 2047
STEADY_STATE = 100  # the default rate falls for a wider recurrent state, which it would unsettle
FULL_CORPUS, MOST_EPOCHS_FACTOR = 5_000_000, 4  # by default a smaller corpus gets more epochs
HLBL_TOKENS_PER_EPOCH = 30  # hlbl gets an epoch for this many tokens of the average word
HLBL_FEWEST_TOKENS = 50_000  # in all its epochs, or it would take too few steps
PRETRAINED_DEVIATION, CLIP = 0.2, 15


class LMPreset(NamedTuple):
    """A `window` or `hidden` of 0 is one that the model does not have."""

    encoder: str
    output: str
    window: int
    hidden: int
    epochs: int
    rate: float
    epsilon: float
    with_document: bool = False

    def defaults(self) -> dict[str, Any]:
        return {name: getattr(self, name) or None for name in ("window", "hidden", "epochs", "rate")}


class ContextModel(EmbeddingModel):
    model: str = ""
    dim: int = variant(DIM, values=integers(1, MAX_UNITS))
    window: int | None = variant(WINDOW, default=None, values=integers(1, MAX_CONTEXT))
    hidden: int | None = option(None, integers(1, MAX_UNITS), "units in the hidden layer")
    epochs: int | None = variant(EPOCHS, note="adjusted for a small corpus")
    rate: float | None = RATE

    _recipes: ClassVar[dict[str, LMPreset]]

    @abstractmethod
    def _tables(self, corpus: EncodedCorpus) -> dict[str, Any]:
        """Those of an untrained network."""

    @abstractmethod
    def _keep_chances(self, corpus: EncodedCorpus) -> NDArray[np.float64]:
        """See `LMTrainer`."""

    def _source(self, corpus: Corpus) -> Source:
        return self._reading().open(corpus)

    def _vocabulary(self, counted: CountedCorpus) -> tuple[Vocabulary, Arrays]:
        """With the arrays that the model keeps of the other words."""
        return counted.vocabulary(self.min_count, self.max_vocab, 12 * self.dim), {}

    def _train(
        self,
        corpus: Corpus,
        vectors: Vectors | FilePath | None,
        progress: Progress,
        assessor: Callable[[Vocabulary], Callable[[ContextNetwork], float]] | None = None,
    ) -> tuple[TrainedEmbeddings, ContextNetwork]:
        """`assessor` gives the function for a network's dev perplexity, by which the best epoch is kept."""
        self._check_options()
        recipe, design = self._recipes[self.model], self._design()
        start = WarmStart(vectors=None if vectors is None else load_vectors(vectors))
        if start.vectors and start.vectors.dim != self.dim:
            raise OptionError("dim", f"gives vectors of {self.dim}, but the given ones have {start.vectors.dim}")
        training = Training(thread_count(self.threads), progress, np.random.default_rng(self.seed))
        with self._scratch():
            with count_corpus(self._source(corpus), training.threads, progress, self._budget()) as counted:
                vocabulary, rare = self._vocabulary(counted)
                require_two_words(vocabulary)
                encoded = counted.encode(vocabulary, unknown=design.output != "ranking")
            progress.note(describe(len(vocabulary), encoded.tokens, self.min_count, self.max_vocab))
            assess = assessor(vocabulary) if assessor else None
            weights = sum(4 * rows * (width + 15) for rows, width in design.shapes(len(vocabulary)).values())
            ResourceEstimate(
                (2 + training.threads) * weights + len(vocabulary) * WORD_BYTES, encoded.ids.nbytes
            ).require(progress, None, SMALLER_MODEL)
        network = ContextNetwork.untrained(design, id_counts(encoded), training.random, **self._tables(encoded))
        if start.vectors:
            placement = start.place(vocabulary, progress)
            directions = centred_directions(start.vectors.matrix[placement.sources])
            network.parameters["embeddings"][FIRST_WORD + placement.rows] = (
                PRETRAINED_DEVIATION * self.dim**0.5 * directions
            )
        epochs, rate = self.epochs or self._usual_epochs(encoded.tokens, len(vocabulary)), self.rate or recipe.rate
        if design.encoder == "recurrent" and not self.rate:
            rate *= min(STEADY_STATE / self.dim, 1)
        run = LMTrainer(
            network,
            encoded,
            TrainConfig(epochs, epochs, 0, rate, epsilon=recipe.epsilon, clip=CLIP),
            self._keep_chances(encoded),
            training,
        )
        best: list[Any] = []

        def keep_best() -> str:
            if assess is None:
                return ""
            if (perplexity := assess(run.network)) < (best[0] if best else np.inf):
                best[:] = perplexity, run.network, network.parameters.flat.copy()
            return f", dev perplexity {perplexity:.1f}"

        history = run.train(keep_best)
        if best:
            _, run.network, network.parameters.flat[:] = best
        arrays = network.parameters.matrices()
        arrays["specials"], arrays["vectors"] = map(
            np.ascontiguousarray, np.split(arrays.pop("embeddings"), [FIRST_WORD])
        )
        return TrainedEmbeddings(vocabulary, arrays | rare, history), run.network

    def _usual_epochs(self, tokens: int, words: int) -> int:
        """nnlm would overfit a small corpus, and so would hlbl where each word has few tokens."""
        longer = 1 if self.model == "nnlm" else np.clip((FULL_CORPUS / tokens) ** 0.25, 1, MOST_EPOCHS_FACTOR)
        epochs = round(self._recipes[self.model].epochs * float(longer))
        if self.model != "hlbl":
            return epochs
        return min(epochs, round(max(2, tokens / words / HLBL_TOKENS_PER_EPOCH, HLBL_FEWEST_TOKENS / tokens)))

    def _design(self) -> LMArchitecture:
        recipe = self._recipes[self.model]
        sizes = self.dim, self.window or recipe.window, self.hidden or recipe.hidden
        return LMArchitecture(recipe.encoder, recipe.output, *sizes, recipe.with_document)

    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        layers = {
            name: shape for name, shape in self._design().shapes(FIRST_WORD + words).items() if name != "embeddings"
        }
        return {**layers, "specials": (FIRST_WORD, self.dim), "vectors": (words, self.dim)}

    def _stored_options(self) -> dict[str, Any]:
        """With the sizes spelled out, since a later release may have other defaults."""
        design = self._design()
        return super()._stored_options() | {"window": design.window or None, "hidden": design.hidden or None}
