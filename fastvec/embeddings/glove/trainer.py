"""A GloVe run on this machine: from a corpus or a matrix to shuffled tiles of cells, and on to the trained arrays."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

from fastvec._runtime.hardware import thread_count
from fastvec.cooccurrence.counter import CellCounter, CellStream
from fastvec.cooccurrence.estimate import counting_needs, holding_needs
from fastvec.cooccurrence.matrix import Cooccurrences, as_cooccurrences
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import SMALLER_MODEL, Vocabulary
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.glove.config import GloVeConfig
from fastvec.embeddings.glove.tiles import STRIPES_OF, Tiles, choose_stripes
from fastvec.embeddings.glove.weights import GloVeWeights
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.embeddings.warm_start import hash_of, rows_of
from fastvec.io.modelfile import State
from fastvec.training.loop import CheckpointHook, TrainState, run_epochs
from fastvec.training.progress import Progress
from fastvec.training.resources import ResourceEstimate

LESS_MEMORY = f"lower --memory, or {SMALLER_MODEL}"

# A vocabulary, the memory that is left for its cells, and the function that puts those into the tiles.
CellSource = tuple[Vocabulary, int, Callable[[Tiles], None]]


def train_glove(config: GloVeConfig, corpus: Any, context: FitContext) -> TrainedEmbeddings:
    checkpoint = context.checkpoint
    vocabulary, memory, fill = _find_cells(config, corpus, context)
    threads = thread_count(context.threads)
    stripes = checkpoint.saved.details.get("stripes") or choose_stripes(len(vocabulary), config.dim)
    weights = GloVeWeights(len(vocabulary), config, stripes)
    placement = context.start.place(vocabulary, context.progress)
    with closing(Tiles(weights, memory, threads)) as tiles:
        fill(tiles)
        weights.start_from(context.start, placement)
        checkpoint.restore(weights.state())

        def after_epoch(loss: float) -> bool:
            return context.end_epoch(vocabulary, weights.snapshot, checkpoint.state.losses)

        def for_checkpoint() -> State:
            details = {
                "stripes": stripes,
                "untrained_loss": weights.untrained_loss,
                "random_shifts": tiles.random_shifts,
            }
            return State({**weights.state(), **tiles.layout()}, details)

        saving = checkpoint.hook(vocabulary, context.progress, for_checkpoint, tiles.pages)
        losses = train_tiles(tiles, context.progress, after_epoch, checkpoint.state, saving)
    # The rows of a matrix all stay, as those of a listed vocabulary do.
    is_matrix = isinstance(corpus, Cooccurrences) or hasattr(corpus, "tocsr")
    trained = context.result(vocabulary, weights.take(losses), losses)
    return context.without_untrained(trained, config, weights.untrained, () if is_matrix else range(len(vocabulary)))


def train_tiles(
    tiles: Tiles,
    progress: Progress,
    after_epoch: Callable[[float], bool],
    start: TrainState | None = None,
    saving: CheckpointHook | None = None,
) -> list[float]:
    """Trains the tiles' weights, and returns each epoch's mean loss."""
    return run_epochs(
        tiles.workers(),
        tiles.in_order,
        epochs=tiles.weights.config.epochs,
        size=tiles.size,
        unit="cells",
        progress=progress,
        after_epoch=after_epoch,
        start=start,
        saving=saving,
        resources=STRIPES_OF,
    )


def require_room(config: GloVeConfig, vocabulary: Vocabulary, context: FitContext, beside: ResourceEstimate) -> None:
    size = len(vocabulary) * config.word_bytes()
    # The result passes through a file, once the cells have left theirs.
    context.require_room(vocabulary, size, replace(beside, more_disk=max(beside.more_disk, size)), LESS_MEMORY)


def _find_cells(config: GloVeConfig, corpus: Any, context: FitContext) -> CellSource:
    if given := as_cooccurrences(corpus, None):
        arrays = given.matrix.indptr, given.matrix.indices, given.matrix.data
        context.checkpoint.bind(lambda: [("the matrix", hash_of(given.keys, *arrays))])
    if context.checkpoint.is_resumed:
        if not given:
            context.checkpoint.confirm(context.reading.open(corpus))
        return _saved_cells(config, context)
    vocabulary, memory, cells = (
        _matrix_cells(config, given, context) if given else _count_cells(config, corpus, context)
    )

    def fill(tiles: Tiles) -> None:
        tiles.load(cells, context.progress)
        context.progress.note(f"{tiles.size:,} non-zero cells")

    return vocabulary, memory, fill


def _saved_cells(config: GloVeConfig, context: FitContext) -> CellSource:
    saved = context.checkpoint.saved
    vocabulary = context.checkpoint.vocabulary()
    require_room(config, vocabulary, context, holding_needs(int(saved.arrays["page_cells"].sum()), context.memory))

    def fill(tiles: Tiles) -> None:
        with context.checkpoint.open_data() as file:
            tiles.restore(saved.arrays, file)
        tiles.weights.untrained_loss = saved.details["untrained_loss"]
        tiles.random_shifts = saved.details.get("random_shifts", True)

    return vocabulary, context.memory, fill


def _matrix_cells(config: GloVeConfig, given: Cooccurrences, context: FitContext) -> tuple[Vocabulary, int, CellStream]:
    vocabulary = context.start.vocabulary_of_matrix(given._vocabulary())
    require_room(config, vocabulary, context, holding_needs(given.matrix.nnz, context.memory))
    return vocabulary, context.memory, given._cells(rows_of(vocabulary.words, given.keys))


def _count_cells(config: GloVeConfig, corpus: Corpus, context: FitContext) -> tuple[Vocabulary, int, CellStream]:
    """Only the stream keeps the encoded corpus, which is therefore freed before training."""
    encoded = context.encode(corpus, config.word_bytes())
    window = config.counting_window()
    counter = CellCounter(encoded, window, context.memory - context.memory // 4, thread_count(context.threads))
    memory = context.memory - counter.peak_bytes
    require_room(config, encoded.vocabulary, context, counting_needs(encoded, window, counter, memory))
    return encoded.vocabulary, memory, counter.cells(context.progress)
