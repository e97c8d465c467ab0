"""Chart parsing with a PCFG, and its lists of the best parses."""

from libc.stdint cimport int64_t, uint32_t

from fastvec._native.common cimport address, check, floats, ids_below, require

import numpy as np

MAX_CHART_WORDS, NO_CHILD = FV_MAX_CHART_WORDS, FV_NO_CHILD
PHRASE = np.dtype([("left", "u4"), ("right", "u4"), ("category", "u4"), ("first", "u2"), ("stop", "u2")])
_MOST_SLOTS = 1 << 27


cdef class Candidates:
    def __init__(self, phrases, roots, scores):
        self.phrases, self.roots = np.array(phrases, PHRASE), np.array(roots, np.uint32)
        self.scores = np.array(scores, np.float32)
        self.phrases.flags.writeable = self.roots.flags.writeable = False
        cdef uint32_t k, count = len(self.roots), phrase_count = len(self.phrases)
        require(count > 0 and self.phrases.ndim == 1, "there is no candidate")
        cdef fv_phrase *listed = <fv_phrase *> address(self.phrases)
        cdef uint32_t *tops = ids_below(self.roots, (count,), phrase_count)
        self.own = fv_candidates(listed, tops, floats(self.scores, count), phrase_count, count)
        cdef fv_phrase own
        cdef bint fits = True
        for k in range(phrase_count):
            own = listed[k]
            fits &= own.first < own.stop and (own.left < k or own.left == own.right == FV_NO_CHILD)
            fits &= own.category < FV_NO_CHILD and (own.right < k or own.right == FV_NO_CHILD)
            self.words, self.categories = max(self.words, own.stop), max(self.categories, own.category + 1)
        require(fits, "the phrases do not form trees")

    def match(self, const int64_t[::1] label_starts not None, labels, places, gold):
        bounds = np.asarray(label_starts)
        require(len(bounds) > self.categories and 0 <= bounds.min() <= bounds.max() <= len(labels), "too few labels")
        cdef fv_bracketing bracketing = fv_bracketing(
            &label_starts[0], ids_below(labels, (len(labels),), FV_NO_CHILD),
            ids_below(places, (self.words + 1,), FV_NO_CHILD), ids_below(gold, (len(gold), 3), FV_NO_CHILD), len(gold),
        )
        cdef uint32_t[:, ::1] counts = np.empty((self.own.count, 2), np.uint32)
        with nogil:
            status = fv_match_brackets(&self.own, &bracketing, &counts[0, 0])
        check(status)
        return np.asarray(counts)


cdef class ChartParser:
    cdef fv_grammar grammar
    cdef size_t classes
    cdef object borrowed

    def __init__(self, tags, uint32_t wholes, rules, scores, categories, roots, before, after):
        cdef size_t states = len(categories)
        parents, lefts, rights = np.array(rules, np.int64).T
        unary = rights < 0
        require(0 < wholes <= states and before.shape == after.shape == (len(before), states), "wrong sizes")
        require(((0 <= parents) & (parents < states) & (0 <= lefts) & (lefts < states)).all(), "impossible rules")
        require(rights.max(initial=0) < wholes and lefts[unary].max(initial=0) < wholes, "a part is out of place")
        require(not np.isin(parents[unary], [*lefts[unary], *parents[~unary], *tags]).any(), "unary rules form a chain")
        require(np.isfinite(scores).all(), "a rule has no probability")
        lowest, highest = np.full(states, wholes), np.full(states, -1)
        np.minimum.at(lowest, lefts[~unary], rights[~unary])
        np.maximum.at(highest, lefts, rights)
        counts = np.maximum(highest + 1 - lowest, 0)
        firsts = np.cumsum(counts + 1) - counts - 1
        if counts.sum() > _MOST_SLOTS:
            raise OverflowError()
        places = firsts[lefts] + np.where(unary, 0, 1 + rights - lowest[lefts])
        slots = np.cumsum(np.bincount(places + 1, minlength=firsts.max() + counts[states - 1] + 2), dtype=np.uint32)
        table = np.stack([parents.astype(np.uint32), np.array(scores, np.float32).view(np.uint32)], 1)
        table = table[np.argsort(places, kind="stable")]
        partners = np.stack([firsts, lowest, counts], 1).astype(np.uint32)
        self.classes = len(before)
        self.borrowed = tags, partners, slots, table, categories, roots, before, after
        self.grammar = fv_grammar(
            states, len(tags), wholes, ids_below(tags, (len(tags),), wholes), <fv_partners *> address(partners),
            <uint32_t *> address(slots), <fv_rule *> address(table), ids_below(categories, (states,), FV_NO_CHILD),
            floats(roots, states), floats(before, before.size), floats(after, after.size),
        )

    def parse(self, tag_scores, classes, uint32_t wanted, uint32_t beam, float margin):
        cdef uint32_t words = len(tag_scores)
        require(0 < words <= FV_MAX_CHART_WORDS and 0 < wanted < 1 << 16 and 0 < beam < 1 << 16, "impossible sizes")
        cdef fv_chart_input given = fv_chart_input(
            floats(tag_scores, words * <size_t> self.grammar.tags), ids_below(classes, (words + 2,), self.classes),
            words, beam, margin,
        )
        phrases = np.empty(wanted * words * FV_PHRASES_PER_WORD, PHRASE)
        roots, scores = np.empty(wanted, np.uint32), np.empty(wanted, np.float32)
        cdef fv_candidates found = fv_candidates(
            <fv_phrase *> address(phrases), <uint32_t *> address(roots), floats(scores, wanted), 0, 0
        )
        cdef fv_chart chart
        with nogil:
            status = fv_fill_chart(&chart, &self.grammar, &given)
            if not status:
                status = fv_best_trees(&chart, wanted, &found)
            fv_free_chart(&chart)
        check(status)
        if not found.count:
            return None
        return Candidates(phrases[:found.phrase_count], roots[:found.count], scores[:found.count])
