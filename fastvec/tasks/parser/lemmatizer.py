"""The lemmatizer: a dictionary of the treebank's words, and for other words a network that chooses an edit rule."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID, MAX_WIDTH, RIGHT, UNKNOWN_ID
from fastvec.formats.conllu import FORM, LEMMA
from fastvec.io.modelfile import ModelFile, State, pack_strings
from fastvec.nn.feedforward import Examples
from fastvec.nn.trainer import Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.edit_rules import LONGEST_EDITED, EditRule, RuleIndex
from fastvec.tasks.parser.morphology import Rows
from fastvec.tasks.parser.presets import LEMMATIZER
from fastvec.tasks.parser.stage import ANSWER, Stage, columns_of, merge_states
from fastvec.tasks.parser.tagger import FullTag, full_tag
from fastvec.tasks.token_table import TokenIds
from fastvec.text.tokenize import composed

KNOWN_LEMMA_BONUS = 4.0  # is added to the score of a rule that gives one of the treebank's lemmas

Word = tuple[str, FullTag]


@dataclass
class Lemmatizer:
    """A lemma follows from a word's form and full tag alone."""

    dictionary: dict[Word, str]  # by falling frequency
    rules: list[EditRule]  # the first changes nothing
    lexicon: Lexicon
    stage: Stage

    @classmethod
    def learn(cls, gold: Rows, training: Training) -> Self:
        """The network sees each word once in an epoch, since new words are like the rare ones."""
        dictionary: dict[Word, str] = {}
        entries = Counter((composed(row[FORM]), full_tag(row), composed(row[LEMMA])) for row in gold if has_lemma(row))
        for (form, tag, lemma), _ in entries.most_common():
            dictionary.setdefault((form, tag), lemma)
        words = [word for word, lemma in dictionary.items() if max(len(word[0]), len(lemma)) <= LONGEST_EDITED]
        needed = Counter(EditRule.between(word[0], dictionary[word]) for word in words)
        rules = list(dict.fromkeys([EditRule(), *(rule for rule, _ in needed.most_common())]))[:MAX_WIDTH]
        lexicon = Lexicon.learn(["word", *columns_of(LEMMATIZER.features)], [form for form, _ in words])
        rows = lexicon.table_rows() | _tag_rows(dictionary)
        stage = Stage.untrained(LEMMATIZER, rows, len(rules), None, training.random)
        lemmatizer = cls(dictionary, rules, lexicon, stage)
        lemmatizer._train(words, training)
        return lemmatizer

    def lemmas(self, words: Sequence[Word]) -> list[str]:
        found = list(map(self.dictionary.get, words))
        others = {word: self._looked_up(*word) for word, lemma in zip(words, found, strict=True) if lemma is None}
        if unknown := [word for word, lemma in others.items() if lemma is None]:
            others.update(zip(unknown, self._guesses(unknown), strict=True))
        return [lemma or others[word] or word[0] for word, lemma in zip(words, found, strict=True)]

    def to_state(self) -> State:
        entries = ["\t".join([form, *tag, lemma]) for (form, tag), lemma in self.dictionary.items()]
        tables = State(pack_strings("lemmas", entries), {"edit_rules": list(map("\t".join, self.rules))})
        return merge_states(self.stage.to_state("lemmatizer"), self.lexicon.to_state("affixes"), tables)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        entries = (entry.split("\t") for entry in file.strings("lemmas"))
        dictionary = {(form, (upos, xpos, feats)): lemma for form, upos, xpos, feats, lemma in entries}
        rules = [EditRule(*rule.split("\t")) for rule in file.labels("edit_rules")]
        lexicon = Lexicon.from_state(file, "affixes")
        stage = Stage.from_state(file, "lemmatizer", lexicon)
        if len(rules) != stage.network.classes or rules[0] != EditRule():
            raise ValueError("the rules do not fit the lemmatizer")
        stage.require_rows(_tag_rows(dictionary), "lemmatizer")
        lemmatizer = cls(dictionary, rules, lexicon, stage)
        stage.scorer.score(lemmatizer._features(lemmatizer._encode(list(dictionary)[-1:])))
        return lemmatizer

    def _train(self, words: Sequence[Word], training: Training) -> None:
        marks = self._index.applying([form for form, _ in words]).astype(np.uint8)
        for row, word in zip(marks, words, strict=True):
            for rule in np.flatnonzero(row).tolist():
                if self.rules[rule].applied_to(word[0]) == self.dictionary[word]:
                    row[rule] = RIGHT
        usable = np.flatnonzero((marks == RIGHT).any(axis=1))
        if len(usable) and len(self.rules) > 1:
            data = self._encode(words).with_columns(answer=np.arange(len(words))).take(usable)

            def examples_of(shard: TokenIds, epoch: int) -> Examples:
                return Examples(self._features(shard), marks[shard[ANSWER]])

            self.stage.train("lemmatizer", data, examples_of, len(usable), LEMMATIZER.config, None, training)

    def _looked_up(self, form: str, tag: FullTag) -> str | None:
        """A word that the treebank has with other features, or in lower case, has the same lemma."""
        return self._by_upos.get((form, tag[0])) or self._by_upos.get((form.lower(), tag[0]))

    def _guesses(self, words: Sequence[Word]) -> list[str]:
        forms = [form for form, _ in words]
        scores = self.stage.scorer.score(self._features(self._encode(words)))
        scores = np.where(self._index.applying(forms), scores, -np.inf)
        # Only the rules that the bonus could lift to the top are carried out.
        rows, numbers = np.nonzero(scores >= scores.max(axis=1, keepdims=True) - KNOWN_LEMMA_BONUS)
        best, tops = forms.copy(), [-np.inf] * len(forms)
        for row, number, score in zip(rows.tolist(), numbers.tolist(), scores[rows, numbers].tolist(), strict=True):
            lemma = self.rules[number].applied_to(forms[row])
            if (total := score + KNOWN_LEMMA_BONUS * (lemma in self._known)) > tops[row]:
                best[row], tops[row] = lemma, total
        return best

    def _encode(self, words: Sequence[Word]) -> TokenIds:
        tags = zip(*(_tag_parts(tag) for _, tag in words), strict=True)
        named = zip(self._tag_ids.items(), tags, strict=True)
        columns = {name: [ids.get(part, UNKNOWN_ID) for part in parts] for (name, ids), parts in named}
        return self.lexicon.encode([[form] for form, _ in words]).with_columns(**columns)

    def _features(self, words: TokenIds) -> NDArray[np.uint32]:
        return np.stack([words[column] for column in self.stage.network.slots], axis=1)

    @cached_property
    def _tag_ids(self) -> dict[str, dict[str, int]]:
        return _tag_ids(self.dictionary)

    @cached_property
    def _by_upos(self) -> dict[tuple[str, str], str]:
        return {(form, tag[0]): lemma for (form, tag), lemma in reversed(self.dictionary.items())}

    @cached_property
    def _known(self) -> set[str]:
        return set(self.dictionary.values())

    @cached_property
    def _index(self) -> RuleIndex:
        return RuleIndex(self.rules)


def has_lemma(row: list[str]) -> bool:
    return row[LEMMA] not in ("", "_")


def _tag_parts(tag: FullTag) -> tuple[str, str, str]:
    return tag[0], tag[1], f"{tag[0]} {tag[2]}"


def _tag_ids(words: Iterable[Word]) -> dict[str, dict[str, int]]:
    parts = zip(*map(_tag_parts, dict.fromkeys(tag for _, tag in words)), strict=True)
    named = zip(("upos", "xpos", "feats"), parts, strict=True)
    return {name: dict(zip(dict.fromkeys(values), count(FIRST_ID))) for name, values in named}


def _tag_rows(words: Iterable[Word]) -> dict[str, int]:
    return {name: FIRST_ID + len(ids) for name, ids in _tag_ids(words).items()}
