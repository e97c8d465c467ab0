"""The queries on vectors: cosines, neighbours, analogies and clusters."""

import warnings
from collections.abc import Container, Iterable, Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.gensim_names import explains_arguments
from fastvec._runtime.keys import Key, are_ids
from fastvec._runtime.options import integer
from fastvec.errors import InputError, OptionError, excerpt
from fastvec.tables.frames import column_values, is_column, is_frame
from fastvec.vectors.kmeans import MAX_CLASSES, k_means
from fastvec.vectors.lookup import KeyedMatrix, is_key
from fastvec.vectors.search import Matrix, cosine_blocks, highest, nearest, unit_rows
from fastvec.vectors.stores import expanded

Term = Key | NDArray[np.floating]
Terms = Term | Iterable[Term | tuple[Term, float]]
Neighbours = list[tuple[Any, float]]

_RECENCY = 1.0  # The k-th item from a history's end has the weight k ** -_RECENCY.
_ANSWERS_TOGETHER = 1 << 15
_QUERIES_TOGETHER = (256, 4096)  # the fewest and the most


class QueryableMatrix(KeyedMatrix):
    """The part of `Vectors` that compares rows."""

    def similarity(self, first: Terms, second: Terms) -> float:
        """Compares two terms, or the sums of two lists of terms that are each scaled to length 1.

        Args:
            first, second: terms, as `most_similar` takes them.

        Returns:
            Their cosine.

        Example:
            >>> round(fastvec.Vectors(["cat", "dog"], [[1, 0], [3, 4]]).similarity("cat", "dog"), 3)
            0.6
        """
        return float(np.clip(self._query(self._weighted(first)) @ self._query(self._weighted(second)), -1, 1))

    def cosines(self, positive: Terms, negative: Terms = ()) -> Matrix:
        """Compares every row with a query.

        Args:
            positive, negative: the terms of the query, as `most_similar` takes them.

        Returns:
            A cosine for each row.

        Example:
            >>> fastvec.Vectors(["up", "down", "left"], [[0, 1], [0, -2], [1, 0]]).cosines("up").tolist()
            [1.0, -1.0, 0.0]
        """
        return self._cosines(self._query(self._weighted(positive, negative))[None], None).ravel()

    @explains_arguments
    def most_similar(
        self,
        positive: Terms = (),
        negative: Terms = (),
        topn: int = 10,
        *,
        limit: int | None = None,
        multiplicative: bool = False,
    ) -> Neighbours:
        """Finds the keys nearest by cosine to the sum of the positive unit vectors minus the negative ones.

        Args:
            positive, negative: a term or a list of terms. A term is a key or a vector, and in a list may be paired
                with a weight.
            topn: the number of answers.
            limit: search only this many first rows.
            multiplicative: make each cosine (1 + cosine) / 2, and score a row by the product of those with the
                positive terms over that with the negative ones.

        Returns:
            Pairs of a key and its score, best first. Keys in the query are never answers.

        Example:
            >>> vectors = fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [3, 4], [0, 1]])
            >>> vectors.most_similar("cat")
            [('dog', 0.6...), ('oak', 0.0)]
        """
        if topn is None:
            raise OptionError("topn", "cannot be None, as in gensim: use cosines for the score of every row")
        topn = integer("topn", topn, 1)
        terms = self._weighted(positive, negative)
        asked = {self.find(term) for term, _ in terms if is_key(term)}
        if multiplicative:
            units, weights = self._units(terms)
            factors = ((1 + self._cosines(units, limit)) / 2) ** np.abs(weights)[:, None]
            scores = factors[weights > 0].prod(axis=0) / (factors[weights < 0].prod(axis=0) + 1e-6)
        elif (query := self._query(terms)).any():
            scores = self._cosines(query[None], limit)[0]
        else:
            unknown = [term for term, _ in terms if isinstance(term, str) and term not in self]
            cause = f"; the model knows no n-gram of {excerpt(unknown[0])}" if unknown else ""
            raise InputError(f"the query adds up to a vector of zeros, which has no neighbours{cause}")
        return self._answers(highest(scores, topn + len(asked)).tolist(), asked)[:topn]

    def neighbours(self, terms: Iterable[Term], topn: int = 10, *, limit: int | None = None) -> list[Neighbours]:
        """Does `most_similar` for each of many terms, many times faster than one by one.

        Args:
            terms: keys, or a matrix with a query in each row.
            topn, limit: as in `most_similar`.

        Returns:
            A list of answers for each term.

        Example:
            >>> vectors = fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [3, 4], [0, 1]])
            >>> vectors.neighbours(["cat", "oak"], topn=1)
            [[('dog', 0.6...)], [('dog', 0.8...)]]
        """
        topn = integer("topn", topn, 1)
        found: list[Neighbours] = []
        for _, best, own in self._nearest(_listed(terms), topn, limit):
            found += (self._answers(each, [row])[:topn] for each, row in zip(best.tolist(), own.tolist(), strict=True))
        return found

    def search(
        self, queries: Iterable[Term], topn: int = 10, *, limit: int | None = None, skip_unknown: bool = False
    ) -> tuple[NDArray[Any], Matrix]:
        """Finds the neighbours of many queries, as two arrays. It needs little memory beside them.

        Args:
            queries: a list, array or column of keys, or a matrix with a query in each row.
            topn, limit: as in `most_similar`. There are fewer answers if there are too few rows.
            skip_unknown: do not raise for an unknown key. It keeps its place, with cosines of NaN and keys of None,
                or of -1 among ids.

        Returns:
            The keys and their cosines, each with a row for each query, best first. A key never answers itself.

        Example:
            >>> vectors = fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [3, 4], [0, 1]])
            >>> keys, cosines = vectors.search(["cat", "cow"], topn=2, skip_unknown=True)
            >>> keys.tolist(), cosines.shape
            ([['dog', 'oak'], [None, None]], (2, 2))
        """
        listed = self._of_own_kind(_listed(queries))
        rows = len(self._first_rows(limit))
        skipped = [skip_unknown and (term is None or (is_key(term) and not self.has_vector(term))) for term in listed]
        places = np.flatnonzero(~np.array(skipped, bool))
        asked = [listed[place] for place in places.tolist()]
        width = max(min(integer("topn", topn, 1), rows - any(map(is_key, listed))), 0)
        has_ids = are_ids(self.keys)
        keys = np.full((len(listed), width), -1 if has_ids else None, np.int64 if has_ids else object)
        cosines = np.full((len(listed), width), np.nan, np.float32)
        for part, best, own in self._nearest(asked, width, limit):
            others_first = np.argsort(best["row"] == own[:, None], axis=1, kind="stable")[:, :width]
            answers = np.take_along_axis(best, others_first, axis=1)
            found = map(self.keys.__getitem__, answers["row"].ravel().tolist())
            keys[places[part]] = np.fromiter(found, keys.dtype).reshape(answers.shape)
            cosines[places[part]] = answers["score"]
        return keys, cosines

    def recommend(self, history: Iterable[Key], topn: int = 10, *, limit: int | None = None) -> Neighbours:
        """Finds the items that suit a history, and that it does not hold. Its later items count for more.

        Args:
            history: items, with the latest last. Those without a vector are passed over, with a warning.
            topn, limit: as in `most_similar`.

        Returns:
            Pairs of an item and its cosine, best first.

        Raises:
            UnknownWordError: if no item of the history has a vector.

        Example:
            >>> vectors = fastvec.Vectors(["tea", "cup", "saw", "nail"], [[1, 0], [4, 1], [0, 1], [1, 4]])
            >>> vectors.recommend(["tea", "saw"], topn=1)
            [('nail', 0.9...)]
        """
        listed = self._of_own_kind(_listed(history))
        if not listed:
            raise InputError("the history is empty")
        known = list(filter(self.has_vector, listed)) or listed
        if unknown := len(listed) - len(known):
            warnings.warn(f"{unknown:,} of the history's {len(listed):,} items have no vector", stacklevel=2)
        weights = np.arange(len(known), 0, -1.0) ** -_RECENCY
        return self.most_similar(list(zip(known, weights.tolist(), strict=True)), topn=topn, limit=limit)

    def analogy(
        self, a: Key, b: Key, c: Key, topn: int = 10, *, limit: int | None = None, multiplicative: bool = False
    ) -> Neighbours:
        """Answers "a is to b as c is to what?" with the keys nearest to b - a + c.

        Args:
            a, b, c: the three keys of the question.
            topn, limit, multiplicative: as in `most_similar`.

        Returns:
            Pairs of a key and its score, best first.

        Example:
            >>> matrix = [[1, 0], [1, 1], [-1, 0], [-1, 1], [0, -1]]
            >>> fastvec.Vectors(["man", "king", "woman", "queen", "oak"], matrix).analogy("man", "king", "woman", 1)
            [('queen', 0.9...)]
        """
        return self.most_similar([b, c], [a], topn, limit=limit, multiplicative=multiplicative)

    def odd_one_out(self, keys: Iterable[Key]) -> Any:
        """Finds the key that does not belong with the others.

        Args:
            keys: three or more different keys.

        Returns:
            The one least like the mean of them all.

        Example:
            >>> fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [4, 1], [0, 1]]).odd_one_out(["cat", "dog", "oak"])
            'oak'
        """
        listed = list(column_values(keys))
        if isinstance(keys, str) or len({self.find(key) if key in self else key for key in listed}) < 3:
            raise InputError("the odd one out needs a list of three or more different words")
        units = unit_rows(self[listed])
        return listed[int((units @ units.sum(axis=0)).argmin())]

    def clusters(self, count: int, *, limit: int | None = None, seed: int = 1) -> dict[Any, int]:
        """Groups the keys by k-means on their unit vectors.

        Args:
            count: the number of clusters.
            limit: use only this many first rows.
            seed: the random seed.

        Returns:
            Each key's cluster. They are numbered from 0, in the order of their first rows.

        Example:
            >>> fastvec.Vectors(["cat", "dog", "oak"], [[1, 0], [4, 1], [0, 1]]).clusters(2)
            {'cat': 0, 'dog': 0, 'oak': 1}
        """
        matrix = expanded(self._first_rows(limit))
        count = integer("count", count, 1, min(len(matrix), MAX_CLASSES))
        classes = k_means(matrix, count, np.random.default_rng(integer("seed", seed, 0)))
        return dict(zip(self.keys, classes.tolist(), strict=False))

    def _nearest(
        self, terms: Sequence[Term], topn: int, limit: int | None
    ) -> Iterator[tuple[slice, NDArray[np.void], NDArray[np.int64]]]:
        """For each batch of terms, their best rows with one to spare, and each key's own row or -1."""
        rows = (self.find(term) if is_key(term) else None for term in terms)
        own = np.array([-1 if row is None else row for row in rows], np.int64)
        step = int(np.clip(_ANSWERS_TOGETHER // (topn + 1), *_QUERIES_TOGETHER))
        for start in range(0, len(terms), step):
            part = slice(start, start + step)
            best = nearest(self._units([(term, 1) for term in terms[part]])[0], self._first_rows(limit), topn + 1)
            best["score"] = best["score"].clip(-1, 1)
            yield part, best, own[part]

    def _answers(self, found: list[tuple[float, int]], asked: Container[int | None]) -> Neighbours:
        return [(self.keys[row], score) for score, row in found if row not in asked]

    def _cosines(self, queries: Matrix, limit: int | None) -> Matrix:
        blocks = [scores for _, scores in cosine_blocks(queries, self._first_rows(limit))]
        return np.hstack([np.empty((len(queries), 0), np.float32), *blocks]).clip(-1, 1)

    def _query(self, terms: Sequence[tuple[Term, float]]) -> Matrix:
        units, weights = self._units(terms)
        return unit_rows((units * weights[:, None]).sum(axis=0))

    def _units(self, terms: Sequence[tuple[Term, float]]) -> tuple[Matrix, Matrix]:
        if not terms:
            raise InputError("a query needs at least one positive or negative term")
        weights = np.array([weight for _, weight in terms], np.float32)
        if not np.isfinite(weights).all():
            raise InputError("a term's weight must be finite")
        given = {k: term for k, (term, _) in enumerate(terms) if isinstance(term, np.ndarray | list | tuple)}
        looked_up = iter(self._vectors([term for k, (term, _) in enumerate(terms) if k not in given]))
        vectors = [self._checked_vector(given[k]) if k in given else next(looked_up) for k in range(len(terms))]
        return unit_rows(np.array(vectors)), weights

    def _checked_vector(self, term: object) -> Matrix:
        vector = np.asarray(term)
        if vector.shape != (self.dim,) or vector.dtype.kind not in "iuf" or not np.isfinite(vector).all():
            raise InputError(f"a vector in a query must hold {self.dim} finite numbers")
        return vector.astype(np.float32)

    def _weighted(self, positive: Terms, negative: Terms = ()) -> list[tuple[Term, float]]:
        """Pairs each term with its signed weight.

        Where keys are ids, integers are keys: an array of them is no vector, and one may have a weight.
        """
        key_kinds, numbers = ("UOiu", (float, np.floating)) if are_ids(self.keys) else ("UO", (Real,))
        weighted: list[tuple[Any, Any]] = []
        for terms, sign in ((positive, 1), (negative, -1)):
            terms = _as_array(terms)
            is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind not in key_kinds
            is_single = is_vector or isinstance(terms, str) or not isinstance(terms, Iterable)
            listed: Any = [terms] if is_single else terms
            for term in listed:
                paired = isinstance(term, tuple) and len(term) == 2 and not isinstance(term[0], numbers)
                weighted.append((term[0], sign * term[1]) if paired and isinstance(term[1], Real) else (term, sign))
        return weighted


def _as_array(given: Any) -> Any:
    """A column may hold keys or the numbers of one vector, as an array may."""
    return np.array(list(column_values(given))) if is_column(given) else given


def _listed(terms: Any) -> list[Any]:
    if is_frame(terms):
        raise InputError("pass one column of keys, or a matrix of vectors such as table.to_numpy()")
    return [terms] if is_key(terms) else list(column_values(terms))
