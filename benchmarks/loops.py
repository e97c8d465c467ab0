"""The training loops alone, without reading or saving."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import fastvec
from benchmarks.bench import timed
from fastvec._runtime.threads import run_tasks
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import ReadOptions
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.word2vec.config import Word2VecConfig
from fastvec.embeddings.word2vec.trainer import Word2VecTrainer, starting_weights
from fastvec.training.loop import TrainState
from fastvec.training.progress import Progress
from fastvec.training.resources import ResourceEstimate

if TYPE_CHECKING:
    from benchmarks.groups.word2vec import Job

MEMORY = 1 << 31


def encoded(path: Path, min_count: int = 5) -> EncodedCorpus:
    return encode_corpus(ReadOptions().open(path), min_count, 2, Progress(False), MEMORY)


def word2vec_run(corpus: EncodedCorpus, job: "Job") -> Word2VecTrainer:
    config = Word2VecConfig.of(vars(fastvec.Word2Vec(**job.options())))
    weights = starting_weights(
        config, corpus.vocabulary, corpus.lines, FitContext(Progress(False), 1), ResourceEstimate(0)
    )
    return Word2VecTrainer(corpus, weights, job.threads)


def predictions_per_second(run: Word2VecTrainer, spans: int | None = None) -> float:
    """Over the first spans of an epoch. A prediction is a pair in skip-gram, and a position in CBOW."""
    position, workers = TrainState(), [partial(run.train_span, worker) for worker in run.workers]
    seconds = timed(lambda: run_tasks(workers, islice(run.spans(0), spans), position.add))
    return position.terms / seconds
