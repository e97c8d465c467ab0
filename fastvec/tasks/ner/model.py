"""The NER model: its options, and the ways in and out of its recogniser."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, islice
from typing import Any, ClassVar, NamedTuple, Self

from fastvec._runtime import options
from fastvec._runtime.options import (
    integers,
    option,
)
from fastvec.errors import InputError, OptionError
from fastvec.evaluation.entities import entity_scores
from fastvec.formats.bio import Entity, Span, tags_of
from fastvec.formats.conll import (
    ColumnSpec,
    ConllSentence,
    looks_like_columns,
    read_column_files,
    read_columns,
    sample_of,
)
from fastvec.formats.examples import Files, batched
from fastvec.io.read import FilePath, as_guessed, line_blocks
from fastvec.nn.trainer import TrainConfig
from fastvec.tasks.base import TaskModel
from fastvec.tasks.ner.sentences import running_sentences
from fastvec.tasks.ner.tagger import EntityTagger, Words, gold_spans, train_tagger
from fastvec.tasks.parser.model import Parser
from fastvec.text.tokenize import checked_words
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

FORMATS = ("columns", "lines", "text")
_COLUMNS = integers(1, 1000)
SCHEDULE = TrainConfig(epochs=15, patience=5, batch=8, rate=0.3, dropout=0.6, input_dropout=0.2, epsilon=3, clip=5)


class Line(NamedTuple):
    """A line of raw text, or a sentence of running text or of a column file, with single spaces between its words."""

    text: str
    entities: list[Entity]
    columns: str | None = None  # the sentence's lines, with their new tags


class NER(TaskModel[EntityTagger, list[Entity]]):
    """Finds named entities with a linear-chain CRF over discrete features and, if it is given some, word vectors.

    A file's `format` is "columns", "lines" (a result for each line of raw text) or "text" (one for each sentence of
    running text, in which a line end is a space). By default the content says which of the first two it is.
    `predict_batches` gives each result's `text` and `entities`, and for a column file its `columns` with the new tags.
    """

    word_column: int | None = option(None, _COLUMNS, "column of the words in a column file", "by content")
    tag_column: int | None = option(None, _COLUMNS, "column of the entity tags", "by content")
    pos_column: int | None = option(None, _COLUMNS, "column of parts of speech to use, which all input then needs")

    kind: ClassVar[str] = "ner"
    _predictor: ClassVar = EntityTagger
    _model_defaults: ClassVar = {"ner": vars(SCHEDULE)}

    @property
    def types(self) -> list[str]:
        return list(self._require_fitted().types)

    def fit(
        self,
        train: Files,
        dev: Files | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        parser: Parser | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains on column files. With `dev`, it keeps its best epoch and can stop early.

        The model keeps the `vectors`, and the `parser`, whose tagger gives parts of speech as features.
        """
        training = self._training(progress)
        if parser is not None and self.pos_column:
            raise OptionError("pos_column", "cannot go with a parser, which gives the parts of speech itself")
        passages = read_column_files(train, self._choice(), self.encoding, self.errors)
        held_out = [] if dev is None else read_column_files(dev, self._choice(), self.encoding, self.errors)
        pipeline = (
            None
            if parser is None
            else (parser if isinstance(parser, Parser) else Parser.load(parser))._require_fitted()
        )
        schedule = replace(SCHEDULE.scaled(sum(len(passage.rows) for passage in passages)), **self._schedule_changes())
        pretrained = None if vectors is None else as_vectors(vectors)
        self._fitted, self.history = train_tagger(passages, held_out, pretrained, pipeline, schedule, training)
        return self

    def predict(self, inputs: str | os.PathLike[str] | Iterable[str], **settings: Any) -> Any:
        """The entities of a raw text, with their offsets in it, or a list of those for each text in a list."""
        if isinstance(inputs, os.PathLike):
            return list(self.predict_file(inputs, **settings))
        return (
            super().predict([inputs], **settings)[0] if isinstance(inputs, str) else super().predict(inputs, **settings)
        )

    def predict_file(self, path: FilePath, **settings: Any) -> Iterator[list[Entity]]:
        """The entities of each line or sentence of a file, in constant memory."""
        lines = chain.from_iterable(self.predict_batches(path, **settings))
        return (line.entities for line in lines if line.text or line.columns is None)

    def tag(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """The tags of sentences that are each a list of words, in the training file's scheme."""
        recogniser, listed = self._require_fitted(), [checked_words(given, n) for n, given in enumerate(sentences, 1)]
        found = (spans for part in batched(listed) for spans in recogniser.find(Words(part), self._threads))
        return [tags_of(spans, len(words), recogniser.scheme) for words, spans in zip(listed, found, strict=True)]

    def evaluate(self, test: Files, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, Any]:
        """conlleval's `f1`, `precision` and `recall` in percent, with counts of entities, and the same by `types`."""
        passages = read_column_files(test, self._choice(), encoding, errors)
        return entity_scores(gold_spans(passages, self.types), self._find(passages))

    def _predict_list(self, inputs: Iterable[Any]) -> list[list[Entity]]:
        texts = list(inputs) if isinstance(inputs, Iterable) else [inputs]
        if not all(isinstance(each, str) for each in texts):
            raise InputError("pass a string, a list of strings or a Path; `tag` takes lists of words")
        return self._require_fitted().find_in_texts(texts, self._threads)

    def _predict_text(self, name: str, texts: Iterator[str], format: str | None = None) -> Iterator[list[Line]]:
        recogniser, (sample, source) = self._require_fitted(), sample_of(texts)

        def is_word(text: str) -> bool:
            return len(list(islice(recogniser.cutter.cut(text), 2))) < 2

        if format is None:
            chosen = "columns" if looks_like_columns(name, sample, recogniser.layout, is_word) else "lines"
        else:
            chosen = options.choice("format", format, FORMATS)
        if chosen == "lines":
            for _, lines in line_blocks(name, source):
                yield list(map(Line, lines, self.predict(lines)))
            return
        if chosen == "text":
            for sentences in running_sentences(source, recogniser.cutter):
                found = recogniser.find_in_sentences(sentences, self._threads)
                yield [Line(text, entities) for (text, _), entities in zip(sentences, found, strict=True)]
            return
        batches = read_columns(name, sample, source, self._choice(), recogniser.layout)
        for batch in batches if format else as_guessed(batches, "columns"):
            yield [_line_of(*each, recogniser.scheme) for each in zip(batch, self._find(batch), strict=True)]

    def _find(self, passages: Sequence[ConllSentence]) -> list[list[Span]]:
        recogniser, threads = self._require_fitted(), self._threads
        return [spans for part in batched(passages) for spans in recogniser.find(Words.of(part), threads)]

    def _choice(self) -> ColumnSpec:
        self._check_options()
        return ColumnSpec(self.word_column, self.tag_column, self.pos_column)


def _line_of(passage: ConllSentence, spans: list[Span], scheme: str) -> Line:
    words = passage.words
    text, starts = " ".join(words), list(accumulate((len(word) + 1 for word in words), initial=0))
    places = ((starts[first], starts[stop] - 1, kind) for first, stop, kind in spans)
    entities = [Entity(text[start:end], kind, start, end) for start, end, kind in places]
    return Line(text, entities, passage.with_tags(tags_of(spans, len(words), scheme)))
