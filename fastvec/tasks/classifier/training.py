"""Training the default classifier: choosing its features and its shape, and stopping on a development set."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fastvec._native.classifier import NO_ROW
from fastvec._runtime.arrays import fill_uniform, padded_width, padded_zeros, row_blocks
from fastvec._runtime.threads import on_threads
from fastvec.errors import InputError
from fastvec.tasks.classifier.examples import Examples, Numbers
from fastvec.tasks.classifier.features import FeatureRule, Features
from fastvec.tasks.classifier.network import Network, padded
from fastvec.tasks.classifier.optimizer import Optimizer
from fastvec.text.normalize import lower_case
from fastvec.training.convergence import diverged
from fastvec.training.progress import Progress
from fastvec.vectors.pretrained import KEPT_VECTORS
from fastvec.vectors.search import Matrix, centred_directions
from fastvec.vectors.vectors import Vectors

MOST_SOFTMAX_LABELS = 4096  # Beyond this, scoring every label is too slow.
MOST_WEIGHTS = 1 << 26  # The rarest features are left out to stay below this.
MIN_COUNT = 2  # the texts that must have a feature
SMALL_SET = 2000  # With so few texts, one is enough.
RATE = 0.4
INITIAL_ACCUMULATOR = 0.1  # of AdaGrad
DROPOUT = 0.4
HALF_WEIGHT_RANK = 50  # of a pretrained vector

HELD_OUT = 0.1, 5000  # the share, and the most
FEWEST_HELD_OUT = 150
UNCHECKED_EPOCHS = 20  # with too few texts to hold any out
MOST_EPOCHS = 50
LEAST_GAIN = 0.002
CHANCE_LOSS = 6.0  # With very many labels the loss stays above this for some epochs, and then falls.
RANKED = 16  # The development loss is that among a text's best labels.
INVERSE_TEMPERATURES = np.geomspace(0.25, 4, 25)


@dataclass
class Trainer:
    """The model's options, as `Classifier` explains them."""

    rule: FeatureRule
    dim: int
    loss: str | None
    epochs: int | None
    rate: float | None
    dropout: float | None
    threads: int
    seed: int
    progress: Progress

    def train(self, examples: Examples, dev: Examples | None, vectors: Vectors | None) -> tuple[Network, list[float]]:
        """Without `dev` or `epochs`, a first run on most of the texts finds the number of epochs for a second."""
        labels = len(examples.labels)
        loss = self.loss or ("hs" if labels > MOST_SOFTMAX_LABELS else "ova" if examples.multilabel else "softmax")
        is_direct = labels <= self.dim and loss in ("softmax", "ova")
        dim = labels if is_direct else self.dim
        features = self._choose_features(examples, MOST_WEIGHTS // padded_width(dim), vectors)
        self.progress.note(f"{len(examples):,} texts, {labels:,} labels, {features.featurizer.rows:,} features")
        new_network = partial(self._new_network, features, examples, loss, dim, is_direct)
        dropout = DROPOUT if self.dropout is None else self.dropout
        optimizer = Optimizer(self.rate or RATE, self.threads, self.seed, self.progress, INITIAL_ACCUMULATOR, dropout)
        epochs, inverse_temperature = self.epochs or UNCHECKED_EPOCHS, 1.0
        count = 0 if dev or self.epochs else min(round(HELD_OUT[0] * len(examples)), HELD_OUT[1])
        if count >= FEWEST_HELD_OUT:
            held_out = np.sort(np.random.default_rng(self.seed).choice(len(examples), count, replace=False))
            self.progress.note(f"holding out {count:,} texts, to find the number of epochs")
            losses, inverse_temperature = self._until_best(
                new_network(), examples, replace(optimizer, held_out=held_out), None
            )
            epochs = len(losses)
            self.progress.note("training on all the texts")
        network = new_network()
        if dev:
            losses, inverse_temperature = self._until_best(network, examples, optimizer, dev)
        else:
            losses = optimizer.run(network, examples, epochs)
        return _finished(network, inverse_temperature), losses

    def _choose_features(self, examples: Examples, most: int, vectors: Vectors | None) -> Features:
        counts = np.zeros(self.rule.buckets, np.uint32)
        count = partial(Features(self.rule).featurizer.count, examples.text, counts=counts)
        on_threads(lambda chosen: count(examples.task(chosen).spans), examples.in_order(), self.threads)
        kept = np.flatnonzero(counts >= (MIN_COUNT if len(examples) > SMALL_SET else 1))
        if not len(kept):
            raise InputError("the texts are empty, or have nothing in common; check the column of the text")
        if len(kept) > most:
            kept = np.sort(kept[np.argsort(counts[kept], kind="stable")[-most:]])
        idf = np.log((1 + len(examples)) / (1 + np.minimum(counts[kept], len(examples)))) + 1
        words, matrix = _pretrained(vectors, self.rule) if vectors else ([], None)
        idf = np.append(np.ones(0 if matrix is None else matrix.shape[1]), idf).astype(np.float16).astype(np.float32)
        return Features(self.rule, words, [], kept.astype(np.uint32), idf, matrix)

    def _new_network(self, features: Features, examples: Examples, loss: str, dim: int, is_direct: bool) -> Network:
        """The bias gives each label its share of the texts."""
        labels, shares = examples.labels, (examples.counts + 0.5) / (len(examples) + 1)
        outputs = None if is_direct else padded_zeros(len(labels), dim)
        if outputs is not None:
            fill_uniform(outputs[:, :dim], math.sqrt(3 / dim), np.random.default_rng(self.seed))
        bias = np.log(shares / (1 - shares) if loss == "ova" else shares).astype(np.float32)
        inputs = padded_zeros(features.featurizer.rows, dim)
        return Network(features, labels, examples.counts, loss, dim, inputs, outputs, bias, examples.multilabel)

    def _until_best(
        self, network: Network, examples: Examples, optimizer: Optimizer, dev: Examples | None
    ) -> tuple[list[float], float]:
        """Returns the training losses, and the inverse temperature that gives the best probabilities."""
        checked: list[tuple[float, float]] = []

        def assess() -> str:
            chosen = np.arange(len(dev)) if dev else optimizer.held_out
            loss, inverse_temperature, accuracy = _assess(network, dev or examples, chosen, self.threads)
            checked.append((loss, inverse_temperature))
            return f", dev loss {loss:.4f}, accuracy {accuracy:.2f}"

        def should_stop() -> bool:
            if checked[-1][0] > CHANCE_LOSS and len(checked) < UNCHECKED_EPOCHS:
                return False
            return len(checked) > 1 and checked[-1][0] > (1 - LEAST_GAIN) * checked[-2][0] - 1e-3

        losses = optimizer.run(network, examples, self.epochs or MOST_EPOCHS, assess, should_stop)
        return losses, checked[-1][1]


def _assess(network: Network, dev: Examples, chosen: Numbers, threads: int) -> tuple[float, float, float]:
    """The loss at the best inverse temperature, that inverse temperature, and the accuracy.

    A model grows too sure of itself long before it ranks worse, so its plain loss would stop it too early.
    """

    def ranked(part: Numbers) -> tuple[Matrix, Matrix]:
        task = dev.task(part)
        best = network.kernel.predict(dev.text, task.spans, min(RANKED, len(network.labels)), 0)
        owners = np.arange(len(best)).repeat(np.diff(task.label_spans).ravel())
        is_right = np.isin(np.arange(len(best))[:, None] << 32 | best["row"], owners << 32 | task.labels)
        return best["weight"], is_right & (best["row"] != NO_ROW)

    parts = on_threads(ranked, np.array_split(chosen, 1 + len(chosen) // 256), threads)
    probabilities, is_right = (np.concatenate(each) for each in zip(*parts, strict=True))
    if not len(is_right):
        raise InputError("the development set has no label of the training set")
    if not np.isfinite(probabilities).all():
        raise diverged("a weight stopped being finite")
    probabilities = probabilities.astype(float).clip(1e-9, 1 - 1e-7)
    odds = probabilities / (1 - probabilities) if network.loss == "ova" else probabilities
    losses = []
    for inverse_temperature in INVERSE_TEMPERATURES:
        scaled = odds**inverse_temperature
        shares = scaled / scaled.sum(axis=1, keepdims=True)
        losses.append(float(-np.log(1e-3 + (shares * is_right).sum(axis=1) * 0.999).mean()))
    best = int(np.argmin(losses))
    return losses[best], float(INVERSE_TEMPERATURES[best]), 100 * float(is_right[:, 0].mean())


def _pretrained(vectors: Vectors, rule: FeatureRule) -> tuple[list[str], Matrix]:
    """A frequent word says little, and a vector file's order tells how frequent each is."""
    keys = vectors.with_string_keys().keys[:KEPT_VECTORS]
    rows = {lower_case(key) if rule.lowercase else key: row for row, key in reversed(list(enumerate(keys))) if key}
    rows = dict(sorted(rows.items(), key=lambda entry: entry[1]))
    ranks = np.arange(1, len(rows) + 1, dtype=np.float32)[:, None]
    matrix = centred_directions(vectors[[vectors.keys[row] for row in rows.values()]])
    return list(rows), np.ascontiguousarray(matrix * ranks / (ranks + HALF_WEIGHT_RANK))


def _finished(network: Network, inverse_temperature: float) -> Network:
    """Each pretrained word gets a row of its own, so the model needs no vectors. Rounding is that of the file."""
    features, inputs = network.features, network.inputs
    if features.vectors is not None and features.idf is not None:
        dim = features.vectors.shape[1]
        inputs = padded(np.concatenate([features.vectors @ inputs[:dim], inputs[dim:]]))
        idf = np.append(np.ones(len(features.words), np.float32), features.idf[dim:])
        features = replace(features, idf=idf, vectors=None)
    inverse_temperature = inverse_temperature if network.loss == "softmax" else 1.0
    for block in row_blocks(*inputs.shape):
        if not np.abs(inputs[block]).max() * inverse_temperature < np.finfo(np.float16).max:
            raise diverged("a weight grew too large")
        inputs[block] = (inputs[block] * inverse_temperature).astype(np.float16)
    return replace(network, features=features, inputs=inputs, bias=network.bias * np.float32(inverse_temperature))
