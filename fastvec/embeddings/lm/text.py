"""An encoded corpus as the context networks read it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastvec._native.lm import BOUNDARY
from fastvec._native.text import LINE_END
from fastvec._runtime.hardware import thread_count
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.scan import count_corpus
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.corpus.word_lists import as_kind
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.lm.markers import bounds_of, marked_source
from fastvec.embeddings.lm.network import FIRST_WORD, UNKNOWN, ContextNetwork
from fastvec.errors import InputError
from fastvec.nn.parameters import Matrix
from fastvec.text.normalize import normalized_keys
from fastvec.training.progress import Progress

Ids = NDArray[np.uint32]

STREAMS = 16
_PIECE_IDS = 1 << 14  # for one thread at a time


def encode_held_out(corpus: Corpus, vocabulary: Vocabulary, context: FitContext) -> EncodedCorpus:
    """Encodes dev or test text by a language model's vocabulary, with every other word as the unknown one."""
    reading = context.reading
    source = marked_source(reading.open(corpus), reading, bounds_of(vocabulary.words))
    with count_corpus(source, thread_count(context.threads), Progress(False), context.memory) as counted:
        if not counted.token_count():
            raise InputError(f"{counted.name} is empty: it holds no words")
        normalized = normalized_keys(vocabulary.words, reading.lowercase, reading.tokenize)
        words = as_kind(normalized, counted.has_ids, "the model")
        if not (counts := counted.counts_of(words)).any():
            raise InputError(f"{counted.name} holds no word that the model knows")
        return counted.encode(Vocabulary(words, counts), unknown=True)


def network_ids(encoded: Ids, words: int) -> Ids:
    """A boundary, and then the network's ids. In `encoded`, the unknown word's id follows the vocabulary's."""
    ids = np.empty(len(encoded) + 1, np.uint32)
    ids[0] = BOUNDARY
    ids[1:] = encoded + np.uint32(FIRST_WORD)
    ids[1:][encoded == words] = UNKNOWN
    ids[1:][encoded == LINE_END] = BOUNDARY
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
    """The corpus as the network's ids, in pieces that start and end with a boundary."""
    unfinished: list[Ids] = []
    for block in corpus.pieces():
        for piece in np.split(block, range(_PIECE_IDS, len(block), _PIECE_IDS)):
            if cut := int(np.flatnonzero(piece == LINE_END).max(initial=-1)) + 1:
                yield network_ids(np.concatenate([*unfinished, piece[:cut]]), len(corpus.vocabulary))
                unfinished = []
            unfinished.append(piece[cut:])


def line_pieces(ids: Ids) -> Iterator[Ids]:
    """Cuts ids that are in memory into pieces that start and end with a boundary."""
    return (ids[start : stop + 1] for start, stop in pairwise(_line_cuts(ids, -(-len(ids) // _PIECE_IDS))))


def score_lines(network: ContextNetwork, ids: Ids, with_codes: bool = False) -> tuple[Matrix, Matrix]:
    """Calls `LMKernel.score`. Each stream starts a line, so no result depends on the other lines."""
    return network.native.score(ids, np.array(_line_cuts(ids, STREAMS), np.uint32) + np.uint32(1), with_codes)


def _line_cuts(ids: Ids, parts: int) -> list[int]:
    boundaries = np.flatnonzero(ids == BOUNDARY)
    return list(np.unique(boundaries[np.searchsorted(boundaries, np.linspace(0, len(ids) - 1, parts + 1))]).tolist())
