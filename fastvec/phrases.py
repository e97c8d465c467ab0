"""Phrases such as new_york: pairs of words that occur together far more often than by chance."""

import os
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import ClassVar, Self

import numpy as np

from fastvec._native.text import PhraseJoiner, PhraseTable
from fastvec._runtime.hardware import THREADS, thread_count
from fastvec._runtime.options import option, positive_floats, size, variant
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


class PhraseSet:
    """Phrases with their scores, and the native table that finds them in a text."""

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self._table = PhraseTable(scores)

    def __reduce__(self) -> tuple[type, tuple[Scores]]:
        return PhraseSet, (self.scores,)

    def join(self, blocks: Iterable[Block], separators: Separators, *, indent: bool = False) -> Iterator[bytes]:
        """The text of each block with its phrases joined. With `indent`, a space precedes a line's first word too."""
        joiner = PhraseJoiner(self._table, *separators, indent)
        return (joiner.join(block.text) for block in blocks)


class Phrases(Model[PhraseSet]):
    """Finds pairs of words, and joins them with _. For longer phrases, fit another on the joined text.

    Among T tokens, the pair a b has the score (n_ab - min_count) * T / (n_a * n_b), as in word2phrase.

    Example:
        >>> fastvec.Phrases(threshold=150).fit("corpus.txt", progress=False).scores
        {('new', 'york'): 168.33...}
    """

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
        """Counts a corpus's pairs of neighbouring words, and keeps those whose score is above the threshold.

        Args:
            corpus: any corpus of words that `Word2Vec` takes.
            progress: whether to log to stderr.

        Returns:
            The model itself.

        Raises:
            InputError: if the corpus is empty, or holds integer ids.

        Example:
            >>> phrases = fastvec.Phrases().fit("corpus.txt", progress=False)
            >>> ("new", "york") in phrases.scores
            True
        """
        self._check_options()
        source = ReadOptions.of(self).open(corpus)
        if source.has_ids:
            raise InputError("phrases join words, but the corpus holds integers; convert them to str")
        self._fitted = find_phrases(source, self, Progress(progress))
        return self

    def transform(self, sentences: Iterable[Iterable[str]]) -> Iterator[list[str]]:
        """Joins the phrases in sentences, greedily from the left.

        Args:
            sentences: lists of tokens.

        Returns:
            An iterator over the new lists of tokens.

        Example:
            >>> phrases = fastvec.Phrases().fit("corpus.txt", progress=False)
            >>> list(phrases.transform([["i", "love", "new", "york"]]))
            [['i', 'love', 'new_york']]
        """
        if isinstance(sentences, str | os.PathLike):
            raise InputError("transform takes lists of tokens; for a file, call transform_file")
        blocks = self._require_fitted().join(sentence_blocks(sentences), SENTENCES)
        texts = (block.decode("utf-8", "surrogateescape") for block in blocks)
        return (line.split("\0") if line else [] for text in texts for line in text.split("\x01")[:-1])

    def transform_file(
        self, path: FilePath, output: FilePath, *, encoding: str | None = None, errors: str | None = None
    ) -> None:
        """Joins the phrases in a file, and writes the same lines in UTF-8, with one space between tokens.

        Args:
            path: a file or URL of tokenized text, or "-" for standard input.
            output: the file to write, whole or not at all.
            encoding, errors: how to decode the input. The defaults are the model's options.

        Example:
            >>> fastvec.Phrases().fit("corpus.txt", progress=False).transform_file("new.txt", "joined.txt")
        """
        check_output(output, [path])
        with atomic_output(output) as file:
            file.writelines(self.transform_batches(path, encoding=encoding, errors=errors))

    def transform_batches(
        self, path: FilePath, *, encoding: str | None = None, errors: str | None = None
    ) -> Iterator[bytes]:
        """Joins the phrases in a file as its text arrives.

        Args:
            path: a file or URL of tokenized text, or "-" for standard input.
            encoding, errors: how to decode the input. The defaults are the model's options.

        Returns:
            An iterator over blocks of the UTF-8 that `transform_file` would write.

        Example:
            >>> phrases = fastvec.Phrases().fit("corpus.txt", progress=False)
            >>> b"".join(phrases.transform_batches("new.txt")).splitlines()[-1]
            b'new_york'
        """
        texts = stream_text(path, encoding or self.encoding, errors or self.errors)
        return self._require_fitted().join(token_blocks(display_name(path), texts, TEXT), TEXT)

    def to_state(self) -> State:
        scores = self._require_fitted().scores
        arrays = pack_strings("second", [second for _, second in scores])
        arrays["scores"] = np.array([*scores.values()], float)
        return State(arrays, keys=[first for first, _ in scores]) | self._options_state()

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        phrases = cls._with_stored_options(file, threads=-1)
        pairs = zip(file.keys(), file.strings("second"), strict=True)
        phrases._fitted = PhraseSet(dict(zip(pairs, file.array("scores", np.float64, None).tolist(), strict=True)))
        return phrases


def find_phrases(source: Source, options: Phrases, progress: Progress) -> PhraseSet:
    """The phrases of a corpus, best first."""
    threads = thread_count(options.threads)
    memory = size("memory", options.memory)
    with count_corpus(source, threads, progress, memory) as counted:
        total = counted.token_count()
        # Where every word is rare there are no phrases, which is no error.
        vocabulary = counted.frequent(options.min_count) or counted.vocabulary(1, 1)
        corpus = counted.encode(vocabulary, gaps=True)
    found: Scores = {}
    with closing(CellCounter(corpus, Window(0, 1, "flat"), memory, threads).cells(progress)) as blocks:
        for cells in blocks:
            pairs = cells[cells["count"] > options.min_count]
            # This is in float32 and in word2phrase's order, so that the same pairs pass.
            first, second = (vocabulary.counts[pairs[side]].astype(np.float32) for side in ("row", "column"))
            scores = (pairs["count"] - options.min_count).astype(np.float32) / first / second * np.float32(total)
            passed = scores > options.threshold
            for (row, column, _), score in zip(pairs[passed].tolist(), scores[passed].tolist(), strict=True):
                found[vocabulary.words[row], vocabulary.words[column]] = score
    progress.note(f"{len(found):,} phrases in {total:,} tokens")
    return PhraseSet(dict(sorted(found.items(), key=lambda entry: -entry[1])))
