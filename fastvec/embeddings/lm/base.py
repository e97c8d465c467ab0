"""What the language models and the ranking models share: their options, and the layers and schedule that follow."""

from typing import Any

import numpy as np

from fastvec._native.lm import MAX_CONTEXT
from fastvec._runtime.options import integers, option, variant
from fastvec.cooccurrence.counter import WINDOW
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.embeddings.base import DIM
from fastvec.embeddings.lm.network import LMConfig
from fastvec.embeddings.transformer import EmbeddingTransformer
from fastvec.nn.trainer import TrainConfig
from fastvec.training.model import EPOCHS, RATE

MAX_UNITS = 2047
FULL_CORPUS = 5_000_000  # By default a corpus of fewer tokens gets more epochs,
MOST_EPOCHS_FACTOR = 4  # up to this many times the model's default.
HLBL_TOKENS_PER_EPOCH = 30  # hlbl gets an epoch for this many tokens of the average word.
HLBL_FEWEST_TOKENS = 50_000  # With fewer in all its epochs it would take too few steps.
STEADY_STATE = 100  # The default rate falls for a wider recurrent state, which it would unsettle.
CLIP = 15
ADAGRAD_EPSILON = {"rnnlm": 0.01, "nnlm": 0.1, "hlbl": 1, "cw": 0.01, "huang": 0.01}
# Each model's context encoder and output layer.
LAYERS = {
    "rnnlm": ("recurrent", "classes"),
    "nnlm": ("window", "classes"),
    "hlbl": ("diagonal", "tree"),
    "cw": ("window", "ranking"),
    "huang": ("window", "ranking"),
}


class ContextModel(EmbeddingTransformer):
    """A model whose network tells a word from its context."""

    model: str = ""
    dim: int = variant(DIM, values=integers(1, MAX_UNITS))
    window: int | None = variant(WINDOW, default=None, values=integers(1, MAX_CONTEXT))
    hidden: int | None = option(None, integers(1, MAX_UNITS), "units in the hidden layer")
    epochs: int | None = variant(EPOCHS, note="adjusted for a small corpus")
    rate: float | None = RATE

    def _stored_options(self) -> dict[str, Any]:
        """The sizes are spelled out, since a later release may have other defaults."""
        return super()._stored_options() | {name: self._setting(name) for name in ("window", "hidden")}

    def _config(self) -> LMConfig:
        window, hidden = (self._setting(name) or 0 for name in ("window", "hidden"))
        return LMConfig(self.dim, self.seed, *LAYERS[self.model], window, hidden, with_document=self.model == "huang")

    def _schedule(self, corpus: EncodedCorpus) -> TrainConfig:
        epochs = self.epochs or self._default_epochs(corpus.tokens, len(corpus.vocabulary))
        slowing = min(STEADY_STATE / self.dim, 1) if self.model == "rnnlm" else 1
        rate = self.rate or self._setting("rate") * slowing
        return TrainConfig(epochs, epochs, 0, rate, epsilon=ADAGRAD_EPSILON[self.model], clip=CLIP)

    def _default_epochs(self, tokens: int, words: int) -> int:
        """nnlm would overfit a small corpus, and so would hlbl where each word has few tokens."""
        longer = 1 if self.model == "nnlm" else np.clip((FULL_CORPUS / tokens) ** 0.25, 1, MOST_EPOCHS_FACTOR)
        epochs: int = round(self._setting("epochs") * float(longer))
        if self.model != "hlbl":
            return epochs
        return min(epochs, round(max(2, tokens / words / HLBL_TOKENS_PER_EPOCH, HLBL_FEWEST_TOKENS / tokens)))
