"""A trained tokeniser, tagger and attacher, working together."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import UNKNOWN_ID
from fastvec._runtime.arrays import piece_slices, starts_of
from fastvec._runtime.threads import on_threads
from fastvec.errors import excerpt
from fastvec.formats.sentence import DEPREL, HEAD, UPOS, Sentence
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Parameters
from fastvec.tasks.lexicon import VECTOR, Lexicon
from fastvec.tasks.parser.stage import PIECE_ROWS, Stage, WindowClassifier
from fastvec.tasks.parser.tagger import Tagger, tag_ids
from fastvec.tasks.parser.tokenizer import Tokenizer
from fastvec.tasks.parser.transition_parser import TransitionParser
from fastvec.tasks.token_table import TokenIds


@dataclass
class ParserPipeline:
    tokeniser: Tokenizer
    tagger: Tagger
    attacher: TransitionParser

    @property
    def lexicon(self) -> Lexicon:
        return self.tokeniser.words

    def annotate(self, sentences: Sequence[Sentence], keep_tags: bool, beam: int, threads: int) -> None:
        """Fills in UPOS, HEAD and DEPREL."""
        for sentence in sentences:
            sentence._prepare_for_new_tree()
        if any(sentences):
            _ = self.tagger.labeller.scorer, self.attacher.stage.scorer  # built once, before the threads ask
            parts = piece_slices(starts_of(list(map(len, sentences))), PIECE_ROWS)
            on_threads(lambda part: self._annotate(sentences[part], keep_tags, beam), parts, threads)

    def _annotate(self, sentences: Sequence[Sentence], keep_tags: bool, beam: int) -> None:
        rows = [row for sentence in sentences for row in sentence.rows]
        words = self.tagger.tag(self.lexicon.encode([sentence.words for sentence in sentences]))
        tags = self.tagger.names(words)
        if keep_tags:
            tags = self._keep_tags(words, [row[UPOS] for row in rows], tags)
        trees = self.attacher.parse(words, beam)
        heads, labels = chain(*(tree[0] for tree in trees)), chain(*(tree[1] for tree in trees))
        for row, tag, head, label in zip(rows, tags, map(str, heads), labels, strict=True):
            row[UPOS], row[HEAD], row[DEPREL] = tag, head, label

    def _keep_tags(self, words: TokenIds, given: list[str], own: list[str]) -> list[str]:
        ids = tag_ids(self.tagger.tags, given)
        known = ids != UNKNOWN_ID
        words["tag"][known], words["rival"][known] = ids[known], 0
        for tag in sorted(set(given) - {"", "_", *self.tagger.tags}):
            warnings.warn(
                f"the model does not know the tag {excerpt(tag)}, and parses with its own there", stacklevel=1
            )
        return [mine if tag in ("", "_") else tag for tag, mine in zip(given, own, strict=True)]

    def stages(self) -> dict[str, Stage]:
        labellers = {"cutter": self.tokeniser.cutter, "splitter": self.tokeniser.splitter}
        return {**labellers, "tagger": self.tagger.labeller, "attacher": self.attacher.stage}

    def to_state(self) -> State:
        tokeniser, fixed = self.tokeniser, self.tagger.labeller.network.fixed
        arrays: dict[str, NDArray[Any]] = {"pretrained": fixed[f"table.{VECTOR}"]} if fixed else {}
        for name, stage in self.stages().items():
            arrays |= stage.network.to_state(name)
        lexicons = {"words": tokeniser.words, "characters": tokeniser.characters}
        for name, lexicon in lexicons.items():
            arrays |= lexicon.to_state(name)
        return State(
            arrays,
            {
                "stages": {name: stage.details() for name, stage in self.stages().items()},
                "lexicons": {name: list(lexicon.values) for name, lexicon in lexicons.items()},
                "tokeniser": {name: getattr(tokeniser, name) for name in ("bridges", "respellings", "ambiguous")},
                "tags": self.tagger.tags,
                "labels": self.attacher.labels,
                "hybrid": self.attacher.hybrid,
            },
            self.lexicon.values["word"],
        )

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        details, fixed = file.details, None
        if file.has("pretrained"):
            fixed = Parameters({f"table.{VECTOR}": file.array("pretrained", np.float32, None, None)})
        characters, words = Lexicon.from_state(file, "characters"), Lexicon.from_state(file, "words")
        cutter, splitter, tagger = (
            WindowClassifier.from_state(file, name, fixed) for name in ("cutter", "splitter", "tagger")
        )
        pipeline = cls(
            Tokenizer(characters, words, cutter, splitter, **details["tokeniser"]),
            Tagger(details["tags"], tagger),
            TransitionParser(details["labels"], details["hybrid"], Stage.from_state(file, "attacher", fixed)),
        )
        pipeline._check_fit()
        return pipeline

    def _check_fit(self) -> None:
        """Raises now, while the file can be blamed, if its parts do not fit one another."""
        if len(self.tagger.tags) != self.tagger.labeller.network.native.classes:
            raise ValueError("the tags do not fit the tagger")
        for name, stage in self.stages().items():
            rows = (self.tokeniser.characters if name == "cutter" else self.lexicon).table_rows()
            slots = zip(stage.network.slots, stage.network.native.table_rows, strict=True)
            if any(rows.get(table, found) != found for table, found in slots):
                raise ValueError(f"the lexicon does not fit the {name}")
        self.annotate(self.tokeniser.split(["a b"], 1), False, 1, 1)
