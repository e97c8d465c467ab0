"""One GloVe training run on this machine."""

from collections.abc import Callable

from fastvec.cooccurrence.counter import CellStream
from fastvec.embeddings.glove.tiles import Tiles, choose_stripes, untrained_loss
from fastvec.embeddings.glove.weights import GloVeConfig, GloVeWeights
from fastvec.training.loop import CheckpointHook, TrainState, run_epochs
from fastvec.training.progress import Progress


class GloVeTrainer:
    def __init__(
        self,
        words: int,
        settings: GloVeConfig,
        memory: int,
        threads: int,
        stripes: int | None = None,
        *,
        seedless: bool = False,
    ) -> None:
        self.weights = GloVeWeights(words, settings, stripes or choose_stripes(words, settings.dim, threads))
        self.tiles = Tiles(self.weights, memory, threads, seedless=seedless)

    def load_cells(self, blocks: CellStream, progress: Progress) -> None:
        self.tiles.deal(blocks)
        self.weights.untrained_loss = untrained_loss(self.tiles.prepare(progress), self.tiles.size)

    def train(
        self,
        progress: Progress,
        after_epoch: Callable[[float], bool],
        start: TrainState | None = None,
        saving: CheckpointHook | None = None,
    ) -> None:
        """Trains, lets go of the cells and checks the result."""
        losses = run_epochs(
            self.tiles.workers(),
            self.tiles.in_order,
            epochs=self.weights.settings.epochs,
            size=self.tiles.size,
            unit="cells",
            progress=progress,
            after_epoch=after_epoch,
            start=start,
            saving=saving,
        )
        self.close()
        self.weights.finish(losses[-1])

    def close(self) -> None:
        self.tiles.close()
