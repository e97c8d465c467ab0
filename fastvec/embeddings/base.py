"""What every word-vector model has: checked options, vectors, a loss history and a model file."""

import os
from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime import options
from fastvec._runtime.hardware import THREADS
from fastvec._runtime.options import (
    MAX_DIM,
    floats,
    integers,
    option,
    positive_floats,
)
from fastvec.corpus.scan import MAX_VOCAB, MEMORY, MIN_COUNT, TEMP_DIR
from fastvec.corpus.sources import LOWERCASE, TEXT_FIELD, TOKENIZE, ReadOptions
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.errors import InputError, OptionError, TrainingError
from fastvec.io.modelfile import SUFFIX, ModelFile, State
from fastvec.io.read import ENCODING, ERRORS, FilePath
from fastvec.io.scratch import scratch_in
from fastvec.training.model import SEED, Model
from fastvec.vectors.vectors import Vectors
from fastvec.vectors.writers import named_format

Arrays = dict[str, NDArray[Any]]


@dataclass
class TrainedEmbeddings:
    vocabulary: Vocabulary
    arrays: Arrays  # what the model file stores; views of the live weights while training runs
    history: list[float]
    vectors: Vectors | None = None
    new_words: list[Any] = field(default_factory=list)


DIM = option(100, integers(1, MAX_DIM), "dimension of the word vectors")
NEGATIVE = option(5, integers(0, 1000), "negative samples for each prediction")
NEGATIVE_POWER = option(0.75, floats(-4, 4), "negatives are drawn by their counts to this power; 0 is uniform")
SAMPLE = option(
    None,
    positive_floats(zero=True, below=1),
    "subsampling threshold: words above this share of the corpus are thinned out; 0 keeps all",
    "2e-4, or 0.2 / V for V < 1,000 words",
)


def default_sample(words: int) -> float:
    """In a small vocabulary every word is frequent."""
    return 2e-4 * max(1000 / words, 1)


class EmbeddingModel(Model[TrainedEmbeddings]):
    dim: int = DIM
    min_count: int = MIN_COUNT
    max_vocab: int | None = MAX_VOCAB
    lowercase: bool = LOWERCASE
    tokenize: bool = TOKENIZE
    text_field: str | None = TEXT_FIELD
    encoding: str = ENCODING
    errors: str = ERRORS
    memory: int | str = MEMORY
    temp_dir: FilePath | None = TEMP_DIR
    threads: int = THREADS
    seed: int = SEED

    @property
    def vectors(self) -> Vectors:
        """The trained vectors. Inside a callback, a copy of them as they are now."""
        fitted = self._require_fitted()
        if fitted.vectors is None:
            fitted.vectors = Vectors(fitted.vocabulary.words, self._word_matrix(fitted.arrays))
        return fitted.vectors

    @property
    def counts(self) -> NDArray[np.int64]:
        """How often each of `vectors.keys` occurs in the corpus."""
        return self._require_fitted().vocabulary.counts

    @property
    def history(self) -> list[float]:
        """The mean loss of each finished epoch."""
        return list(self._fitted.history) if self._fitted else []

    def save(self, path: FilePath, *, format: str | None = None) -> None:
        """Writes the whole model as a safetensors file. A name such as x.bin needs `format="safetensors"`."""
        if (format or named_format(path)) not in (None, "safetensors"):
            raise InputError(f"{path} names a vector format: call model.vectors.save, or end the name in {SUFFIX}")
        super().save(path)

    def to_state(self) -> State:
        fitted = self._require_fitted()
        self._check_options()
        self._require_fit(fitted)
        arrays: Arrays = {**fitted.arrays, "vectors": self.vectors.matrix, "counts": fitted.vocabulary.counts}
        return State(arrays, keys=fitted.vocabulary.words) | self._options_state(history=fitted.history)

    def _fits(self, fitted: TrainedEmbeddings) -> bool:
        return {name: array.shape for name, array in fitted.arrays.items()} == self._shapes(len(fitted.vocabulary))

    def _require_fit(self, fitted: TrainedEmbeddings) -> None:
        if not self._fits(fitted):
            raise TrainingError("the model's options no longer fit its weights; set them back, or call fit again")

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        model = cls._with_stored_options(file)
        words = file.keys()
        vocabulary = Vocabulary(words, file.array("counts", np.int64, len(words)))
        if vocabulary.counts.min(initial=0) < 0 or vocabulary.counts.sum(dtype=float) >= 2**63:
            raise ValueError("a count is negative or too large")
        arrays = {name: model._stored(file, name, shape) for name, shape in model._shapes(len(words)).items()}
        history = [float(loss) for loss in file.details["history"]]
        model._fitted = TrainedEmbeddings(vocabulary, arrays, history, Vectors.from_state(file))
        return model

    def _stored(self, file: ModelFile, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        return file.array(name, np.float32, *shape, mapped=True)

    @abstractmethod
    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        """The name and shape of each weight array."""

    def _word_matrix(self, arrays: Arrays) -> NDArray[np.float32]:
        return arrays["vectors"]

    def _reading(self) -> ReadOptions:
        return ReadOptions.of(self)

    def _budget(self) -> int:
        return options.size("memory", self.memory)

    def _scratch(self) -> AbstractContextManager[None]:
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise OptionError("temp_dir", f"must be a folder that exists, not {self.temp_dir}")
        return scratch_in(options.folder("temp_dir", self.temp_dir))


def require_two_words(vocabulary: Vocabulary) -> None:
    if len(vocabulary) < 2:
        raise InputError(f"the vocabulary has no more than one word, {vocabulary.words}; training needs two or more")
