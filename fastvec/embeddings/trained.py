"""What a trainer gives back, and how it is read from a model file."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec.corpus.rare_counts import RareCounts
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.config import Arrays, EmbeddingConfig
from fastvec.embeddings.huffman import read_tree
from fastvec.errors import TrainingError
from fastvec.io.modelfile import ModelFile
from fastvec.text.normalize import Spelling
from fastvec.vectors.subwords import Subwords
from fastvec.vectors.vectors import Vectors

MEAN = "mean"
UNSMOOTHED = "unsmoothed"


@dataclass
class TrainedEmbeddings:
    """A vocabulary with its weights, and the mean loss of each epoch that trained them."""

    vocabulary: Vocabulary
    arrays: Arrays  # as in `EmbeddingConfig.shapes`, and word2vec's MEAN and UNSMOOTHED vectors if it has those
    history: list[float]
    vectors: Vectors | None = None  # made when they are first needed
    new_words: list[Any] = field(default_factory=list)
    spelling: Spelling = field(default_factory=Spelling)
    subwords: Subwords | None = None

    def fits(self, config: EmbeddingConfig) -> bool:
        shapes = {name: array.shape for name, array in self.arrays.items() if name not in (MEAN, UNSMOOTHED)}
        return shapes == config.shapes(len(self.vocabulary))

    def require_fit(self, config: EmbeddingConfig) -> None:
        if not self.fits(config):
            raise TrainingError("the model's options no longer fit its weights; set them back, or call fit again")


def read_embeddings(file: ModelFile, config: EmbeddingConfig) -> TrainedEmbeddings:
    words = file.keys()
    counts = file.array("counts", np.int64, len(words))
    if counts.min(initial=0) < 0 or counts.sum(dtype=float) >= 2**63:
        raise ValueError("a count is negative or too large")
    arrays = {name: _read_array(file, name, shape) for name, shape in config.shapes(len(words)).items()}
    if file.has(MEAN):
        arrays[MEAN] = file.array(MEAN, np.float32, config.dim)
    if file.has(UNSMOOTHED):
        arrays[UNSMOOTHED] = _read_array(file, UNSMOOTHED, arrays["vectors"].shape)
    rare = RareCounts()
    if file.has("rare_counts"):
        hashes = file.array("rare_hashes", np.uint32, None)
        rare = RareCounts.of(hashes, file.array("rare_counts", np.uint32, len(hashes)))
    history = [float(loss) for loss in file.details["history"]]
    return TrainedEmbeddings(Vocabulary(words, counts, rare), arrays, history, Vectors.from_state(file))


def _read_array(file: ModelFile, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """A matrix holds weights, and a flat array is a table of indices."""
    if len(shape) == 2:
        return file.array(name, np.float32, *shape, mapped=True)
    return read_tree(file, *shape) if name == "tree" else file.array(name, np.uint32, *shape)
