"""One call of `fit` or `update`: its start, its log and its checkpoint."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.warm_start import Start
from fastvec.training.checkpoint import Checkpoint, State
from fastvec.training.loop import Position, Saving
from fastvec.training.progress import Progress
from fastvec.training.resources import Needs


@dataclass
class Job:
    progress: Progress
    start: Start = field(default_factory=Start)
    callback: Callable[[Any], object] | None = None
    checkpoint: Checkpoint | None = None

    @property
    def saved(self) -> State | None:
        return self.checkpoint.saved if self.checkpoint else None

    def saved_vocabulary(self) -> Vocabulary:
        assert self.saved
        return Vocabulary(self.saved.keys, np.array(self.saved.arrays["counts"]))

    def position(self) -> Position:
        return Position(**self.saved.details["position"]) if self.saved else Position()

    def history(self) -> list[float]:
        """The losses of the epochs that were finished before this call."""
        return self.start.history() + self.position().losses

    def saved_detail(self, name: str) -> Any:
        return self.saved.details[name] if self.saved else None

    def require(self, needs: Needs, memory_remedy: str) -> None:
        needs.require(self.progress, self.checkpoint.folder if self.checkpoint else None, memory_remedy)

    def saving(
        self,
        vocabulary: Vocabulary,
        arrays: Callable[[], Mapping[str, NDArray[Any]]],
        data: Callable[[], Iterable[NDArray[Any]]] = tuple,
        **details: object,
    ) -> Saving | None:
        """For `run_epochs`. Every random draw follows from the seed and the position, so there is no more to save."""
        if (checkpoint := self.checkpoint) is None:
            return None

        def save(position: Position) -> None:
            state = State(vocabulary.words, {**arrays(), "counts": vocabulary.counts}, details)
            state.details["position"] = asdict(position)
            checkpoint.save(state, data)

        if self.saved:
            self.progress.note(f"resuming from {checkpoint.folder} after {len(self.position().losses)} finished epochs")
        return Saving(checkpoint.is_due, save)
