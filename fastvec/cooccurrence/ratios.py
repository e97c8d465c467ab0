"""Ratios of co-occurrence probabilities: the observation that GloVe is built on."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.keys import index_keys
from fastvec._runtime.options import integer
from fastvec.cooccurrence.counter import CellStream
from fastvec.cooccurrence.matrix import CountingOptions
from fastvec.corpus.scan import min_count_for
from fastvec.corpus.sources import Corpus
from fastvec.errors import InputError
from fastvec.text.normalize import Spelling
from fastvec.training.progress import Progress


def ratios(
    corpus: Corpus,
    first: str,
    second: str,
    probes: Iterable[str] = (),
    *,
    topn: int = 10,
    progress: bool = True,
    **options: Any,
) -> list[dict[str, Any]]:
    """Compares how likely other words are near two words.

    Args:
        corpus: any corpus of words that `GloVe` takes.
        first, second: the two words.
        probes: the other words. By default they are those that tell the two apart most surely.
        topn: how many of those to give for each side.
        progress: whether to log to stderr.
        options: those that `GloVe` has for reading and counting, such as `window` and `lowercase`.

    Returns:
        For each probe its `word`, its probability near the `first` and near the `second`, and their `ratio`, which is
        None if the second is zero.

    Example:
        >>> [row["word"] for row in fastvec.ratios("corpus.txt", "ice", "steam", ["solid", "gas"], progress=False)]
        ['solid', 'gas']
    """
    counting = CountingOptions(**options)
    spelled = Spelling(counting.lowercase, counting.tokenize).of
    if spelled(first) == spelled(second):
        raise InputError(f"ratios needs two different words, not {first!r} twice")
    integer("topn", topn, 1)
    source = counting.open(corpus)
    min_count = min_count_for(corpus, counting.min_count)
    vocabulary, cells = counting.count(source, min_count, Progress(progress))
    ids = index_keys(vocabulary.words)

    def id_of(word: str) -> int:
        if spelled(word) not in ids:
            raise InputError(f"{word!r} is not in {source.name}, or is rarer than min-count {min_count}")
        return ids[spelled(word)]

    rows = [id_of(first), id_of(second)]
    columns = list(map(id_of, [probes] if isinstance(probes, str) else probes))
    counts = _dense_rows(cells, rows, len(vocabulary))
    for word, row in zip((first, second), counts, strict=True):
        if not row.any():
            raise InputError(f"{word!r} has no context words in {source.name}")
    columns = columns or _distinctive_contexts(counts, rows, topn)
    shares = (counts / counts.sum(axis=1, keepdims=True))[:, columns].T.tolist()
    return [
        {"word": vocabulary.words[column], "first": above, "second": below, "ratio": above / below if below else None}
        for column, (above, below) in zip(columns, shares, strict=True)
    ]


def _dense_rows(blocks: CellStream, rows: Sequence[int], columns: int) -> NDArray[np.float64]:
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


def _distinctive_contexts(counts: NDArray[np.float64], rows: Sequence[int], each: int) -> list[int]:
    """The contexts that most surely favour the first of two rows, then those that most surely favour the second.

    The measure is the log ratio over its standard error, so that a context seen once does not win with an infinity.
    """
    smoothed = counts + 0.5
    shares = smoothed / counts.sum(axis=1, keepdims=True)
    z_scores = np.log(shares[0] / shares[1]) / np.sqrt((1 / smoothed).sum(axis=0))
    z_scores[list(rows)] = 0
    ranked = np.argsort(-z_scores, kind="stable")
    for_first = ranked[(z_scores[ranked] > 0) & (counts[0, ranked] > 0)]
    for_second = ranked[(z_scores[ranked] < 0) & (counts[1, ranked] > 0)]
    return [*for_first[:each].tolist(), *for_second[-each:].tolist()]
