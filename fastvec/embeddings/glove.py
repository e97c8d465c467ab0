"""The GloVe model: its options, and the way from a corpus or a matrix to a run."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import ClassVar, Self, cast

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime import options
from fastvec._runtime.machine import thread_count
from fastvec._runtime.progress import Progress
from fastvec.corpus.cells import CellCounter, Window
from fastvec.corpus.cooccurrences import Cooccurrences, SparseMatrix, as_cooccurrences
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.glove_run import GloVeRun, Parameters, Settings
from fastvec.embeddings.model import Arrays, EmbeddingModel, Fitted, require_two_words

COMBINATIONS: dict[str, Callable[[Parameters, Parameters], Parameters]] = {
    "sum": np.add,
    "word": lambda words, contexts: words.copy(),
    "context": lambda words, contexts: contexts.copy(),
    "joined": lambda words, contexts: np.hstack([words, contexts]),
}


@dataclass(kw_only=True, eq=False)
class GloVe(EmbeddingModel):
    """Word and context vectors whose dot products fit the log co-occurrence counts.

    Options, beside dim, min_count, threads, seed, encoding and errors, which are as for `Word2Vec`:
        window: the farthest context word.
        weighting: a pair at distance d counts 1/d ("harmonic"), 1 ("flat") or window + 1 - d ("ramp").
        left_only: contexts are the preceding words only.
        epochs: passes over the non-zero cells.
        x_max, alpha: a cell with count x weighs min(1, (x / x_max) ** alpha).
        rate: AdaGrad's learning rate.
        clip: the bound on each component of a vector's gradient.
        combine: the vectors are the "word" or "context" ones, their "sum", or both "joined" end to end.
        memory: the budget for counting and for holding the cells, such as "512M". The rest goes to temporary files.
    """

    window: int = 10
    weighting: str = "harmonic"
    left_only: bool = False
    epochs: int = 15
    x_max: float = 10.0
    alpha: float = 0.75
    rate: float = 0.05
    clip: float = 100.0
    combine: str = "sum"
    memory: int | str = options.DEFAULT_MEMORY

    _kind: ClassVar[str] = "glove"

    def fit(
        self,
        corpus: Corpus | Cooccurrences | SparseMatrix,
        *,
        keys: Iterable[str] | None = None,
        callback: Callable[[Self], object] | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains from scratch on a corpus, on `Cooccurrences`, or on a square sparse matrix whose rows `keys` names.

        A matrix is used as it is, whatever the counting options say.
        `callback(model)` runs after each epoch, and ends training by returning True.
        """
        self._check_options()
        display, memory = Progress(progress), options.size("memory", self.memory)
        if (given := as_cooccurrences(corpus, keys)) is not None:
            vocabulary, blocks = given._vocabulary(), given._cells()
        else:
            encoded = self._encode(cast(Corpus, corpus), display)
            counter = CellCounter(encoded, self._window(), memory - memory // 4, thread_count(self.threads))
            vocabulary, blocks, memory = encoded.vocabulary, counter.cells(display), memory - counter.peak_bytes
            del encoded, counter  # the stream alone keeps the spool, and frees it when it ends
        require_two_words(vocabulary)
        fitted = Fitted(vocabulary, {}, [])

        def after_epoch(loss: float) -> bool:
            fitted.arrays = {"parameters": run.parameters(), "sums": run.sums()} if callback else {}
            return self._end_epoch(fitted, loss, callback)

        with closing(self._new_run(len(vocabulary), memory)) as run:
            run.load_cells(blocks, display)
            display.note(f"{run.cell_count:,} non-zero cells")
            run.start()
            run.train(display, after_epoch)
        fitted.arrays["parameters"], fitted.arrays["sums"] = run.take_result()
        self._fitted = fitted
        return self

    def _new_run(self, words: int, memory: int) -> GloVeRun:
        settings = Settings(self.dim, self.epochs, self.x_max, self.alpha, self.rate, self.clip, self.seed)
        return GloVeRun(words, settings, memory, thread_count(self.threads))

    def _window(self) -> Window:
        return Window.checked(self.window, self.weighting, self.left_only)

    def _word_matrix(self, arrays: Arrays) -> NDArray[np.float32]:
        return COMBINATIONS[self.combine](*np.split(arrays["parameters"][:, :-1], 2))

    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        return dict.fromkeys(("parameters", "sums"), (2 * words, self.dim + 1))

    def _check_options(self) -> None:
        super()._check_options()
        window = self._window()
        self.window, self.left_only = window.left, not window.right
        self.epochs = options.whole("epochs", self.epochs, 1, options.MAX_EPOCHS)
        self.x_max = options.real("x_max", self.x_max)
        self.alpha = options.real("alpha", self.alpha, zero=True)
        self.rate = options.real("rate", self.rate)
        self.clip = options.real("clip", self.clip)
        self.combine = options.choice("combine", self.combine, COMBINATIONS)
        self.memory = options.size("memory", self.memory)
