"""What every word-vector model has: checked options, vectors, a loss history and a model file."""

import os
from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime import options
from fastvec.corpus.sources import ReadOptions
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.errors import InputError, OptionError, TrainingError
from fastvec.io.modelfile import SUFFIX, ModelFile, write_model
from fastvec.io.read import FilePath
from fastvec.io.scratch import scratch_in
from fastvec.training.model import Model
from fastvec.vectors.vectors import Vectors
from fastvec.vectors.writers import choose_format, named_format

Arrays = dict[str, NDArray[Any]]


@dataclass
class TrainedEmbeddings:
    vocabulary: Vocabulary
    arrays: Arrays  # what the model file stores; views of the live weights while training runs
    history: list[float]
    vectors: Vectors | None = None
    new_words: list[Any] = field(default_factory=list)


@dataclass(kw_only=True, eq=False)
class EmbeddingModel(Model[TrainedEmbeddings]):
    dim: int = 100
    min_count: int = 5
    max_vocab: int | None = None
    lowercase: bool = False
    tokenize: bool = False
    text_field: str | None = None
    memory: int | str = options.DEFAULT_MEMORY
    temp_dir: FilePath | None = field(default=None, repr=False)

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

    def save(self, path: FilePath) -> None:
        """Writes the whole model as a safetensors file, for `fastvec.load` or `Vectors.load`."""
        if named_format(path) not in (None, "safetensors"):
            raise InputError(f"{path} names a vector format: call model.vectors.save, or end the name in {SUFFIX}")
        choose_format(path, "safetensors")
        self._write(path)

    def _write(self, path: FilePath) -> None:
        fitted = self._require_fitted()
        self._check_options()
        self._require_fit(fitted)
        arrays: Arrays = {**fitted.arrays, "vectors": self.vectors.matrix, "counts": fitted.vocabulary.counts}
        write_model(path, self._kind, fitted.vocabulary.words, arrays, options=self._options(), history=fitted.history)

    def _fits(self, fitted: TrainedEmbeddings) -> bool:
        return {name: array.shape for name, array in fitted.arrays.items()} == self._shapes(len(fitted.vocabulary))

    def _require_fit(self, fitted: TrainedEmbeddings) -> None:
        if not self._fits(fitted):
            raise TrainingError("the model's options no longer fit its weights; set them back, or call fit again")

    @classmethod
    def _restore(cls, file: ModelFile) -> Self:
        model = cls(**file.details["options"])
        words = file.keys()
        vocabulary = Vocabulary(words, file.array("counts", np.int64, len(words)))
        if vocabulary.counts.min(initial=0) < 0 or vocabulary.counts.sum(dtype=float) >= 2**63:
            raise ValueError("a count is negative or too large")
        arrays = {name: model._stored(file, name, shape) for name, shape in model._shapes(len(words)).items()}
        history = [float(loss) for loss in file.details["history"]]
        model._fitted = TrainedEmbeddings(vocabulary, arrays, history, Vectors._restore(file))
        return model

    def _stored(self, file: ModelFile, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        return file.array(name, np.float32, *shape, mapped=True)

    @abstractmethod
    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        """The name and shape of each weight array."""

    def _word_matrix(self, arrays: Arrays) -> NDArray[np.float32]:
        return arrays["vectors"]

    def _check_options(self) -> None:
        self.dim = options.integer("dim", self.dim, 1, options.MAX_DIM)
        self.min_count = options.integer("min_count", self.min_count, 0)
        self.max_vocab = options.cap("max_vocab", self.max_vocab)
        self.memory = options.size("memory", self.memory)
        self.temp_dir = options.folder("temp_dir", self.temp_dir)
        vars(self).update(vars(self._reading()))
        super()._check_options()

    def _reading(self) -> ReadOptions:
        return ReadOptions(**{option.name: getattr(self, option.name) for option in fields(ReadOptions)})

    def _budget(self) -> int:
        return options.size("memory", self.memory)

    def _scratch(self) -> AbstractContextManager[None]:
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise OptionError("temp_dir", f"must be a folder that exists, not {self.temp_dir}")
        return scratch_in(options.folder("temp_dir", self.temp_dir))


def require_two_words(vocabulary: Vocabulary) -> None:
    if len(vocabulary) < 2:
        raise InputError(f"the vocabulary has no more than one word, {vocabulary.words}; training needs two or more")
