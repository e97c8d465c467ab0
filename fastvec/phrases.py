"""Phrases such as new_york: pairs of words that occur together far more often than by chance."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import closing
from functools import partial
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import PhraseJoiner, PhraseTable
from fastvec._runtime.hardware import THREADS, thread_count
from fastvec._runtime.options import floats, one_of, option, size, variant
from fastvec.cooccurrence.counter import CellCounter, Window
from fastvec.corpus.blocks import SENTENCES, TEXT, Block, Separators, sentence_blocks
from fastvec.corpus.in_memory import documents_of
from fastvec.corpus.scan import MEMORY, MIN_COUNT, USUAL_MIN_COUNT, count_corpus
from fastvec.corpus.sources import DELIMITER, LOWERCASE, TEXT_FIELD, TOKENIZE, Corpus, ReadOptions, Source
from fastvec.errors import InputError, OptionError
from fastvec.io.modelfile import ModelFile, State, pack_strings
from fastvec.io.read import ENCODING, ERRORS, FilePath
from fastvec.io.write import atomic_output, check_output
from fastvec.tables.frames import reusable
from fastvec.text.normalize import normalize_text, normalized_words
from fastvec.training.estimator import Transformer
from fastvec.training.model import SEED, Model
from fastvec.training.progress import Progress

Scores = dict[tuple[str, str], float]

THRESHOLDS = {"word2phrase": 100.0, "npmi": 0.5}

_WORD_CHARACTER = re.compile(r"[^\W_]")
_AS_TEXT = bytes.maketrans(b"\0\x01", b" \n")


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


class JoinedSentences:
    """Lists of tokens that are made as they are asked for. Each loop over them reads the input anew."""

    def __init__(self, given: object, join: Callable[[], Iterator[list[str]]]) -> None:
        self._given = given
        self._join = join
        self._started: Iterator[list[str]] | None = None

    @property
    def made_from(self) -> object:
        return self._given

    def __iter__(self) -> Iterator[list[str]]:
        started, self._started = self._started, None
        return started or self._join()

    def __next__(self) -> list[str]:
        self._started = self._started or self._join()
        return next(self._started)

    def __len__(self) -> int:
        return len(self._given)  # type: ignore[arg-type]


class Phrases(Transformer, Model[PhraseSet]):
    """Finds pairs of words, and joins them with _. For longer phrases, fit another on the joined text.

    Among T tokens, the pair a b has the score (n_ab - min_count) * T / (n_a * n_b), as in word2phrase. Its
    normalized pointwise mutual information (NPMI) is log(n_ab * T / (n_a * n_b)) / log(T / n_ab), from -1 to 1.

    Example:
        >>> fastvec.Phrases(threshold=150).fit("corpus.txt", progress=False).scores
        {('new', 'york'): 168.33...}
    """

    min_count: int = variant(
        MIN_COUNT, default=USUAL_MIN_COUNT, note="", help="words and pairs that occur fewer times make no phrase"
    )
    scoring: str = option(
        "word2phrase",
        one_of(word2phrase="the original tool's", npmi="normalized pointwise mutual information, from -1 to 1"),
        "score of a pair",
    )
    threshold: float | None = option(None, floats(-1, 1e30), "score above which a pair is a phrase", "100; npmi: 0.5")
    memory: int | str = MEMORY
    threads: int = THREADS
    seed: int = variant(SEED, help="has no effect, since nothing is random")
    lowercase: bool = LOWERCASE
    tokenize: bool = TOKENIZE
    text_field: str | None = TEXT_FIELD
    delimiter: str | None = DELIMITER
    encoding: str = ENCODING
    errors: str = ERRORS

    kind: ClassVar[str] = "phrases"

    @property
    def scores(self) -> Scores:
        """Each phrase's two words and its score, best first."""
        return dict(self._require_fitted().scores)

    def fit(self, corpus: Corpus, y: object = None, *, progress: bool = True) -> Self:
        """Counts a corpus's pairs of neighbouring words, and keeps those whose score is above the threshold.

        Args:
            corpus: any corpus of words that `Word2Vec` takes.
            y: ignored. scikit-learn passes it.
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

    def transform(self, sentences: Iterable[Any]) -> Iterable[list[str]]:
        """Joins the phrases in sentences, greedily from the left.

        Args:
            sentences: strings or lists of tokens. They are lower-cased and tokenized as the corpus was.

        Returns:
            A list of tokens for each. They can be iterated again if the sentences can.

        Example:
            >>> phrases = fastvec.Phrases().fit("corpus.txt", progress=False)
            >>> list(phrases.transform([["i", "love", "new", "york"]]))
            [['i', 'love', 'new_york']]
        """
        self._require_fitted()
        if isinstance(sentences, str | os.PathLike):
            raise InputError("transform takes a list of sentences; for a file, call transform_file")
        join = partial(self._joined, sentences)
        is_one_shot = isinstance(sentences, Iterator) and not isinstance(sentences, Sized)
        return join() if is_one_shot else JoinedSentences(sentences, join)

    def fit_transform(self, sentences: Iterable[Any], y: object = None) -> Iterable[list[str]]:
        """Finds the phrases of some sentences and joins them, with no log. This is what a `Pipeline` calls.

        Args:
            sentences: as for `transform`.
            y: ignored.

        Returns:
            A list of tokens for each sentence.

        Example:
            >>> list(fastvec.Phrases().fit_transform(open("corpus.txt")))[-1]
            ['new_york']
        """
        listed = reusable(sentences)
        return self.fit(documents_of(listed, self.text_field), progress=False).transform(listed)

    def transform_file(
        self, path: FilePath, output: FilePath, *, encoding: str | None = None, errors: str | None = None
    ) -> None:
        """Joins the phrases in a file, and writes the same lines in UTF-8, with one space between tokens.

        Args:
            path: a file or URL of text or of a table, or "-" for standard input.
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
            path: a file or URL of text or of a table, or "-" for standard input.
            encoding, errors: how to decode the input. The defaults are the model's options.

        Returns:
            An iterator over blocks of the UTF-8 that `transform_file` would write.

        Example:
            >>> phrases = fastvec.Phrases().fit("corpus.txt", progress=False)
            >>> b"".join(phrases.transform_batches("new.txt")).splitlines()[-1]
            b'new_york'
        """
        reading = ReadOptions.of(self)
        reading.encoding = encoding or self.encoding
        reading.errors = errors or self.errors
        reader = reading.file_reader()
        blocks = (self._normalized(block, reader.separators) for block in reader.filter_blocks(path))
        joined = self._require_fitted().join(blocks, reader.separators)
        return joined if reader.separators == TEXT else (text.translate(_AS_TEXT) for text in joined)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """The name of the one column of the result, for scikit-learn."""
        return np.array(["tokens"], object)

    def __getitem__(self, sentence: object) -> NoReturn:
        raise TypeError("phrases[sentences] is gensim's call: use phrases.transform(sentences)")

    def _check_combinations(self) -> None:
        if self.delimiter == "_":
            raise OptionError(
                "delimiter", "separates a table's fields here; leave it out, since _ always joins a phrase"
            )
        if self.threshold is not None and self.scoring == "npmi" and self.threshold >= 1:
            raise OptionError("threshold", f"must be below 1 for npmi, not {self.threshold:g}")
        if self.threshold is not None and self.scoring != "npmi" and self.threshold < 0:
            raise OptionError("threshold", f"must be at least 0, not {self.threshold:g}")

    def _joined(self, sentences: Iterable[Any]) -> Iterator[list[str]]:
        documents = documents_of(sentences, self.text_field)
        lists = (normalized_words(each, False, False) if isinstance(each, str) else each for each in documents)
        blocks = (self._normalized(block, SENTENCES) for block in sentence_blocks(lists))
        texts = (block.decode("utf-8", "surrogateescape") for block in self._require_fitted().join(blocks, SENTENCES))
        return (line.split("\0") if line else [] for text in texts for line in text.split("\x01")[:-1])

    def _normalized(self, block: Block, separators: Separators) -> Block:
        if not (self.lowercase or self.tokenize):
            return block
        space, line_end = (chr(each[0]) for each in separators)
        text = normalize_text(
            block.text.decode("utf-8", "surrogateescape"), self.lowercase, self.tokenize, space, line_end
        )
        return block._replace(text=text.encode("utf-8", "surrogateescape"))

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
    counted.coverage.advise(progress)
    threshold = THRESHOLDS[options.scoring] if options.threshold is None else options.threshold
    score = _npmi if options.scoring == "npmi" else _word2phrase
    found: Scores = {}
    with closing(CellCounter(corpus, Window(0, 1, "flat"), memory, threads).cells(progress)) as blocks:
        for cells in blocks:
            pairs = cells[cells["count"] >= options.min_count]
            first, second = (vocabulary.counts[pairs[side]] for side in ("row", "column"))
            scores = score(pairs["count"], first, second, total, options.min_count)
            passed = scores > threshold
            for (row, column, _), value in zip(pairs[passed].tolist(), scores[passed].tolist(), strict=True):
                found[vocabulary.words[row], vocabulary.words[column]] = value
    if options.tokenize:  # A mark that was split off must not be joined again.
        found = {pair: value for pair, value in found.items() if all(map(_WORD_CHARACTER.search, pair))}
    progress.note(f"{len(found):,} phrases in {total:,} tokens")
    return PhraseSet(dict(sorted(found.items(), key=lambda entry: -entry[1])))


def _word2phrase(pairs: NDArray[Any], first: NDArray[Any], second: NDArray[Any], total: int, min_count: int) -> Any:
    """This is in float32 and in word2phrase's order, so that the same pairs pass."""
    return (
        (pairs - min_count).astype(np.float32)
        / first.astype(np.float32)
        / second.astype(np.float32)
        * np.float32(total)
    )


def _npmi(pairs: NDArray[Any], first: NDArray[Any], second: NDArray[Any], total: int, min_count: int) -> Any:
    return np.log(pairs / first / second * total) / np.log(total / pairs)
