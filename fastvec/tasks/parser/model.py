"""The Parser model: its options, and the ways in and out of its pipeline."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import ClassVar, Self

from fastvec._native.feedforward import MAX_WIDTH
from fastvec._native.transitions import MAX_BEAM
from fastvec._runtime import options
from fastvec._runtime.hardware import thread_count
from fastvec.errors import OptionError
from fastvec.evaluation.attachment import attachment_scores
from fastvec.formats.conllu import Treebank, read_conllu_files
from fastvec.formats.sentence import Sentence
from fastvec.io.modelfile import ModelFile, Stored
from fastvec.io.read import FilePath, as_guessed, display_name, plain_text, stream_text
from fastvec.tasks.base import TaskModel
from fastvec.tasks.parser import inputs
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.tasks.parser.presets import PARSERS
from fastvec.tasks.parser.stage import StagePreset
from fastvec.tasks.parser.training import train_pipeline
from fastvec.text.tokenize import checked_words
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors

MAX_FOLDS = 100


@dataclass(kw_only=True, eq=False)
class Parser(TaskModel[ParserPipeline]):
    """A tokeniser, UPOS tagger and dependency parser, all learned from one treebank.

    Options:
        model: "improved", or "2014" for Chen and Manning's parser as published.
        epochs, hidden, dropout, rate, batch: of the parser's network. None takes the model's own setting.
        folds: the parser trains on tags from this many jackknifed taggers; 0 trains on gold tags.
        threads, seed: as for `Word2Vec`.
        encoding, errors: how treebanks are decoded, as in `open`.
    """

    model: str = "improved"
    hidden: int | None = None
    folds: int = 5

    _kind: ClassVar[str] = "parser"

    def fit(
        self,
        train: Treebank,
        dev: Treebank | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains on CoNLL-U files or on sentences. With `dev`, each stage keeps its best epoch and can stop early."""
        training = self._training(progress)
        sentences = read_conllu_files(train, self.encoding, self.errors)
        held_out = [] if dev is None else read_conllu_files(dev, self.encoding, self.errors)
        pretrained = None if vectors is None else as_vectors(vectors)
        self._fitted = train_pipeline(
            sentences,
            held_out,
            pretrained,
            recipe=self._recipe(pretrained),
            given=self._schedule_changes(),
            hybrid=self.model != "2014",
            folds=self.folds,
            training=training,
        )
        self.history = self._fitted.attacher.stage.history
        return self

    def predict(
        self,
        text: str | os.PathLike[str] | Iterable[Sequence[str] | Sentence],
        *,
        keep_tags: bool = False,
        beam: int = 1,
    ) -> list[Sentence]:
        """Parses a string of raw text or of CoNLL-U, a `Path`, or sentences that are each a list of words.

        With `keep_tags` the input's UPOS tags are used where it has them. A wider `beam` is slower and a little better.
        """
        if isinstance(text, os.PathLike):
            return list(self.predict_file(text, keep_tags=keep_tags, beam=beam))
        if isinstance(text, str):
            return list(chain.from_iterable(self._stream("the text", iter([plain_text(text)]), None, keep_tags, beam)))
        sentences = [_as_sentence(given, number) for number, given in enumerate(text, 1)]
        self._require_fitted().annotate(sentences, keep_tags, _checked_beam(beam), thread_count(self.threads))
        return sentences

    def predict_file(
        self,
        path: FilePath,
        *,
        format: str | None = None,
        keep_tags: bool = False,
        beam: int = 1,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> Iterator[Sentence]:
        """Parses a file, or "-" for standard input, in constant memory.

        `format` is "conllu", "text" (raw), "lines" (a raw sentence on each line) or "tokens" (a sentence on each line,
        with spaces between its words). By default the content says which of the first two it is.
        """
        texts = stream_text(path, encoding, errors)
        return chain.from_iterable(self._stream(display_name(path), texts, format, keep_tags, beam))

    def tag(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """The UPOS tags of sentences that are each a list of words, without parsing them."""
        pipeline, listed = self._require_fitted(), [checked_words(given, n) for n, given in enumerate(sentences, 1)]
        words = pipeline.tagger.tag(pipeline.lexicon.encode(listed), thread_count(self.threads))
        tags = pipeline.tagger.names(words)
        return [tags[start:stop] for start, stop in pairwise(words.starts.tolist())]

    def evaluate(
        self,
        test: Treebank,
        *,
        keep_tags: bool = False,
        raw: bool = False,
        beam: int = 1,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> dict[str, float]:
        """The CoNLL 2018 scores in percent: upos, uas and las, and the F1 of words, tokens and sentences.

        The parser gets the gold words; with `keep_tags` the gold tags too; with `raw` only the text and its paragraphs.
        """
        if raw and keep_tags:
            raise OptionError("keep_tags", "cannot go with raw text, which has no tags")
        gold = read_conllu_files(test, encoding, errors)
        if raw:
            parsed = list(chain.from_iterable(self._stream("the text", iter([_raw_text(gold)]), "text", False, beam)))
        else:
            parsed = self.predict(gold, keep_tags=keep_tags, beam=beam)
        return attachment_scores(gold, parsed)

    def _store(self, fitted: ParserPipeline) -> tuple[list[str], Stored]:
        return fitted.lexicon.values["word"], fitted.stored()

    def _unstore(self, file: ModelFile) -> ParserPipeline:
        return ParserPipeline.restore(file)

    def _stream(
        self, name: str, texts: Iterator[str], format: str | None, keep_tags: bool, beam: int
    ) -> Iterator[list[Sentence]]:
        pipeline, width, threads = self._require_fitted(), _checked_beam(beam), thread_count(self.threads)
        chosen, source = inputs.detect_format(name, texts) if format is None else (format, texts)
        if options.choice("format", chosen, inputs.FORMATS) != "conllu" and keep_tags:
            raise OptionError("keep_tags", f"needs CoNLL-U, since the format {chosen} has no tags")
        batches = inputs.read_batches(name, source, chosen, pipeline.tokeniser, threads)
        for batch in as_guessed(batches, "CoNLL-U") if format is None and chosen == "conllu" else batches:
            pipeline.annotate(batch, keep_tags, width, threads)
            yield batch

    def _recipe(self, vectors: Vectors | None) -> StagePreset:
        recipe = PARSERS[self.model]
        dims = {**recipe.design.dims, **({"form": vectors.dim} if vectors else {})}
        hidden = (self.hidden or recipe.design.hidden[0], *recipe.design.hidden[1:])
        return replace(recipe, design=replace(recipe.design, dims=dims, hidden=hidden))

    def _check_options(self) -> None:
        super()._check_options()
        self.model = options.choice("model", self.model, PARSERS)
        self.hidden = None if self.hidden is None else options.integer("hidden", self.hidden, 1, MAX_WIDTH)
        self.folds = options.integer("folds", self.folds, 0, MAX_FOLDS)
        if self.folds == 1:
            raise OptionError("folds", "must be at least 2, or 0 to train on gold tags, not 1")


def _checked_beam(beam: int) -> int:
    return options.integer("beam", beam, 1, MAX_BEAM)


def _as_sentence(given: Sequence[str] | Sentence, number: int) -> Sentence:
    return given._copy() if isinstance(given, Sentence) else Sentence._of_words(checked_words(given, number))


def _raw_text(sentences: Sequence[Sentence]) -> str:
    """As in the text files that come with a treebank, a blank line stands before each document and paragraph."""
    parts = []
    for sentence in sentences:
        if any(line.startswith(("# newdoc", "# newpar")) for line in sentence._other_lines.get(0, ())):
            parts.append("\n\n")
        parts += (token.form + " " * token.space_after for token in sentence._tokens())
    return "".join(parts)
