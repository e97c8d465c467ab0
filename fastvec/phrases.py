"""Phrases such as new_york: pairs of words that occur together far more often than by chance."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from fastvec._native.text import PhraseJoiner, PhraseTable
from fastvec._runtime import options
from fastvec._runtime.hardware import THREADS, thread_count
from fastvec._runtime.options import (
    option,
    positive_floats,
    variant,
)
from fastvec.cooccurrence.counter import CellCounter, Window
from fastvec.corpus.blocks import SENTENCES, TEXT, Block, Separators, sentence_blocks, token_blocks
from fastvec.corpus.scan import MEMORY, MIN_COUNT, count_corpus
from fastvec.corpus.sources import Corpus, ReadOptions, Source
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile, State, pack_strings
from fastvec.io.read import ENCODING, ERRORS, FilePath, display_name, stream_text
from fastvec.io.write import atomic_output, check_output
from fastvec.training.model import SEED, Model
from fastvec.training.progress import Progress

Scores = dict[tuple[str, str], float]


@dataclass
class _Found:
    scores: Scores
    table: PhraseTable = field(init=False)

    def __post_init__(self) -> None:
        self.table = PhraseTable(self.scores)

    def __reduce__(self) -> tuple[type, tuple[Scores]]:
        return _Found, (self.scores,)


class Phrases(Model[_Found]):
    """Finds pairs of words, and joins them with _. For longer phrases, fit another on the joined text."""

    min_count: int = variant(MIN_COUNT, help="words and pairs that occur fewer times make no phrase")
    threshold: float = option(100.0, positive_floats(zero=True), "score above which a pair is a phrase")
    memory: int | str = MEMORY
    threads: int = THREADS
    seed: int = variant(SEED, help="has no effect, since nothing is random")
    encoding: str = ENCODING
    errors: str = ERRORS

    kind: ClassVar[str] = "phrases"

    @property
    def scores(self) -> Scores:
        """Each phrase's two words and its score, best first."""
        return dict(self._require_fitted().scores)

    def fit(self, corpus: Corpus, *, progress: bool = True) -> Self:
        """Takes any corpus of words that `Word2Vec` does."""
        self._check_options()
        source = ReadOptions.of(self).open(corpus)
        if source.has_ids:
            raise InputError("phrases join words, but the corpus holds integers; convert them to str")
        return self._find(source, Progress(progress))

    def transform(self, sentences: Iterable[Iterable[str]]) -> Iterator[list[str]]:
        """Each list of tokens with its phrases joined, greedily from the left."""
        if isinstance(sentences, str | os.PathLike):
            raise InputError("transform takes lists of tokens; for a file, call transform_file")
        texts = (text.decode("utf-8", "surrogateescape") for text in self._join(sentence_blocks(sentences), SENTENCES))
        return (line.split("\0") if line else [] for text in texts for line in text.split("\x01")[:-1])

    def transform_file(
        self, path: FilePath, output: FilePath, *, encoding: str | None = None, errors: str | None = None
    ) -> None:
        """Writes the same lines in UTF-8, with one space between tokens. By default it decodes as `fit` does."""
        check_output(output, [path])
        with atomic_output(output) as file:
            file.writelines(self.transform_batches(path, encoding=encoding, errors=errors))

    def transform_batches(
        self, path: FilePath, *, encoding: str | None = None, errors: str | None = None
    ) -> Iterator[bytes]:
        """Gives the text of `transform_file` in blocks, as the input arrives."""
        texts = stream_text(path, encoding or self.encoding, errors or self.errors)
        return self._join(token_blocks(display_name(path), texts, TEXT), TEXT)

    def to_state(self) -> State:
        scores = self._require_fitted().scores
        arrays = pack_strings("second", [second for _, second in scores]) | {
            "scores": np.array([*scores.values()], float)
        }
        return State(arrays, keys=[first for first, _ in scores]) | self._options_state()

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        phrases = cls._with_stored_options(file, threads=-1)
        pairs = zip(file.keys(), file.strings("second"), strict=True)
        phrases._fitted = _Found(dict(zip(pairs, file.array("scores", np.float64, None).tolist(), strict=True)))
        return phrases

    def _find(self, source: Source, progress: Progress) -> Self:
        threads, memory = thread_count(self.threads), options.size("memory", self.memory)
        found: list[tuple[float, int, int]] = []
        with count_corpus(source, threads, progress, memory) as counted:
            # Where every word is rare there are no phrases, which is no error.
            total, words = counted.token_count(), counted.frequent(self.min_count) or counted.vocabulary(1, 1)
            corpus = counted.encode(words, gaps=True)
        counter = CellCounter(corpus, Window(0, 1, "flat"), memory, threads)
        with closing(counter.cells(progress)) as blocks:
            for cells in blocks:
                pairs = cells[cells["count"] > self.min_count]
                # In float32 and in this order, as in word2phrase, so that the same pairs pass.
                first, second = (words.counts[pairs[side]].astype(np.float32) for side in ("row", "column"))
                scores = (pairs["count"] - self.min_count).astype(np.float32) / first / second * np.float32(total)
                passed = scores > self.threshold
                found += zip(
                    scores[passed].tolist(),
                    pairs["row"][passed].tolist(),
                    pairs["column"][passed].tolist(),
                    strict=True,
                )
        found.sort(key=lambda entry: -entry[0])
        self._fitted = _Found({(words.words[first], words.words[second]): score for score, first, second in found})
        progress.note(f"{len(found):,} phrases in {total:,} tokens")
        return self

    def _join(self, blocks: Iterable[Block], syntax: Separators, *, indent: bool = False) -> Iterator[bytes]:
        joiner = PhraseJoiner(self._require_fitted().table, *syntax, indent)
        return (joiner.join(block.text) for block in blocks)
