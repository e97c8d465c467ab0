"""Pictures of words in two dimensions. They need matplotlib, and for t-SNE scikit-learn."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.options import choice, integer
from fastvec.errors import InputError, OptionError, needs_package
from fastvec.io.read import FilePath
from fastvec.io.write import atomic_output, check_output
from fastvec.vectors.kmeans import k_means
from fastvec.vectors.search import Matrix, unit_rows
from fastvec.vectors.vectors import Vectors
from fastvec.viz.svg import drawable

Points = NDArray[np.float64]  # an x and a y in each row

MAX_WORDS = 1000
DEFAULT_WORDS = 150

_LONGEST_LABEL = 40
# Dark enough to read as text.
COLOURS = (
    "#1f5fa8",
    "#c8500a",
    "#2a7f3b",
    "#b3202c",
    "#7446a8",
    "#7d4e2d",
    "#c0368c",
    "#0a7f8a",
    "#77700a",
    "#444444",
)
MARKERS = "os^Dv"
# A label may lie in one of these directions from its point, at one of these gaps in pixels.
_POINT_RADIUS = 4
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_GAPS = _POINT_RADIUS + 1 + 9 * np.arange(16)


def plot(
    vectors: Vectors,
    path: FilePath,
    words: Iterable[Any] = (),
    *,
    neighbours: int = 0,
    top: int | None = None,
    arrows: Iterable[Sequence[Any]] = (),
    method: str | None = None,
    clusters: int | None = None,
    seed: int = 1,
) -> dict[Any, tuple[float, float]]:
    """Draws up to 1,000 words in two dimensions, coloured by cluster.

    Args:
        vectors: the vectors of the words.
        path: the .png or .svg file to write.
        words: the words to draw.
        neighbours: also draw this many neighbours of each.
        top: also draw this many of the most frequent words. With no other words the default is 150.
        arrows: pairs of words to draw, with an arrow from the first to the second.
        method: "tsne", or "pca", which keeps arrows parallel and is the default with them.
        clusters: the number of colours.
        seed: the random seed.

    Returns:
        The x and y of each word.

    Raises:
        MissingPackageError: without matplotlib, or for t-SNE without scikit-learn.

    Example:
        >>> vectors = fastvec.Vectors.load("vectors.bin")
        >>> list(fastvec.plot(vectors, "capitals.svg", arrows=[("france", "paris"), ("italy", "rome")]))
        ['france', 'paris', 'italy', 'rome']
    """
    check_picture(path)
    pairs = [tuple(_keys_of(vectors, pair)) for pair in arrows]
    chosen = _keys_of(vectors, [words] if isinstance(words, str | Integral) else words)
    if any(len(pair) != 2 for pair in pairs):
        raise OptionError("arrows", "must be pairs of words")
    keys = _choose(vectors, [*chosen, *chain(*pairs)], integer("neighbours", neighbours, 0, MAX_WORDS), top)
    method = choice("method", method or ("pca" if pairs else "tsne"), ("tsne", "pca"))
    count = len(chosen) if neighbours and len(chosen) > 1 else min(round((len(keys) / 2) ** 0.5), len(COLOURS))
    count = count if clusters is None else integer("clusters", clusters, 1, len(COLOURS) * len(MARKERS))
    units = unit_rows(vectors[keys])
    seed = integer("seed", seed, 0, 2**32 - 1)
    classes = k_means(units, min(count, len(keys)), np.random.default_rng(seed))
    with needs_package("a package for plots", "matplotlib scikit-learn"):
        points = project(units, method, seed)
        places = {key: (x, y) for key, (x, y) in zip(keys, points.tolist(), strict=True)}
        _draw(path, places, classes.tolist(), pairs, bold=set(chosen if len(chosen) < len(keys) else ()))
    return places


def check_picture(path: FilePath) -> None:
    if Path(path).suffix.lower() not in (".png", ".svg"):
        raise InputError(f"the name {path} must end in .png or .svg")
    check_output(path)


@contextmanager
def drawing(path: FilePath, width: float, height: float) -> Iterator[Any]:
    """A figure that is saved at the end. Users' words are never read as TeX, and stay text in an SVG."""
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    settings = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "svg.hashsalt": "fastvec"}
    with matplotlib.rc_context(settings):
        FigureCanvasAgg(figure := Figure((width, height), dpi=110))
        yield figure
        format = Path(path).suffix.lower()[1:]
        with atomic_output(path) as file:
            figure.savefig(file, format=format, facecolor="white", metadata={"Date": None} if format == "svg" else None)


def _keys_of(vectors: Vectors, words: Iterable[Any]) -> list[Any]:
    """A word in another spelling must not be drawn beside its own key."""
    return [word if (row := vectors.find(word)) is None else vectors.keys[row] for word in words]


