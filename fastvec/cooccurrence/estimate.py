"""How many cells a corpus will give, and the room that they need, known before they are counted."""

import numpy as np

from fastvec._native.cooccurrence import CELL
from fastvec._native.text import LINE_END
from fastvec.cooccurrence.counter import CellCounter, Window
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.training.resources import ResourceEstimate

_FEW_CELLS = 1 << 22  # So few are not worth a closer look.
_RUN_OVERHEAD = 1.5  # The sorted runs of a corpus that is counted in segments repeat its frequent cells.
_SAMPLED_ROWS = 48
_FULL_ROWS = 64  # The first words meet most others, and counting them would take a large share of the work.


def counting_needs(corpus: EncodedCorpus, window: Window, counter: CellCounter, memory: int) -> ResourceEstimate:
    """The room for counting the cells, and for then holding them within this much memory."""
    most = min(len(corpus.vocabulary) ** 2, corpus.tokens * (window.left + window.right))
    cells = most if most < _FEW_CELLS else expected_cells(corpus, window)
    runs = int(_RUN_OVERHEAD * cells * CELL.itemsize) if counter.spills() else 0
    return ResourceEstimate(counter.peak_bytes, corpus.ids.nbytes, runs) + holding_needs(cells, memory)


def holding_needs(cells: int, memory: int) -> ResourceEstimate:
    """The room for holding the cells, of which those beyond this much memory go to disk."""
    size = cells * CELL.itemsize
    return ResourceEstimate(min(size, memory), more_disk=max(size - memory, 0), checkpoint=size)


def expected_cells(corpus: EncodedCorpus, window: Window) -> int:
    """Counts a few rows exactly, at ranks spaced evenly on a log scale, and interpolates the others."""
    words = len(corpus.vocabulary)
    ranks = np.unique(np.geomspace(min(_FULL_ROWS, words), words, _SAMPLED_ROWS).round().astype(int)) - 1
    seen = np.zeros((len(ranks) + 1, words), bool)
    slots = np.zeros(words + 1, np.uint8)  # A sampled word has its row of `seen` here, and any other has 0.
    slots[ranks] = np.arange(1, len(ranks) + 1)
    for ids in corpus.pieces():
        sampled = np.flatnonzero(slots.take(ids, mode="clip"))
        for step, reach in ((-1, window.left), (1, window.right)):
            places, rows = sampled, slots[ids[sampled]]
            for _ in range(reach):
                places = places + step
                contexts = ids.take(places, mode="clip")
                within = (contexts != LINE_END) & (places >= 0) & (places < len(ids))
                places, rows = places[within], rows[within]
                if not len(places):
                    break
                seen[rows, contexts[within]] = True
    lengths = np.append(words, seen[1:].sum(axis=1)) + 1
    return int(np.exp(np.interp(np.log1p(np.arange(words)), np.log1p([0, *ranks]), np.log(lengths))).sum()) - words
