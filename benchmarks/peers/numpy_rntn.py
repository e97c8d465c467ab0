"""The RNTN in NumPy, as fast as NumPy goes: float32, with the nodes of equal height in one matrix product."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastvec.formats.sst import Constituents
from fastvec.nn.dropout import WordDropout
from fastvec.nn.parameters import Matrix
from fastvec.nn.trainer import TrainConfig
from fastvec.nn.trees import UNKNOWN_WORD, TreeNetwork

Nodes = NDArray[np.int64]


class Batch:
    """The nodes of some trees by rising height."""

    def __init__(self, data: "Data", trees: Nodes) -> None:
        starts = data.trees.starts
        nodes = np.concatenate([np.arange(starts[tree], starts[tree + 1]) for tree in trees])
        order = np.argsort(data.heights[nodes], kind="stable")
        self.nodes, self.rows = nodes[order], np.argsort(order)
        bounds = np.cumsum(np.bincount(data.heights[nodes])).tolist()
        self.leaves, self.levels = bounds[0], [slice(*pair) for pair in pairwise(bounds)]
        self.children = self.rows[order[:, None] - data.child_offsets[self.nodes]]


class Data:
    def __init__(self, trees: Constituents, words: NDArray[np.uint32]) -> None:
        self.trees, self.words = trees, words
        self.child_offsets = np.zeros((len(words), 2), np.int64)
        self.child_offsets[trees.inner] = np.column_stack([trees.inner - trees.lefts, np.ones_like(trees.inner)])
        heights = [0] * len(words)
        for node, left in zip(trees.inner.tolist(), trees.lefts.tolist(), strict=True):
            heights[node] = max(heights[left], heights[node - 1]) + 1
        self.heights = np.array(heights)


class NumpyRNTN:
    """Starts from a fastvec network's weights. The tensor is kept symmetric, so the backward pass reuses V z."""

    def __init__(self, network: TreeNetwork) -> None:
        matrices, self.dim = network.parameters.matrices(), network.design.dim
        size, compose = 2 * self.dim, matrices["compose"]
        offset, first = np.divmod(np.arange((self.dim + 1) * size), size)
        tensor = np.zeros((size, self.dim, size), np.float32)
        tensor[first, :, (first + offset) % size] = compose[:, : -size - 1].T
        self.weights = {
            "tensor": (tensor + tensor.transpose(2, 1, 0)).reshape(size, -1) / 2,
            "linear": compose[:, -size - 1 : -1].T.copy(),
            "bias": compose[:, -1].copy(),
            **{name: matrices[name].copy() for name in ("classify", "classify.bias", "table.words")},
        }

    def predict(self, data: Data, together: int) -> Matrix:
        trees, found = np.arange(len(data.trees.roots)), []
        for start in range(0, len(trees), together):
            batch = Batch(data, trees[start : start + together])
            states, _ = self._forward(batch, self.weights["table.words"][data.words[batch.nodes[: batch.leaves]]])
            found.append(self._softmax(states)[batch.rows])
        return np.concatenate(found)

    def train(self, data: Data, node_weights: Matrix, config: TrainConfig, random: np.random.Generator) -> None:
        weights = self.weights
        sums = {name: np.full_like(matrix, config.epsilon) for name, matrix in weights.items()}
        average = {name: matrix.copy() for name, matrix in weights.items()}
        dropout = WordDropout(np.bincount(data.words), config.word_dropout, UNKNOWN_WORD)
        for epoch in range(1, config.epochs + 1):
            words = dropout(data.words, random.random(len(data.words)))
            order = random.permutation(len(data.trees.roots))
            for start in range(0, len(order), config.batch):
                trees = order[start : start + config.batch]
                batch = Batch(data, trees)
                leaves = words[batch.nodes[: batch.leaves]]
                kept = random.random((len(leaves), self.dim), np.float32) >= config.input_dropout
                mask, scales = kept / np.float32(1 - config.input_dropout), node_weights[batch.nodes] / len(trees)
                inputs, labels = weights["table.words"][leaves] * mask, data.trees.labels[batch.nodes]
                gradients, word_errors = self._gradients(batch, inputs, labels, scales)
                for name, gradient in gradients.items():
                    slope = gradient.clip(-config.clip, config.clip) + config.l2 * weights[name]
                    sums[name] += slope * slope
                    weights[name] -= config.rate * slope / np.sqrt(sums[name])
                by_word = np.argsort(leaves)
                rows, firsts = np.unique(leaves[by_word], return_index=True)
                slope = np.add.reduceat((word_errors * mask)[by_word], firsts).clip(-config.clip, config.clip)
                sums["table.words"][rows] = total = sums["table.words"][rows] + slope * slope
                weights["table.words"][rows] -= config.rate * config.table_rate * slope / np.sqrt(total)
            for name, matrix in average.items():
                matrix += (weights[name] - matrix) * (4 / (3 + epoch))
        self.weights = average

    def _forward(self, batch: Batch, inputs: Matrix) -> tuple[Matrix, list[Matrix]]:
        """Also returns V z for each level."""
        states, halves = np.empty((len(batch.nodes), self.dim), np.float32), []
        states[: batch.leaves] = np.tanh(inputs)
        for level in batch.levels:
            z = states[batch.children[level]].reshape(-1, 2 * self.dim)
            halves.append((z @ self.weights["tensor"]).reshape(len(z), self.dim, -1))
            quadratic = (halves[-1] @ z[:, :, None])[:, :, 0]
            states[level] = np.tanh(quadratic + z @ self.weights["linear"] + self.weights["bias"])
        return states, halves

    def _softmax(self, states: Matrix) -> Matrix:
        scores = states @ self.weights["classify"] + self.weights["classify.bias"]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def _gradients(
        self, batch: Batch, inputs: Matrix, labels: Nodes, scales: Matrix
    ) -> tuple[dict[str, Matrix], Matrix]:
        states, halves = self._forward(batch, inputs)
        wrong = self._softmax(states)
        wrong[np.arange(len(labels)), labels] -= 1
        wrong *= scales[:, None]
        errors, slopes = wrong @ self.weights["classify"].T, 1 - states * states
        for level, half in zip(reversed(batch.levels), reversed(halves), strict=True):
            errors[level] *= slopes[level]
            below = errors[level] @ self.weights["linear"].T + 2 * (errors[level, None] @ half)[:, 0]
            errors[batch.children[level]] += below.reshape(-1, 2, self.dim)
        inner, z = errors[batch.leaves :], states[batch.children[batch.leaves :]].reshape(-1, 2 * self.dim)
        gradients = {"classify": states.T @ wrong, "classify.bias": wrong.sum(axis=0), "bias": inner.sum(axis=0)}
        gradients |= {"linear": z.T @ inner, "tensor": z.T @ (inner[:, :, None] * z[:, None]).reshape(len(z), -1)}
        return gradients, errors[: batch.leaves] * slopes[: batch.leaves]