def _choose(vectors: Vectors, words: list[str], neighbours: int, top: int | None) -> list[str]:
    top = (0 if words else DEFAULT_WORDS) if top is None else integer("top", top, 0, MAX_WORDS)
    if neighbours and not words:
        raise OptionError("neighbours", "needs words to find them for")
    near = vectors.neighbours(words[: MAX_WORDS + 1], neighbours) if neighbours else []
    keys = list(dict.fromkeys([*words, *(key for key, _ in chain(*near)), *vectors.keys[:top]]))
    if not 2 <= len(keys) <= MAX_WORDS:
        raise InputError(f"a plot takes from 2 to {MAX_WORDS:,} words, not {len(keys):,}")
    return keys


def project(units: Matrix, method: str, seed: int) -> Points:
    left, sizes, _ = np.linalg.svd((units - units.mean(axis=0)).astype(float), full_matrices=False)
    points = np.pad(left * sizes, ((0, 0), (0, 1)))[:, :2]
    if method == "pca" or len(units) < 4 or sizes[0] < 1e-6:  # t-SNE has nothing to add to these
        return points
    from sklearn.manifold import TSNE
    from threadpoolctl import threadpool_limits

    # A low perplexity throws small groups far apart, and leaves no room for their labels.
    perplexity = min(len(units) / 4, 40)
    start = points / points[:, 0].std() * 1e-4
    with threadpool_limits(1):  # at this size threads gain nothing, and on a busy machine they take minutes
        found = TSNE(perplexity=perplexity, init=start, metric="cosine", random_state=seed).fit_transform(units)
    return np.asarray(found, float)


def _draw(path: FilePath, places: dict[Any, Any], classes: list[int], arrows: Sequence[Any], bold: set[Any]) -> None:
    width = max(7, 0.95 * len(places) ** 0.5)
    with drawing(path, width, 0.7 * width) as figure:
        renderer = figure.canvas.get_renderer()
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        points = np.array(list(places.values()))
        room = np.ptp(points, axis=0).clip(1e-6) * [0.8 / width, 0.6 / width]
        xlim, ylim = np.transpose([points.min(axis=0) - room, points.max(axis=0) + room])
        axes.set(xlim=xlim, ylim=ylim)
        for group in sorted(set(classes)):
            marker, colour = divmod(group % (len(COLOURS) * len(MARKERS)), len(COLOURS))
            axes.scatter(*points[np.equal(classes, group)].T, s=14, color=COLOURS[colour], marker=MARKERS[marker])
        for start, end in arrows:
            axes.annotate("", places[end], places[start], arrowprops={"arrowstyle": "->", "color": "#999999"}, zorder=0)
        labels = [_label(axes, str(key), group, key in bold) for key, group in zip(places, classes, strict=True)]
        sizes = np.array([label.get_window_extent(renderer).size for label in labels])
        pixels = axes.transData
        centres, far = place_labels(pixels.transform(points), sizes, figure.bbox.size)
        for label, point, centre, is_far in zip(labels, points, pixels.inverted().transform(centres), far, strict=True):
            label.set_position(centre)
            if is_far:
                axes.plot(*np.transpose([point, centre]), color="#cccccc", linewidth=0.6, zorder=0)


def _label(axes: Any, key: str, group: int, bold: bool) -> Any:
    text = drawable(key if len(key) <= _LONGEST_LABEL else key[: _LONGEST_LABEL - 1] + "…")
    style = {"color": COLOURS[group % len(COLOURS)], "weight": "bold" if bold else "normal"}
    return axes.text(0, 0, text, ha="center", va="center", fontsize=10, **style)


def place_labels(points: Points, sizes: Points, page: Points) -> tuple[Points, NDArray[np.bool_]]:
    """Each label in turn takes the nearest free place around its point, or else the one that hides least.

    Returns the labels' centres, and which of them lie so far from their points that they need a line.
    """
    # The boxes taken: first the points, then the labels so far.
    centres = np.vstack([points, points])
    halves = np.vstack([np.full_like(points, _POINT_RADIUS), sizes / 2])
    far = np.zeros(len(points), bool)
    for index, point in enumerate(points):
        own = len(points) + index
        options = (point + _DIRECTIONS * (halves[own] + _GAPS[:, None, None])).reshape(-1, 2)
        near = np.flatnonzero((abs(centres[:own] - point) < halves[:own] + 2 * halves[own] + _GAPS[-1]).all(axis=1))
        hidden = (halves[near] + halves[own] - abs(options[:, None] - centres[near])).clip(0).prod(axis=2).sum(axis=1)
        outside = (abs(options - page / 2) + halves[own] > page / 2).any(axis=1)
        best = (hidden + 1e9 * outside).argmin()
        centres[own] = options[best]
        far[index] = best >= len(_DIRECTIONS)
    return centres[len(points) :], far
