"""An encoded corpus as the context networks read it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastvec._native.lm import BOUNDARY
from fastvec._native.text import LINE_END
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.embeddings.lm.network import FIRST_WORD, UNKNOWN, ContextNetwork
from fastvec.nn.parameters import Matrix

Ids = NDArray[np.uint32]

STREAMS = 16
_PIECE_IDS = 1 << 14  # for one thread at a time


def network_ids(encoded: Ids, words: int) -> Ids:
    """With a boundary before them. In `encoded`, the unknown word's id is the one after the vocabulary's."""
    ids = np.empty(len(encoded) + 1, np.uint32)
    ids[0], ids[1:] = BOUNDARY, encoded + np.uint32(FIRST_WORD)
    ids[1:][encoded == words], ids[1:][encoded == LINE_END] = UNKNOWN, BOUNDARY
    return ids


def id_counts(corpus: EncodedCorpus) -> NDArray[np.int64]:
    counts = corpus.vocabulary.counts
    return np.concatenate([[len(corpus.ids) - corpus.tokens, corpus.tokens - counts.sum()], counts])


def inverse_document_frequencies(corpus: EncodedCorpus) -> Matrix:
    counts = id_counts(corpus)
    documents = np.zeros(len(counts), np.int64)
    for piece in corpus.pieces():
        ids = network_ids(piece, len(corpus.vocabulary))
        pairs = np.sort(np.cumsum(ids == BOUNDARY) << 32 | ids)
        np.add.at(documents, pairs[np.diff(pairs, prepend=-1) > 0] & 0xFFFFFFFF, 1)
    return np.asarray(np.log1p(counts[BOUNDARY] / documents.clip(1)), np.float32)


def whole_lines(corpus: EncodedCorpus) -> Iterator[Ids]:
    """In pieces, each between boundaries."""
    unfinished: list[Ids] = []
    for block in corpus.pieces():
        for piece in np.split(block, range(_PIECE_IDS, len(block), _PIECE_IDS)):
            if cut := int(np.flatnonzero(piece == LINE_END).max(initial=-1)) + 1:
                yield network_ids(np.concatenate([*unfinished, piece[:cut]]), len(corpus.vocabulary))
                unfinished = []
            unfinished.append(piece[cut:])


def line_pieces(ids: Ids) -> Iterator[Ids]:
    """The same for ids that are in memory."""
    return (ids[start : stop + 1] for start, stop in pairwise(_line_cuts(ids, -(-len(ids) // _PIECE_IDS))))


def score_lines(network: ContextNetwork, ids: Ids, with_codes: bool = False) -> tuple[Matrix, Matrix]:
    """Each stream starts a line, so no result depends on the other lines."""
    return network.native.score(ids, np.array(_line_cuts(ids, STREAMS), np.uint32) + np.uint32(1), with_codes)


def _line_cuts(ids: Ids, parts: int) -> list[int]:
    boundaries = np.flatnonzero(ids == BOUNDARY)
    return list(np.unique(boundaries[np.searchsorted(boundaries, np.linspace(0, len(ids) - 1, parts + 1))]).tolist())
