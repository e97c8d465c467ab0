"""N-best lists: Moses's format, or plain groups of candidates with a blank line after each."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from fastvec.errors import excerpt, line_error
from fastvec.tables.rows import parse_score

SEPARATOR = "|||"
FEATURE = "Fastvec"
MAX_GROUP_CHARACTERS = 1 << 26
MAX_GROUP_CANDIDATES = 1 << 18

_MOSES_START = re.compile(r"\s*[0-9]+\s*\|\|\|")
_MOSES_FIELDS = "id ||| text ||| features ||| score"
_ID = re.compile("[0-9]{1,18}")
_SCORE_LIKE = re.compile(r"(-[0-9]+|[-+]?[0-9]*\.[0-9]+)(e[-+]?[0-9]+)?", re.I)
# With -report-segmentation, Moses follows each phrase with its span in the source, such as |0-2|.
_SEGMENT = re.compile(r"(?<!\S)\|[0-9]+-[0-9]+(,[^|]*)?\|(?!\S)")
# Each is a number, a name that ends in = or :, or both in one token.
_FEATURES = re.compile(r"(?:(?:\S*[=:]|(?:\S*[=:])?[-+]?(?:[0-9.]++(?:e[-+]?[0-9]++)?|inf|nan))(?:\s++|$))*+", re.I)


class Candidate(NamedTuple):
    """One entry of an n-best list. As a string it is a line in its list's format.

    Args:
        text: the sentence.
        score: its total, or None if the list gives none. Higher is better.
        id: in Moses's format, the number of the source sentence.
        features: in Moses's format, the field of the features.
        others: in Moses's format, the fields after the total, such as alignments.
        log_probability, unknown, words: after rescoring, what `LanguageModel.score` gives.

    Example:
        >>> print(fastvec.Candidate("a house", -4.1, 0, "LM0= -12.1"))
        0 ||| a house ||| LM0= -12.1 ||| -4.1000
    """

    text: str | Sequence[Any]
    score: float | None = None
    id: int | None = None
    features: str = ""
    others: tuple[str, ...] = ()
    log_probability: float | None = None
    unknown: int | None = None
    words: list[tuple[str, float]] | None = None

    def __str__(self) -> str:
        text = self.text if isinstance(self.text, str) else " ".join(map(str, self.text))
        score = [] if self.score is None else [f"{self.score:.4f}"]
        words = [field for word, each in self.words or () for field in (word, f"{each:.4f}")]
        if self.id is None:
            return "\t".join([text, *score, *words])
        fields = [str(self.id), text, self.features, *score, *self.others]
        return f" {SEPARATOR} ".join([*fields, " ".join(words)] if words else fields)


Group = list[Candidate]


def is_moses(line: str) -> bool:
    return bool(_MOSES_START.match(line))


def sentence_of(candidate: Candidate) -> str | Sequence[Any]:
    """The text without Moses's marks."""
    text = candidate.text
    return _SEGMENT.sub("", text) if candidate.id is not None and isinstance(text, str) and "|" in text else text


def with_feature(features: str, value: float) -> str:
    """The new feature has a name that the others lack, or none if they have none."""
    if features and "=" not in features and ":" not in features:
        return f"{features} {value:.4f}"
    name = next(name for number in count() if (name := f"{FEATURE}{number}=") not in features)
    return f"{features} {name} {value:.4f}".lstrip()


def checked_for_scores(batches: Iterable[list[Group]]) -> Iterator[list[Group]]:
    """Warns once of scores that were given as words. Real sentences may end in numbers too, so it is no error."""
    numbers = count(1)
    has_warned = False
    for groups in batches:
        for group, number in zip(groups, numbers, strict=False):
            if group and not has_warned and all(map(_ends_in_score, group)):
                problem = f"every candidate of group {number} ends in a number, which is scored as a word"
                remedy = "put a tab before a score, or in Python pass a pair with a float, such as ('a house', -1.5)"
                warnings.warn(f"{problem}; {remedy}", stacklevel=2)
                has_warned = True
        yield groups


