"""What a trainer saves in a checkpoint, and gets back when the run is resumed."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.rare_counts import RareCounts
from fastvec.corpus.sources import Source
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.config import Arrays
from fastvec.io.modelfile import State
from fastvec.training.checkpoint import Checkpoint
from fastvec.training.loop import CheckpointHook, TrainState
from fastvec.training.progress import Progress


class RunCheckpoint:
    """A checkpoint as a trainer sees it. In a new run, or with no `store`, it has nothing to restore.

    A resumed run starts its weights as a new one does, and then `restore` overwrites them. Every random draw follows
    from the seed and the `state`, so no generator is saved.
    """

    def __init__(self, store: Checkpoint | None = None) -> None:
        self.store = store
        self.saved = (store and store.saved) or State()
        self.is_resumed = bool(self.saved.details)
        self.state = TrainState(**self.saved.details.get("position", {}))

    def bind(self, hashes: Callable[[], list[tuple[str, str]]]) -> None:
        """Refuses any corpus but the one that the run began with."""
        if self.store:
            self.store.bind_corpus(hashes())

    def confirm(self, source: Source) -> None:
        """Reads the corpus, only to see that it is the same."""
        hashed = source.hashed()
        deque(hashed.blocks, 0)
        self.bind(hashed.hashes)

    def vocabulary(self) -> Vocabulary:
        arrays = self.saved.arrays
        return Vocabulary(list(self.saved.keys), np.array(arrays["counts"]), RareCounts.from_arrays(arrays))

    def corpus(self) -> EncodedCorpus:
        """For a trainer that saved an encoded corpus as its data, with the detail "tokens"."""
        assert self.store
        return EncodedCorpus(self.vocabulary(), self.saved.details["tokens"], self.store.map_data())

    def open_data(self) -> IO[bytes]:
        assert self.store
        return self.store.open_data()

    def restore(self, arrays: Arrays) -> None:
        for name, array in arrays.items() if self.is_resumed else ():
            array[:] = self.saved.arrays[name]

    def hook(
        self,
        vocabulary: Vocabulary,
        progress: Progress,
        snapshot: Callable[[], State],
        data: Callable[[], Iterable[NDArray[Any]]] = tuple,
    ) -> CheckpointHook | None:
        """Saves for `run_epochs`: the `snapshot` each time, and the `data` that the run trains on once."""
        if (store := self.store) is None:
            return None

        def save(state: TrainState) -> None:
            counts: Arrays = {"counts": vocabulary.counts, **vocabulary.rare.arrays()}
            store.save(snapshot() | State(counts, {"position": asdict(state)}, vocabulary.words), data)

        if self.is_resumed:
            progress.note(f"resuming from {store.folder} after {len(self.state.losses)} finished epochs")
        return CheckpointHook(store.is_due, save)
