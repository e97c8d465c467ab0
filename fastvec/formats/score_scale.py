"""The scale of relatedness scores: finding it, and noticing scores that are not on it."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.options import floats, option
from fastvec.errors import InputError, OptionError

Scores = NDArray[np.float64]

MAX_SCORE = 1e15
MIN_SCORE_OPTION = option(None, floats(-MAX_SCORE, MAX_SCORE), "lowest score of the scale", "the lowest in training")
MAX_SCORE_OPTION = option(None, floats(-MAX_SCORE, MAX_SCORE), "highest score of the scale", "the highest in training")

_OVERHANG = 0.05  # A sample may miss the ends of its scale, so others may pass them by this share of it.
_NARROW = 0.85  # Scores that span less of a scale than this are suspect,
_NARROW_CHANCE = 1e-6  # if evenly spread ones would do so more rarely than this.
_TRIMMED = 20  # At each end one score in this many may be an outlier.
_GAP = 0.1  # An outlier is further from the other scores than this share of their range,
_GAP_OF_FEW = 10  # plus this many times the mean gap between them.
_GROSS = 10  # One that is this many times as far is an error.


class ScoreColumn(NamedTuple):
    """The scores of one file, table or list, and the number of the line, row or pair of each."""

    name: str
    unit: str
    numbers: Sequence[int]
    scores: Scores

    def first(self, chosen: NDArray[np.bool_]) -> str:
        """The start of a message about the chosen scores."""
        place, others = int(chosen.argmax()), int(chosen.sum()) - 1
        subject = f"the score {self.scores[place]:g} " + (f"and {others:,} more lie" if others else "lies")
        return f"{self.name}, {self.unit} {self.numbers[place]}: {subject}"


class Scale(NamedTuple):
    """The lowest and the highest score."""

    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def span(self) -> float:
        return self.high - self.low

    def excludes(self, scores: Scores, margin: float = 0) -> NDArray[np.bool_]:
        return (scores < self.low - margin) | (scores > self.high + margin)

    def shares(self, scores: Scores) -> Scores:
        """Each score's place, from 0 at the lowest to 1 at the highest."""
        return (scores - self.low) / self.span


SICK_SCALE = Scale(1.0, 5.0)


def training_scale(columns: Sequence[ScoreColumn], low: float | None, high: float | None) -> Scale:
    """As `checked_range`, for scores that a model can learn from."""
    scale = checked_range(columns, low, high)
    if not scale.span:
        raise InputError(f"{columns[0].name}: every score is {scale.low:g}; check the column of the score")
    return scale


def checked_range(columns: Sequence[ScoreColumn], low: float | None, high: float | None) -> Scale:
    """The range of the scores, which must agree on it. An end that the user gives is a strict bound instead."""
    if low is not None and high is not None and low >= high:
        raise OptionError("min_score", f"must be below the highest score, {high:g}, not {low:g}")
    scores = np.concatenate([column.scores for column in columns])
    scale = Scale(float(scores.min()) if low is None else low, float(scores.max()) if high is None else high)
    for column in columns:
        if low is not None and (column.scores < low).any():
            raise InputError(f"{column.first(column.scores < low)} below --min-score {low:g}; correct one of them")
        if high is not None and (column.scores > high).any():
            raise InputError(f"{column.first(column.scores > high)} above --max-score {high:g}; correct one of them")
    if low is not None and high is not None:
        return scale
    given = Scale(np.inf if low is None else low, -np.inf if high is None else high)
    remedy = "correct that, or give the scale's ends with --min-score and --max-score"
    have_outliers = [_report_outliers(column, given, remedy) for column in columns]
    if not any(have_outliers):
        for column in columns:
            _warn_if_narrow(column, scale, "all the training scores")
    return scale


def check_held_out(columns: Sequence[ScoreColumn], scale: Scale) -> None:
    """Scores on another scale get only a warning, since their correlation with a model's still means the same."""
    for column in columns:
        if _report_outliers(column, scale, "correct that"):
            continue
        if (outside := scale.excludes(column.scores, _OVERHANG * scale.span)).any():
            problem = f"outside the model's scale of {scale}; on another scale only the correlations are meaningful"
            warnings.warn(f"{column.first(outside)} {problem}", stacklevel=3)
        else:
            _warn_if_narrow(column, scale, "the model's")


def _warn_if_narrow(column: ScoreColumn, scale: Scale, whose: str) -> None:
    own = Scale(column.scores.min(), column.scores.max())
    share = own.span / scale.span if scale.span else 1
    if share < _NARROW and share ** (len(column.scores) - 1) < _NARROW_CHANCE:
        problem = f"the scores run from {own}, but {whose} from {scale}; check that they are on one scale"
        warnings.warn(f"{column.name}: {problem}", stacklevel=4)


def _report_outliers(column: ScoreColumn, known: Scale, remedy: str) -> bool:
    """Whether there are any. A score that does not pass the `known` ends is none."""
    scores = column.scores
    gap = _GAP + _GAP_OF_FEW / max(len(scores) - 2, 1)

    def outliers(bulk: Scale) -> NDArray[np.bool_]:
        return Scale(min(bulk.low, known.low), max(bulk.high, known.high)).excludes(scores)

    # Scores that all lie from 1 to 5 are probably SICK's, however they are spread, and get at most a warning.
    for factor in (_GROSS, 1) if SICK_SCALE.excludes(scores).any() else (1,):
        bulk = _bulk(scores, factor * gap)
        if (found := outliers(bulk)).any():
            message = f"{column.first(found)} far from the others, which run from {bulk}; {remedy}"
            if factor == _GROSS:
                raise InputError(message)
            warnings.warn(message, stacklevel=4)
            return True
    return False


def _bulk(scores: Scores, gap: float) -> Scale:
    """Grows the middle of the scores outwards, until the next is further off than `gap` times their range."""
    values, places = np.unique(np.sort(scores), return_inverse=True)
    trimmed = min(len(scores) // _TRIMMED + 1, (len(scores) - 1) // 2)
    low, high = int(places[trimmed]), int(places[-1 - trimmed])
    steps = np.diff(values, prepend=-np.inf, append=np.inf)
    # On a scale of a few levels, the next level is no outlier.
    level = steps[low + 1 : high + 1].max(initial=0) * 1.001
    while (step := min(steps[low], steps[high + 1])) < np.inf:
        if low < high and step > max(level, gap * (values[high] - values[low])):
            break
        low, high = (low - 1, high) if step == steps[low] else (low, high + 1)
    return Scale(values[low], values[high])
