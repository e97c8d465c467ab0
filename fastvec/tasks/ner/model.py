"""The NER model: its options, and the ways in and out of its tagger."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, ClassVar, NamedTuple, Self

from fastvec._runtime.options import Values, choice, integers, option, variant
from fastvec.errors import InputError, OptionError, line_error
from fastvec.formats import conll
from fastvec.formats.bio import Span
from fastvec.formats.entities import Entities, entities_over
from fastvec.formats.entity_examples import EntityExamples, ExampleReader, Source
from fastvec.formats.entity_records import input_in
from fastvec.formats.examples import batched, warn_if_file
from fastvec.io.read import FilePath, as_guessed, chosen_decoding, line_blocks
from fastvec.tables.reader import is_json
from fastvec.tables.records import json_records
from fastvec.tasks.base import TaskModel
from fastvec.tasks.ner.alignment import for_scoring
from fastvec.tasks.ner.sentences import running_sentences
from fastvec.tasks.ner.tagger import EntityTagger, Words
from fastvec.tasks.ner.training import CONFIG, CONFIG_WITH_VECTORS, scores_of, train_tagger
from fastvec.tasks.parser.model import Parser, pipeline_of
from fastvec.text.tokenize import checked_words
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

FORMATS = ("columns", "json", "lines", "text")
_COLUMNS = integers(1, 1000)
_RECORDS_TOGETHER = 256


def _check_tag_names(option: str, given: object) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) and name.strip() for name in names):
        raise OptionError(option, f"must be a list of tags, such as O,B-PER,I-PER, not {given!r}")
    return [name.strip() for name in names]


class Line(NamedTuple):
    """A line of raw text, or a sentence of running text or of a column file, with single spaces between its words."""

    text: str
    entities: Entities
    columns: str | None = None  # the sentence's lines, with their new tags


class NER(TaskModel[EntityTagger, Entities]):
    """Finds named entities with a linear-chain CRF over discrete features and, if it is given some, word vectors.

    A file's `format` is "columns", "json" (a result for each record), "lines" (one for each line of raw text) or "text"
    (one for each sentence of running text, in which a line end is a space). By default the content says which of the
    first three it is.
    `predict_batches` gives each result's `text` and `entities`, and for a column file its `columns` with the new tags.

    Example:
        >>> fastvec.load("ner.safetensors").predict("Bob Jr flew to Baris.")[0]
        Entity(text='Bob Jr', type='PER', start=0, end=6)
    """

    dropout: float | None = variant(TaskModel.options()["dropout"], note=f"{CONFIG_WITH_VECTORS.dropout} with vectors")
    rate: float | None = variant(TaskModel.options()["rate"], note=f"{CONFIG_WITH_VECTORS.rate} with vectors")
    word_column: int | None = option(None, _COLUMNS, "column of the words in a column file", "by content")
    tag_column: int | None = option(None, _COLUMNS, "column of the entity tags", "by content")
    pos_column: int | None = option(None, _COLUMNS, "column of parts of speech to use, which all input then needs")
    tag_names: Sequence[str] | None = option(
        None,
        Values(_check_tag_names, metavar="O,B-PER,..."),
        "names of the tags 0, 1, 2 and so on in JSON or Parquet",
        "none, and tags that are numbers are refused",
    )

    kind: ClassVar[str] = "ner"
    _predictor: ClassVar = EntityTagger
    _model_defaults: ClassVar = {"ner": vars(CONFIG)}

    @property
    def types(self) -> list[str]:
        """The types of entity that the model finds, such as PER and LOC."""
        return list(self._require_fitted().types)

    def fit(
        self,
        train: Source,
        dev: Source | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        parser: Parser | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains the CRF. The model keeps the `vectors` and the `parser`.

        Args:
            train: files of columns, JSON or Parquet, or examples. An example is a pair of words and their tags, a pair
                of a text and its (start, end, type) spans, a record as in the JSON, or a result of `predict`.
            dev: more of the same. The model then keeps its best epoch, and can stop early.
            vectors: pretrained word vectors, or their file. With them, `rate` defaults to 0.15 and `dropout` to 0.7.
            parser: a trained `Parser` or its file, whose tagger gives parts of speech as features.
            progress: whether to log each epoch.

        Returns:
            This model.

        Example:
            >>> fastvec.NER(epochs=1).fit("train.conll", "dev.conll", progress=False).types
            ['LOC', 'PER']
        """
        training = self._training(progress)
        if parser is not None and self.pos_column:
            raise OptionError("pos_column", "cannot go with a parser, which gives the parts of speech itself")
        examples = self._read(train, self.encoding, self.errors)
        held_out = None if dev is None else self._read(dev, self.encoding, self.errors)
        pipeline = None if parser is None else pipeline_of(parser)
        pretrained = None if vectors is None else as_vectors(vectors)
        self._fitted, self.history = train_tagger(
            examples, held_out, pretrained, pipeline, self._train_config, training
        )
        return self

    def predict(self, inputs: str | os.PathLike[str] | Iterable[Any], **settings: Any) -> Any:
        """Finds the entities in raw text or in lists of words, with their offsets.

        Args:
            inputs: a text, a `Path`, or a list of texts and lists of words. Words count as joined by single spaces.
            settings: as for `predict_file`. A text that is given a `format` is read as such a file would be.

        Returns:
            The `Entities` of a single text, and otherwise those of each item, record, line or sentence.

        Example:
            >>> [entity.text for entity in fastvec.load("ner.safetensors").predict("Bob Jr flew to Baris.")]
            ['Bob Jr', 'Baris']
        """
        if isinstance(inputs, os.PathLike):
            return list(self.predict_file(inputs, **settings))
        if isinstance(inputs, str) and settings:
            return list(_entities_of(self._batches(inputs, **settings)))
        if isinstance(inputs, str):
            warn_if_file(inputs)
            return super().predict([inputs])[0]
        return super().predict(inputs, **settings)

    def predict_file(self, path: FilePath, **settings: Any) -> Iterator[Entities]:
        """Finds the entities in a file of any size, in constant memory.

        Args:
            path: a file, a URL, or "-" for standard input.
            settings: its `format`, `encoding` and `errors`.

        Returns:
            The entities of each line or sentence.

        Example:
            >>> len(list(fastvec.load("ner.safetensors").predict_file("test.conll")))
            20
        """
        return _entities_of(self.predict_batches(path, **settings))

    def tag(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """Tags sentences that are already split into words.

        Args:
            sentences: each is a list of words.

        Returns:
            A list of tags for each, in the training file's scheme.

        Example:
            >>> fastvec.load("ner.safetensors").tag([["Bob", "Jr", "flew"]])
            [['B-PER', 'I-PER', 'O']]
        """
        tagger = self._require_fitted()
        listed = [checked_words(given, number) for number, given in enumerate(sentences, 1)]
        found = (spans for part in batched(listed) for spans in tagger.find(Words(part), self._threads))
        return [tagger.tags(spans, len(words)) for words, spans in zip(listed, found, strict=True)]

    def evaluate(self, test: Source, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, Any]:
        """Scores the model as conlleval does.

        Args:
            test: files or examples, as for `fit`.
            encoding, errors: how files are decoded, as in `open`.

        Returns:
            `f1`, `precision` and `recall` in percent, with counts of entities, and the same by `types`.

        Example:
            >>> fastvec.load("ner.safetensors").evaluate("test.conll")["f1"] > 90
            True
        """
        tagger = self._require_fitted()
        gold = for_scoring(self._read(test, encoding, errors).items, tagger.tokenizer)
        found = (
            spans for part in batched(gold.sentences) for spans in tagger.find(Words.of_tagged(part), self._threads)
        )
        return scores_of(gold, found, tagger.types)

    def _predict_list(self, inputs: Iterable[Any]) -> list[Entities]:
        if isinstance(inputs, bytes) or not isinstance(inputs, Iterable):
            raise InputError("pass a string, a Path, or a list of strings or of lists of words")
        tagger = self._require_fitted()
        items = [each if isinstance(each, str) else checked_words(each, k) for k, each in enumerate(inputs, 1)]
        return self._find_in_items(tagger, items)

    def _find_in_items(self, tagger: EntityTagger, items: Sequence[str | list[str]]) -> list[Entities]:
        of_texts = iter(tagger.find_in_texts([each for each in items if isinstance(each, str)], self._threads))
        split = [each for each in items if not isinstance(each, str)]
        spans = (own for part in batched(split) for own in tagger.find(Words(part), self._threads))
        return [next(of_texts) if isinstance(each, str) else entities_over(each, next(spans)) for each in items]

    def _predict_text(self, name: str, texts: Iterator[str], format: str | None = None) -> Iterator[list[Line]]:
        tagger = self._require_fitted()
        sample, source = conll.sample_of(texts)
        chosen = _format_of(name, sample, tagger) if format is None else choice("format", format, FORMATS)
        if chosen == "lines":
            for _, lines in line_blocks(name, source):
                yield list(map(Line, lines, self.predict(lines)))
        elif chosen == "text":
            for sentences in running_sentences(source, tagger.tokenizer):
                yield [Line(each.text, each) for each in tagger.find_in_sentences(sentences, self._threads)]
        elif chosen == "json":
            inputs = _json_inputs(name, source)
            for items in inputs if format else as_guessed(inputs, "json"):
                yield [Line(each.text, each) for each in self._find_in_items(tagger, items)]
        else:
            batches = conll.read_columns(name, sample, source, self._columns(), tagger.layout)
            for batch in batches if format else as_guessed(batches, "columns"):
                found = (spans for part in batched(batch) for spans in tagger.find(Words.of(part), self._threads))
                yield [_line_of(*each, tagger) for each in zip(batch, found, strict=True)]

    def _read(self, given: Source, encoding: str, errors: str) -> EntityExamples:
        return ExampleReader(self._columns(), self.tag_names, chosen_decoding(encoding, errors)).read(given)

    def _columns(self) -> conll.ColumnSpec:
        self._check_options()
        return conll.ColumnSpec(self.word_column, self.tag_column, self.pos_column)


def _format_of(name: str, sample: str, tagger: EntityTagger) -> str:
    def is_word(text: str) -> bool:
        return len(list(islice(tagger.tokenizer.cut(text), 2))) < 2

    if is_json("", sample):
        return "json"
    return "columns" if conll.looks_like_columns(name, sample, tagger.layout, is_word) else "lines"


def _json_inputs(name: str, texts: Iterable[str]) -> Iterator[list[str | list[str]]]:
    records = json_records(name, texts)
    while batch := list(islice(records, _RECORDS_TOGETHER)):
        inputs = []
        for line, record in batch:
            try:
                inputs.append(input_in(record))
            except ValueError as error:
                raise line_error(name, line, str(error)) from None
        yield inputs


def _entities_of(batches: Iterable[list[Line]]) -> Iterator[Entities]:
    """What lies between the sentences of a column file has no result."""
    return (line.entities for line in chain.from_iterable(batches) if line.text or line.columns is None)


def _line_of(sentence: conll.ConllSentence, spans: list[Span], tagger: EntityTagger) -> Line:
    entities = entities_over(sentence.words, spans)
    return Line(entities.text, entities, sentence.with_tags(tagger.tags(spans, len(sentence.rows))))
