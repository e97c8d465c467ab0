"""What word2vec and GloVe share on a cluster: reading the corpus there, and running the epochs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from fastvec.corpus.vocabulary import Vocabulary
from fastvec.distributed.cluster import open_cluster
from fastvec.distributed.corpus import ClusterCorpus, corpus_paths
from fastvec.distributed.loop import DistributedLoop, DistributedTrainer
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.io.modelfile import State


class Weights(Protocol):
    """The client's copy of the weights."""

    def snapshot(self) -> Arrays:
        """The arrays of a model, for a callback."""

    def take(self, losses: list[float]) -> Arrays:
        """The arrays of the finished model, checked."""


@contextmanager
def encode_on_cluster(corpus: Any, context: FitContext, word_bytes: int) -> Iterator[tuple[ClusterCorpus, Vocabulary]]:
    """The workers hold the encoded corpus until the block ends. A resumed run has them read it again."""
    paths = corpus_paths(corpus)
    temp_dir = context.temp_dir and os.path.abspath(context.temp_dir)
    checkpoint = context.checkpoint
    with open_cluster(context.cluster, context.threads, temp_dir, context.progress) as cluster:
        shared = ClusterCorpus(cluster, paths, context.reading, context.memory)
        checkpoint.bind(shared.hashes)
        vocabulary = checkpoint.vocabulary() if checkpoint.is_resumed else context.choose_vocabulary(shared, word_bytes)
        tokens = cluster.with_group(lambda group: shared.encode(group, vocabulary))
        context.describe(vocabulary, tokens, shared.coverage)
        yield shared, vocabulary


def train_on_cluster(
    trainer: DistributedTrainer,
    weights: Weights,
    vocabulary: Vocabulary,
    epochs: int,
    context: FitContext,
    **details: Any,
) -> TrainedEmbeddings:
    """The `details` go into each checkpoint."""
    loop = DistributedLoop(trainer, context.checkpoint.state)

    def for_callback() -> Arrays:
        loop.fetch()
        return weights.snapshot()

    def for_checkpoint() -> State:
        loop.fetch()
        return State(trainer.state(), details)

    saving = context.checkpoint.hook(vocabulary, context.progress, for_checkpoint)
    losses = loop.train(
        epochs, context.progress, lambda past: context.end_epoch(vocabulary, for_callback, past), saving
    )
    return context.result(vocabulary, weights.take(losses), losses)
