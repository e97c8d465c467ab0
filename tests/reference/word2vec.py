"""word2vec in slow float64 NumPy, from the papers' equations."""

import numpy as np


def logistic_loss(inputs, outputs, labels, weights=1):
    scores = inputs @ outputs.T
    return np.sum(weights * (np.logaddexp(0, scores) - labels * scores))


def logistic_gradients(inputs, outputs, labels, weights=1):
    errors = weights * (1 / (1 + np.exp(-(inputs @ outputs.T))) - labels)
    return errors @ outputs, errors.T @ inputs


def cbow_loss(contexts, outputs, labels):
    return logistic_loss(contexts.mean(axis=0, keepdims=True), outputs, labels)


def cbow_gradients(contexts, outputs, labels):
    mean, output_gradient = logistic_gradients(contexts.mean(axis=0, keepdims=True), outputs, labels)
    return np.repeat(mean / len(contexts), len(contexts), axis=0), output_gradient


def pieces(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def step(cbow, inputs, contexts, objectives, rate, scales):
    """One position, in place, which returns the loss. `objectives` lists (matrix, rows, labels, scales).

    A matrix's scales multiply the rate of each of its rows.
    """
    size = 18 if cbow else 6
    blocks = [
        (outputs, some_rows, np.array(some_labels), own_scales)
        for outputs, rows, labels, own_scales in objectives
        for some_rows, some_labels in zip(pieces(rows, size), pieces(labels, size), strict=True)
    ]
    loss = 0
    for group in [contexts] if cbow else pieces(contexts, 10):
        before = inputs[group]
        for outputs, rows, labels, own_scales in blocks:
            arguments = before if cbow else inputs[group], outputs[rows], labels
            loss += (cbow_loss if cbow else logistic_loss)(*arguments)
            input_gradient, output_gradient = (cbow_gradients if cbow else logistic_gradients)(*arguments)
            output_steps = rate * own_scales[rows, None] * output_gradient
            if cbow:
                # The original does not divide the context's step by its size, and reads a repeated row anew.
                errors = 1 / (1 + np.exp(-outputs[rows] @ before.mean(axis=0))) - labels
                repeats = np.tril(np.equal.outer(rows, rows), -1)
                input_gradient = len(group) * input_gradient - errors @ repeats @ output_steps
            np.subtract.at(inputs, group, rate * scales[group, None] * input_gradient)
            np.subtract.at(outputs, rows, output_steps)
    return loss


def short_line_step(inputs, outputs, line, window, negative, drawn, rate, scales, decays):
    """A whole line at a fixed window, in place, if every negative is the word `drawn`. Returns the loss."""
    distances = abs(np.subtract.outer(*[np.arange(len(line))] * 2))
    paired = (distances > 0) & (distances <= window)
    wanted = paired.sum() * negative // min(window + 1, 8)
    draws = 6 * max((len(line) + wanted + 1) // 6, (len(line) + 2) // 6 + 1) - len(line)
    meetings = paired[:, np.array(line) != drawn].sum(axis=1) * negative / draws
    weights = np.column_stack([paired, *[meetings] * draws])
    rows, labels = np.array(line + [drawn] * draws), np.arange(len(line) + draws) < len(line)
    loss = 0
    inputs[line] *= 1 - rate * (scales[0] * decays[0])[line, None]
    for block in pieces(np.arange(len(rows)), 6):
        words = rows[block][labels[block]]
        outputs[words] *= 1 - rate * (scales[1] * decays[1])[words, None]
        arguments = inputs[line], outputs[rows[block]], labels[block], weights[:, block]
        loss += logistic_loss(*arguments)
        input_gradient, output_gradient = logistic_gradients(*arguments)
        np.subtract.at(inputs, line, rate * scales[0][line, None] * input_gradient)
        np.subtract.at(outputs, rows[block], rate * scales[1][rows[block], None] * output_gradient)
    return loss


def merged_row(base, ours, theirs):
    overlap = np.clip(ours @ theirs / (theirs @ theirs), 0, 1) if theirs.any() else 0
    return base + ours + theirs - overlap * theirs


def split_mix(seeds, places):
    bits = seeds + places * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits


def starting_rows(rows, dim, bound, seed):
    seeds = split_mix(np.uint64(seed), np.arange(rows, dtype=np.uint64))
    numbers = split_mix(seeds[:, None], np.arange(1, dim + 1, dtype=np.uint64)).view(np.int16)
    return (numbers[:, :dim] + 0.5) * bound / 2**15
