"""word2vec in slow float64 NumPy, from the papers' equations."""

import numpy as np


def logistic_loss(inputs, outputs, labels):
    scores = inputs @ outputs.T
    return np.sum(np.logaddexp(0, scores) - labels * scores)


def logistic_gradients(inputs, outputs, labels):
    errors = 1 / (1 + np.exp(-(inputs @ outputs.T))) - labels
    return errors @ outputs, errors.T @ inputs


def cbow_loss(contexts, outputs, labels):
    return logistic_loss(contexts.mean(axis=0, keepdims=True), outputs, labels)


def cbow_gradients(contexts, outputs, labels):
    mean, output_gradient = logistic_gradients(contexts.mean(axis=0, keepdims=True), outputs, labels)
    return np.repeat(mean / len(contexts), len(contexts), axis=0), output_gradient


def pieces(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def step(cbow, inputs, contexts, objectives, rate):
    """One position, in place. `objectives` lists (matrix, rows, labels). Returns the loss."""
    blocks = [
        (outputs, some_rows, np.array(some_labels))
        for outputs, rows, labels in objectives
        for some_rows, some_labels in zip(pieces(rows, 6), pieces(labels, 6), strict=True)
    ]
    loss = 0
    for group in [contexts] if cbow else pieces(contexts, 10):
        before = inputs[group]
        for outputs, rows, labels in blocks:
            arguments = before if cbow else inputs[group], outputs[rows], labels
            loss += (cbow_loss if cbow else logistic_loss)(*arguments)
            input_gradient, output_gradient = (cbow_gradients if cbow else logistic_gradients)(*arguments)
            # The original CBOW does not divide the context's step by its size.
            np.subtract.at(inputs, group, rate * input_gradient * (len(group) if cbow else 1))
            np.subtract.at(outputs, rows, rate * output_gradient)
    return loss


def merged_row(base, ours, theirs):
    overlap = np.clip(ours @ theirs / (theirs @ theirs), 0, 1) if theirs.any() else 0
    return base + ours + theirs - overlap * theirs
