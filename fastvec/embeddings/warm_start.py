"""What a run starts from beside its corpus: a trained model, a fixed vocabulary, pretrained vectors, frozen words."""

import hashlib
import json
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.keys import are_ids, index_keys
from fastvec.corpus.scan import CorpusCounts
from fastvec.corpus.vocabulary import Vocabulary, require_frequent
from fastvec.corpus.word_lists import as_kind
from fastvec.embeddings.base import TrainedEmbeddings
from fastvec.errors import InputError, OptionError
from fastvec.training.progress import Progress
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
    earlier: TrainedEmbeddings | None = None
    vocab: list[Any] | Vocabulary | None = None
    vectors: Vectors | None = None
    freeze: list[Any] | bool = False
    stored_words: list[Any] | None = None  # the earlier model's, as its file spells them

    def __post_init__(self) -> None:
        if self.freeze and self.earlier is None and self.vectors is None:
            raise OptionError("freeze", "needs vectors or a trained model to start from; random vectors are of no use")

    def choose_vocabulary(self, counted: CorpusCounts, min_count: int, most: int | None, word_bytes: int) -> Vocabulary:
        """It goes by falling count, on which the hot rows and the Huffman tree rely."""
        if self.earlier:
            old = self._earlier_vocabulary(counted.has_ids)
            return _grown(old, counted.counts_of(old.words), counted.frequent(min_count, most, word_bytes), most)
        if self.vocab is None:
            return counted.vocabulary(min_count, most, word_bytes)
        if isinstance(self.vocab, Vocabulary):
            given = Vocabulary(as_kind(self.vocab.words, counted.has_ids, "vocab"), self.vocab.counts).ranked()
            require_frequent("the vocabulary", int(given.counts[0]) if len(given) else None, min_count)
            chosen = given.first(int((given.counts >= min_count).sum())).first(most)
            _warn_of_absent(chosen.words, counted.counts_of(chosen.words), counted.name)
            return chosen
        words = as_kind(self.vocab, counted.has_ids, "vocab")
        chosen = Vocabulary(words, counted.counts_of(words)).ranked().first(most)
        _warn_of_absent(chosen.words, chosen.counts, counted.name)
        return chosen

    def vocabulary_of_matrix(self, given: Vocabulary) -> Vocabulary:
        if self.vocab is not None:
            raise OptionError("vocab", "does not apply to a co-occurrence matrix, which is used as it is")
        if not self.earlier:
            return given
        old, counts = self._earlier_vocabulary(are_ids(given.words)), dict(given.entries())
        return _grown(old, np.array([counts.get(word, 0) for word in old.words], np.int64), given, None)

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

    def history(self) -> list[float]:
        return list(self.earlier.history) if self.earlier else []

    def hashes(self) -> dict[str, str | None]:
        """By the name of the option that gives each part."""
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
            which = _some([word for word, frozen in zip(words, usable, strict=True) if not frozen])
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


def _grown(old: Vocabulary, further_counts: NDArray[np.int64], seen: Vocabulary, most: int | None) -> Vocabulary:
    """No old word is ever dropped, so a cap limits only the new ones."""
    known = set(old.words)
    new = Vocabulary.of(entry for entry in seen.entries() if entry[0] not in known)
    if most and len(old) + len(new) > most:
        warnings.warn(f"max-vocab {most} leaves no room for some new words; set it to 0 for no limit", stacklevel=2)
        new = new.first(max(most - len(old), 0))
    return Vocabulary(old.words + new.words, np.concatenate([old.counts + further_counts, new.counts])).ranked()


def _warn_of_absent(words: list[Any], counts: NDArray[np.int64], corpus: str) -> None:
    if counts.any() and not counts.all():
        absent = _some([words[row] for row in np.flatnonzero(counts == 0).tolist()])
        warnings.warn(f"in the vocabulary but not in {corpus}, and so not trained: {absent}", stacklevel=2)


def _some(words: list[Any]) -> str:
    return ", ".join(f"{word!r:.60}" for word in words[:3]) + (f" and {len(words) - 3:,} more" if words[3:] else "")
