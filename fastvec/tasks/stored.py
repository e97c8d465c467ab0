"""What every supervised model keeps in its file: its options, its predictor and its training losses."""

from typing import Any, ClassVar, Protocol, Self, TypeVar

from fastvec.io.modelfile import ModelFile, State
from fastvec.training.model import Model


class Predictor(Protocol):
    """What a task's `fit` learns."""

    def to_state(self) -> State: ...

    @classmethod
    def from_state(cls, file: ModelFile) -> Self: ...


Fitted = TypeVar("Fitted", bound=Predictor)


class SupervisedModel(Model[Fitted]):
    """A subclass names the class of its `_predictor`."""

    _predictor: ClassVar[type[Any]]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.history: list[float] = []  # the mean loss of each epoch

    def to_state(self) -> State:
        return self._require_fitted().to_state() | self._options_state(history=self.history)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        """The trained model that an open model file holds."""
        model = cls._with_stored_options(file, threads=-1)  # Predictions do not depend on the threads.
        model._fitted = cls._predictor.from_state(file)
        model.history = [float(loss) for loss in file.details["history"]]
        return model
