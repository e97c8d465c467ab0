"""A trained tokenizer, taggers, parser and lemmatizer, working together."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Self

import numpy as np

from fastvec._native.feedforward import UNKNOWN_ID
from fastvec.errors import excerpt
from fastvec.formats.conllu import DEPREL, FEATS, FORM, HEAD, LEMMA, UPOS, XPOS, Sentence, prepare_for_new_tree
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Parameters
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.parser.lemmatizer import Lemmatizer
from fastvec.tasks.parser.morphology import MorphologicalTagger
from fastvec.tasks.parser.stage import PIECE_ROWS, merge_states
from fastvec.tasks.parser.tagger import Tagger, impose_tags, tag_ids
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
    morphology: MorphologicalTagger | None = None  # None for a treebank without XPOS and FEATS
    lemmatizer: Lemmatizer | None = None

    @property
    def lexicon(self) -> Lexicon:
        return self.tokenizer.words

    def tag(self, sentences: Sequence[Sequence[str]], threads: int) -> list[str]:
        """The tags of all the words, end to end."""
        return self.tagger.names(self.tagger.tag(self.lexicon.encode(sentences), threads))

    def annotate(self, sentences: Sequence[Sentence], keep_tags: bool, beam: int, threads: int) -> None:
        """Fills in UPOS, HEAD and DEPREL, and whichever of LEMMA, XPOS and FEATS the treebank had."""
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
        words = self.parser.with_arcs(words, beam)
        trees = self.parser.trees(words)
        heads = chain.from_iterable(heads for heads, _ in trees)
        labels = chain.from_iterable(labels for _, labels in trees)
        for row, tag, head, label in zip(rows, tags, map(str, heads), labels, strict=True):
            row[UPOS], row[HEAD], row[DEPREL] = tag, head, label
        self._add_morphology(words, rows, keep_tags)
        return sentences

    def _add_morphology(self, words: TokenIds, rows: list[list[str]], keep_tags: bool) -> None:
        def fill(column: int, values: Iterable[str]) -> None:
            for row, value in zip(rows, values, strict=True):
                if not keep_tags or row[column] in ("", "_"):
                    row[column] = value

        if self.morphology:
            full_tags = list(map(self.morphology.full_tags.__getitem__, self.morphology.tag(words).tolist()))
            for part, column in enumerate((XPOS, FEATS), 1):
                if any(each[part] != "_" for each in self.morphology.full_tags):
                    fill(column, map(itemgetter(part), full_tags))
        else:
            full_tags = [(tag, "_", "_") for tag in self.tagger.names(words)]
        if self.lemmatizer:
            fill(LEMMA, self.lemmatizer.lemmas(list(zip(map(itemgetter(FORM), rows), full_tags, strict=True))))

    def _keep_tags(self, words: TokenIds, given: list[str], own: list[str]) -> list[str]:
        ids = tag_ids(self.tagger.tags, given)
        impose_tags(words, ids, ids != UNKNOWN_ID)
        for tag in sorted(set(given) - {"", "_", *self.tagger.tags}):
            message = f"the model does not know the tag {excerpt(tag)}, and parses with its own there"
            warnings.warn(message, stacklevel=1)
        return [mine if tag in ("", "_") else tag for tag, mine in zip(given, own, strict=True)]

    def to_state(self) -> State:
        fixed = self.tagger.stage.network.fixed
        vectors = State({"pretrained": fixed[VECTOR_TABLE]} if fixed else {})
        stages = self.lemmatizer, self.tokenizer, self.tagger, self.parser, self.morphology  # The last keys count.
        return merge_states(*(stage.to_state() for stage in stages if stage), vectors)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        fixed = None
        if file.has("pretrained"):
            fixed = Parameters({VECTOR_TABLE: file.array("pretrained", np.float32, None, None)})
        tokenizer = Tokenizer.from_state(file)
        tagger = Tagger.from_state(file, tokenizer.words, fixed)
        pipeline = cls(tokenizer, tagger, TransitionParser.from_state(file, tokenizer.words, fixed))
        pipeline.parser.stage.require_rows(tagger.table_rows(), "parser")
        if "morphology" in file.details["stages"]:
            pipeline.morphology = MorphologicalTagger.from_state(file, tokenizer.words, tagger, fixed)
        if "lemmatizer" in file.details["stages"]:
            pipeline.lemmatizer = Lemmatizer.from_state(file)
        # This raises now, while the file can be blamed, if its parts do not fit one another.
        pipeline.annotate(tokenizer.split(["a b"], 1), False, 1, 1)
        return pipeline
