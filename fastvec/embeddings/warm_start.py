"""What a run starts from beside its corpus: a trained model, a fixed vocabulary, pretrained vectors, frozen words."""

import hashlib
import json
import os
import warnings
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.keys import are_ids, index_keys
from fastvec.corpus.rare_counts import RareCounts, token_hashes
from fastvec.corpus.scan import CorpusCounts
from fastvec.corpus.vocabulary import Vocabulary, require_frequent
from fastvec.corpus.word_lists import GivenVocabulary, GivenWords, as_kind, given_vocabulary, given_words
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.errors import InputError, OptionError
from fastvec.io.read import FilePath
from fastvec.text.normalize import normalized_keys
from fastvec.training.progress import Progress
from fastvec.vectors.pretrained import load_vectors
from fastvec.vectors.vectors import Vectors

Rows = NDArray[np.int64]


def _no_rows() -> Rows:
    return np.empty(0, np.int64)


@dataclass
class Placement:
    """Row `rows[k]` of the new model starts from row `sources[k]` of the earlier model or the pretrained vectors."""

    rows: Rows = field(default_factory=_no_rows)
    sources: Rows = field(default_factory=_no_rows)
    frozen: Rows = field(default_factory=_no_rows)


@dataclass
class WarmStart:
    """Chooses a run's vocabulary, and says which of its rows start from earlier weights. By default none does."""

    earlier: TrainedEmbeddings | None = None
    vocab: list[Any] | Vocabulary | None = None
    vectors: Vectors | None = None
    freeze: list[Any] | bool = False
    stored_words: list[Any] | None = None  # the earlier model's, as its file spells them
    rare: RareCounts | None = None  # the counts so far of words below min-count, if the model keeps those

    @classmethod
    def new(
        cls,
        dim: int,
        vectors: Vectors | FilePath | None,
        vocab: GivenVocabulary | None = None,
        freeze: GivenWords | bool = False,
    ) -> Self:
        """From the arguments of `fit`."""
        loaded = None if vectors is None else load_vectors(vectors)
        if loaded is not None and loaded.dim != dim:
            raise OptionError("dim", f"gives vectors of {dim}, but the given ones have {loaded.dim}")
        start = cls(None, None if vocab is None else given_vocabulary(vocab), loaded, _words_to_freeze(freeze))
        if start.freeze and loaded is None:
            raise OptionError("freeze", "needs vectors or a trained model to start from; random vectors are of no use")
        return start

    @classmethod
    def after(cls, earlier: TrainedEmbeddings, lowercase: bool, tokenize: bool, freeze: GivenWords | bool) -> Self:
        """For `update`. `lowercase` and `tokenize` are those of the earlier run."""
        stored = earlier.vocabulary
        normalized = Vocabulary(normalized_keys(stored.words, lowercase, tokenize), stored.counts)
        earlier = replace(earlier, vocabulary=normalized)
        return cls(earlier, freeze=_words_to_freeze(freeze), stored_words=stored.words, rare=stored.rare)

    def choose_vocabulary(self, counted: CorpusCounts, min_count: int, most: int | None, word_bytes: int) -> Vocabulary:
        """The vocabulary goes by falling count, on which the hot rows and the Huffman tree rely."""
        if self.vocab is not None:
            return _given_vocabulary(self.vocab, counted, min_count, most)
        if self.earlier:
            old = self._earlier_vocabulary(counted.has_ids)
            seen = counted.frequent(min_count, most, word_bytes, self.rare)
            chosen = _grown(old, counted.counts_of(old.words), seen, most)
            if -1 not in old.words:
                counted.require_no_padding(chosen)
            rare = seen.rare.joined(self.rare or RareCounts(), first=True)
            chosen = replace(chosen, rare=rare.without(token_hashes(counted.tokens_of(chosen.words))))
        else:
            chosen = counted.vocabulary(min_count, most, word_bytes, self.rare)
        return chosen

    def vocabulary_of_matrix(self, given: Vocabulary) -> Vocabulary:
        if self.vocab is not None:
            raise OptionError("vocab", "does not apply to a co-occurrence matrix, which is used as it is")
        if not self.earlier:
            return given
        old = self._earlier_vocabulary(are_ids(given.words))
        counts = dict(given.entries())
        further = np.array([counts.get(word, 0) for word in old.words], np.int64)
        return replace(_grown(old, further, given, None), rare=self.rare or RareCounts())

    def place(self, vocabulary: Vocabulary, progress: Progress) -> Placement:
        if self.earlier:
            keys = self.earlier.vocabulary.words
        elif self.vectors is not None:
            keys = self.vectors.keys
        else:
            return Placement()
        found = rows_of(keys, vocabulary.words)
        rows = np.flatnonzero(found >= 0)
        if self.earlier:
            progress.note(f"added {len(vocabulary) - len(keys):,} new words to the model's {len(keys):,}")
        elif len(rows):
            progress.note(f"{len(rows):,} of {len(vocabulary):,} words start from the given vectors")
        else:
            raise InputError("the given vectors hold no word of the vocabulary")
        frozen = rows if self.freeze is True else self._frozen_rows(vocabulary, found >= 0)
        if len(frozen) == len(vocabulary):
            warnings.warn("every word is frozen, so no vector can change", stacklevel=2)
        elif len(frozen):
            progress.note(f"{len(frozen):,} words are frozen")
        return Placement(rows, found[rows], frozen)

    def new_words(self, vocabulary: Vocabulary) -> list[Any]:
        if self.earlier is None:
            return []
        known = set(self.earlier.vocabulary.words)
        return [word for word in vocabulary.words if word not in known]

    def hashes(self) -> dict[str, str | None]:
        """A hash of each part for the checkpoint, by the name of the option that gives the part."""
        earlier, vocab, vectors = self.earlier, self.vocab, self.vectors
        return {
            "continue": hash_of(self.stored_words, *earlier.arrays.values()) if earlier else None,
            "vocab": hash_of(vocab.words, vocab.counts) if isinstance(vocab, Vocabulary) else hash_of(vocab),
            "vectors": hash_of(vectors.keys, vectors.matrix) if vectors else None,
            "freeze": hash_of(self.freeze if isinstance(self.freeze, bool) else sorted(self.freeze)),
        }

    def _earlier_vocabulary(self, ids: bool) -> Vocabulary:
        assert self.earlier
        if are_ids(self.earlier.vocabulary.words) != ids:
            theirs, ours = ("words", "integer ids") if ids else ("integer ids", "words")
            raise InputError(f"the model was trained on {theirs}, but this corpus holds {ours}")
        return self.earlier.vocabulary

    def _frozen_rows(self, vocabulary: Vocabulary, started: NDArray[np.bool_]) -> Rows:
        words = self.freeze if isinstance(self.freeze, list) else []
        rows = rows_of(vocabulary.words, words)
        usable = (rows >= 0) & started[rows]
        if words and not usable.any():
            raise OptionError("freeze", "names no word that is both in the vocabulary and has a vector to start from")
        if not usable.all():
            which = some_words([word for word, frozen in zip(words, usable, strict=True) if not frozen])
            warnings.warn(f"not frozen, for lack of a row or a vector to start from: {which}", stacklevel=2)
        return rows[usable]


