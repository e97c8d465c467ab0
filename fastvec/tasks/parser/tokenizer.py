"""From text to sentences of words, as a treebank has them.

One stage cuts characters into tokens, and tokens such as "don't" into words. A second finds the tokens that end a
sentence, and those such as French "du" whose words are spelled differently.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID
from fastvec._runtime.arrays import starts_of
from fastvec.formats.conllu import MISC, Sentence, sentence_of
from fastvec.formats.spacing import NO_SPACE
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.trainer import Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser.abbreviations import Abbreviations
from fastvec.tasks.parser.presets import SENTENCE_SEGMENTER, TOKEN_SEGMENTER
from fastvec.tasks.parser.stage import WindowClassifier, columns_of, merge_states
from fastvec.tasks.token_table import TokenIds
from fastvec.text.segmentation import graphemes, is_unspaced
from fastvec.text.tokenize import composed

INSIDE, WORD_END, TOKEN_END = range(CUTS := 3)
ENDS_SENTENCE, EXPANDED = 1, 2  # bits of the second stage's class
PARAGRAPH_SENTENCES = 8  # Training joins sentences at random, so as not to rely on breaks that a text may lack.

_TEXT_COMMENT = re.compile(r"# *text *=(.*)")


class _Token(NamedTuple):
    form: str
    words: Sequence[str]
    space_after: bool

    @property
    def is_expanded(self) -> bool:
        return len(self.words) > 1 and "".join(self.words) != self.form


class Segmenter(WindowClassifier):
    """Learns from sentences that are joined into paragraphs."""

    def _regrouped(self, sequences: TokenIds, random: np.random.Generator) -> TokenIds:
        breaks = sequences.starts[:-1][random.random(len(sequences)) < 1 / PARAGRAPH_SENTENCES]
        return replace(sequences, starts=np.unique([0, *breaks, sequences.starts[-1]]))


@dataclass
class Tokenizer:
    """Learned segmenters of tokens and sentences, with the words that each multiword token expands to."""

    characters: Lexicon
    words: Lexicon
    token_segmenter: Segmenter
    sentence_segmenter: Segmenter
    inner_spaces: list[str]  # the Unicode categories around each space inside a token, such as NdNd for "10 000"
    expansions: dict[str, list[str]]  # by lower-case token
    ambiguous: list[str]  # those of them that can also be one word
    abbreviations: Abbreviations | None

    @classmethod
    def learn(cls, train: Sequence[Sentence], dev: Sequence[Sentence], words: Lexicon, training: Training) -> Self:
        gold, held_out = _spaced_tokens(train), _spaced_tokens(dev)
        characters = Lexicon.learn(columns_of(TOKEN_SEGMENTER.features), "".join(map(_text, gold)) + " ")
        of_tokens = Segmenter.untrained(TOKEN_SEGMENTER, characters.table_rows(), CUTS, None, training.random)
        rows = words.table_rows() | {"space": FIRST_ID + 2}
        of_sentences = Segmenter.untrained(SENTENCE_SEGMENTER, rows, 4, None, training.random)
        spaces = {_categories(*pair) for token in chain(*gold) for pair in pairwise(token.form.split(" "))}
        abbreviations = Abbreviations.learn([[token.form for token in each] for each in gold], words.values["word"])
        tables = sorted(spaces), *_expansions(list(chain(*gold))), abbreviations
        tokenizer = cls(characters, words, of_tokens, of_sentences, *tables)

        size = sum(map(len, train))
        for name, stage, preset, encode in (
            ("tokenizer", of_tokens, TOKEN_SEGMENTER, tokenizer._gold_cuts),
            ("sentence segmenter", of_sentences, SENTENCE_SEGMENTER, tokenizer._gold_ends),
        ):
            stage.learn(name, encode(gold), encode(held_out) or None, preset.config.scaled(size), training)
        return tokenizer

    def split(self, paragraphs: Sequence[str], threads: int, *, whole: bool = False) -> list[Sentence]:
        """Paragraphs have single spaces, and none at their ends. With `whole`, each is one sentence."""
        tokens = self._cut(paragraphs, threads)
        unfinished = list(map(self._find_abbreviations, tokens))
        classes = iter(self.sentence_segmenter.scores(self._encode(tokens), threads).argmax(axis=1).tolist())
        ambiguous = set(self.ambiguous)
        sentences = []
        for paragraph, abbreviated in zip(tokens, unfinished, strict=True):
            start = 0
            for stop, (token, found) in enumerate(zip(paragraph, classes, strict=False), 1):
                if (key := token.form.lower()) in self.expansions and (found & EXPANDED or key not in ambiguous):
                    paragraph[stop - 1] = token._replace(words=_cased_like(token.form, self.expansions[key]))
                if stop == len(paragraph) or (found & ENDS_SENTENCE and not whole and stop not in abbreviated):
                    sentences.append(_sentence(paragraph[start:stop]))
                    start = stop
        return sentences

    def to_state(self) -> State:
        details: dict[str, object] = {
            "bridges": self.inner_spaces,
            "respellings": self.expansions,
            "ambiguous": self.ambiguous,
        }
        if known := self.abbreviations:
            details["abbreviations"] = {"whole": known.whole, "openers": known.openers, "has_stop": known.has_stop}
        stages = self.token_segmenter.to_state("cutter"), self.sentence_segmenter.to_state("splitter")
        lexicons = self.characters.to_state("characters"), self.words.to_state()
        return merge_states(*stages, *lexicons, State(details={"tokeniser": details}))

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        characters = Lexicon.from_state(file, "characters")
        words = Lexicon.from_state(file)
        of_tokens = Segmenter.from_state(file, "cutter", characters)
        of_sentences = Segmenter.from_state(file, "splitter", words)
        details = file.details["tokeniser"]
        known = details.get("abbreviations")
        tables = details["bridges"], details["respellings"], details["ambiguous"]
        abbreviations = known and Abbreviations(words.values["word"], **known)
        return cls(characters, words, of_tokens, of_sentences, *tables, abbreviations)

    def _find_abbreviations(self, tokens: list[_Token]) -> set[int]:
        """Joins each to its full stop, if the treebank does. Returns the places of the tokens after them."""
        after: set[int] = set()
        stops = [place for place, token in enumerate(tokens[:-1]) if token.form[-1] == "." and token.space_after]
        if not (self.abbreviations and stops):
            return after
        starts = [tokens[0].form[0], *(tokens[place + 1].form[0] for place in stops)]
        cased = [start.isupper() for start in starts if start.isalpha()]
        is_cased = bool(cased) and (cased[0] or 2 * sum(cased) > len(cased))
        joined = []
        for place in stops:
            is_apart = tokens[place].form == "." and place > 0 and not tokens[place - 1].space_after
            stem = tokens[place - 1].form if is_apart else tokens[place].form[:-1]
            if self.abbreviations.goes_on(stem, tokens[place + 1].form, is_cased):
                if is_apart and self.abbreviations.has_stop:
                    tokens[place - 1] = _Token(f"{stem}.", [f"{stem}."], True)
                    joined.append(place)
                after.add(place + 1 - len(joined))
        if dropped := set(joined):
            tokens[:] = (token for place, token in enumerate(tokens) if place not in dropped)
        return after

    def _cut(self, paragraphs: Sequence[str], threads: int) -> list[list[_Token]]:
        texts = [paragraph + " " for paragraph in paragraphs]
        characters = self.characters.encode(texts)
        text = "".join(texts)
        cuts = self.token_segmenter.scores(characters, threads).argmax(axis=1)
        spaces = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4") == ord(" ")
        for space in np.flatnonzero(spaces[1:] & (cuts[:-1] != TOKEN_END)).tolist():
            around = _categories(text[space], text[space + 2 : space + 3] or " ")
            if cuts[space] == WORD_END or around not in self.inner_spaces:
                cuts[space] = TOKEN_END
        if not text.isascii():
            _move_to_grapheme_ends(cuts, text)
        cuts[spaces] = INSIDE
        cuts[characters.starts[1:] - 2] = TOKEN_END

        tokens: list[list[_Token]] = [[]]
        start = 0
        words = []
        stops = set(characters.starts.tolist())
        places = np.flatnonzero(cuts)
        for stop, cut in zip((places + 1).tolist(), cuts[places].tolist(), strict=True):
            following = text[stop]
            words.append(text[start:stop])
            start = stop + (following == " ")
            if cut == TOKEN_END:
                tokens[-1].append(_Token("".join(words), words, following == " "))
                words = []
                if start in stops and following == " ":
                    tokens.append([])
        return tokens[:-1]

    def _encode(self, sequences: Sequence[Sequence[_Token]]) -> TokenIds:
        encoded = self.words.encode([[token.form for token in tokens] for tokens in sequences])
        return encoded.with_columns(space=[FIRST_ID + token.space_after for token in chain(*sequences)])

    def _gold_cuts(self, sentences: Sequence[Sequence[_Token]]) -> TokenIds:
        answers = []
        for token in chain(*sentences):
            cuts = [FIRST_ID + INSIDE] * len(token.form)
            for stop in accumulate(map(len, token.words)) if "".join(token.words) == token.form else ():
                cuts[stop - 1] = FIRST_ID + WORD_END
            answers += [*cuts[:-1], FIRST_ID + TOKEN_END]
            if token.space_after:
                answers.append(0)
        return self.characters.encode(list(map(_text, sentences))).with_columns(answer=answers)

    def _gold_ends(self, sentences: Sequence[Sequence[_Token]]) -> TokenIds:
        answers = [FIRST_ID + (EXPANDED if token.is_expanded else 0) for token in chain(*sentences)]
        tokens = self._encode(sentences).with_columns(answer=answers)
        tokens["answer"][tokens.starts[1:] - 1] += ENDS_SENTENCE
        return tokens


def _move_to_grapheme_ends(cuts: NDArray[np.intp], text: str) -> None:
    """A cut after a letter is one after its accents, and a cut inside an emoji one after it. A space ends both."""
    lengths = [len(grapheme) for grapheme in graphemes(text.replace(" ", "\n"))]
    starts = starts_of(lengths)
    strongest = np.maximum.reduceat(cuts, starts[:-1])
    cuts[:] = INSIDE
    cuts[starts[1:] - 1] = strongest


def _spaced_tokens(sentences: Sequence[Sentence]) -> list[list[_Token]]:
    """A treebank that never has SpaceAfter=No would teach the tokenizer to cut at spaces only."""
    gold = list(map(_gold_tokens, sentences))
    if not all(token.space_after for token in chain(*gold)):
        return gold
    for sentence, tokens in zip(sentences, gold, strict=True):
        forms = [token.form for token in tokens]
        spaces = _spaces_in_comment(sentence, forms) or _usual_spaces(forms)
        tokens[:-1] = (token._replace(space_after=space) for token, space in zip(tokens, spaces, strict=False))
    return gold


def _spaces_in_comment(sentence: Sentence, forms: list[str]) -> list[bool] | None:
    """Whether a space stands between each two tokens, if the sentence's text is given and fits them."""
    comment = next(filter(None, map(_TEXT_COMMENT.match, sentence.other_lines.get(0, ()))), None)
    chunks = composed(comment[1]).split() if comment else []
    forms = [form.replace(" ", "") for form in forms]
    if "".join(chunks) != "".join(forms):
        return None
    ends = set(accumulate(map(len, chunks)))
    return [end in ends for end in accumulate(map(len, forms[:-1]))]


