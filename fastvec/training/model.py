"""The base class of everything that is fitted."""

from typing import Any, Generic, Self, TypeVar

from fastvec._runtime.options import MAX_EPOCHS, Configurable, integers, option, positive_floats
from fastvec.errors import TrainingError
from fastvec.io.modelfile import ModelFile, State, Storable

Fitted = TypeVar("Fitted")

SEED = option(1, integers(0), "random seed; a run repeats exactly on one thread, and in GloVe on any number")
EPOCHS = option(None, integers(1, MAX_EPOCHS), "passes over the training data")
RATE = option(None, positive_floats(), "initial learning rate")


class Model(Configurable, Storable, Generic[Fitted]):
    """Declared options, and what `fit` learned, which is a `Fitted`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fitted: Fitted | None = None

    def _require_fitted(self) -> Fitted:
        if self._fitted is None:
            raise TrainingError("the model is not trained; call fit first")
        return self._fitted

    def _options_state(self, **details: object) -> State:
        return State(details={"options": self._stored_options(), **details})

    @classmethod
    def _with_stored_options(cls, file: ModelFile, **others: Any) -> Self:
        return cls(**file.details["options"] | others)
