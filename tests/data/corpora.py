"""A tiny corpus, and reading any corpus back from its ids."""

from collections import Counter

from fastvec._native.text import LINE_END
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import ReadOptions
from fastvec.training.progress import Progress

TEXT = "the café sat\nthe no\u00a0break café\nlast the"
LINES = [["the", "café", "sat"], ["the", "no\u00a0break", "café"], ["last", "the"]]


def encode(corpus, min_count=1, **decoding):
    return encode_corpus(ReadOptions(**decoding).open(corpus), min_count, 3, Progress(False), 1 << 30)


def lines_of(corpus, min_count=1, **decoding):
    encoded, lines = encode(corpus, min_count, **decoding), [[]]
    for id in encoded.ids.tolist():
        if id == LINE_END:
            lines.append([])
        else:
            lines[-1].append(encoded.vocabulary.words[id])
    assert encoded.tokens == sum(map(len, lines))
    assert dict(encoded.vocabulary.entries()) == Counter(word for line in lines for word in line)
    assert lines.pop() == []
    return lines
