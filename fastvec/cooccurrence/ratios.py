"""Ratios of co-occurrence probabilities: the observation that GloVe is built on."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np
from numpy.typing import NDArray

from fastvec.cooccurrence.counter import CellStream


def dense_rows(blocks: CellStream, rows: Sequence[int], columns: int) -> NDArray[np.float64]:
    """Picks rows out of a sorted stream, which is read no further than the last of them."""
    found = np.zeros((len(rows), columns))
    with closing(blocks):
        for cells in blocks:
            for dense, row in zip(found, rows, strict=True):
                chosen = cells[cells["row"] == row]
                dense[chosen["column"]] = chosen["count"]
            if len(cells) and cells["row"][-1] >= max(rows):
                break
    return found


def telling_contexts(counts: NDArray[np.float64], rows: Sequence[int], each: int) -> list[int]:
    """The contexts that most surely favour the first of two rows, then those that most surely favour the second.

    The measure is the log ratio over its standard error, so that a context seen once does not win with an infinity.
    """
    smoothed = counts + 0.5
    shares = smoothed / counts.sum(axis=1, keepdims=True)
    sureness = np.log(shares[0] / shares[1]) / np.sqrt((1 / smoothed).sum(axis=0))
    sureness[list(rows)] = 0
    ranked = np.argsort(-sureness, kind="stable")
    for_first = ranked[(sureness[ranked] > 0) & (counts[0, ranked] > 0)]
    for_second = ranked[(sureness[ranked] < 0) & (counts[1, ranked] > 0)]
    return [*for_first[:each].tolist(), *for_second[-each:].tolist()]
