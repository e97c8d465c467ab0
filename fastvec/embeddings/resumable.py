"""The `fit` and `update` of word2vec and GloVe, with their callbacks, checkpoints and clusters."""

import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._runtime.gensim_names import explains_arguments
from fastvec._runtime.options import BOOLEANS, FOLDERS, Values, option, positive_floats
from fastvec.corpus.rare_counts import RareCounts
from fastvec.corpus.sources import Corpus
from fastvec.corpus.word_lists import GivenVocabulary, GivenWords
from fastvec.distributed.cluster import check_cluster
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.resuming import RunCheckpoint
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.embeddings.transformer import EmbeddingTransformer
from fastvec.embeddings.warm_start import WarmStart
from fastvec.errors import NoPairsError, OptionError
from fastvec.io.read import FilePath
from fastvec.training.checkpoint import Checkpoint
from fastvec.training.model import EPOCHS
from fastvec.training.progress import Progress
from fastvec.vectors.vectors import Vectors

# Its arguments are the model's config, the corpus and the context.
Trainer = Callable[[Any, Any, FitContext], TrainedEmbeddings]

# These do not change what is learned, so a run may be resumed with others.
_MACHINE_OPTIONS = ("threads", "memory")


class ResumableModel(EmbeddingTransformer):
    """A model whose runs can be resumed and continued. A subclass names its config and its two trainers."""

    epochs: int | None = EPOCHS
    checkpoint: FilePath | None = option(None, FOLDERS, "save the run in this folder, also on Ctrl-C", stored=False)
    checkpoint_every: float = option(300.0, positive_floats(), "seconds between saves of the checkpoint", stored=False)
    resume: bool = option(False, BOOLEANS, "go on from the checkpoint, with the same corpus and options", stored=False)
    cluster: Any = option(
        None,
        Values(lambda _, given: check_cluster(given), metavar="ADDRESS"),
        "train on Dask: a scheduler's address, local:N for N new worker processes, or in Python a client",
        stored=False,
    )

    _local_trainer: ClassVar[Trainer]
    _cluster_trainer: ClassVar[Trainer]

    def __getstate__(self) -> dict[str, Any]:
        """A client cannot be pickled, and a trained model has no need of it."""
        return vars(self) | {"cluster": self.cluster if isinstance(self.cluster, str) else None}

    @property
    def new_words(self) -> list[Any]:
        """The words that the last `update` added."""
        return list(self._require_fitted().new_words)

    @explains_arguments
    def fit(
        self,
        corpus: Corpus,
        y: object = None,
        *,
        vocab: GivenVocabulary | None = None,
        vectors: Vectors | FilePath | None = None,
        freeze: GivenWords | bool = False,
        callback: Callable[[Self], object] | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains a new model.

        Args:
            corpus: files, folders, patterns, URLs or "-"; an iterable or column of strings, of lists of tokens or
                of lists of ids; a DataFrame, with `text_field`; a 2-D array of ids; `Sequences`; or `Walks`.
            y: ignored. scikit-learn passes it.
            vocab: a list or file of the only words to train, or a mapping or file of words with their counts.
            vectors: pretrained vectors, or their file. The words that they hold start from them.
            freeze: a list or file of the words whose vectors stay as they start, or True for all that have one.
            callback: `callback(model)` runs after each epoch, and ends training by returning True.
            progress: whether to show a bar and log each epoch.

        Returns:
            The model itself.

        Raises:
            InputError: if the corpus cannot be used.
            TrainingError: if the run diverges or trains nothing. The model then stays as it was.

        Example:
            >>> model = fastvec.Word2Vec(dim=8, epochs=3).fit("corpus.txt", progress=False)
            >>> len(model.history), model.vectors["paris"].shape
            (3, (8,))
        """
        self._check_options()
        start = WarmStart.new(self._config().vector_dim, vectors, vocab, freeze)
        return self._train(corpus, replace(start, rare=RareCounts()), callback, progress)

    def update(
        self,
        corpus: Corpus,
        *,
        freeze: GivenWords | bool = False,
        callback: Callable[[Self], object] | None = None,
        progress: bool = True,
        **changes: Any,
    ) -> Self:
        """Trains the model further on new text, and adds the words that now reach `min_count` in all its texts.

        Args:
            corpus, callback, progress: as in `fit`.
            freeze: a list or file of the words whose vectors stay as they are, or True to train the new words only.
            changes: options, such as `epochs=2` or `rate=0.01`, which the model then keeps.

        Returns:
            The model itself.

        Raises:
            OptionError: if a change would alter the shape of the weights, as one of `dim` does.

        Example:
            >>> model = fastvec.load("model.safetensors")
            >>> model.update([["paris", "lyon"]] * 50, sample=0, progress=False).new_words
            ['lyon']
        """
        earlier = self._require_fitted()
        former = {name: getattr(self, name) for name in self._options}
        self._require_options(changes)
        try:
            self._set_options(changes)
            self._check_options()
            for name, value in changes.items():
                if value != former[name] and not earlier.fits(self._config_class.of(former | {name: value})):
                    raise OptionError(name, f"cannot change from {former[name]}: the model's weights depend on it")
            earlier.require_fit(self._config())
            start = WarmStart.after(earlier, former["lowercase"], former["tokenize"], freeze)
            return self._train(corpus, start, callback, progress)
        except BaseException:
            self._set_options(former)
            raise

    def _train(self, corpus: Any, start: WarmStart, callback: Callable[[Self], object] | None, progress: bool) -> Self:
        """Hands the run to the trainer."""
        train = type(self)._local_trainer if self.cluster is None else type(self)._cluster_trainer
        shown = None if callback is None else partial(self._call_back, callback)
        with (
            self._context(corpus, progress, start=start, callback=shown, cluster=self.cluster) as context,
            self._hold_checkpoint(start, context.progress) as context.checkpoint,
        ):
            try:
                fitted = train(self._config(), corpus, context)
                fitted.new_words = start.new_words(fitted.vocabulary)
            except NoPairsError:
                if not (start.earlier and self._fitted) or context.rare.total() <= self._fitted.vocabulary.rare.total():
                    raise
                warnings.warn("nothing was trained, but the words below min-count were counted", stacklevel=3)
                counted = replace(self._fitted.vocabulary, rare=context.rare)
                fitted = replace(self._fitted, vocabulary=counted, new_words=[])
        self._keep(fitted)
        self.resume = False
        return self

    @contextmanager
    def _hold_checkpoint(self, start: WarmStart, progress: Progress) -> Iterator[RunCheckpoint]:
        if self.checkpoint is None:
            if self.resume:
                raise OptionError("resume", "needs the folder of a checkpoint (--checkpoint)")
            yield RunCheckpoint()
            return
        fixed = {name: value for name, value in self._stored_options().items() if name not in _MACHINE_OPTIONS}
        inputs = start.hashes() | {"cluster": None if self.cluster is None else "any"}
        folder = os.fspath(self.checkpoint)
        store = Checkpoint(folder, self.checkpoint_every, {"model": self.kind} | fixed, inputs, progress)
        with store.held(self.resume):
            for name in sorted(fixed.keys() - store.options.keys()):  # An earlier release did not have these.
                if fixed[name] != self._options[name].default:
                    raise OptionError(name, f"was not set in the run of the checkpoint in {folder}; leave it out")
            self._set_options({name: value for name, value in store.options.items() if name in fixed})
            yield RunCheckpoint(store)

    def _call_back(self, callback: Callable[[Self], object], so_far: TrainedEmbeddings) -> bool:
        before = self._fitted
        self._keep(so_far)
        try:
            answer = callback(self)
        finally:
            # A run that fails later must not leave its weights behind as a model.
            self._fitted = before
        return answer is True or answer is np.True_

    def _set_options(self, values: dict[str, Any]) -> None:
        for name, value in values.items():
            setattr(self, name, value)
