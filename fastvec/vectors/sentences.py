"""Sentence vectors as weighted sums of word vectors."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from fastvec._runtime.options import one_of, option, variant
from fastvec.errors import InputError, OptionError
from fastvec.formats.pair_tables import sentences_of
from fastvec.formats.score_scale import MAX_SCORE_OPTION, MIN_SCORE_OPTION, SICK_SCALE, training_scale
from fastvec.formats.sentence_pairs import Pairs, load_scored_pairs
from fastvec.io.modelfile import ModelFile, State
from fastvec.io.read import FilePath
from fastvec.tables.frames import column_at, column_names, column_values, is_frame, reusable
from fastvec.text.normalize import lower_case
from fastvec.text.ptb_tokenizer import PTBTokenizer, Word
from fastvec.text.segmentation import letters_pattern
from fastvec.text.tokenize import checked_words
from fastvec.training.estimator import MatrixTransformer
from fastvec.training.model import Model
from fastvec.vectors.pretrained import KEPT_VECTORS, as_vectors, find_row
from fastvec.vectors.search import Matrix
from fastvec.vectors.sentence_weights import TAG_WEIGHTS, PairLoss, Tokens, Weights, idf_weights, sif_weights
from fastvec.vectors.spelling import are_lower_case
from fastvec.vectors.vectors import Vectors

Sentences = Iterable[str | Sequence[str]]


class PosTagger(Protocol):
    def tag(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]: ...


@dataclass
class _Weighting:
    """What `fit` learns: the weight of each word and tag."""

    vectors: Vectors
    word_weights: Weights
    tag_weights: dict[str, float] = field(default_factory=dict)  # with "" for the other tags
    common: Matrix | None = None  # the direction to take out
    averaged: bool = True
    empty_count: int = 0  # of the last sentences that were transformed

    @cached_property
    def tokenizer(self) -> PTBTokenizer:
        return PTBTokenizer(self.vectors.keys[:KEPT_VECTORS])

    @cached_property
    def is_lower_case(self) -> bool:
        return are_lower_case(self.vectors.keys)

    def split(self, row_of: Callable[[str], int | None], chunk: str) -> list[str]:
        """Splits a run without spaces at its punctuation, or as the keys are tokenized if more of that is known."""
        pieces = _pieces(row_of, chunk)
        words = [piece for piece in pieces if piece[0].isalnum()]
        if not words or (len(words) == 1 and (words[0].isascii() or row_of(words[0]) is not None)):
            return pieces
        as_keys = [piece for word in self.tokenizer.cut(chunk) for piece in _word_pieces(row_of, chunk, word)]

        def coverage(parts: list[str]) -> tuple[int, int]:
            return sum(len(part) for part in parts if row_of(part) is not None), -len(parts)

        return max(pieces, as_keys, key=coverage)

    @cached_property
    def composed_weight(self) -> float:
        """Most keys are rare, and so weigh what a word that is no key should."""
        return float(np.median(self.word_weights))

    def compose(self, tokens: Tokens, composed: Sequence[str] = ()) -> Matrix:
        """The rows after those of the keys stand for the `composed` words."""
        used, places = np.unique(tokens.rows, return_inverse=True)
        known = used[used < len(self.vectors)]
        matrix = self.vectors[[*map(self.vectors.keys.__getitem__, known.tolist()), *composed]]
        weights = np.append(self.word_weights[known], [self.composed_weight for _ in composed])[places]
        if self.tag_weights:
            weights *= [self.tag_weights.get(tag, self.tag_weights[""]) for tag in tokens.tags.tolist()]
        if self.averaged:
            weights /= np.diff(tokens.starts)[tokens.sentence_ids]
        sums: Matrix = replace(tokens, rows=places).sums(weights, matrix)
        return sums if self.common is None else sums - np.outer(np.einsum("sd,d->s", sums, self.common), self.common)


class SentenceVectors(MatrixTransformer, Model[_Weighting]):
    """A scikit-learn transformer from raw sentences, or lists of words, to a float32 row each.

    A missing sentence, or one with no known word, gives zeros. The model file keeps the vectors and weights, but not
    the `tagger`, which must be set again after loading.

    Args:
        vectors: word vectors, their file, or a model. One that is not trained yet learns from what `fit` is given.
        tagger: a `Parser`, which "pos" needs and "learned" can use.
        pairs: for "learned", sentence pairs with scores on any scale, as `Relatedness` takes them.

    Example:
        >>> vectors = fastvec.Vectors(["cat", "dog"], [[1, 0], [0, 1]])
        >>> fastvec.SentenceVectors(vectors).fit_transform(["A cat, a dog.", ["dog"]]).tolist()
        [[0.5, 0.5], [0.0, 1.0]]
    """

    vectors: Vectors | FilePath | Model[Any] = field(kw_only=False)
    weighting: str = option(
        "mean",
        one_of(
            sum="1",
            mean="1 / the sentence's length",
            idf="inverse document frequency",
            sif="smooth inverse frequency",
            pos="by part of speech",
            learned="fitted to scored pairs",
        ),
        "weight of each word",
    )
    tagger: PosTagger | None = None
    pairs: Pairs | None = None
    min_score: float | None = variant(MIN_SCORE_OPTION, stored=False)
    max_score: float | None = variant(MAX_SCORE_OPTION, stored=False)

    kind: ClassVar[str] = "sentence-vectors"

    @property
    def empty_count(self) -> int:
        """How many sentences of the last `transform` had no known word."""
        return self._fitted.empty_count if self._fitted else 0

    def fit(self, sentences: Sentences = (), y: object = None) -> Self:
        """Finds the weights of the words, and for "sif" the common direction.

        Args:
            sentences: raw sentences or lists of words, whose words "idf" and "sif" count. The others need none.
            y: ignored.

        Returns:
            This transformer.

        Example:
            >>> embedder = fastvec.SentenceVectors("vectors.bin", weighting="idf").fit(["the cat", "the dog"])
        """
        self._check_options()
        self._require_inputs()
        sentences = _listed(sentences)
        vectors = self._word_vectors(sentences)
        fitted = _Weighting(vectors, np.ones(len(vectors)), averaged=self.weighting != "sum")
        if self.weighting in ("idf", "sif"):
            # A blank line is no document, so it changes no other line's vector.
            documents = [each for each in sentences if not _is_blank(each)]
            tokens = self._tokens(fitted, documents, tagged=False)
            if np.count_nonzero(np.diff(tokens.starts)) < 2:
                raise InputError(f"{self.weighting} must be fitted on two or more sentences that have known words")
            fitted.word_weights = (idf_weights if self.weighting == "idf" else sif_weights)(tokens, len(vectors))
            if self.weighting == "sif":
                sums = fitted.compose(tokens).astype(float)
                fitted.common = np.linalg.eigh(sums.T @ sums)[1][:, -1].astype(np.float32)
        elif self.weighting == "pos":
            fitted.tag_weights = TAG_WEIGHTS
        elif self.weighting == "learned" and self.pairs is not None:
            self._learn(fitted, self.pairs)
        self._fitted = fitted
        return self

    def transform(self, sentences: Sentences) -> Any:
        """Makes a vector of each sentence.

        Args:
            sentences: raw sentences, or lists of words.

        Returns:
            A row for each, which is zero if the sentence has no known word.

        Example:
            >>> embedder = fastvec.SentenceVectors("vectors.bin").fit()
            >>> embedder.transform(["The cat sees the dog.", "Xyzzy!"]).shape, embedder.empty_count
            ((2, 8), 1)
        """
        fitted = self._require_fitted()
        if fitted.tag_weights and self.tagger is None:
            raise OptionError("tagger", "is missing, and these weights depend on tags")
        composed: dict[str, int] = {}
        tokens = self._tokens(
            fitted, sentences, composed if fitted.vectors.subwords else None, tagged=bool(fitted.tag_weights)
        )
        fitted.empty_count = int((np.diff(tokens.starts) == 0).sum())
        return self._as_output(fitted.compose(tokens, list(composed)), sentences)

    def fit_transform(self, sentences: Sentences, y: object = None) -> Any:
        """Fits on the sentences, and makes a vector of each.

        Args:
            sentences: raw sentences, or lists of words.
            y: ignored.

        Returns:
            A row for each sentence.

        Example:
            >>> fastvec.SentenceVectors("vectors.bin", weighting="sif").fit_transform(["the cat", "a dog"]).shape
            (2, 8)
        """
        listed = reusable(sentences)
        return self.fit(listed).transform(listed)

    def to_state(self) -> State:
        fitted = self._require_fitted()
        arrays: dict[str, Any] = {"weights": fitted.word_weights}
        arrays |= {} if fitted.common is None else {"common": fitted.common}
        details = self._options_state(tags=fitted.tag_weights, averaged=fitted.averaged)
        return fitted.vectors.to_state() | State(arrays) | details

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        vectors = Vectors.from_state(file)
        weights = file.array("weights", np.float64, len(vectors))
        common = file.array("common", np.float32, vectors.dim) if file.has("common") else None
        tags = {str(tag): float(weight) for tag, weight in file.details["tags"].items()}
        model = cls._with_stored_options(file, vectors=vectors)
        model._fitted = _Weighting(vectors, weights, tags, common, file.details["averaged"])
        return model

    def _output_dim(self) -> int:
        return self._require_fitted().vectors.dim

    def _word_vectors(self, sentences: Sentences) -> Vectors:
        given: Any = self.vectors
        if isinstance(given, Model) and hasattr(type(given), "counts") and not given.__sklearn_is_fitted__():
            untrained: Any = given.__sklearn_clone__()
            given = untrained.fit(iter(sentences), progress=False)
        return as_vectors(given)

    def _learn(self, fitted: _Weighting, given: Pairs) -> None:
        pairs, columns = load_scored_pairs(given)
        shares = training_scale(columns, self.min_score, self.max_score).shares(
            np.array([pair.score for pair in pairs])
        )
        tokens = self._tokens(fitted, sentences_of(pairs), tagged=self.tagger is not None)
        if not len(tokens.rows):
            raise InputError("the vectors hold no word of the pairs")
        fitted.word_weights = 1 + idf_weights(tokens, len(fitted.vectors))
        # The penalty on the weights was chosen for errors on SICK's scale.
        loss = PairLoss(tokens, fitted.vectors.matrix, fitted.word_weights, SICK_SCALE.low + SICK_SCALE.span * shares)
        word_factors, tag_factors = loss.minimize()
        fitted.word_weights[loss.words] *= word_factors
        if self.tagger is not None:
            fitted.tag_weights = {"": float(np.median(tag_factors))}
            fitted.tag_weights.update(zip(loss.tags.tolist(), tag_factors.tolist(), strict=True))

    def _tokens(
        self, fitted: _Weighting, sentences: Sentences, composed: dict[str, int] | None = None, *, tagged: bool
    ) -> Tokens:
        """`composed` gets each word that is no key, with a row after those of the keys. Otherwise it is left out."""
        row_of = cache(partial(find_row, fitted.vectors))
        pieces_of = cache(partial(fitted.split, row_of))
        listed = [
            list(chain.from_iterable(map(pieces_of, each.split()))) if isinstance(each, str) else checked_words(each, n)
            for n, each in enumerate(_listed(sentences), 1)
        ]

        @cache
        def any_row(word: str) -> int:
            if (row := row_of(word)) is not None or composed is None or not any(map(str.isalnum, word)):
                return -1 if row is None else row
            spelled = lower_case(word) if fitted.is_lower_case else word
            return composed.setdefault(spelled, len(fitted.vectors) + len(composed))

        tags = chain.from_iterable(self.tagger.tag(listed)) if tagged and self.tagger else None
        return Tokens.of([list(map(any_row, words)) for words in listed], tags)

    def _require_inputs(self) -> None:
        if self.tagger is not None and not hasattr(self.tagger, "tag"):
            raise OptionError("tagger", f"must be a Parser, not {type(self.tagger).__name__}")
        for name, weighting in (("tagger", "pos"), ("pairs", "learned")):
            if self.weighting == weighting and getattr(self, name) is None:
                raise OptionError(name, f"is needed for the weighting {weighting}")


@cache
def _piece_pattern() -> re.Pattern[str]:
    return re.compile(rf"{letters_pattern()}|\S")


def _word_pieces(row_of: Callable[[str], int | None], chunk: str, word: Word) -> list[str]:
    own = chunk[word.start : word.stop]
    is_known = len(word.spelling) == len(own) and row_of(word.spelling) is not None
    return [word.spelling] if is_known else _pieces(row_of, own)


def _pieces(row_of: Callable[[str], int | None], chunk: str) -> list[str]:
    """Splits a run without spaces at its punctuation, but keeps a known middle such as "don't" or "u.s." whole."""
    pieces = _piece_pattern().findall(chunk.replace("\u2019", "'")) if row_of(chunk) is None else [chunk]
    words = [place for place, piece in enumerate(pieces) if piece[0].isalnum()]
    for stop in (words[-1] + 2, words[-1] + 1) if words else ():
        if row_of(middle := "".join(pieces[words[0] : stop])) is not None:
            return [*pieces[: words[0]], middle, *pieces[stop:]]
    return pieces


def _is_blank(sentence: object) -> bool:
    return not sentence.strip() if isinstance(sentence, str) else isinstance(sentence, Sequence) and not sentence


def _listed(sentences: Any) -> list[str | Sequence[str]]:
    """A table or a matrix of one column stands for that column."""
    if is_frame(sentences) and len(column_names(sentences)) == 1:
        sentences = column_at(sentences, 0)
    elif isinstance(sentences, np.ndarray) and sentences.shape[1:] == (1,):
        sentences = np.ravel(np.asarray(sentences))
    if isinstance(sentences, str | bytes | os.PathLike) or is_frame(sentences):
        raise InputError(f"expected a list or column of sentences, not a {type(sentences).__name__}")
    return ["" if each is None else each for each in column_values(sentences)]
