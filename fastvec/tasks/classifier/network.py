"""A trained classifier's weights and its predictions. fv_classifier has the equations."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastvec._native.classifier import NO_ROW, ClassifierKernel
from fastvec._runtime.arrays import padded_width, padded_zeros
from fastvec._runtime.hardware import instruction_set, thread_count
from fastvec._runtime.options import boolean, choice
from fastvec._runtime.threads import map_in_order, on_threads
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile, State
from fastvec.io.read import STDIN, FilePath
from fastvec.tasks.classifier.features import Features, line_spans
from fastvec.vectors.fasttext_model import LOSSES
from fastvec.vectors.search import Matrix

Ranking = NDArray[np.void]  # For each text its best labels as `row`, or NO_ROW, and their probabilities as `weight`.
Batch = TypeVar("Batch")
Result = TypeVar("Result")

MOST_CHOSEN = 100  # the labels of one text, if the model chooses how many
_LEAST_SHARED_BYTES = 1 << 14


def padded(matrix: NDArray[Any]) -> Matrix:
    rows = padded_zeros(*matrix.shape)
    rows[:, : matrix.shape[1]] = matrix
    return rows


@dataclass(eq=False)
class Network:
    """The labels go by falling count. Only the `inputs` of a mapped file lack their padding."""

    features: Features
    labels: list[Any]
    counts: NDArray[np.int64]
    loss: str
    dim: int
    inputs: Matrix
    outputs: Matrix | None
    bias: Matrix
    multilabel: bool = False

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "kernel"}

    @cached_property
    def children(self) -> NDArray[np.uint32]:
        """Huffman's tree, with fastText's choice among equal counts, since its files do not hold the tree."""
        counts = self.counts.tolist()
        children: list[int] = []
        leaf, node = len(counts) - 1, len(counts)
        while len(children) < 2 * len(self.labels) - 2:
            if leaf >= 0 and (node == len(counts) or counts[leaf] < counts[node]):
                children.append(leaf)
                leaf -= 1
            else:
                children.append(node)
                node += 1
            if len(children) % 2 == 0:
                counts.append(counts[children[-1]] + counts[children[-2]])
        return np.array(children, np.uint32)

    @cached_property
    def kernel(self) -> ClassifierKernel:
        bias = np.zeros(padded_width(len(self.labels)), np.float32)
        bias[: len(self.labels)] = self.bias
        return ClassifierKernel(
            instruction_set(),
            self.features.featurizer,
            self.inputs,
            self.dim,
            self.outputs,
            bias,
            len(self.labels),
            LOSSES[self.loss],
            children=self.children if self.loss == "hs" else None,
            as_fasttext=not self.features.rule.tfidf,
        )

    def check(self) -> None:
        """Raises ValueError unless the parts fit, which making the kernel tests."""
        _ = self.kernel

    def rank(self, text: bytes, topn: int, threshold: float = 0.0, threads: int = 1) -> Ranking:
        """For each line. Only a long text is worth counting the cores for, and sharing among `threads`."""
        text = self.features.rule.spelled(text)
        predict = partial(self.kernel.predict, text, topn=min(topn, len(self.labels)), threshold=threshold)
        spans = line_spans(text)
        if len(text) > _LEAST_SHARED_BYTES and (threads := thread_count(threads)) > 1:
            best = np.concatenate(on_threads(predict, np.array_split(spans, threads), threads))
        else:
            best = predict(spans)
        if not np.isfinite(best["weight"]).all():
            raise InputError("the model is damaged: it holds a number that is not finite")
        return best

    def choose(self, text: bytes, topn: int | None, threshold: float, threads: int = 1) -> Ranking:
        """Without `topn`, the best label, and if a text may have several, the others over a half."""
        if topn is not None or not self.multilabel:
            return self.rank(text, topn or 1, threshold, threads)
        best = self.rank(text, MOST_CHOSEN, threshold, threads)
        best["row"][:, 1:][best["weight"][:, 1:] < 0.5] = NO_ROW
        return best[:, : max(int((best["row"] != NO_ROW).sum(axis=1).max(initial=0)), 1)]

    def hidden(self, line: bytes) -> Matrix:
        features = self.features.featurizer.features(self.features.rule.spelled(line))
        return np.asarray(features["weight"] @ self.inputs[features["row"], : self.dim])

    def word_weights(self, text: str, label: int) -> dict[str, float]:
        """What each word adds to the label's lead over the mean label. Words that share a feature share its part."""

        def features_of(words: str, end: bytes = b"") -> NDArray[np.void]:
            return self.features.featurizer.features(self.features.rule.spelled(words.encode("utf-8", "replace")) + end)

        whole = features_of(text, b"\n")
        parts = whole["weight"] * (self.inputs[whole["row"], : self.dim] @ self._direction(label))
        by_row = Counter[int]()
        for row, part in zip(whole["row"].tolist(), parts.tolist(), strict=True):
            by_row[row] += part
        words = text.split()
        rows = {word: set(features_of(word)["row"].tolist()) for word in words}
        alone = {word: set(own) for word, own in rows.items()}
        for first, second in set(pairwise(words)):
            joint = set(features_of(f"{first} {second}")["row"].tolist()) - alone[first] - alone[second]
            rows[first] |= joint
            rows[second] |= joint
        owners = Counter(row for own in rows.values() for row in own)
        return {word: float(sum(by_row[row] / owners[row] for row in own)) for word, own in rows.items()}

    def _direction(self, label: int) -> Matrix:
        outputs = np.eye(self.dim, dtype=np.float32) if self.outputs is None else self.outputs[:, : self.dim]
        if self.loss != "hs":
            return np.asarray(outputs[label] - (outputs.mean(axis=0) if self.loss == "softmax" else 0))
        direction, parents = np.zeros(self.dim, np.float32), np.argsort(self.children)
        while label < len(parents):
            node, branch = divmod(int(parents[label]), 2)
            direction += outputs[node] if branch else -outputs[node]
            label = len(self.labels) + node
        return direction

    def to_state(self) -> State:
        """Our own inputs were rounded to float16 in training."""
        dtype = np.float16 if self.features.rule.tfidf else np.float32
        arrays = {"inputs": self.inputs[:, : self.dim].astype(dtype), "bias": self.bias, "label_counts": self.counts}
        arrays |= {} if self.outputs is None else {"outputs": self.outputs[:, : self.dim]}
        details = {"labels": self.labels, "loss": self.loss, "multilabel": self.multilabel}
        return State(arrays, details) | self.features.to_state()

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        features, labels = Features.from_state(file), list(file.details["labels"])
        if not all(isinstance(label, str | int | float) for label in labels):
            raise ValueError("a label is neither a string nor a number")
        dtype = np.float16 if features.rule.tfidf else np.float32
        inputs = file.array("inputs", dtype, features.featurizer.rows, None, mapped=True)
        dim = inputs.shape[1]
        network = cls(
            features,
            labels,
            file.array("label_counts", np.int64, len(labels)),
            choice("loss", file.details["loss"], LOSSES),
            dim,
            padded(inputs) if features.rule.tfidf else inputs,
            padded(file.array("outputs", np.float32, len(labels), dim)) if file.has("outputs") else None,
            file.array("bias", np.float32, len(labels)),
            boolean("multilabel", file.details["multilabel"]),
        )
        network.check()
        return network


def ranked_pairs(labels: list[Any], best: Ranking) -> list[list[tuple[Any, float]]]:
    return [
        [(labels[row], probability) for probability, row in zip(*pair, strict=True) if row != NO_ROW]
        for pair in zip(best["weight"].tolist(), best["row"].tolist(), strict=True)
    ]


def is_pipe(path: FilePath) -> bool:
    return path == STDIN or (os.path.exists(path) and not os.path.isfile(path))


def map_batches(
    work: Callable[[Batch, int], Result], batches: Iterable[Batch], threads: int, *, promptly: bool = False
) -> Iterator[Result]:
    """Gives each thread a batch. A program may wait for each answer, so `promptly` they all share one instead."""
    if promptly:
        yield from (work(batch, threads) for batch in batches)
        return
    with closing(map_in_order(lambda batch: work(batch, 1), batches, threads)) as results:
        yield from results
