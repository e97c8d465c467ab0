"""What follows from word2vec's options: the shapes of its weights and its learning rate."""

from dataclasses import dataclass

from fastvec.embeddings.config import EmbeddingConfig, Shapes

DEFAULT_RATES = {"skipgram": 0.03, "cbow": 0.05, "ivlbl": 0.03, "vlbl": 0.05}
CONTRASTIVE = ("vlbl", "ivlbl")
# The rate would reach zero this many epochs after the end. Short runs score better for not winding down fully.
RATE_OVERHANG = 0.5


@dataclass(frozen=True)
class Word2VecConfig(EmbeddingConfig):
    """The options of `Word2Vec` that its trainers need."""

    model: str
    window: int
    fixed_window: bool
    epochs: int
    negative: int
    negative_power: float
    hs: bool
    sample: float | None
    rate: float | None

    @property
    def cbow(self) -> bool:
        return self.model in ("cbow", "vlbl")

    @property
    def contrastive(self) -> bool:
        return self.model in CONTRASTIVE

    @property
    def width(self) -> int:
        """The columns of a row in training. A noise-contrastive row ends in a bias; see fv_word2vec."""
        return self.dim + 1 if self.contrastive else self.dim

    @property
    def contexts(self) -> int:
        """The mean number of context words of a position in a long line."""
        return 2 * self.window if self.fixed_window else self.window + 1

    def rate_after(self, epochs: float) -> float:
        return (self.rate or DEFAULT_RATES[self.model]) * (1 - epochs / (self.epochs + RATE_OVERHANG))

    def shapes(self, words: int) -> Shapes:
        shapes: Shapes = {"vectors": (words, self.dim)}
        if self.negative:
            shapes["outputs"] = words, self.width
        if self.hs:
            shapes |= {"nodes": (words - 1, self.dim), "tree": (2 * words - 1,)}
        return shapes
