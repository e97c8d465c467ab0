"""What the public dense models share: their options, and their way into a model file and out of it."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from fastvec._runtime import options
from fastvec._runtime.hardware import thread_count
from fastvec.io.modelfile import ModelFile, Stored, write_model
from fastvec.io.read import FilePath
from fastvec.nn.trainer import Training
from fastvec.training.model import Model
from fastvec.training.progress import Progress

Fitted = TypeVar("Fitted")

MAX_BATCH = 1 << 16


@dataclass(kw_only=True, eq=False)
class TaskModel(Model[Fitted]):
    epochs: int | None = None
    dropout: float | None = None
    rate: float | None = None
    batch: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.history: list[float] = []  # the mean loss of each epoch

    def save(self, path: FilePath) -> None:
        """Writes everything as one safetensors file, for `fastvec.load`."""
        keys, (arrays, details) = self._store(self._require_fitted())
        write_model(path, self._kind, keys, arrays, options=self._options(), history=self.history, **details)

    @classmethod
    def _restore(cls, file: ModelFile) -> Self:
        model = cls(**file.details["options"] | {"threads": -1})  # the training machine's count means nothing here
        model._fitted, model.history = model._unstore(file), [float(loss) for loss in file.details["history"]]
        return model

    @abstractmethod
    def _store(self, fitted: Fitted) -> tuple[list[str], Stored]:
        """The file's keys, and the rest of it."""

    @abstractmethod
    def _unstore(self, file: ModelFile) -> Fitted: ...

    def _training(self, progress: bool) -> Training:
        self._check_options()
        return Training(thread_count(self.threads), Progress(progress), np.random.default_rng(self.seed))

    def _schedule_changes(self) -> dict[str, Any]:
        names = ("epochs", "batch", "dropout", "rate")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _check_options(self) -> None:
        self.epochs = None if self.epochs is None else options.integer("epochs", self.epochs, 1, options.MAX_EPOCHS)
        self.batch = None if self.batch is None else options.integer("batch", self.batch, 1, MAX_BATCH)
        self.dropout = (
            None if self.dropout is None else options.positive_float("dropout", self.dropout, zero=True, below=1)
        )
        self.rate = None if self.rate is None else options.positive_float("rate", self.rate)
        super()._check_options()
