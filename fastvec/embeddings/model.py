"""What every word-vector model has: checked options, vectors, a loss history and a model file."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime import options
from fastvec._runtime.errors import InputError, TrainingError
from fastvec._runtime.machine import thread_count
from fastvec._runtime.model import Model
from fastvec._runtime.modelfile import SUFFIX, ModelFile, write_model
from fastvec._runtime.progress import Progress
from fastvec._runtime.reading import FilePath
from fastvec.corpus.encoded import EncodedCorpus, encode_corpus
from fastvec.corpus.sources import Corpus, open_source
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.vectors.vectors import Vectors
from fastvec.vectors.writers import choose_format, named_format

Arrays = dict[str, NDArray[Any]]


@dataclass
class Fitted:
    vocabulary: Vocabulary
    arrays: Arrays  # what the model file stores; views of the live weights while training runs
    history: list[float]
    vectors: Vectors | None = None


@dataclass(kw_only=True, eq=False)
class EmbeddingModel(Model[Fitted]):
    dim: int = 100
    min_count: int = 5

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
        shapes = {name: array.shape for name, array in fitted.arrays.items()}
        if shapes != self._shapes(len(fitted.vocabulary)):
            raise TrainingError("the model's options no longer fit its weights; set them back, or call fit again")
        arrays: Arrays = {**fitted.arrays, "vectors": self.vectors.matrix, "counts": fitted.vocabulary.counts}
        write_model(path, self._kind, fitted.vocabulary.words, arrays, options=self._options(), history=fitted.history)

    @classmethod
    def _restore(cls, file: ModelFile) -> Self:
        model = cls(**file.details["options"])
        words = file.keys()
        vocabulary = Vocabulary(words, file.array("counts", np.int64, len(words)))
        arrays = {name: file.array(name, np.float32, *shape) for name, shape in model._shapes(len(words)).items()}
        history = [float(loss) for loss in file.details["history"]]
        model._fitted = Fitted(vocabulary, arrays, history, Vectors._restore(file))
        return model

    @abstractmethod
    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        """The name and shape of each weight array."""

    def _word_matrix(self, arrays: Arrays) -> NDArray[np.float32]:
        return np.array(arrays["vectors"])

    def _check_options(self) -> None:
        self.dim = options.whole("dim", self.dim, 1, options.MAX_DIM)
        self.min_count = options.whole("min_count", self.min_count, 0)
        super()._check_options()

    def _encode(self, corpus: Corpus, progress: Progress) -> EncodedCorpus:
        source = open_source(corpus, self.encoding, self.errors)
        return encode_corpus(source, self.min_count, thread_count(self.threads), progress)

    def _end_epoch(self, fitted: Fitted, loss: float, callback: Callable[[Self], object] | None) -> bool:
        """Shows the weights so far to the callback, and returns whether it asks to stop."""
        fitted.history.append(loss)
        if callback is None:
            return False
        before, self._fitted = self._fitted, fitted
        try:
            answer = callback(self)
        finally:
            # A run that fails later must not leave its weights behind as a model.
            self._fitted, fitted.vectors = before, None
        return answer is True or answer is np.True_


def require_two_words(vocabulary: Vocabulary) -> None:
    if len(vocabulary) < 2:
        raise InputError(f"the vocabulary has no more than one word, {vocabulary.words}; training needs two or more")
