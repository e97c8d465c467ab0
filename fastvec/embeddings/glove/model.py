"""The GloVe model: its options, and the way from a corpus or a matrix to a run."""

from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import padded_width
from fastvec._runtime.hardware import thread_count
from fastvec._runtime.keys import Key
from fastvec._runtime.options import (
    one_of,
    option,
    positive_floats,
    variant,
)
from fastvec.cooccurrence.counter import LEFT_ONLY, WEIGHTING, WINDOW, CellCounter, CellStream, Window
from fastvec.cooccurrence.estimate import counting_needs, holding_needs
from fastvec.cooccurrence.matrix import Cooccurrences, SparseMatrix, as_cooccurrences
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary
from fastvec.corpus.word_lists import GivenVocabulary, GivenWords
from fastvec.distributed.corpus import ClusterCorpus
from fastvec.embeddings.base import Arrays, TrainedEmbeddings, require_two_words
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.glove.distributed import DistributedGloVeTrainer
from fastvec.embeddings.glove.trainer import GloVeTrainer
from fastvec.embeddings.glove.weights import GloVeConfig, GloVeParameters, GloVeWeights
from fastvec.embeddings.resumable import ResumableModel
from fastvec.embeddings.warm_start import Placement, hash_of, rows_of
from fastvec.io.read import FilePath
from fastvec.training.model import EPOCHS, RATE
from fastvec.training.resources import ResourceEstimate
from fastvec.vectors.vectors import Vectors

COMBINATIONS: dict[str, Callable[[GloVeParameters, GloVeParameters], GloVeParameters]] = {
    "sum": np.add,
    "word": lambda words, contexts: words.copy(),
    "context": lambda words, contexts: contexts.copy(),
    "joined": lambda words, contexts: np.hstack([words, contexts]),
}


