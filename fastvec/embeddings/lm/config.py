"""What follows from the options of a language or ranking model: its architecture, its epochs and its rate."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fastvec.embeddings.config import EmbeddingConfig, Shapes
from fastvec.embeddings.lm.network import FIRST_WORD, LMArchitecture, class_count
from fastvec.nn.trainer import TrainConfig

FULL_CORPUS = 5_000_000  # By default a corpus of fewer tokens gets more epochs,
MOST_EPOCHS_FACTOR = 4  # up to this many times the preset's.
HLBL_TOKENS_PER_EPOCH = 30  # hlbl gets an epoch for this many tokens of the average word.
HLBL_FEWEST_TOKENS = 50_000  # With fewer in all its epochs it would take too few steps.
STEADY_STATE = 100  # The default rate falls for a wider recurrent state, which it would unsettle.
CLIP = 15


class LMPreset(NamedTuple):
    """A model's layers and defaults. A `window` or `hidden` of 0 is one that the model does not have."""

    encoder: str
    output: str
    window: int
    hidden: int
    epochs: int
    rate: float
    epsilon: float
    with_document: bool = False


PRESETS = {
    "rnnlm": LMPreset("recurrent", "classes", 0, 0, 2, 0.06, 0.01),
    "nnlm": LMPreset("window", "classes", 4, 111, 2, 0.08, 0.1),
    "hlbl": LMPreset("diagonal", "tree", 8, 0, 4, 0.2, 1),
    "cw": LMPreset("window", "ranking", 3, 96, 3, 0.1, 0.01),
    "huang": LMPreset("window", "ranking", 3, 96, 2, 0.1, 0.01, with_document=True),
}


def defaults_of(*models: str) -> dict[str, dict[str, Any]]:
    options = "window", "hidden", "epochs", "rate"
    return {model: {name: getattr(PRESETS[model], name) or None for name in options} for model in models}


@dataclass(frozen=True)
class LMConfig(EmbeddingConfig):
    """The options of `LanguageModel` that its trainer needs. None stands for the preset's value."""

    model: str
    window: int | None
    hidden: int | None
    epochs: int | None
    rate: float | None

    @property
    def architecture(self) -> LMArchitecture:
        preset = PRESETS[self.model]
        sizes = self.dim, self.window or preset.window, self.hidden or preset.hidden
        return LMArchitecture(preset.encoder, preset.output, *sizes, preset.with_document)

    def train_config(self, tokens: int, words: int) -> TrainConfig:
        preset = PRESETS[self.model]
        epochs = self.epochs or self._default_epochs(tokens, words)
        slowing = min(STEADY_STATE / self.dim, 1) if preset.encoder == "recurrent" else 1
        return TrainConfig(epochs, epochs, 0, self.rate or preset.rate * slowing, epsilon=preset.epsilon, clip=CLIP)

    def shapes(self, words: int) -> Shapes:
        """The file holds the embeddings in two parts, so that the words' are its vectors."""
        ids = FIRST_WORD + words
        shapes: Shapes = {name: shape for name, shape in self.architecture.shapes(ids).items() if name != "embeddings"}
        shapes |= {"specials": (FIRST_WORD, self.dim), "vectors": (words, self.dim)}
        if self.architecture.output == "tree":
            shapes["tree"] = (2 * ids - 1,)
        elif self.architecture.output == "classes":
            shapes["class_starts"] = (class_count(ids) + 1,)
        return shapes

    def word_bytes(self) -> int:
        return 12 * self.dim

    def _default_epochs(self, tokens: int, words: int) -> int:
        """nnlm would overfit a small corpus, and so would hlbl where each word has few tokens."""
        longer = 1 if self.model == "nnlm" else np.clip((FULL_CORPUS / tokens) ** 0.25, 1, MOST_EPOCHS_FACTOR)
        epochs = round(PRESETS[self.model].epochs * float(longer))
        if self.model != "hlbl":
            return epochs
        return min(epochs, round(max(2, tokens / words / HLBL_TOKENS_PER_EPOCH, HLBL_FEWEST_TOKENS / tokens)))


@dataclass(frozen=True)
class RankingConfig(LMConfig):
    """The options of `RankingModel` that its trainer needs."""

    negative: int
    negative_power: float
    sample: float | None
