"""Mapping one language's vectors onto another's, and translating with them."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._runtime import options
from fastvec._runtime.options import (
    one_of,
    option,
)
from fastvec.errors import InputError
from fastvec.formats.dictionaries import Dictionary, read_dictionary
from fastvec.io.modelfile import ModelFile, State, pack_strings
from fastvec.io.read import FilePath
from fastvec.training.model import Model
from fastvec.vectors.pretrained import as_vectors, find_row
from fastvec.vectors.search import Matrix, nearest, unit_rows
from fastvec.vectors.vectors import Neighbours, Vectors

CSLS_NEIGHBOURS = 10


@dataclass
class _Map:
    source: Vectors
    target: Vectors
    weights: Matrix
    seen: set[int]  # the source rows that it learned from

    @cached_property
    def means(self) -> list[Matrix]:
        return [
            unit_rows(side.matrix).mean(axis=0, dtype=float).astype(np.float32) for side in (self.source, self.target)
        ]

    @cached_property
    def mapped(self) -> Matrix:
        return unit_rows(self.carry(self.source.matrix))

    @cached_property
    def centred(self) -> Matrix:
        return unit_rows(unit_rows(self.target.matrix) - self.means[1])

    @cached_property
    def handicaps(self) -> Matrix:
        """Half of each target's mean cosine with its nearest mapped source words."""
        return np.asarray(nearest(self.centred, self.mapped, CSLS_NEIGHBOURS)["score"].mean(axis=1) / 2)

    def carry(self, rows: Matrix) -> Matrix:
        """From the source's space to the target's centred one."""
        return (unit_rows(rows) - self.means[0]) @ self.weights

    def translations(self, rows: list[int], count: int, csls: bool) -> list[Neighbours]:
        found = nearest(self.mapped[rows], self.centred, count, self.handicaps if csls else None)
        return [[(self.target.keys[row], score * (1 + csls)) for score, row in best] for best in found.tolist()]


class Alignment(Model[_Map]):
    """A linear map from source to target vectors, learned from pairs of words.

    Both sides are scaled to unit length and centred first.
    A word is looked up as it is spelled, and then in lower case.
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
        """`dictionary` is a file with a source word and its translation on each line, or a list of such pairs."""
        pairs, fitted = (
            read_dictionary(dictionary),
            _Map(as_vectors(source), as_vectors(target), np.empty(0, "f"), set()),
        )
        dims = fitted.source.dim, fitted.target.dim
        if self.method == "orthogonal" and dims[0] != dims[1]:
            raise InputError(f"a rotation needs equal dimensions, not {dims[0]} and {dims[1]}; use least-squares")
        known = _known_pairs(fitted, pairs)
        if not known:
            raise InputError("no pair of the dictionary has both its words in the vectors; is it source, then target?")
        if len(known) < dims[0]:
            warnings.warn(f"only {len(known)} pairs have vectors, too few to fix {dims[0]} dimensions", stacklevel=2)
        left, right = (
            unit_rows(unit_rows(side.matrix[list(rows)]) - mean).astype(float)
            for side, rows, mean in zip(
                (fitted.source, fitted.target), zip(*known, strict=True), fitted.means, strict=True
            )
        )
        if self.method == "orthogonal":
            before, _, after = np.linalg.svd(left.T @ right)
            fitted.weights = (before @ after).astype(np.float32)
        else:
            fitted.weights = np.linalg.lstsq(left, right, rcond=None)[0].astype(np.float32)
        fitted.seen = {row for row, _ in known}
        self._fitted, self.pairs_used, self.pairs_given = fitted, len(known), len(pairs)
        return self

    def transform(self, vectors: Vectors | None = None) -> Vectors:
        """The source's vectors, or others of its space, in the target's space. Compare them with it by cosine."""
        fitted = self._require_fitted()
        given = fitted.source if vectors is None else vectors
        if given.dim != fitted.source.dim:
            raise InputError(f"the vectors have {given.dim} dimensions, and the source had {fitted.source.dim}")
        return Vectors(given.keys, fitted.carry(given.matrix) + fitted.means[1])

    def translate(self, words: Iterable[str], topn: int = 5, *, csls: bool = False) -> list[Neighbours]:
        """Each word's nearest targets, by cosine, or by CSLS: twice that, less the target's nearness to other words."""
        fitted, listed = self._require_fitted(), [words] if isinstance(words, str) else words
        rows = [fitted.source.index(word) if (row := find_row(fitted.source, word)) is None else row for word in listed]
        return fitted.translations(rows, options.integer("topn", topn, 1), csls)

    def evaluate(self, dictionary: Dictionary, *, csls: bool = False) -> dict[str, Any]:
        """In percent, `p1` and `p5` over the distinct source words, and the `coverage` of those that could be tried.

        A word is tried if it and a translation have vectors, and is right if any of its translations is found.
        """
        fitted, pairs = self._require_fitted(), read_dictionary(dictionary)
        wanted: dict[int, set[str]] = {}
        for row, translation in _known_pairs(fitted, pairs):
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


def _known_pairs(fitted: _Map, pairs: list[tuple[str, str]]) -> list[tuple[int, int]]:
    rows = ((find_row(fitted.source, word), find_row(fitted.target, translation)) for word, translation in pairs)
    return [(row, other) for row, other in rows if row is not None and other is not None]
