"""A trained language model, which gives the probabilities of corpora, sentences and next words."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, count, groupby, pairwise, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.lm import BOUNDARY
from fastvec._runtime.arrays import starts_of
from fastvec._runtime.threads import map_in_order, on_threads
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.lm import text
from fastvec.embeddings.lm.network import FIRST_WORD, UNKNOWN, ContextNetwork, LMConfig
from fastvec.embeddings.lm.text import END, UNKNOWN_WORD, Ids, score_lines
from fastvec.embeddings.lm.unknown import UnknownWords
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.errors import InputError
from fastvec.formats.nbest import Candidate, Group, sentence_of, with_feature
from fastvec.nn.parameters import Matrix
from fastvec.text.normalize import lower_case, normalized_keys, normalized_words

SentenceText = str | Sequence[Any]

_LINE_END = "\0\n"  # No corpus can spell a word so.


@dataclass(kw_only=True)
class LMScorer(TrainedEmbeddings):
    """The weights of a language model, with the way in which its text was normalized."""

    config: LMConfig
    lowercase: bool
    tokenize: bool
    rare: Arrays  # These come from `rare_arrays`.

    def __getstate__(self) -> dict[str, Any]:
        """What is cached is left out, since a kernel cannot be pickled."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def network(self) -> ContextNetwork:
        return ContextNetwork.of_arrays(self.config, self.arrays)

    @cached_property
    def _ids(self) -> dict[str, int]:
        words = normalized_keys(self.vocabulary.words, self.lowercase, self.tokenize)
        return dict(zip(map(str, words), count(FIRST_WORD))) | {_LINE_END: BOUNDARY}

    @cached_property
    def _unknown_words(self) -> UnknownWords:
        return UnknownWords(self.vocabulary, self.rare)

    def score(self, sentences: Iterable[SentenceText], threads: int, with_words: bool = False) -> list[dict[str, Any]]:
        words, starts = self.words_of(sentences)
        if not words:
            return []
        ids = self.ids_of(words)
        logs = self.log_probabilities(ids, threads).astype(float)
        unknown = ids[1:] == UNKNOWN
        logs[unknown] += self._log_shares(list(compress(words, unknown.tolist())))
        totals = np.add.reduceat(logs, starts).tolist()
        counts = np.add.reduceat(unknown, starts, dtype=int).tolist()
        scores = [{"log_probability": total, "unknown": each} for total, each in zip(totals, counts, strict=True)]
        if with_words:
            pairs = [(END if word == _LINE_END else word, log) for word, log in zip(words, logs.tolist(), strict=True)]
            for score, (start, stop) in zip(scores, pairwise([*starts.tolist(), len(words)]), strict=True):
                score["words"] = pairs[start:stop]
        return scores

    def rescore(self, groups: list[Group], weight: float, threads: int, with_words: bool) -> list[Group]:
        """Candidates that tie keep their order."""
        scores = iter(self.score(map(sentence_of, chain.from_iterable(groups)), threads, with_words))

        def rescored(candidate: Candidate) -> Candidate:
            found = next(scores)
            log = found["log_probability"]
            features = "" if candidate.id is None else with_feature(candidate.features, log)
            total = (candidate.score or 0) + weight * log
            return candidate._replace(
                score=total, features=features, log_probability=log, unknown=found["unknown"], words=found.get("words")
            )

        return [sorted(map(rescored, group), key=lambda each: -(each.score or 0)) for group in groups]

    def next_words(self, start: SentenceText, topn: int | None) -> list[tuple[Any, float]]:
        _, codes = score_lines(self.network, self.ids_of(self.words_of([start])[0]), with_codes=True)
        logs = self.network.log_distribution(codes[-1])
        words = self.vocabulary.words
        return [
            (words[id - FIRST_WORD] if id >= FIRST_WORD else (END, UNKNOWN_WORD)[id], math.exp(logs[id]))
            for id in np.argsort(-logs, kind="stable")[:topn].tolist()
        ]

    def words_of(self, sentences: Iterable[SentenceText]) -> tuple[list[str], NDArray[np.int64]]:
        """The words, with a line's end after each sentence, and where each sentence starts."""
        bounds = text.bounds_of(self._ids)
        lines = []
        for number, sentence in enumerate(sentences, 1):
            if not isinstance(sentence, Iterable) or isinstance(sentence, bytes):
                raise InputError(f"sentence {number} is neither a string nor a list of words")
            words = self._normalized(sentence)
            if bounds.isdisjoint(words):
                lines.append([*words, _LINE_END])
                continue
            parts = [[*part, _LINE_END] for are_bounds, part in groupby(words, bounds.__contains__) if not are_bounds]
            lines.append(list(chain.from_iterable(parts)) or [_LINE_END])
        return list(chain.from_iterable(lines)), starts_of(list(map(len, lines)))[:-1]

    def ids_of(self, words: list[str]) -> Ids:
        """A boundary, and then the id of each word."""
        return np.fromiter(chain([BOUNDARY], map(self._ids.get, words, repeat(UNKNOWN))), np.uint32, 1 + len(words))

    def log_probabilities(self, ids: Ids, threads: int) -> Matrix:
        """One for each id after the first."""
        network = self.network
        return np.concatenate(on_threads(lambda part: score_lines(network, part)[0], text.line_pieces(ids), threads))

    def _log_shares(self, words: list[str]) -> list[float]:
        """A literal <unk> stands for all the unknown words, so it has the whole."""
        shares = {UNKNOWN_WORD: 0.0}
        if spelled := list(set(words).difference(shares)):
            shares.update(zip(spelled, self._unknown_words.log_shares(spelled).tolist(), strict=True))
        return list(map(shares.__getitem__, words))

    def _normalized(self, sentence: SentenceText) -> list[str]:
        tokens = normalized_words(sentence, False, False) if isinstance(sentence, str) else list(map(str, sentence))
        if not self.lowercase and not self.tokenize:
            return tokens
        if self.tokenize or isinstance(sentence, str):
            return list(text.marked_words(tokens, self.lowercase, self.tokenize))
        return list(map(lower_case, tokens))


def measure_perplexity(network: ContextNetwork, corpus: EncodedCorpus, threads: int) -> dict[str, float]:
    def total(ids: Ids) -> float:
        return float(score_lines(network, ids)[0].sum(dtype=float))

    with closing(map_in_order(total, text.whole_lines(corpus), threads)) as totals:
        entropy = -sum(totals) / len(corpus.ids)
    lines, unknown = text.id_counts(corpus)[:FIRST_WORD].tolist()
    return {"perplexity": math.exp(min(entropy, 700)), "words": corpus.tokens, "lines": lines, "unknown": unknown}
