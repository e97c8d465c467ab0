"""What every word-vector model has: checked options, vectors, a loss history and a model file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime import options
from fastvec._runtime.hardware import THREADS
from fastvec._runtime.options import MAX_DIM, integers, option
from fastvec.corpus.scan import MAX_VOCAB, MEMORY, MIN_COUNT, TEMP_DIR, min_count_for
from fastvec.corpus.sources import DELIMITER, LOWERCASE, TEXT_FIELD, TOKENIZE, ReadOptions
from fastvec.embeddings.config import Arrays, EmbeddingConfig
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.trained import TrainedEmbeddings, read_embeddings
from fastvec.errors import InputError, OptionError
from fastvec.io.modelfile import SUFFIX, ModelFile, State
from fastvec.io.read import ENCODING, ERRORS, FilePath
from fastvec.io.scratch import scratch_in
from fastvec.text.normalize import Spelling
from fastvec.training.model import SEED, Model
from fastvec.training.progress import Progress
from fastvec.vectors.vectors import Vectors
from fastvec.vectors.writers import named_format

DIM = option(100, integers(1, MAX_DIM), "dimension of the word vectors")


class EmbeddingModel(Model[TrainedEmbeddings]):
    """A subclass adds its options, and its `fit` hands a config and a `FitContext` to a trainer."""

    dim: int = DIM
    min_count: int | None = MIN_COUNT
    max_vocab: int | None = MAX_VOCAB
    lowercase: bool = LOWERCASE
    tokenize: bool = TOKENIZE
    text_field: str | None = TEXT_FIELD
    delimiter: str | None = DELIMITER
    encoding: str = ENCODING
    errors: str = ERRORS
    memory: int | str = MEMORY
    temp_dir: FilePath | None = TEMP_DIR
    threads: int = THREADS
    seed: int = SEED

    _config_class: ClassVar[type[EmbeddingConfig]]

    @property
    def vectors(self) -> Vectors:
        """The trained vectors. Inside a callback, a copy of them as they are now."""
        fitted = self._require_fitted()
        if fitted.vectors is None:
            matrix = self._config().word_vectors(fitted.arrays)
            fitted.vectors = Vectors(fitted.vocabulary.words, matrix, **fitted.spelling._asdict())
            fitted.vectors.subwords = fitted.subwords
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
        """Writes the whole model as a safetensors file. `model.vectors.save` writes the vectors alone.

        Args:
            path: the file to write, which `fastvec.load` opens again.
            format: "safetensors" allows a name such as x.bin, which would suggest a vector format.

        Example:
            >>> fastvec.load("model.safetensors").save("copy.safetensors")
        """
        if (format or named_format(path)) not in (None, "safetensors"):
            raise InputError(f"{path} names a vector format: call model.vectors.save, or end the name in {SUFFIX}")
        super().save(path)

    def to_state(self) -> State:
        fitted = self._require_fitted()
        self._check_options()
        fitted.require_fit(self._config())
        arrays: Arrays = {**fitted.arrays, "vectors": self.vectors.matrix, "counts": fitted.vocabulary.counts}
        arrays |= fitted.vocabulary.rare.arrays()
        subwords = self.vectors.subwords.to_state() if self.vectors.subwords else State()
        return State(arrays, keys=fitted.vocabulary.words) | subwords | self._options_state(history=fitted.history)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        model = cls._with_stored_options(file)
        model._fitted = read_embeddings(file, model._config())
        return model

    def _keep(self, fitted: TrainedEmbeddings) -> None:
        """Queries are spelled as this run's corpus was, even if the options change later."""
        fitted.spelling = Spelling(self.lowercase, self.tokenize)
        self._fitted = fitted

    def _config(self) -> Any:
        return self._config_class.of(vars(self))

    @contextmanager
    def _context(self, corpus: object, progress: bool, **fields: Any) -> Iterator[FitContext]:
        """Within the block, temporary files go to `temp_dir`."""
        temp_dir = options.folder("temp_dir", self.temp_dir)
        context = FitContext(
            Progress(progress),
            threads=self.threads,
            reading=ReadOptions.of(self),
            min_count=min_count_for(corpus, self.min_count),
            max_vocab=self.max_vocab,
            memory=options.size("memory", self.memory),
            temp_dir=temp_dir,
            **fields,
        )
        if temp_dir and not os.path.isdir(temp_dir):
            if context.cluster is None:
                raise OptionError("temp_dir", f"must be a folder that exists, not {temp_dir}")
            temp_dir = None  # It may exist on the workers only.
        with scratch_in(temp_dir):
            yield context
