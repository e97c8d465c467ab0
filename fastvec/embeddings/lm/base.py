"""The options that the language models and the ranking models share."""

from typing import Any

from fastvec._native.lm import MAX_CONTEXT
from fastvec._runtime.options import integers, option, variant
from fastvec.cooccurrence.counter import WINDOW
from fastvec.embeddings.base import DIM, EmbeddingModel
from fastvec.training.model import EPOCHS, RATE

MAX_UNITS = 2047


class ContextModel(EmbeddingModel):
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
