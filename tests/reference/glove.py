"""GloVe in float64, one cell at a time. A row of `parameters` is a vector and then its bias."""

import numpy as np


def weight(count, x_max, alpha):
    return min(1, (count / x_max) ** alpha)


def error(word, context, count):
    return word[:-1] @ context[:-1] + word[-1] + context[-1] - np.log(count)


def cost(word, context, count, x_max, alpha):
    return weight(count, x_max, alpha) * error(word, context, count) ** 2 / 2


def gradients(word, context, count, x_max, alpha):
    scale = weight(count, x_max, alpha) * error(word, context, count)
    return scale * np.append(context[:-1], 1), scale * np.append(word[:-1], 1)


def train(parameters, sums, cells, x_max, alpha, rate, clip):
    """Words take the first half of the rows, and contexts the second. Returns the summed cost."""
    total = 0
    for word, context, count in cells:
        rows = word, context + len(parameters) // 2
        pair = [parameters[row].copy() for row in rows]
        total += cost(*pair, count, x_max, alpha)
        for row, step in zip(rows, gradients(*pair, count, x_max, alpha), strict=True):
            step[:-1] = rate * np.clip(step[:-1], -clip, clip)
            parameters[row] -= step / np.sqrt(sums[row])
            sums[row] += step**2
    return total