def rows_of(keys: list[Any], words: list[Any]) -> Rows:
    """Where each word is among the keys, or -1. An id matches its spelling, since vector files have only that."""
    if are_ids(keys) != are_ids(words):
        keys, words = list(map(str, keys)), list(map(str, words))
    rows = index_keys(keys)
    return np.array([rows.get(word, -1) for word in words], np.int64)


def hash_of(described: object, *arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256(json.dumps(described).encode())
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _words_to_freeze(freeze: GivenWords | bool | None) -> list[Any] | bool:
    if freeze is None or isinstance(freeze, bool | np.bool_):
        return bool(freeze)
    words = given_words("freeze", freeze)
    if not words and isinstance(freeze, str | os.PathLike):
        raise OptionError("freeze", f"names {freeze}, which is empty")
    return words


def _given_vocabulary(
    vocab: list[Any] | Vocabulary, counted: CorpusCounts, min_count: int, most: int | None
) -> Vocabulary:
    if isinstance(vocab, Vocabulary):
        given = Vocabulary(as_kind(vocab.words, counted.has_ids, "vocab"), vocab.counts).ranked()
        require_frequent("the vocabulary", int(given.counts[0]) if len(given) else None, min_count)
        chosen = given.first(int((given.counts >= min_count).sum())).first(most)
        seen = counted.counts_of(chosen.words)
    else:
        words = as_kind(vocab, counted.has_ids, "vocab")
        chosen = Vocabulary(words, counted.counts_of(words)).ranked().first(most)
        seen = chosen.counts
    if seen.any() and not seen.all():
        absent = some_words([chosen.words[row] for row in np.flatnonzero(seen == 0).tolist()])
        warnings.warn(f"in the vocabulary but not in {counted.name}, and so not trained: {absent}", stacklevel=2)
    return chosen


def _grown(old: Vocabulary, further_counts: NDArray[np.int64], seen: Vocabulary, most: int | None) -> Vocabulary:
    """No old word is ever dropped, so a cap limits only the new ones."""
    known = set(old.words)
    new = Vocabulary.of(entry for entry in seen.entries() if entry[0] not in known)
    if most and len(old) + len(new) > most:
        warnings.warn(f"max-vocab {most} leaves no room for some new words; set it to 0 for no limit", stacklevel=2)
        new = new.first(max(most - len(old), 0))
    return Vocabulary(old.words + new.words, np.concatenate([old.counts + further_counts, new.counts])).ranked()


def some_words(words: list[Any]) -> str:
    return ", ".join(f"{word!r:.60}" for word in words[:3]) + (f" and {len(words) - 3:,} more" if words[3:] else "")
