"""The base class of everything that is fitted."""

from dataclasses import fields
from typing import Any, Generic, Self, TypeVar

from fastvec._runtime.gensim_names import CORPUS_TO_FIT
from fastvec._runtime.options import MAX_EPOCHS, integers, option, positive_floats
from fastvec.errors import TrainingError, UnknownOptionError
from fastvec.io.modelfile import ModelFile, State, Storable
from fastvec.training.estimator import Estimator

Fitted = TypeVar("Fitted")

SEED = option(1, integers(0), "random seed; a run repeats exactly on one thread, and in GloVe on any number")
EPOCHS = option(None, integers(1, MAX_EPOCHS), "passes over the training data")
RATE = option(None, positive_floats(), "initial learning rate")


class Model(Estimator, Storable, Generic[Fitted]):
    """Declared options, and what `fit` learned, which is a `Fitted`."""

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        """Python's own errors would not say what to write in place of gensim's call."""
        if arguments and all(each.kw_only for each in fields(cls)):
            raise UnknownOptionError(cls.__name__, f"takes only named options: {CORPUS_TO_FIT}")
        cls._require_options(options)
        return super().__new__(cls)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fitted: Fitted | None = None

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def _require_fitted(self) -> Fitted:
        if self._fitted is None:
            raise TrainingError("the model is not trained; call fit first")
        return self._fitted

    def _options_state(self, **details: object) -> State:
        return State(details={"options": self._stored_options(), **details})

    @classmethod
    def _with_stored_options(cls, file: ModelFile, **others: Any) -> Self:
        return cls(**file.details["options"] | others)
