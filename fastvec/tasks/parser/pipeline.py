"""A trained tokenizer, tagger and parser, working together."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from fastvec._native.feedforward import UNKNOWN_ID
from fastvec.errors import excerpt
from fastvec.formats.conllu import DEPREL, HEAD, UPOS, Sentence, prepare_for_new_tree
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Parameters
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.parser.stage import PIECE_ROWS, merge_states
from fastvec.tasks.parser.tagger import SECOND_TAG, Tagger, tag_ids
from fastvec.tasks.parser.tokenizer import Tokenizer
from fastvec.tasks.parser.transition_parser import TransitionParser
from fastvec.tasks.token_table import TokenIds, map_pieces

VECTOR_TABLE = f"table.{VECTOR}"


@dataclass
class ParserPipeline:
    """What `Parser.fit` learns. Its stages share one lexicon of words, and any pretrained vectors."""

    tokenizer: Tokenizer
    tagger: Tagger
    parser: TransitionParser

    @property
    def lexicon(self) -> Lexicon:
        return self.tokenizer.words

    def tag(self, sentences: Sequence[Sequence[str]], threads: int) -> list[str]:
        """The tags of all the words, end to end."""
        return self.tagger.names(self.tagger.tag(self.lexicon.encode(sentences), threads))

    def annotate(self, sentences: Sequence[Sentence], keep_tags: bool, beam: int, threads: int) -> None:
        """Fills in UPOS, HEAD and DEPREL."""
        for sentence in sentences:
            prepare_for_new_tree(sentence)
        if any(sentences):
            map_pieces(lambda part: self._annotate(sentences[part], keep_tags, beam), sentences, PIECE_ROWS, threads)

    def _annotate(self, sentences: Sequence[Sentence], keep_tags: bool, beam: int) -> Sequence[Sentence]:
        rows = [row for sentence in sentences for row in sentence.rows]
        words = self.tagger.tag(self.lexicon.encode([sentence.words for sentence in sentences]))
        tags = self.tagger.names(words)
        if keep_tags:
            tags = self._keep_tags(words, [row[UPOS] for row in rows], tags)
        trees = self.parser.parse(words, beam)
        heads = chain.from_iterable(heads for heads, _ in trees)
        labels = chain.from_iterable(labels for _, labels in trees)
        for row, tag, head, label in zip(rows, tags, map(str, heads), labels, strict=True):
            row[UPOS], row[HEAD], row[DEPREL] = tag, head, label
        return sentences

    def _keep_tags(self, words: TokenIds, given: list[str], own: list[str]) -> list[str]:
        ids = tag_ids(self.tagger.tags, given)
        known = ids != UNKNOWN_ID
        words["tag"][known] = ids[known]
        words[SECOND_TAG][known] = 0
        for tag in sorted(set(given) - {"", "_", *self.tagger.tags}):
            message = f"the model does not know the tag {excerpt(tag)}, and parses with its own there"
            warnings.warn(message, stacklevel=1)
        return [mine if tag in ("", "_") else tag for tag, mine in zip(given, own, strict=True)]

    def to_state(self) -> State:
        fixed = self.tagger.stage.network.fixed
        vectors = State({"pretrained": fixed[VECTOR_TABLE]} if fixed else {})
        return merge_states(self.tokenizer.to_state(), self.tagger.to_state(), self.parser.to_state(), vectors)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        fixed = None
        if file.has("pretrained"):
            fixed = Parameters({VECTOR_TABLE: file.array("pretrained", np.float32, None, None)})
        tokenizer = Tokenizer.from_state(file)
        tagger = Tagger.from_state(file, tokenizer.words, fixed)
        pipeline = cls(tokenizer, tagger, TransitionParser.from_state(file, tokenizer.words, fixed))
        # This raises now, while the file can be blamed, if its parts do not fit one another.
        pipeline.annotate(tokenizer.split(["a b"], 1), False, 1, 1)
        return pipeline
