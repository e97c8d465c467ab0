"""A picture of a graph's nodes, coloured by label."""

from collections import Counter
from typing import Any

import numpy as np

from fastvec._runtime.options import choice, integer
from fastvec.errors import InputError, needs_package
from fastvec.formats.node_labels import read_node_labels
from fastvec.io.read import FilePath
from fastvec.vectors.plotting import COLOURS, MARKERS, check_picture, drawing, project
from fastvec.vectors.search import unit_rows
from fastvec.vectors.vectors import Vectors
from fastvec.viz.svg import drawable

MAX_NODES = 3000
_MOST_LABELS = 20


def plot_nodes(
    vectors: Vectors, path: FilePath, labels: Any, *, method: str | None = None, seed: int = 1
) -> dict[str, tuple[float, float]]:
    """Draws labelled nodes as dots, or a random 3,000 of them. Each has the colour of its first label.

    Args:
        vectors: the vectors of the nodes.
        path: the .png or .svg file to write.
        labels: as in `evaluate_nodes`. All but the 20 commonest are grey.
        method: "tsne", the default, or "pca".
        seed: the random seed.

    Returns:
        The x and y of each node that was drawn.

    Example:
        >>> vectors = fastvec.Vectors.load("vectors.bin")
        >>> len(fastvec.plot_nodes(vectors, "nodes.svg", {"paris": "city", "rome": "city", "cat": "pet"}))
        3
    """
    check_picture(path)
    named, given = vectors.with_string_keys(), read_node_labels(labels)
    nodes = [node for node in given if node in named]
    if len(nodes) < 2:
        raise InputError(f"only {len(nodes)} of the {len(given):,} labelled nodes have a vector")
    seed = integer("seed", seed, 0, 2**32 - 1)
    nodes = [nodes[place] for place in np.sort(np.random.default_rng(seed).permutation(len(nodes))[:MAX_NODES])]
    firsts = np.array([given[node][0] for node in nodes], object)
    shown = sorted(label for label, _ in Counter(firsts).most_common(_MOST_LABELS))
    with needs_package("a package for plots", "matplotlib scikit-learn"), drawing(path, 8, 6) as figure:
        points = project(unit_rows(named[nodes]), choice("method", method or "tsne", ("tsne", "pca")), seed)
        axes = figure.add_axes((0, 0, 0.8, 1))
        axes.set_axis_off()
        axes.scatter(*points[~np.isin(firsts, shown)].T, s=9, color="#cccccc")
        styles = (divmod(place, len(COLOURS)) for place in range(len(shown)))
        dots = [
            axes.scatter(*points[firsts == label].T, s=9, color=COLOURS[colour], marker=MARKERS[marker])
            for label, (marker, colour) in zip(shown, styles, strict=True)
        ]
        names = [f" {drawable(label[:18])}" for label in shown]  # Without the space, one that starts with _ is hidden.
        figure.legend(dots, names, loc="center right", frameon=False, markerscale=2)
    return {node: (x, y) for node, (x, y) in zip(nodes, points.tolist(), strict=True)}
