"""The CRF's labels: 0 for a word outside any entity, and then BIOES's four for each type."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from fastvec.formats.bio import Span

ALONE, FIRST, INNER, LAST = range(PLACES := 4)
MAX_TYPES = 250


def allowed_transitions(types: int) -> NDArray[np.bool_]:
    kinds, places = np.divmod(np.arange(-1, PLACES * types), PLACES)
    is_open = (kinds >= 0) & np.isin(places, [FIRST, INNER])
    continues = (kinds >= 0) & np.isin(places, [INNER, LAST])
    return np.where(is_open[:, None], continues & (kinds[:, None] == kinds), ~continues)


def labels_of(
    sentences: Iterable[Sequence[Span]], starts: NDArray[np.int64], types: Sequence[str]
) -> NDArray[np.uint32]:
    labels = np.zeros(starts[-1], np.uint32)
    bases = {name: 1 + PLACES * number for number, name in enumerate(types)}
    for spans, start in zip(sentences, starts.tolist(), strict=False):
        for first, stop, kind in spans:
            places = [ALONE] if stop - first == 1 else [FIRST, *[INNER] * (stop - first - 2), LAST]
            labels[start + first : start + stop] = [bases[kind] + place for place in places]
    return labels


def spans_in(labels: NDArray[np.uint32], starts: NDArray[np.int64], types: Sequence[str]) -> list[list[Span]]:
    """The entities of each sentence, from labels that follow the allowed transitions."""
    kinds, places = np.divmod(labels.astype(np.int64) - 1, PLACES)
    firsts, lasts = (np.flatnonzero((kinds >= 0) & np.isin(places, [ALONE, end])) for end in (FIRST, LAST))
    owners = np.searchsorted(starts, firsts, "right") - 1
    sentences = [list[Span]() for _ in starts[1:]]
    columns = owners, firsts - starts[owners], lasts + 1 - starts[owners], kinds[firsts]
    for owner, first, stop, kind in zip(*(column.tolist() for column in columns), strict=True):
        sentences[owner].append(Span(first, stop, types[kind]))
    return sentences
