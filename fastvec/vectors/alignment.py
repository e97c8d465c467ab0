"""Mapping one language's vectors onto another's, and translating with them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._runtime.options import integer, one_of, option
from fastvec.errors import InputError
from fastvec.formats.dictionaries import Dictionary, read_dictionary
from fastvec.io.modelfile import ModelFile, State, pack_strings
from fastvec.io.read import FilePath
from fastvec.training.model import Model
from fastvec.vectors.pretrained import as_vectors, find_row
from fastvec.vectors.queries import Neighbours
from fastvec.vectors.search import Matrix, nearest, unit_rows
from fastvec.vectors.vectors import Vectors

CSLS_NEIGHBOURS = 10


@dataclass
class _Map:
    """The two sets of vectors, and the linear map between their centred spaces."""

    source: Vectors
    target: Vectors
    weights: Matrix
    seen: set[int]  # the source rows that it learned from

    @cached_property
    def source_mean(self) -> Matrix:
        return _mean_direction(self.source)

    @cached_property
    def target_mean(self) -> Matrix:
        return _mean_direction(self.target)

    @cached_property
    def mapped_source(self) -> Matrix:
        return unit_rows(self.apply(self.source.matrix))

    @cached_property
    def centred_target(self) -> Matrix:
        return _centred(self.target.matrix, self.target_mean)

    @cached_property
    def penalties(self) -> Matrix:
        """Half of each target's mean cosine with its nearest mapped source words."""
        return np.asarray(nearest(self.centred_target, self.mapped_source, CSLS_NEIGHBOURS)["score"].mean(axis=1) / 2)

    def apply(self, rows: Matrix) -> Matrix:
        """Maps rows from the source's space to the target's centred one."""
        return (unit_rows(rows) - self.source_mean) @ self.weights

    def known_pairs(self, pairs: list[tuple[str, str]]) -> list[tuple[int, int]]:
        """The source and target row of each pair that has both."""
        rows = ((find_row(self.source, word), find_row(self.target, translation)) for word, translation in pairs)
        return [(row, other) for row, other in rows if row is not None and other is not None]

    def translations(self, rows: list[int], count: int, csls: bool) -> list[Neighbours]:
        found = nearest(self.mapped_source[rows], self.centred_target, count, self.penalties if csls else None)
        scale = 2 if csls else 1
        return [[(self.target.keys[row], scale * score) for score, row in best] for best in found.tolist()]


