"""Analogy accuracy and similarity correlation of word vectors."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.options import integer
from fastvec.evaluation.metrics import pearson, spearman
from fastvec.formats.word_benchmarks import WordSet, read_word_set
from fastvec.io.read import FilePath
from fastvec.text.normalize import lower_case
from fastvec.vectors.search import solve_analogies, unit_rows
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
    with an unknown word are skipped.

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
        `coverage` percent. The `file`, `task`, `limit` and `case_sensitive` say what was measured.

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
    items = np.array([[rows.get(word, -1) for word in row] for row in word_set.rows])
    has_answer = np.array(list(map(bool, answers)) if is_analogy else True)
    covered = np.flatnonzero((items >= 0).all(axis=1) & has_answer)

    if is_analogy:
        found = solve_analogies(vectors.matrix[: len(keys)], items[covered], stand_ins, multiplicative=multiplicative)
        given = np.append(stand_ins, -1).take(found["row"], mode="clip").tolist()
        right = np.array([row in answers[item] for row, item in zip(given, covered.tolist(), strict=True)], bool)
        scores = _accuracies(word_set, covered, right)
    else:
        pairs = unit_rows(vectors.matrix[items[covered]])
        cosines = (pairs[:, 0] * pairs[:, 1]).sum(axis=1)
        ratings = np.array(word_set.ratings)[covered]
        scores = {"spearman": spearman(cosines, ratings), "pearson": pearson(cosines, ratings)}
    return {
        "file": word_set.name,
        "task": "analogy" if is_analogy else "similarity",
        "covered": len(covered),
        "total": len(items),
        "coverage": 100 * len(covered) / len(items),
        "limit": len(keys),
        "case_sensitive": case_sensitive,
        **scores,
    }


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
