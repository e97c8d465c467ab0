"""What the models that train in epochs share: callbacks, checkpoints, and going on with more text."""

import os
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from copy import copy
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np

from fastvec._runtime.arrays import padded_width
from fastvec._runtime.hardware import thread_count
from fastvec._runtime.options import (
    BOOLEANS,
    FOLDERS,
    Values,
    option,
    positive_floats,
    variant,
)
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.scan import CorpusCounts, count_corpus, describe
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.corpus.word_lists import GivenVocabulary, GivenWords, given_vocabulary, given_words
from fastvec.distributed.cluster import check_cluster, open_cluster
from fastvec.distributed.corpus import ClusterCorpus, corpus_paths
from fastvec.distributed.loop import DistributedLoop, DistributedTrainer
from fastvec.embeddings.base import EmbeddingModel, TrainedEmbeddings
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.warm_start import WarmStart
from fastvec.errors import InputError, OptionError
from fastvec.io.read import FilePath
from fastvec.text.normalize import normalized_keys
from fastvec.training.checkpoint import Checkpoint
from fastvec.training.model import EPOCHS
from fastvec.training.progress import Progress
from fastvec.vectors.pretrained import load_vectors
from fastvec.vectors.vectors import Vectors

# These do not change what is learnt, so a run may be resumed with others.
_OF_THE_MACHINE = ("threads", "memory")


