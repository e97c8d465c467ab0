"""A corpus as the context networks read it.

Corpora for language models may spell out a sentence's bounds and the unknown word, by the markers <s>, </s> and <unk>.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice, pairwise, product

import numpy as np
from numpy.typing import NDArray

from fastvec._native.lm import BOUNDARY
from fastvec._native.text import LINE_END
from fastvec._runtime.hardware import thread_count
from fastvec.corpus.blocks import Block
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.id_sequences import IdBlock
from fastvec.corpus.scan import count_corpus
from fastvec.corpus.sources import Corpus, ReadOptions, Source
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.corpus.word_lists import as_kind
from fastvec.embeddings.fit_context import FitContext, require_two_words
from fastvec.embeddings.lm.network import FIRST_WORD, UNKNOWN, ContextNetwork
from fastvec.errors import InputError
from fastvec.nn.parameters import Matrix
from fastvec.text.normalize import normalized_keys, normalized_words
from fastvec.training.progress import Progress

Ids = NDArray[np.uint32]

START = "<s>"
END = "</s>"
UNKNOWN_WORD = "<unk>"
# While a corpus is counted, this private-use character stands for <unk>, which the tokenizer would cut in three.
UNKNOWN_PLACEHOLDER = "\U0010fffd"

_MARKERS = {START, END, UNKNOWN_WORD}
_MARKERS_IN_ANY_CASE = {
    "".join(letters) for marker in _MARKERS for letters in product(*zip(marker, marker.upper(), strict=True))
}

MOST_RARE_WORDS = 200_000
STREAMS = 16
_PIECE_IDS = 1 << 14  # for one thread at a time


def bounds_of(words: Collection[object]) -> set[str]:
    """The markers that bound a sentence for a model of these words. Its file may have them as ordinary words."""
    return {marker for marker in (START, END) if marker not in words}


def marked_source(corpus: Corpus, reading: ReadOptions, bounds: Collection[str] = (START, END)) -> Source:
    """Opens a corpus, with a line end for each of the `bounds` and the placeholder for each <unk>."""
    source = reading.open(corpus)
    separators = re.escape(source.separators.spaces + source.separators.line_ends)
    replacements = {marker.encode(): source.separators.line_ends[:1] for marker in bounds}
    replacements[UNKNOWN_WORD.encode()] = UNKNOWN_PLACEHOLDER.encode()
    # The bracket comes before the look at what precedes it, so that the search can skip to the next one.
    pattern = rb"<(?<![^%b]<)(?:/?s|unk)>(?![^%b])" % (separators, separators)
    markers = re.compile(pattern, re.IGNORECASE if reading.lowercase else re.NOFLAG)

    def replaced(block: Block | IdBlock) -> Block | IdBlock:
        if not isinstance(block, Block):
            return block
        return block._replace(text=markers.sub(lambda found: replacements.get(found[0].lower(), found[0]), block.text))

    return replace(source, blocks=map(replaced, source.blocks))


def marked_words(tokens: Iterable[str], lowercase: bool, tokenize: bool) -> Iterator[str]:
    """Normalizes what lies between the markers."""
    markers = _MARKERS_IN_ANY_CASE if lowercase else _MARKERS
    for are_markers, run in groupby(tokens, markers.__contains__):
        text = " ".join(run)
        yield from text.lower().split() if are_markers else normalized_words(text, lowercase, tokenize)


def encode_training(corpus: Corpus, context: FitContext, word_bytes: int) -> tuple[EncodedCorpus, Vocabulary]:
    """Encodes a language model's corpus, and also returns the most frequent of the words that it reads as unknown."""
    with context.count(marked_source(corpus, context.reading)) as counted:
        frequent = counted.vocabulary(context.min_count, context.max_vocab, word_bytes)
        others = islice(counted.frequent(1, len(frequent) + MOST_RARE_WORDS).entries(), len(frequent), None)
        vocabulary = Vocabulary.of(entry for entry in frequent.entries() if entry[0] != UNKNOWN_PLACEHOLDER)
        rare = Vocabulary.of(entry for entry in others if entry[0] != UNKNOWN_PLACEHOLDER)
        require_two_words(vocabulary)
        encoded = counted.encode(vocabulary, unknown=True)
    context.describe(vocabulary, encoded.tokens, counted.coverage)
    return encoded, rare


def encode_held_out(corpus: Corpus, vocabulary: Vocabulary, context: FitContext) -> EncodedCorpus:
    """Encodes dev or test text by a language model's vocabulary, with every other word as the unknown one."""
    reading = context.reading
    source = marked_source(corpus, reading, bounds_of(vocabulary.words))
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
