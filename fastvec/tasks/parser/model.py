"""The Parser model: its options, and the ways in and out of its pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any, ClassVar, Self

from fastvec._native.feedforward import MAX_WIDTH
from fastvec._native.transitions import MAX_BEAM
from fastvec._runtime import options
from fastvec._runtime.options import (
    integers,
    one_of,
    option,
)
from fastvec.errors import OptionError
from fastvec.evaluation.attachment import attachment_scores
from fastvec.formats.conllu import Treebank, read_conllu_files
from fastvec.formats.sentence import Sentence
from fastvec.io.read import FilePath, as_guessed
from fastvec.tasks.base import FOLDS, TaskModel
from fastvec.tasks.parser import inputs
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.tasks.parser.presets import PARSERS
from fastvec.tasks.parser.stage import StagePreset
from fastvec.tasks.parser.training import train_pipeline
from fastvec.text.tokenize import checked_words
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors


class Parser(TaskModel[ParserPipeline, Sentence]):
    """A tokeniser, UPOS tagger and dependency parser, all learned from one treebank.

    `predict` takes raw text or CoNLL-U, or sentences that are each a list of words, and gives a `Sentence` for each.
    With its setting `keep_tags`, the input's UPOS tags are used where it has them. A wider `beam` is slower and a
    little better. A file's `format` is "conllu", "text" (raw), "lines" (a raw sentence on each line) or "tokens" (the
    same, with spaces between its words). By default the content says which of the first two it is.
    """

    model: str = option(
        "improved",
        one_of(**{"improved": "arc-hybrid, with a dynamic oracle", "2014": "Chen and Manning's parser as published"}),
        "parser to train",
    )
    hidden: int | None = option(None, integers(1, MAX_WIDTH), "units in the parser's first hidden layer")
    folds: int = option(5, FOLDS, "folds for jackknifing the tags that the parser trains on; 0 uses gold tags")

    kind: ClassVar[str] = "parser"
    _predictor: ClassVar = ParserPipeline
    _model_defaults: ClassVar = {
        name: vars(preset.schedule) | {"hidden": preset.design.hidden[0]} for name, preset in PARSERS.items()
    }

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

    def tag(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """The UPOS tags of sentences that are each a list of words, without parsing them."""
        pipeline, listed = self._require_fitted(), [checked_words(given, n) for n, given in enumerate(sentences, 1)]
        words = pipeline.tagger.tag(pipeline.lexicon.encode(listed), self._threads)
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
            parsed = list(chain.from_iterable(self._batches(_raw_text(gold), format="text", beam=beam)))
        else:
            parsed = self.predict(gold, keep_tags=keep_tags, beam=beam)
        return attachment_scores(gold, parsed)

    @staticmethod
    def compare(
        test: Treebank, parsed: Treebank, *, encoding: str = "utf-8", errors: str = "strict"
    ) -> dict[str, float]:
        """The scores of `evaluate` for any parser's output."""
        return attachment_scores(read_conllu_files(test, encoding, errors), read_conllu_files(parsed, encoding, errors))

    def _predict_list(self, inputs: Iterable[Any], keep_tags: bool = False, beam: int = 1) -> list[Sentence]:
        sentences = [_as_sentence(given, number) for number, given in enumerate(inputs, 1)]
        self._require_fitted().annotate(sentences, keep_tags, _checked_beam(beam), self._threads)
        return sentences

    def _predict_text(
        self, name: str, texts: Iterator[str], format: str | None = None, keep_tags: bool = False, beam: int = 1
    ) -> Iterator[list[Sentence]]:
        pipeline, width, threads = self._require_fitted(), _checked_beam(beam), self._threads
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
        hidden = (self._setting("hidden"), *recipe.design.hidden[1:])
        return replace(recipe, design=replace(recipe.design, dims=dims, hidden=hidden))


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