class ResumableModel(EmbeddingModel):
    epochs: int = variant(EPOCHS, default=1)
    checkpoint: FilePath | None = option(None, FOLDERS, "save the run in this folder, also on Ctrl-C", stored=False)
    checkpoint_every: float = option(300.0, positive_floats(), "seconds between saves of the checkpoint", stored=False)
    resume: bool = option(False, BOOLEANS, "go on from the checkpoint, with the same corpus and options", stored=False)
    cluster: Any = option(
        None,
        Values(lambda _, given: check_cluster(given), metavar="ADDRESS"),
        "train on Dask: a scheduler's address, local:N for N new worker processes, or in Python a client",
        stored=False,
    )

    def __getstate__(self) -> dict[str, Any]:
        """A client cannot be pickled, and a trained model has no need of it."""
        return vars(self) | {"cluster": self.cluster if isinstance(self.cluster, str) else None}

    @property
    def new_words(self) -> list[Any]:
        """The words that the last `update` added."""
        return list(self._require_fitted().new_words)

    def fit(
        self,
        corpus: Corpus,
        *,
        vocab: GivenVocabulary | None = None,
        vectors: Vectors | FilePath | None = None,
        freeze: GivenWords | bool = False,
        callback: Callable[[Self], object] | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains a new model on files, folders, patterns or "-", on an iterable of lists of tokens or of integer
        ids, on a 2-D array of ids, or on `Sequences`.

        vocab: a list or file of the only words to train, or a mapping or file of words with their counts.
        vectors: pretrained vectors, or their file, for the words that they hold to start from.
        freeze: a list or file of the words whose vectors stay as they start, or True for all that have one.
        callback: `callback(model)` runs after each epoch, and ends training by returning True.
        """
        self._check_options()
        if vectors is not None:
            vectors = load_vectors(vectors)
            if vectors.dim != self._vector_dim():
                raise OptionError(
                    "dim", f"gives vectors of {self._vector_dim()}, but the given ones have {vectors.dim}"
                )
        start = WarmStart(None, None if vocab is None else given_vocabulary(vocab), vectors, _words_to_freeze(freeze))
        return self._run(corpus, FitContext(Progress(progress), start, callback))

    def update(
        self,
        corpus: Corpus,
        *,
        freeze: GivenWords | bool = False,
        callback: Callable[[Self], object] | None = None,
        progress: bool = True,
        **changes: Any,
    ) -> Self:
        """Trains the model further on new text, and adds its words that reach `min_count`; see `new_words`.

        `changes` are options, such as `epochs=2` or `rate=0.01`, which the model then keeps. `freeze` is as in `fit`:
        True trains the new words only.
        """
        earlier, former = self._require_fitted(), {option.name: getattr(self, option.name) for option in fields(self)}
        try:
            for name in changes.keys() - former.keys():
                raise OptionError(name, f"is not an option of {type(self).__name__}")
            vars(self).update(changes)
            self._check_options()
            for name in changes:
                if changes[name] != former[name] and not self._keeps_shapes(name, former, earlier):
                    raise OptionError(name, f"cannot change from {former[name]}: the model's weights depend on it")
            self._require_fit(earlier)
            stored = earlier.vocabulary
            respelled = replace(stored, words=normalized_keys(stored.words, former["lowercase"], former["tokenize"]))
            start = WarmStart(
                replace(earlier, vocabulary=respelled), None, None, _words_to_freeze(freeze), stored.words
            )
            return self._run(corpus, FitContext(Progress(progress), start, callback))
        except BaseException:
            vars(self).update(former)
            raise

    @abstractmethod
    def _learn(self, corpus: Any, job: FitContext) -> TrainedEmbeddings: ...

    @abstractmethod
    def _cluster_trainer(
        self, corpus: ClusterCorpus, vocabulary: Vocabulary, job: FitContext
    ) -> DistributedTrainer: ...

    def _keeps_shapes(self, option: str, former: dict[str, Any], fitted: TrainedEmbeddings) -> bool:
        trial = copy(self)
        vars(trial).update(former | {option: getattr(self, option)})
        return trial._fits(fitted)

    def _vector_dim(self) -> int:
        return self.dim

    def _word_bytes(self) -> int:
        """The memory that one word's weights take in training."""
        shapes = self._shapes(2**20).values()
        return round(sum(4 * rows * padded_width(*width) for rows, *width in shapes if width) / 2**20)

    def _run(self, corpus: Any, job: FitContext) -> Self:
        if self.resume and self.checkpoint is None:
            raise OptionError("resume", "needs the folder of a checkpoint (--checkpoint)")
        if self.checkpoint is not None:
            fixed = {"model": self.kind} | {n: v for n, v in self._stored_options().items() if n not in _OF_THE_MACHINE}
            folder = os.fspath(self.checkpoint)
            inputs = job.start.hashes() | {"cluster": None if self.cluster is None else "any"}
            job.checkpoint = Checkpoint(folder, self.checkpoint_every, fixed, inputs, job.progress)
        only_remote = self.cluster is not None and not os.path.isdir(self.temp_dir or ".")
        with (
            nullcontext() if only_remote else self._scratch(),
            job.checkpoint.held(self.resume) if job.checkpoint else nullcontext(),
        ):
            fitted = self._learn(corpus, job) if self.cluster is None else self._learn_on_cluster(corpus, job)
        if job.start.earlier:
            known = set(job.start.earlier.vocabulary.words)
            fitted.new_words = [word for word in fitted.vocabulary.words if word not in known]
        self._fitted, self.resume = fitted, False
        return self

    def _learn_on_cluster(self, corpus: Any, job: FitContext) -> TrainedEmbeddings:
        paths = corpus_paths(corpus)
        with open_cluster(
            self.cluster, self.threads, None if self.temp_dir is None else os.path.abspath(self.temp_dir), job.progress
        ) as cluster:
            shared = ClusterCorpus(cluster, paths, self._reading(), self._budget())
            if job.checkpoint:
                job.checkpoint.bind_corpus(shared.hashes())
            vocabulary = job.saved_vocabulary() if job.saved else self._choose_vocabulary(shared, job)
            self._describe(vocabulary, cluster.with_team(lambda team: shared.encode(team, vocabulary)), job)
            trainer = self._cluster_trainer(shared, vocabulary, job)
            run = DistributedLoop(cluster, trainer, job.position())

            def after_epoch(losses: list[float]) -> bool:
                arrays = run.fetch().views() if job.callback else {}
                return self._end_epoch(
                    TrainedEmbeddings(vocabulary, arrays, job.start.history() + losses[:-1]), losses[-1], job
                )

            saving = job.saving(vocabulary, lambda: run.fetch().state())
            losses = run.train(self.epochs, job.progress, after_epoch, saving)
        return TrainedEmbeddings(vocabulary, trainer.take(losses), job.start.history() + losses)

    def _encode(self, corpus: Corpus, job: FitContext) -> EncodedCorpus:
        source = self._reading().open(corpus)
        source = source.hashed() if job.checkpoint else source
        with count_corpus(source, thread_count(self.threads), job.progress, self._budget()) as counted:
            if job.checkpoint:
                job.checkpoint.bind_corpus(source.hashes())
            encoded = counted.encode(self._choose_vocabulary(counted, job))
        self._describe(encoded.vocabulary, encoded.tokens, job)
        return encoded

    def _choose_vocabulary(self, counted: CorpusCounts, job: FitContext) -> Vocabulary:
        vocabulary = job.start.choose_vocabulary(counted, self.min_count, self.max_vocab, self._word_bytes())
        is_chosen = job.start.vocab is not None or (job.start.earlier and -1 in job.start.earlier.vocabulary.words)
        if counted.has_ids and not is_chosen and [id for id in vocabulary.words if id < 0] == [-1]:
            remedy = "if it is padding, pass np.ma.masked_equal(array, -1); if it is an id, list the ids as vocab"
            raise InputError(f"-1 is the corpus's only negative number; {remedy}")
        return vocabulary

    def _describe(self, vocabulary: Vocabulary, tokens: int, job: FitContext) -> None:
        by_count = job.start.earlier is None and not isinstance(job.start.vocab, list)
        job.progress.note(describe(len(vocabulary), tokens, self.min_count if by_count else None, self.max_vocab))

    def _confirm(self, corpus: Corpus, job: FitContext) -> None:
        """Reads the corpus of a resumed run, only to see that it is the same."""
        assert job.checkpoint
        source = self._reading().open(corpus).hashed()
        deque(source.blocks, 0)
        job.checkpoint.bind_corpus(source.hashes())

    def _end_epoch(self, fitted: TrainedEmbeddings, loss: float, job: FitContext) -> bool:
        """Shows the weights so far to the callback, and returns whether it asks to stop."""
        fitted.history.append(loss)
        if job.callback is None:
            return False
        copies = {name: array.copy() for name, array in fitted.arrays.items() if name == "vectors"}
        before, self._fitted = self._fitted, replace(fitted, arrays=fitted.arrays | copies)
        try:
            answer = job.callback(self)
        finally:
            # A run that fails later must not leave its weights behind as a model.
            self._fitted = before
        return answer is True or answer is np.True_


def _words_to_freeze(freeze: GivenWords | bool | None) -> list[Any] | bool:
    if freeze is None or isinstance(freeze, bool | np.bool_):
        return bool(freeze)
    words = given_words("freeze", freeze)
    if not words and isinstance(freeze, str | os.PathLike):
        raise OptionError("freeze", f"names {freeze}, which is empty")
    return words
