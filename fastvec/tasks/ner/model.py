"""The NER model: its options, and the ways in and out of its tagger."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import Any, ClassVar, NamedTuple, Self

from fastvec._runtime.options import choice, integers, option
from fastvec.errors import InputError, OptionError
from fastvec.evaluation.entities import entity_scores
from fastvec.formats import conll
from fastvec.formats.bio import Entity, Span, tags_of
from fastvec.formats.examples import Files, batched
from fastvec.io.read import FilePath, as_guessed, line_blocks
from fastvec.nn.trainer import TrainConfig
from fastvec.tasks.base import TaskModel
from fastvec.tasks.ner.sentences import running_sentences
from fastvec.tasks.ner.tagger import EntityTagger, Words, gold_spans, train_tagger
from fastvec.tasks.parser.model import Parser, pipeline_of
from fastvec.text.tokenize import checked_words
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

FORMATS = ("columns", "lines", "text")
_COLUMNS = integers(1, 1000)
CONFIG = TrainConfig(epochs=15, patience=5, batch=8, rate=0.3, dropout=0.6, input_dropout=0.2, epsilon=3, clip=5)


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

    Example:
        >>> fastvec.load("ner.safetensors").predict("Bob Jr flew to Baris.")[0]
        Entity(text='Bob Jr', type='PER', start=0, end=6)
    """

    word_column: int | None = option(None, _COLUMNS, "column of the words in a column file", "by content")
    tag_column: int | None = option(None, _COLUMNS, "column of the entity tags", "by content")
    pos_column: int | None = option(None, _COLUMNS, "column of parts of speech to use, which all input then needs")

    kind: ClassVar[str] = "ner"
    _predictor: ClassVar = EntityTagger
    _model_defaults: ClassVar = {"ner": vars(CONFIG)}

    @property
    def types(self) -> list[str]:
        """The types of entity that the model finds, such as PER and LOC."""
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
        """Trains the CRF. The model keeps the `vectors` and the `parser`.

        Args:
            train: column files, with a word and its entity tag on each line.
            dev: more of the same. The model then keeps its best epoch, and can stop early.
            vectors: pretrained word vectors, or their file.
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
        sentences = conll.read_column_files(train, self._columns(), self.encoding, self.errors)
        held_out = [] if dev is None else conll.read_column_files(dev, self._columns(), self.encoding, self.errors)
        pipeline = None if parser is None else pipeline_of(parser)
        config = self._train_config(CONFIG.scaled(sum(len(sentence.rows) for sentence in sentences)))
        pretrained = None if vectors is None else as_vectors(vectors)
        self._fitted, self.history = train_tagger(sentences, held_out, pretrained, pipeline, config, training)
        return self

    def predict(self, inputs: str | os.PathLike[str] | Iterable[str], **settings: Any) -> Any:
        """Finds the entities in raw text, with their offsets in it.

        Args:
            inputs: a text, a list of texts, or a `Path`.
            settings: for a path, as for `predict_file`.

        Returns:
            A list of entities for a single text, and otherwise such a list for each text, line or sentence.

        Example:
            >>> [entity.text for entity in fastvec.load("ner.safetensors").predict("Bob Jr flew to Baris.")]
            ['Bob Jr', 'Baris']
        """
        if isinstance(inputs, os.PathLike):
            return list(self.predict_file(inputs, **settings))
        if isinstance(inputs, str):
            return super().predict([inputs], **settings)[0]
        return super().predict(inputs, **settings)

    def predict_file(self, path: FilePath, **settings: Any) -> Iterator[list[Entity]]:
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
        lines = chain.from_iterable(self.predict_batches(path, **settings))
        return (line.entities for line in lines if line.text or line.columns is None)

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
        return [tags_of(spans, len(words), tagger.scheme) for words, spans in zip(listed, found, strict=True)]

    def evaluate(self, test: Files, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, Any]:
        """Scores the model as conlleval does.

        Args:
            test: column files with gold tags.
            encoding, errors: how they are decoded, as in `open`.

        Returns:
            `f1`, `precision` and `recall` in percent, with counts of entities, and the same by `types`.

        Example:
            >>> fastvec.load("ner.safetensors").evaluate("test.conll")["f1"] > 90
            True
        """
        sentences = conll.read_column_files(test, self._columns(), encoding, errors)
        return entity_scores(gold_spans(sentences, self.types), self._find(sentences))

    def _predict_list(self, inputs: Iterable[Any]) -> list[list[Entity]]:
        texts = list(inputs) if isinstance(inputs, Iterable) else [inputs]
        if not all(isinstance(each, str) for each in texts):
            raise InputError("pass a string, a list of strings or a Path; `tag` takes lists of words")
        return self._require_fitted().find_in_texts(texts, self._threads)

    def _predict_text(self, name: str, texts: Iterator[str], format: str | None = None) -> Iterator[list[Line]]:
        tagger = self._require_fitted()
        sample, source = conll.sample_of(texts)

        def is_word(text: str) -> bool:
            return len(list(islice(tagger.tokenizer.cut(text), 2))) < 2

        if format is None:
            chosen = "columns" if conll.looks_like_columns(name, sample, tagger.layout, is_word) else "lines"
        else:
            chosen = choice("format", format, FORMATS)
        if chosen == "lines":
            for _, lines in line_blocks(name, source):
                yield list(map(Line, lines, self.predict(lines)))
        elif chosen == "text":
            for sentences in running_sentences(source, tagger.tokenizer):
                found = tagger.find_in_sentences(sentences, self._threads)
                yield [Line(text, entities) for (text, _), entities in zip(sentences, found, strict=True)]
        else:
            batches = conll.read_columns(name, sample, source, self._columns(), tagger.layout)
            for batch in batches if format else as_guessed(batches, "columns"):
                yield [_line_of(*each, tagger.scheme) for each in zip(batch, self._find(batch), strict=True)]

    def _find(self, sentences: Sequence[conll.ConllSentence]) -> list[list[Span]]:
        tagger = self._require_fitted()
        return [spans for part in batched(sentences) for spans in tagger.find(Words.of(part), self._threads)]

    def _columns(self) -> conll.ColumnSpec:
        self._check_options()
        return conll.ColumnSpec(self.word_column, self.tag_column, self.pos_column)


def _line_of(sentence: conll.ConllSentence, spans: list[Span], scheme: str) -> Line:
    words = sentence.words
    text = " ".join(words)
    starts = list(accumulate((len(word) + 1 for word in words), initial=0))
    places = ((starts[first], starts[stop] - 1, kind) for first, stop, kind in spans)
    entities = [Entity(text[start:end], kind, start, end) for start, end, kind in places]
    return Line(text, entities, sentence.with_tags(tags_of(spans, len(words), scheme)))
