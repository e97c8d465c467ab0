"""What the task models share: their options, and the way from any input to predictions."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np

from fastvec._runtime.hardware import THREADS, thread_count
from fastvec._runtime.options import Values, integer, integers, option, positive_floats, variant
from fastvec.errors import InputError, OptionError
from fastvec.formats.examples import warn_if_file
from fastvec.io.read import ENCODING, ERRORS, FilePath, display_name, plain_texts, stream_raw_text
from fastvec.nn.trainer import TrainConfig, Training
from fastvec.tasks.stored import Fitted, SupervisedModel
from fastvec.training.model import EPOCHS, RATE, SEED
from fastvec.training.progress import Progress

Result = TypeVar("Result")


def _check_folds(option: str, folds: object) -> int:
    if (count := integer(option, folds, 0, 100)) == 1:
        raise OptionError(option, "must be at least 2, or 0 for no jackknifing, not 1")
    return count


FOLDS = Values(_check_folds, "0, or 2 to 100", "N", int)


class TaskModel(SupervisedModel[Fitted], Generic[Fitted, Result]):
    """A subclass gives `fit`, `evaluate`, and predictions for a stream of text and for a list."""

    epochs: int | None = variant(EPOCHS, note="more for little data")
    batch: int | None = option(None, integers(1, 1 << 16), "examples in a minibatch", "fewer for little data")
    dropout: float | None = option(None, positive_floats(zero=True, below=1), "dropout rate")
    rate: float | None = variant(RATE, help="AdaGrad's learning rate")
    threads: int = THREADS
    seed: int = SEED
    encoding: str = ENCODING
    errors: str = ERRORS

    _takes_any_text: ClassVar[bool] = True  # Otherwise the model itself refuses a file's name.

    def predict(self, inputs: str | os.PathLike[str] | Iterable[Any], **settings: Any) -> list[Result]:
        """Predicts for a list of inputs, a `Path`, or a string, which stands for a file's text.

        Args:
            inputs: the class says what an input is.
            settings: those that the class lists, such as a parser's `beam`.

        Returns:
            A result for each input. A blank one keeps its place.

        Example:
            >>> parser = fastvec.load("en.safetensors")
            >>> [sentence.words for sentence in parser.predict([["Dogs", "bark"]], beam=4)]
            [['Dogs', 'bark']]
        """
        return list(map(self._answer, chain.from_iterable(self._batches(inputs, **settings))))

    def predict_file(self, path: FilePath, **settings: Any) -> Iterator[Result]:
        """Predicts for a file of any size, in constant memory.

        Args:
            path: a file, a URL, or "-" for standard input.
            settings: as for `predict_batches`.

        Returns:
            The results, one by one.

        Example:
            >>> parser = fastvec.load("en.safetensors")
            >>> len(list(parser.predict_file("sentences.txt", format="lines")))
            2
        """
        return map(self._answer, chain.from_iterable(self.predict_batches(path, **settings)))

    def predict_batches(
        self, path: FilePath, *, encoding: str = "utf-8", errors: str = "strict", **settings: Any
    ) -> Iterator[list[Any]]:
        """Predicts for a file or a pipe, and gives each batch of results as soon as its text has arrived.

        Args:
            path: a file, a URL, or "-" for standard input.
            encoding, errors: how it is decoded, as in `open`.
            settings: those that the class lists, such as the input's `format`.

        Returns:
            Lists of results, with everything that the `predict` command writes.

        Example:
            >>> parser = fastvec.load("en.safetensors")
            >>> sum(map(len, parser.predict_batches("sentences.txt", format="lines")))
            2
        """
        return self._predict_path(path, encoding, errors, **settings)

    def _predict_path(
        self, path: FilePath, encoding: str, errors: str, *settings: Any, **named: Any
    ) -> Iterator[list[Any]]:
        """A model that reads tables gives this. One that reads text gives `_predict_text`."""
        return self._predict_raw(display_name(path), stream_raw_text(path, encoding, errors), *settings, **named)

    def _predict_raw(self, name: str, texts: Iterator[str], *settings: Any, **named: Any) -> Iterator[list[Any]]:
        """A model that gives offsets into the text needs its own line ends, and so gives this."""
        return self._predict_text(name, plain_texts(texts), *settings, **named)

    def _predict_text(self, name: str, texts: Iterator[str], *settings: Any, **named: Any) -> Iterator[list[Any]]:
        """The results for a file's text, which arrives in blocks."""
        raise NotImplementedError

    @abstractmethod
    def _predict_list(self, inputs: Iterable[Any], *settings: Any, **named: Any) -> list[Any]:
        """The results for inputs in memory."""

    def _answer(self, result: Any) -> Result:
        """What `predict` gives of a result."""
        return cast(Result, result)

    def _batches(self, inputs: str | os.PathLike[str] | Iterable[Any], **settings: Any) -> Iterable[list[Any]]:
        if isinstance(inputs, os.PathLike):
            return self.predict_batches(inputs, **settings)
        if isinstance(inputs, str):
            if self._takes_any_text:
                warn_if_file(inputs, stacklevel=4)
            return self._predict_raw("the text", iter([inputs]), **settings)
        if isinstance(inputs, bytes) or not isinstance(inputs, Iterable):
            raise InputError("pass a string, a Path, or a list of strings or of lists of words")
        return [self._predict_list(inputs, **settings)]

    @property
    def _threads(self) -> int:
        return thread_count(self.threads)

    def _training(self, progress: bool) -> Training:
        self._check_options()
        return Training(self._threads, Progress(progress), np.random.default_rng(self.seed))

    def _train_config(self, defaults: TrainConfig) -> TrainConfig:
        """The defaults, with the options that the user set in their place."""
        given = {name: getattr(self, name) for name in ("epochs", "batch", "dropout", "rate")}
        return replace(defaults, **{name: value for name, value in given.items() if value is not None})