def _ends_in_score(candidate: Candidate) -> bool:
    if candidate.score is not None:
        return False
    words = candidate.text.rsplit(None, 1) if isinstance(candidate.text, str) else candidate.text
    return len(words) > 0 and bool(_SCORE_LIKE.fullmatch(str(words[-1])))


def read_nbest(name: str, blocks: Iterable[tuple[int, list[str]]]) -> Iterator[list[Group]]:
    """The groups that end in each of `line_blocks`. The first line that is not blank shows the format."""
    reader = _Reader()
    for first, lines in blocks:
        groups = []
        for number, line in enumerate(lines, first):
            try:
                ended = reader.add(line.removeprefix("\ufeff"))
            except ValueError as error:
                raise line_error(name, number, str(error)) from None
            if ended:
                groups.append(ended)
        yield groups
    if reader.group:
        yield [reader.group]


class _Reader:
    """Gathers lines into groups, and raises ValueError for a malformed one."""

    def __init__(self) -> None:
        self.group: Group = []
        self._characters = 0
        self._is_moses: bool | None = None
        self._ids: set[int | None] = set()

    def add(self, line: str) -> Group:
        """Returns the group that this line ends, if any."""
        if not line.strip():
            return [] if self._is_moses else self._end()
        if self._is_moses is None:
            self._is_moses = SEPARATOR in line
        candidate = _moses_candidate(line) if self._is_moses else _plain_candidate(line)
        ended = self._end() if self.group and candidate.id != self.group[0].id else []
        if self._is_moses and not self.group:
            if candidate.id in self._ids:
                raise ValueError(f"the id {candidate.id} has come before; bring its lines together, as `sort -sn` does")
            self._ids.add(candidate.id)
        if self.group and (candidate.score is None) != (self.group[0].score is None):
            raise ValueError("only some candidates of this group have a score; give one to all or to none")
        self.group.append(candidate)
        self._characters += len(line)
        if self._characters > MAX_GROUP_CHARACTERS or len(self.group) > MAX_GROUP_CANDIDATES:
            limit = f"{MAX_GROUP_CANDIDATES:,} candidates or {MAX_GROUP_CHARACTERS:,} characters"
            raise ValueError(f"a group is past the limit of {limit}; end it with a blank line or a new id")
        return ended

    def _end(self) -> Group:
        ended, self.group = self.group, []
        self._characters = 0
        return ended


def _moses_candidate(line: str) -> Candidate:
    fields = [field.strip() for field in line.split(SEPARATOR)]
    if len(fields) < 4:
        raise ValueError(f"expected the fields {_MOSES_FIELDS}, found {excerpt(line)}")
    id, text, features, score, *others = fields
    if not _ID.fullmatch(id):
        raise ValueError(f"the id must be a whole number, not {excerpt(id)}; a line is {_MOSES_FIELDS}")
    if not _FEATURES.fullmatch(features):
        raise ValueError(
            f"expected features such as 'LM0= -12.1', found {excerpt(features)}; a line is {_MOSES_FIELDS}"
        )
    return Candidate(text, _score(score, f"a line is {_MOSES_FIELDS}"), int(id), features, tuple(others))


def _plain_candidate(line: str) -> Candidate:
    if SEPARATOR in line:
        raise ValueError(f"this line has {SEPARATOR}, but the list's first has not; give every line {_MOSES_FIELDS}")
    text, tab, score = line.rstrip().partition("\t")
    return Candidate(
        text.strip(), _score(score, "a tab may come only between a candidate and its score") if tab else None
    )


def _score(field: str, remedy: str) -> float:
    score = parse_score(field)
    if score is None or not math.isfinite(score):
        raise ValueError(f"the score must be a number, not {excerpt(field)}; {remedy}")
    return score
