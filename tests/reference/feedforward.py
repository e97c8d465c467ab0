"""The feed-forward network in float64, on joined embeddings, with AdaGrad. `weights` maps names to matrices."""

import numpy as np

ACTIVATIONS = {
    "relu": (lambda x: np.maximum(x, 0), lambda x: x > 0),
    "cube": (lambda x: x**3, lambda x: 3 * x**2),
}


def forward(weights, slots, activation, ids, mask=None, input_mask=None):
    """Each layer's input, and each one's output before activation. A mask's first factors multiply a row."""

    def masked(rows, factors):
        return rows if factors is None else rows * factors[: rows.shape[1]]

    inputs = [np.hstack([masked(weights[f"table.{table}"][ids[:, s]], input_mask) for s, table in enumerate(slots)])]
    outputs = []
    while f"bias{len(outputs)}" in weights:
        outputs.append(inputs[-1] @ weights[f"weights{len(outputs)}"] + weights[f"bias{len(outputs)}"])
        inputs.append(masked(ACTIVATIONS[activation][0](outputs[-1]), mask))
    return inputs, [*outputs, inputs[-1] @ weights[f"weights{len(outputs)}"]]


def softmax(scores, allowed):
    odds = np.exp(scores - scores.max(axis=1, keepdims=True)) * allowed
    return odds / odds.sum(axis=1, keepdims=True)


def loss(weights, slots, activation, ids, marks, mask, input_mask):
    """The mean of -log P(a right class), among the legal ones."""
    scores = forward(weights, slots, activation, ids, mask, input_mask)[1][-1]
    return -np.log((softmax(scores, marks > 0) * (marks == 2)).sum(axis=1)).mean()


def gradients(weights, slots, activation, ids, marks, mask, input_mask):
    inputs, outputs = forward(weights, slots, activation, ids, mask, input_mask)
    found = {name: np.zeros_like(matrix) for name, matrix in weights.items()}
    error = (softmax(outputs[-1], marks > 0) - softmax(outputs[-1], marks == 2)) / len(ids)
    for layer in reversed(range(len(outputs))):
        found[f"weights{layer}"] = inputs[layer].T @ error
        error = error @ weights[f"weights{layer}"].T
        if layer:
            error = error * mask[: error.shape[1]] * ACTIVATIONS[activation][1](outputs[layer - 1])
            found[f"bias{layer - 1}"] = error.sum(axis=0, keepdims=True)
    for s, table in enumerate(slots):
        dim = weights[f"table.{table}"].shape[1]
        np.add.at(found[f"table.{table}"], ids[:, s], error[:, :dim] * input_mask[:dim])
        error = error[:, dim:]
    return found


def adagrad(weights, sums, gradient, rate, clip, l2):
    for name, matrix in weights.items():
        step = gradient[name].clip(-clip, clip) + (0 if name.startswith("table.") else l2) * matrix
        sums[name] = sums[name] + step**2
        matrix -= rate * step / np.sqrt(sums[name])
