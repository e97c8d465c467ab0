"""The PCFG's lexical rules: how likely each tag is for a word, known or not."""

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID
from fastvec.nn.parameters import Matrix
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.token_table import TokenIds

# Each attribute's counts refine the estimate so far, which weighs as much as this many words. The first four are
# counted over the distinct rare words, since those are what unknown ones resemble.
LEVELS = {"shape": 1.0, "ending1": 5.0, "ending2": 5.0, "ending3": 5.0, "word": 0.7, "form": 1.0}
SIGNATURES = 4
RARE = 10
STATE_SMOOTHING = 20.0
LEAST_CHANCE = 3e-4


class LexicalRules:
    """Smoothed from `counts`, with rows of form, tag state and count. `tags` has the plain tag of each tag state."""

    def __init__(self, lexicon: Lexicon, counts: NDArray[np.int64], tags: NDArray[np.int64]) -> None:
        from scipy.sparse import csr_array

        forms, states, times = counts.T
        attributes = lexicon.encode([lexicon.values["form"]])
        rows = lexicon.table_rows()
        rare = np.bincount(forms, times)[forms] <= RARE
        self.tags = tags
        self.tag_count = int(tags.max()) + 1
        self._levels = {}
        for level, name in enumerate(LEVELS):
            weights = (rare if level < SIGNATURES else times).astype(np.float32)
            places = attributes[name][forms - FIRST_ID], tags[states]
            self._levels[name] = csr_array((weights, places), (rows[name], self.tag_count))
        words = attributes["word"][forms - FIRST_ID]
        self._by_word = csr_array((times.astype(np.float32), (words, states)), (rows["word"], len(tags)))
        totals = np.bincount(states, times, len(tags))
        self._shares = (totals / np.bincount(tags, totals).clip(1)[tags]).astype(np.float32)
        self._log_priors = np.log(totals.clip(1) / totals.sum()).astype(np.float32)
        start = np.bincount(tags[states], rare + 1e-3, self.tag_count)
        self._start = (start / start.sum()).astype(np.float32)

    def chances(self, words: TokenIds) -> Matrix:
        """P(tag | word) for each word."""
        chances: Matrix = self._start
        for name, weight in LEVELS.items():
            chances = _refined(chances, weight, self._levels[name][words[name]].toarray())
        return chances

    def state_scores(self, words: NDArray[np.uint32], chances: Matrix, least: float = LEAST_CHANCE) -> Matrix:
        """log P(word | state) by Bayes' rule, less log P(word), which is the same in every parse."""
        likely = np.where(chances < least * chances.max(axis=1, keepdims=True), 0, chances)
        refined = _refined(likely[:, self.tags] * self._shares, STATE_SMOOTHING, self._by_word[words].toarray())
        scores = np.log(refined, out=np.full(refined.shape, -np.inf, np.float32), where=refined > 0)
        scores -= self._log_priors
        return scores


def _refined(prior: Matrix, weight: float, counts: Matrix) -> Matrix:
    return np.asarray((counts + weight * prior) / (counts.sum(axis=1, keepdims=True) + weight), np.float32)