class Alignment(Model[_Map]):
    """A linear map from source to target vectors, learned from pairs of words.

    Both sides are scaled to unit length and centred first. A word is looked up as it is spelled, and then in lower
    case. After `fit`, `pairs_used` is how many of the `pairs_given` had both their words in the vectors.

    Example:
        >>> alignment = fastvec.Alignment().fit("en.bin", "de.bin", "train.tsv")
        >>> alignment.translate(["dog"], topn=1)
        [[('dog', ...)]]
    """

    method: str = option(
        "orthogonal",
        one_of(**{"orthogonal": "a rotation, which needs equal dimensions", "least-squares": "any linear map"}),
        "kind of map",
    )

    kind: ClassVar[str] = "alignment"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.pairs_used = self.pairs_given = 0

    def fit(self, source: Vectors | FilePath, target: Vectors | FilePath, dictionary: Dictionary) -> Self:
        """Learns the map.

        Args:
            source, target: the vectors of the two languages, or their files.
            dictionary: a file with a source word and its translation on each line, or a list of such pairs.

        Returns:
            This alignment.

        Example:
            >>> alignment = fastvec.Alignment(method="least-squares").fit("en.bin", "de.bin", "train.tsv")
            >>> alignment.pairs_used / alignment.pairs_given
            1.0
        """
        self._check_options()
        pairs = read_dictionary(dictionary)
        fitted = _Map(as_vectors(source), as_vectors(target), np.empty(0, np.float32), set())
        dims = fitted.source.dim, fitted.target.dim
        if self.method == "orthogonal" and dims[0] != dims[1]:
            raise InputError(f"a rotation needs equal dimensions, not {dims[0]} and {dims[1]}; use least-squares")
        known = fitted.known_pairs(pairs)
        if not known:
            raise InputError("no pair of the dictionary has both its words in the vectors; is it source, then target?")
        if len(known) < dims[0]:
            warnings.warn(f"only {len(known)} pairs have vectors, too few to fix {dims[0]} dimensions", stacklevel=2)
        source_rows, target_rows = np.transpose(known)
        left = _centred(fitted.source.matrix[source_rows], fitted.source_mean).astype(float)
        right = _centred(fitted.target.matrix[target_rows], fitted.target_mean).astype(float)
        if self.method == "orthogonal":
            before, _, after = np.linalg.svd(left.T @ right)
            fitted.weights = (before @ after).astype(np.float32)
        else:
            fitted.weights = np.linalg.lstsq(left, right, rcond=None)[0].astype(np.float32)
        fitted.seen = set(source_rows.tolist())
        self._fitted = fitted
        self.pairs_used = len(known)
        self.pairs_given = len(pairs)
        return self

    def transform(self, vectors: Vectors | None = None) -> Vectors:
        """Maps vectors into the target's space, to be compared with it by cosine.

        Args:
            vectors: vectors in the source's space. By default they are the source's own.

        Returns:
            The same keys with their mapped vectors.

        Example:
            >>> fastvec.Alignment().fit("en.bin", "de.bin", "train.tsv").transform().save("en-as-de.bin")
        """
        fitted = self._require_fitted()
        given = fitted.source if vectors is None else vectors
        if given.dim != fitted.source.dim:
            raise InputError(f"the vectors have {given.dim} dimensions, and the source had {fitted.source.dim}")
        return Vectors(
            given.keys,
            fitted.apply(given.matrix) + fitted.target_mean,
            lowercase=given.lowercase,
            tokenize=given.tokenize,
        )

    def translate(self, words: Iterable[str], topn: int = 5, *, csls: bool = False) -> list[Neighbours]:
        """Finds the target words nearest to each source word.

        Args:
            words: source words.
            topn: the number of translations of each.
            csls: score a target by twice its cosine, less its mean cosine with its 10 nearest mapped source words.

        Returns:
            For each word, pairs of a target word and its score, best first.

        Raises:
            UnknownWordError: if a word has no vector.

        Example:
            >>> fastvec.Alignment().fit("en.bin", "de.bin", "train.tsv").translate(["dog", "house"], 1, csls=True)
            [[('dog', ...)], [('house', ...)]]
        """
        fitted = self._require_fitted()
        listed = [words] if isinstance(words, str) else words
        rows = [fitted.source.index(word) if (row := find_row(fitted.source, word)) is None else row for word in listed]
        return fitted.translations(rows, integer("topn", topn, 1), csls)

    def evaluate(self, dictionary: Dictionary, *, csls: bool = False) -> dict[str, Any]:
        """Scores the translations of a test dictionary.

        A source word is tried if it and a translation have vectors, and is right if any of its translations is found.

        Args:
            dictionary: test pairs, as `fit` takes them.
            csls: as in `translate`.

        Returns:
            The precision `p1` and `p5` in percent, and the `coverage`: `covered` of the `total` distinct source words
            were tried.

        Example:
            >>> fastvec.Alignment().fit("en.bin", "de.bin", "train.tsv").evaluate("test.tsv")["p1"]
            100.0
        """
        fitted = self._require_fitted()
        pairs = read_dictionary(dictionary)
        wanted: dict[int, set[str]] = {}
        for row, translation in fitted.known_pairs(pairs):
            wanted.setdefault(row, set()).add(fitted.target.keys[translation])
        if not wanted:
            raise InputError("nothing was scored: no test pair has both its words in the vectors")
        if seen := len(fitted.seen & wanted.keys()):
            warnings.warn(f"{seen:,} of the {len(wanted):,} test words were also learned from", stacklevel=2)
        found = list(zip(wanted.values(), fitted.translations(list(wanted), 5, csls), strict=True))
        right = {top: sum(any(key in keys for key, _ in best[:top]) for keys, best in found) for top in (1, 5)}
        total = len({word if (own := find_row(fitted.source, word)) is None else own for word, _ in pairs})
        scores = {f"p{top}": 100 * count / len(wanted) for top, count in right.items()}
        return scores | {"coverage": 100 * len(wanted) / total, "covered": len(wanted), "total": total}

    def to_state(self) -> State:
        fitted = self._require_fitted()
        arrays = {"source": fitted.source.matrix, "target": fitted.target.matrix, "weights": fitted.weights}
        words = pack_strings("target_key", fitted.target.keys) | {"seen": np.array(sorted(fitted.seen), np.int64)}
        pairs = [self.pairs_used, self.pairs_given]
        return State(arrays | words, keys=fitted.source.keys) | self._options_state(pairs=pairs)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        alignment = cls._with_stored_options(file)
        keys = {"source": file.keys(), "target": file.strings("target_key")}
        source, target = (Vectors(own, file.mapped_matrix(side, len(own))) for side, own in keys.items())
        weights = file.array("weights", np.float32, source.dim, target.dim)
        alignment._fitted = _Map(source, target, weights, set(file.array("seen", np.int64, None).tolist()))
        alignment.pairs_used, alignment.pairs_given = file.details["pairs"]
        return alignment


def _mean_direction(vectors: Vectors) -> Matrix:
    return np.asarray(unit_rows(vectors.matrix).mean(axis=0, dtype=float), np.float32)


def _centred(rows: Matrix, mean: Matrix) -> Matrix:
    return unit_rows(unit_rows(rows) - mean)
