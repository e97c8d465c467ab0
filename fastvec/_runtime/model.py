"""What every public model shares."""

from abc import ABC
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, TypeVar

from fastvec._runtime import options
from fastvec._runtime.errors import TrainingError
from fastvec._runtime.machine import check_threads
from fastvec._runtime.reading import check_decoding

State = TypeVar("State")


@dataclass(kw_only=True, eq=False)
class Model(ABC, Generic[State]):
    """The fields are its options. `State` is what training gives."""

    threads: int = -1
    seed: int = 1
    encoding: str = "utf-8"
    errors: str = "strict"

    _kind: ClassVar[str]

    def __post_init__(self) -> None:
        self._check_options()
        self._fitted: State | None = None

    def _options(self) -> dict[str, Any]:
        return {option.name: getattr(self, option.name) for option in fields(self)}

    def _check_options(self) -> None:
        self.threads = check_threads(self.threads)
        self.seed = options.whole("seed", self.seed, 0)
        check_decoding(self.encoding, self.errors)

    def _require_fitted(self) -> State:
        if self._fitted is None:
            raise TrainingError("the model is not trained; call fit first")
        return self._fitted
