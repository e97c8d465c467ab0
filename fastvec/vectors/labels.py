"""Placing labels so that they hide neither points nor one another."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float64]  # an x and a y in each row

_POINT, _RING_STEP, _RINGS = 4, 9, 16
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def place_labels(points: Pixels, sizes: Pixels, page: Pixels) -> tuple[Pixels, NDArray[np.bool_]]:
    """Each label in turn takes the nearest free place around its point, or else the one that hides least.

    Returns the labels' centres, and which of them lie so far from their points that they need a line.
    """
    # The boxes taken: first the points, then the labels so far.
    centres, halves = np.vstack([points, points]), np.vstack([np.full_like(points, _POINT), sizes / 2])
    far, gaps = np.zeros(len(points), bool), _POINT + 1 + _RING_STEP * np.arange(_RINGS)
    for index, point in enumerate(points):
        own = len(points) + index
        options = (point + _DIRECTIONS * (halves[own] + gaps[:, None, None])).reshape(-1, 2)
        near = np.flatnonzero((abs(centres[:own] - point) < halves[:own] + 2 * halves[own] + gaps[-1]).all(axis=1))
        hidden = (halves[near] + halves[own] - abs(options[:, None] - centres[near])).clip(0).prod(axis=2).sum(axis=1)
        outside = (abs(options - page / 2) + halves[own] > page / 2).any(axis=1)
        best = (hidden + 1e9 * outside).argmin()
        centres[own], far[index] = options[best], best >= len(_DIRECTIONS)
    return centres[len(points) :], far
