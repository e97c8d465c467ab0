"""One call of `fit` or `update`: its start, its log and its checkpoint."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.warm_start import WarmStart
from fastvec.io.modelfile import State
from fastvec.training.checkpoint import Checkpoint
from fastvec.training.loop import CheckpointHook, TrainState
from fastvec.training.progress import Progress
from fastvec.training.resources import ResourceEstimate


@dataclass
class FitContext:
    progress: Progress
    start: WarmStart = field(default_factory=WarmStart)
    callback: Callable[[Any], object] | None = None
    checkpoint: Checkpoint | None = None

    @property
    def saved(self) -> State | None:
        return self.checkpoint.saved if self.checkpoint else None

    def saved_vocabulary(self) -> Vocabulary:
        assert self.saved
        return Vocabulary(list(self.saved.keys), np.array(self.saved.arrays["counts"]))

    def position(self) -> TrainState:
        return TrainState(**self.saved.details["position"]) if self.saved else TrainState()

    def history(self) -> list[float]:
        """The losses of the epochs that were finished before this call."""
        return self.start.history() + self.position().losses

    def saved_detail(self, name: str) -> Any:
        return self.saved.details[name] if self.saved else None

    def require(self, needs: ResourceEstimate, memory_remedy: str) -> None:
        needs.require(self.progress, self.checkpoint.folder if self.checkpoint else None, memory_remedy)

    def saving(
        self,
        vocabulary: Vocabulary,
        arrays: Callable[[], Mapping[str, NDArray[Any]]],
        data: Callable[[], Iterable[NDArray[Any]]] = tuple,
        **details: object,
    ) -> CheckpointHook | None:
        """For `run_epochs`. Every random draw follows from the seed and the position, so there is no more to save."""
        if (checkpoint := self.checkpoint) is None:
            return None

        def save(position: TrainState) -> None:
            counted = {**arrays(), "counts": vocabulary.counts}
            checkpoint.save(State(counted, details | {"position": asdict(position)}, vocabulary.words), data)

        if self.saved:
            self.progress.note(f"resuming from {checkpoint.folder} after {len(self.position().losses)} finished epochs")
        return CheckpointHook(checkpoint.is_due, save)
