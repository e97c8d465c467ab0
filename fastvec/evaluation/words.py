"""Analogy accuracy and similarity correlation of word vectors."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.keys import index_keys
from fastvec._runtime.options import integer
from fastvec.evaluation.metrics import pearson, spearman
from fastvec.formats.word_benchmarks import WordSet, read_word_set
from fastvec.io.read import FilePath
from fastvec.text.normalize import lower_case
from fastvec.vectors.search import Matrix, solve_analogies, unit_rows
from fastvec.vectors.spelling import are_lower_case
from fastvec.vectors.vectors import Vectors

ANALOGY_LIMIT = 30_000


def evaluate(
    vectors: Vectors,
    path: FilePath,
    *,
    limit: int | None = None,
    case_sensitive: bool = False,
    multiplicative: bool = False,
    score_field: str | None = None,
) -> dict[str, Any]:
    """Scores the vectors on a file of analogy questions or of rated word pairs.

    A word takes the row that is spelled exactly so, and without one the earliest row that differs only in case. Items
    with an unknown word are skipped, unless the vectors have subwords. An analogy's answer must still be a key.

    Args:
        vectors: the vectors to score.
        path: a file or DataFrame whose rows have four words, two words and a rating, or two words in one relation.
        limit: use only this many first rows, or all for 0. The default is 30,000 for analogies and all for pairs.
        case_sensitive: allow no other case of a word.
        multiplicative: answer analogies as it does in `Vectors.most_similar`.
        score_field: the column of the ratings, by its name or its number from 1, if the file leaves that open.

    Returns:
        For analogies the `accuracy` in percent, the number `correct` and the `sections`, and for pairs `spearman` and
        `pearson`. A score is None if too few items were left. `covered` of the `total` items were scored, which is
        `coverage` percent, and `composed` of those have a word that was made from subwords.
        The `file`, `task`, `limit` and `case_sensitive` say what was measured.

    Example:
        >>> scores = fastvec.evaluate(fastvec.Vectors.load("vectors.bin"), "questions-words.txt")
        >>> scores["task"], scores["coverage"]
        ('analogy', 100.0)
    """
    word_set = read_word_set(path, score_field)
    is_analogy = not word_set.ratings
    default_limit = ANALOGY_LIMIT if is_analogy else 0
    keys = vectors.with_string_keys().keys[: (default_limit if limit is None else integer("limit", limit, 0)) or None]

    rows, stand_ins = _match(keys, word_set.words(), case_sensitive)
    if untagged := word_set.untagged():
        plain_rows, plain_stand_ins = _match(keys, untagged.words(), case_sensitive)
        if len(plain_rows) > len(rows):
            word_set, rows, stand_ins = untagged, plain_rows, plain_stand_ins
    answers = [{rows[word] for word in words if word in rows} for words in word_set.answers]
    composed, further = _composed(vectors, set(chain.from_iterable(word_set.rows)) - rows.keys(), case_sensitive)
    rows |= {word: len(keys) + place for word, place in composed.items()}
    items = np.array([[rows.get(word, -1) for word in row] for row in word_set.rows])
    has_answer = np.array(list(map(bool, answers)) if is_analogy else True)
    covered = np.flatnonzero((items >= 0).all(axis=1) & has_answer)
    items = items[covered]

    if is_analogy:
        groups = np.append(stand_ins, len(keys) + np.arange(len(further)))
        matrix = vectors._first_rows(len(keys) or None)
        found = solve_analogies(matrix, items, groups, multiplicative=multiplicative, further=further)
        given = np.append(stand_ins, -1).take(found["row"], mode="clip").tolist()
        right = np.array([row in answers[item] for row, item in zip(given, covered.tolist(), strict=True)], bool)
        scores = _accuracies(word_set, covered, right)
    else:
        pairs = np.empty((len(items), 2, vectors.dim), np.float32)
        pairs[items < len(keys)] = vectors[[vectors.keys[row] for row in items[items < len(keys)].tolist()]]
        pairs[items >= len(keys)] = further[items[items >= len(keys)] - len(keys)]
        cosines = unit_rows(pairs).prod(axis=1).sum(axis=1)
        ratings = np.array(word_set.ratings)[covered]
        scores = {"spearman": spearman(cosines, ratings), "pearson": pearson(cosines, ratings)}
    return {
        "file": word_set.name,
        "task": "analogy" if is_analogy else "similarity",
        "covered": len(covered),
        "composed": int((items >= len(keys)).any(axis=1).sum()),
        "total": len(word_set.rows),
        "coverage": 100 * len(covered) / len(word_set.rows),
        "limit": len(keys),
        "case_sensitive": case_sensitive,
        **scores,
    }


def _composed(vectors: Vectors, missing: set[str], case_sensitive: bool) -> tuple[dict[str, int], Matrix]:
    """Vectors from subwords, and each word's place among them. A key past the limit stays unknown."""
    words = sorted(missing) if vectors.subwords else []
    is_lower = bool(words) and not case_sensitive and are_lower_case(vectors.keys)
    spelled = {word: lower_case(word) if is_lower else word for word in words}
    spelled = {word: key for word, key in spelled.items() if key not in vectors and word not in vectors}
    return index_keys(list(spelled)), vectors[list(spelled.values())]


def _match(keys: list[str], words: Iterable[str], case_sensitive: bool) -> tuple[dict[str, int], NDArray[np.intp]]:
    """The row of each word that has one, and for each row the word's row that it counts as in an answer.

    A row counts as another case of a word only if no word has that row itself.
    """
    folded = {word: lower_case(word).casefold() for word in words}
    variants: dict[str, list[int]] = {spelling: [] for spelling in folded.values()}
    for row, key in enumerate(keys):
        if (spelling := lower_case(key).casefold()) in variants:
            variants[spelling].append(row)

    rows: dict[str, int] = {}
    stand_ins = np.arange(len(keys))
    for word, spelling in folded.items():
        ranks = ((_match_rank(word, keys[row], case_sensitive), row) for row in variants[spelling])
        if fitting := [row for _, row in sorted(pair for pair in ranks if pair[0] is not None)]:
            rows[word] = fitting[0]
            stand_ins[fitting] = fitting[0]
    own = list(rows.values())
    stand_ins[own] = own
    return rows, stand_ins


def _match_rank(word: str, key: str, case_sensitive: bool) -> int | None:
    """How well a key fits a word, from 0. None is another word: Maße is not Masse, though both are MASSE."""
    if key == word:
        return 0
    if unicodedata.normalize("NFC", key) == unicodedata.normalize("NFC", word):
        return 1
    if case_sensitive:
        return None
    if lower_case(key) == lower_case(word):
        return 2
    return 3 if word == key.upper() or key in (word.upper(), word.casefold()) else None


def _accuracies(word_set: WordSet, covered: NDArray[np.intp], right: NDArray[np.bool_]) -> dict[str, Any]:
    def percent(correct: int, asked: int) -> float | None:
        return 100 * correct / asked if asked else None

    asked = Counter(word_set.sections[item] for item in covered)
    correct = Counter(word_set.sections[item] for item in covered[right])
    sections = {
        name: {"accuracy": percent(correct[name], asked[name]), "covered": asked[name], "total": total}
        for name, total in Counter(word_set.sections).items()
    }
    return {"accuracy": percent(correct.total(), len(covered)), "correct": correct.total(), "sections": sections}
