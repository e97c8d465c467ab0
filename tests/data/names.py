"""Toy sentences with named entities, in several column layouts."""

import random

from fastvec.formats.bio import Span, tags_of
from fastvec.formats.entities import entities_over

PEOPLE = [f"{stem}{end}" for stem in "BDGKLMNPRST" for end in ("anna", "ob", "ike")]
PLACES = [f"{stem}{end}" for stem in "BDGKLMNPRST" for end in ("orton", "aris", "ondon")]
FRAMES = [
    "PER flew to LOC .",
    "in LOC , the # man met PER PER",
    "#news nobody is here .",
    "“ is … ” PER flew to LOC .",
    "we like LOC and PER 's dog !",
]


def sentences(count, seed, people=PEOPLE, places=PLACES, frames=FRAMES):
    """Each one's words and spans. A person's name ends in Jr, so two in a row can be told apart."""
    draw = random.Random(seed)
    for _ in range(count):
        words, spans = [], []
        for part in draw.choice(frames).split():
            own = {"PER": [*draw.sample(people, draw.randint(1, 2)), "Jr"], "LOC": [draw.choice(places)]}.get(
                part, [part]
            )
            spans += [Span(len(words), len(words) + len(own), part)] * (part in ("PER", "LOC"))
            words += own
        yield words, spans


def columns(count, seed, scheme="IOB2", row="{word} {tag}", before="", **names):
    passages = []
    for words, spans in sentences(count, seed, **names):
        cells = enumerate(zip(words, tags_of(spans, len(words), scheme), strict=True), 1)
        passages.append(before + "".join(row.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in cells))
    return "\n".join(passages)


def texts(count, seed):
    """Each sentence as raw text, with the start, end and type of its entities."""
    for words, spans in sentences(count, seed):
        found = entities_over(words, spans)
        yield found.text, [(start, end, kind) for _, kind, start, end in found]
