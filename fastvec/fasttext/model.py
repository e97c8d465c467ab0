"""A model with the methods of fastText's."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.subwords import hash_bytes
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.keys import index_keys
from fastvec._runtime.options import MAX_DIM, integer, positive_float
from fastvec.errors import InputError, OptionError
from fastvec.fasttext.arguments import arguments_of, optimizer_of
from fastvec.fasttext.meter import Meter
from fastvec.formats.label_lines import LABEL_PREFIX, Labelled, as_lines
from fastvec.formats.labelled import LabelledReader
from fastvec.io.decoding import Decoding
from fastvec.io.read import FilePath, display_name
from fastvec.tasks.classifier import fasttext
from fastvec.tasks.classifier.examples import Examples
from fastvec.tasks.classifier.network import Network, Ranking, map_batches, padded, ranked_pairs
from fastvec.vectors.fasttext_file import load_fasttext, write_fasttext
from fastvec.vectors.fasttext_model import ComposedMatrix, FastTextModel
from fastvec.vectors.product_quantizer import ProductQuantized
from fastvec.vectors.search import Matrix, unit_rows
from fastvec.vectors.stores import Store, expanded
from fastvec.vectors.subwords import LINE_END
from fastvec.vectors.vectors import Vectors

Neighbours = list[tuple[float, str]]

_TOKEN = re.compile("[^ \t\n\r\v\f\0]+|\n")


def tokenize(text: str) -> list[str]:
    """The words of a text, with </s> for each line feed."""
    return [LINE_END if token == "\n" else token for token in _TOKEN.findall(text)]


def load_model(path: FilePath) -> "FastText":
    """Opens a .bin or .ftz file."""
    return FastText(load_fasttext(path), name=display_name(path))


def labelled_lines(path: FilePath, prefix: str) -> Iterator[Labelled]:
    return LabelledReader(Decoding(errors="surrogateescape")).of_file(path, prefix)


class FastText:
    """Its options are attributes. A word keeps bytes that are not UTF-8, whatever `on_unicode_error` says."""

    def __init__(
        self, model: FastTextModel, arguments: Mapping[str, Any] | None = None, name: str = "the model", **ready: Any
    ) -> None:
        self._model = model
        self._name = name
        self._arguments = SimpleNamespace(**arguments or arguments_of(model.options))
        vars(self).update(vars(self._arguments) | ready)

    def __getitem__(self, word: str) -> Matrix:
        return self.get_word_vector(word)

    def __contains__(self, word: str) -> bool:
        return 0 <= self.get_word_id(word) < len(self.words)

    @property
    def words(self) -> list[str]:
        return self._model.words

    @property
    def labels(self) -> list[str]:
        return self._model.labels if self._model.is_supervised else self.words

    def get_words(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        return (list(self.words), self._model.counts[: len(self.words)].copy()) if include_freq else list(self.words)

    def get_labels(self, include_freq: bool = False, on_unicode_error: str = "strict") -> Any:
        if not self._model.is_supervised:
            return self.get_words(include_freq)
        return (list(self.labels), self._model.counts[len(self.words) :].copy()) if include_freq else list(self.labels)

    def get_dimension(self) -> int:
        return self._model.options.dim

    def is_quantized(self) -> bool:
        return isinstance(self._model.inputs, ProductQuantized)

    def get_word_id(self, word: str) -> int:
        return self._ids.get(word, -1)

    def get_label_id(self, label: str) -> int:
        return self._ids[label] - len(self.words) if label in self._ids else -1

    def get_subword_id(self, subword: str) -> int:
        if not self._model.options.buckets:
            raise InputError(f"{self._name} has no subwords")
        return len(self.words) + hash_bytes(subword.encode("utf-8", "surrogateescape")) % self._model.options.buckets

    def get_subwords(self, word: str, on_unicode_error: str = "strict") -> tuple[list[str], NDArray[np.int64]]:
        """The word itself if it is known, and its n-grams, with their input rows."""
        rows, marked = self._model.ngram_rows([word])[0], f"<{word}>"
        low, high = max(self._model.options.min_n, 1), self._model.options.max_n
        ngrams = (marked[at : at + n] for at in range(len(marked)) for n in range(low, min(high, len(marked) - at) + 1))
        inner = [ngram for ngram in ngrams if ngram not in ("<", ">")]
        found = [(word, self._ids[word])] if word in self else []
        found += [(ngram, row) for ngram, row in zip(inner, rows.tolist(), strict=False) if row >= 0]
        return [ngram for ngram, _ in found], np.array([row for _, row in found], np.int64)

    def get_input_vector(self, ind: int) -> Matrix:
        return np.array(self._model.inputs[integer("ind", ind, 0, len(self._model.inputs) - 1)])

    def get_input_matrix(self) -> Matrix:
        return self._whole(self._model.inputs)

    def get_output_matrix(self) -> Matrix:
        return self._whole(self._model.outputs)

    def set_matrices(self, input_matrix: Any, output_matrix: Any) -> None:
        inputs, outputs = np.array(input_matrix, np.float32), np.array(output_matrix, np.float32)
        dim = inputs.shape[-1]
        if (inputs.shape, outputs.shape) != ((len(self._model.inputs), dim), (len(self._model.outputs), dim)):
            raise InputError("the matrices must have the rows of the model's, and one dimension")
        self._change(
            replace(self._model, options=self._model.options._replace(dim=dim), inputs=inputs, outputs=outputs)
        )

    def get_word_vector(self, word: str) -> Matrix:
        return np.asarray(self.get_word_vectors([word])[0])

    def get_word_vectors(self, words: list[str]) -> Matrix:
        """Many at once, which fastText lacks."""
        rows = np.array([self._ids[word] if word in self else -1 for word in words], np.int64)
        return self._model.vectors_of(words, rows)

    def get_sentence_vector(self, text: str) -> Matrix:
        """In a classifier the mean of the text's rows, and otherwise that of its words' unit vectors."""
        (line,) = _single_lines([text])
        if self._model.is_supervised:
            return self._network.hidden(as_lines([line]))
        units = unit_rows(self.get_word_vectors(tokenize(line)))
        return np.asarray(units.sum(axis=0) / np.float32(max(units.any(axis=1).sum(), 1)))

    def get_nearest_neighbors(self, word: str, k: int = 10, on_unicode_error: str = "strict") -> Neighbours:
        return self._nearest([word], [1], k)

    def get_analogies(
        self,
        wordA: str,
        wordB: str,
        wordC: str,
        k: int = 10,
        on_unicode_error: str = "strict",
    ) -> Neighbours:
        """The words nearest to A - B + C."""
        return self._nearest([wordA, wordB, wordC], [1, -1, 1], k)

    def get_line(self, text: str | list[str], on_unicode_error: str = "strict") -> Any:
        """The words and the known labels of a line, or the lists of those of several."""
        lines = [tokenize(f"{line}\n") for line in _single_lines(text if isinstance(text, list) else [text])]
        labels = [[token for token in line if self.get_label_id(token) >= 0] for line in lines]
        words = [[token for token in line if not token.startswith(self._prefix)] for line in lines]
        return (words, labels) if isinstance(text, list) else (words[0], labels[0])

    def predict(
        self, text: str | list[str], k: int = 1, threshold: float = 0.0, on_unicode_error: str = "strict"
    ) -> Any:
        """The `k` best labels, or all for -1, and their probabilities. For a list of texts, lists of those."""
        lines = as_lines(_single_lines(text if isinstance(text, list) else [text]))
        found = ranked_pairs(self.labels, self._rank(lines, k, threshold, threads=-1))
        if not isinstance(text, list):
            return tuple(label for label, _ in found[0]), np.array([share for _, share in found[0]])
        labels = [[label for label, _ in pairs] for pairs in found]
        return labels, [np.array([share for _, share in pairs], np.float32) for pairs in found]

    def test(self, path: FilePath, k: int = 1, threshold: float = 0.0) -> tuple[int, float, float]:
        """The number of lines, and the precision and recall at `k`."""
        return self._meter(path, k, threshold).totals()

    def test_label(self, path: FilePath, k: int = 1, threshold: float = 0.0) -> dict[str, dict[str, float]]:
        return self._meter(path, k, threshold).by_label()

    def get_meter(self, path: FilePath, k: int = -1) -> Meter:
        return self._meter(path, k, 0, keep_scores=True)

    def save_model(self, path: FilePath) -> None:
        write_fasttext(path, self._model)

    def quantize(
        self,
        input: FilePath | None = None,
        qout: bool = False,
        cutoff: int = 0,
        retrain: bool = False,
        epoch: int | None = None,
        lr: float | None = None,
        thread: int | None = None,
        verbose: int | None = None,
        dsub: int = 2,
        qnorm: bool = False,
    ) -> None:
        """Keeps the `cutoff` longest rows, may train those again, and stores each `dsub` numbers in a byte."""
        model, dsub = self._model, integer("dsub", dsub, 1, MAX_DIM)
        if not model.is_supervised or self.is_quantized():
            raise InputError(f"{self._name} cannot be quantized: it is not a classifier, or it is so already")
        if retrain and not input:
            raise OptionError("input", "must name the training file, to retrain")
        if 0 < integer("cutoff", cutoff, 0) < len(model.inputs):
            model = fasttext.pruned(model, cutoff)
            if retrain and input:
                given = {"lr": lr and positive_float("lr", lr), "thread": thread, "verbose": verbose}
                changes = {name: value for name, value in given.items() if value is not None}
                optimizer = optimizer_of(SimpleNamespace(**vars(self._arguments) | changes))
                examples = Examples.spool(labelled_lines(input, self._prefix), display_name(input))
                examples.renumber(model.labels)
                options = model.options._replace(epochs=integer("epoch", epoch or model.options.epochs, 1, 2**31 - 1))
                inputs = padded(expanded(model.inputs))
                model, _ = fasttext.train_further(
                    self._name, replace(model, options=options), inputs, examples, optimizer
                )
        outputs = ProductQuantized.of(model.outputs, 2, norms=qnorm) if qout else model.outputs
        self._change(replace(model, inputs=ProductQuantized.of(model.inputs, dsub, norms=qnorm), outputs=outputs))

    @cached_property
    def _network(self) -> Network:
        return fasttext.network_of(self._name, self._model)

    @cached_property
    def _vectors(self) -> Vectors:
        return Vectors._unchecked(self.words, ComposedMatrix(self._model, len(self.words)))

    @cached_property
    def _ids(self) -> dict[str, int]:
        return index_keys(self._model.words + self._model.labels)

    @cached_property
    def _prefix(self) -> str:
        """A file does not hold it."""
        common = os.path.commonprefix(self._model.labels)  # noqa: RUF071
        return str(self._arguments.label if common.startswith(self._arguments.label) else common or LABEL_PREFIX)

    def _change(self, model: FastTextModel) -> None:
        self._model = model
        for name in ("_network", "_vectors", "_ids"):
            vars(self).pop(name, None)

    def _whole(self, matrix: Store) -> Matrix:
        if self.is_quantized():
            raise InputError(f"{self._name} is quantized, and so has no whole matrix")
        return np.array(matrix) if isinstance(matrix, np.ndarray) else matrix.expanded()

    def _rank(self, lines: bytes, k: int, threshold: float, threads: int) -> Ranking:
        return self._network.rank(lines, len(self.labels) if k == -1 else integer("k", k, 1), threshold, threads)

    def _meter(self, path: FilePath, k: int, threshold: float, keep_scores: bool = False) -> Meter:
        def ranked(batch: Labelled, threads: int) -> tuple[Labelled, Ranking]:
            return batch, self._rank(batch.text, k, threshold, threads)

        labels = self._network.labels
        return Meter(labels, map_batches(ranked, labelled_lines(path, self._prefix), usable_cores()), keep_scores)

    def _nearest(self, words: list[str], signs: list[int], k: int) -> Neighbours:
        query = np.array(signs, np.float32) @ unit_rows(self.get_word_vectors(words))
        cosines = self._vectors.cosines(query)
        best = np.argsort(-cosines, kind="stable")[: integer("k", k, 1) + len(words)].tolist()
        return [(float(cosines[row]), self.words[row]) for row in best if self.words[row] not in words][:k]


def _single_lines(texts: Iterable[str]) -> list[str]:
    lines = list(texts)
    if not all(isinstance(line, str) and "\n" not in line for line in lines):
        raise InputError("each text must be a string of one line; remove its line feeds")
    return lines