def _usual_spaces(forms: list[str]) -> list[bool]:
    """Whether print would put a space between each two tokens, by the Unicode categories of their characters."""
    spaces = []
    in_quotes = forms[0] == '"'
    for before, after in pairwise(forms):
        last, first = unicodedata.category(before[-1]), unicodedata.category(after[0])
        opens = last in ("Ps", "Pi") or (before == '"' and in_quotes) or (len(before) > 1 and before[-1] in "'\u2019")
        closes = in_quotes if after == '"' else first in ("Pe", "Pf", "Po") or after[1:2] in ("'", "\u2019")
        is_elided = after[-1] in "'\u2019" and after[0].isalpha()
        joined = "-" in (before, after[0]) or is_unspaced(before[-1]) or is_unspaced(after[0])
        spaces.append(not (opens or (closes and not is_elided) or joined))
        in_quotes ^= after == '"'
    return spaces


def _gold_tokens(sentence: Sentence) -> list[_Token]:
    words = list(map(composed, sentence.words))
    return [
        _Token(" ".join(composed(token.form).split()) or "_", words[token.first : token.stop], token.space_after)
        for token in sentence.tokens
    ]


def _text(tokens: Sequence[_Token]) -> str:
    return "".join(f"{token.form} " if token.space_after else token.form for token in tokens)


