"""What every public model shares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Generic, Self, TypeVar

from fastvec._runtime import options
from fastvec._runtime.hardware import check_threads
from fastvec.errors import InputError, TrainingError
from fastvec.io.modelfile import ModelFile, read_model
from fastvec.io.read import FilePath, check_decoding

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

    @classmethod
    def _load(cls, path: FilePath) -> Self:
        with read_model(path) as file:
            if file.kind != cls._kind:
                remedy = f"make one with `fastvec {cls._kind} train`"
                raise InputError(f"{path} holds {file.kind}, not a {cls._kind} model; {remedy}")
            return cls._restore(file)

    @classmethod
    @abstractmethod
    def _restore(cls, file: ModelFile) -> Self: ...

    def _options(self) -> dict[str, Any]:
        """Those that are stored. The ones hidden from `repr` concern one run on one machine."""
        return {option.name: getattr(self, option.name) for option in fields(self) if option.repr}

    def _check_options(self) -> None:
        self.threads = check_threads(self.threads)
        self.seed = options.integer("seed", self.seed, 0)
        check_decoding(self.encoding, self.errors)

    def _require_fitted(self) -> State:
        if self._fitted is None:
            raise TrainingError("the model is not trained; call fit first")
        return self._fitted