class GloVe(ResumableModel):
    """GloVe: word and context vectors whose dot products fit the log co-occurrence counts."""

    window: int = WINDOW
    weighting: str = WEIGHTING
    left_only: bool = LEFT_ONLY
    epochs: int = variant(EPOCHS, default=15)
    x_max: float = option(10.0, positive_floats(), "count from which a co-occurrence has its full weight in the loss")
    alpha: float = option(0.75, positive_floats(zero=True), "exponent of the weight below that count")
    rate: float = variant(RATE, default=0.05)
    clip: float = option(100.0, positive_floats(), "bound on each component of a gradient")
    combine: str = option(
        "sum",
        one_of(sum="word plus context", word="word only", context="context only", joined="both, end to end"),
        "vectors to give",
    )

    kind: ClassVar[str] = "glove"

    def fit(
        self,
        corpus: Corpus | Cooccurrences | SparseMatrix,
        *,
        keys: Iterable[Key] | None = None,
        vocab: GivenVocabulary | None = None,
        vectors: Vectors | FilePath | None = None,
        freeze: GivenWords | bool = False,
        callback: Callable[[Self], object] | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains a new model on a corpus, on `Cooccurrences`, or on a square sparse matrix whose rows `keys` names.

        A matrix is used as it is, whatever the counting options say. The other arguments are as in `Word2Vec.fit`.
        """
        given: Any = corpus if keys is None else as_cooccurrences(corpus, keys)
        return super().fit(given, vocab=vocab, vectors=vectors, freeze=freeze, callback=callback, progress=progress)

    def _learn(self, corpus: Any, job: FitContext) -> TrainedEmbeddings:
        given = as_cooccurrences(corpus, None)
        if given and job.checkpoint:
            content = hash_of(given.keys, given.matrix.indptr, given.matrix.indices, given.matrix.data)
            job.checkpoint.bind_corpus([("the matrix", content)])
        elif job.saved:
            self._confirm(corpus, job)
        if job.saved:
            vocabulary, blocks, memory = job.saved_vocabulary(), None, self._budget()
            self._require_room(job, vocabulary, holding_needs(int(job.saved.arrays["page_cells"].sum()), memory))
        else:
            vocabulary, blocks, memory = self._take_matrix(given, job) if given else self._count(corpus, job)
        with closing(self._new_run(len(vocabulary), memory, job.saved_detail("stripes"))) as run:
            placement = job.start.place(vocabulary, job.progress)
            if blocks:
                run.load_cells(blocks, job.progress)
                job.progress.note(f"{run.tiles.size:,} non-zero cells")
            self._start(run.weights, placement, job)
            return self._train(run, vocabulary, job)

    def _count(self, corpus: Corpus, job: FitContext) -> tuple[Vocabulary, CellStream, int]:
        """Also returns the budget that is left for the cells. Only the stream keeps the spool, and frees it."""
        encoded, window, budget = self._encode(corpus, job), self._window(), self._budget()
        counter = CellCounter(encoded, window, budget - budget // 4, thread_count(self.threads))
        memory = budget - counter.peak_bytes
        self._require_room(job, encoded.vocabulary, counting_needs(encoded, window, counter, memory))
        return encoded.vocabulary, counter.cells(job.progress), memory

    def _take_matrix(self, given: Cooccurrences, job: FitContext) -> tuple[Vocabulary, CellStream, int]:
        vocabulary = job.start.vocabulary_of_matrix(given._vocabulary())
        self._require_room(job, vocabulary, holding_needs(given.matrix.nnz, self._budget()))
        return vocabulary, given._cells(rows_of(vocabulary.words, given.keys)), self._budget()

    def _require_room(self, job: FitContext, vocabulary: Vocabulary, beside: ResourceEstimate) -> None:
        require_two_words(vocabulary)
        model = len(vocabulary) * self._word_bytes()
        needs = beside + ResourceEstimate(model + len(vocabulary) * WORD_BYTES, checkpoint=2 * model)
        needs.more_disk = max(needs.more_disk, model)  # the result passes through a file
        job.require(needs, f"lower --memory, or {SMALLER_MODEL}")

    def _start(self, weights: GloVeWeights, placement: Placement, job: FitContext) -> None:
        """Pretrained vectors start both the words and the contexts, so that these combine to give them again."""
        words, earlier, vectors = len(weights.word_slots), job.start.earlier, job.start.vectors
        weights.start()
        for side in (0, 1):
            rows = placement.rows + side * words
            if earlier:
                sources = placement.sources + side * len(earlier.vocabulary)
                weights.inherit(rows, sources, earlier.arrays["parameters"], earlier.arrays["sums"])
            elif vectors:
                columns = vectors.matrix[:, -self.dim :] if side else vectors.matrix[:, : self.dim]
                weights.set_vectors(rows, placement.sources, columns, 0.5 if self.combine == "sum" else 1)
        weights.freeze(np.concatenate([placement.frozen, placement.frozen + words]))
        if job.saved:
            weights.resume(job.saved.arrays)

    def _train(self, run: GloVeTrainer, vocabulary: Vocabulary, job: FitContext) -> TrainedEmbeddings:
        weights, tiles, fitted = run.weights, run.tiles, TrainedEmbeddings(vocabulary, {}, job.history())
        if job.checkpoint and job.saved:
            with job.checkpoint.open_data() as file:
                tiles.restore(job.saved.arrays, file)
            weights.untrained_loss = job.saved_detail("untrained_loss")

        def after_epoch(loss: float) -> bool:
            fitted.arrays = weights.copies() if job.callback else {}
            return self._end_epoch(fitted, loss, job)

        details = {"stripes": weights.stripes, "untrained_loss": weights.untrained_loss}
        saving = job.saving(vocabulary, lambda: {**weights.state(), **tiles.layout()}, tiles.pages, **details)
        run.train(job.progress, after_epoch, job.position(), saving)
        fitted.arrays = weights.take()
        return fitted

    def _cluster_trainer(
        self, corpus: ClusterCorpus, vocabulary: Vocabulary, job: FitContext
    ) -> DistributedGloVeTrainer:
        self._require_room(job, vocabulary, ResourceEstimate(len(vocabulary) * self._word_bytes()))
        weights = GloVeWeights(len(vocabulary), self._settings(), 1)
        self._start(weights, job.start.place(vocabulary, job.progress), job)
        return DistributedGloVeTrainer(corpus, vocabulary, weights, self._window(), self._budget(), job)

    def _new_run(self, words: int, memory: int, stripes: int | None = None, *, seedless: bool = False) -> GloVeTrainer:
        return GloVeTrainer(words, self._settings(), memory, thread_count(self.threads), stripes, seedless=seedless)

    def _settings(self) -> GloVeConfig:
        return GloVeConfig(self.dim, self.epochs, self.x_max, self.alpha, self.rate, self.clip, self.seed)

    def _vector_dim(self) -> int:
        return 2 * self.dim if self.combine == "joined" else self.dim

    def _word_bytes(self) -> int:
        return 16 * padded_width(self.dim)

    def _window(self) -> Window:
        return Window.checked(self.window, self.weighting, self.left_only)

    def _word_matrix(self, arrays: Arrays) -> NDArray[np.float32]:
        return COMBINATIONS[self.combine](*np.split(arrays["parameters"][:, :-1], 2))

    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        return dict.fromkeys(("parameters", "sums"), (2 * words, self.dim + 1))