def _categories(before: str, after: str) -> str:
    return unicodedata.category(before[-1]) + unicodedata.category(after[0])


def _expansions(tokens: Sequence[_Token]) -> tuple[dict[str, list[str]], list[str]]:
    """The commonest words of each multiword token, and the tokens that were also seen as one word."""
    seen: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for token in tokens:
        if token.is_expanded:
            seen[token.form.lower()][tuple(word.lower() for word in token.words)] += 1
    ambiguous = seen.keys() & {token.form.lower() for token in tokens if not token.is_expanded}
    return {form: list(ways.most_common(1)[0][0]) for form, ways in seen.items()}, sorted(ambiguous)


def _cased_like(form: str, words: list[str]) -> list[str]:
    if form.isupper() and len(form) > 1:
        return [word.upper() for word in words]
    return [words[0].capitalize(), *words[1:]] if form[0].isupper() else words


def _sentence(tokens: Sequence[_Token]) -> Sentence:
    sentence = sentence_of(word for token in tokens for word in token.words)
    first = 0
    for token in tokens:
        misc = "_" if token.space_after else NO_SPACE
        if len(token.words) == 1:
            sentence.rows[first][MISC] = misc
        else:
            line = "\t".join([f"{first + 1}-{first + len(token.words)}", token.form, *"_______", misc])
            sentence.other_lines[first] = [line]
        first += len(token.words)
    return sentence
