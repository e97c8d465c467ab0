"""The Parser model: its options, and the ways in and out of its pipeline."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import ClassVar, Self

import numpy as np

from fastvec._native.dense import MAX_WIDTH
from fastvec._native.structure import MAX_BEAM
from fastvec._runtime import options
from fastvec._runtime.errors import InputError, OptionError, TrainingError
from fastvec._runtime.machine import check_threads, thread_count
from fastvec._runtime.modelfile import ModelFile, write_model
from fastvec._runtime.progress import Progress
from fastvec._runtime.reading import FilePath, check_decoding, display_name, stream_text
from fastvec.corpus.conllu import Treebank, read_treebank
from fastvec.corpus.sentence import MAX_WORDS, Sentence
from fastvec.evaluation.attachment import attachment_scores
from fastvec.nn.epochs import Training
from fastvec.syntax import inputs
from fastvec.syntax.pipeline import Pipeline
from fastvec.syntax.recipes import PARSERS
from fastvec.syntax.stage import Recipe
from fastvec.syntax.training import train_pipeline
from fastvec.vectors.vectors import Vectors

MAX_FOLDS = 100


@dataclass(kw_only=True, eq=False)
class Parser:
    """A tokeniser, UPOS tagger and dependency parser, all learned from one treebank.

    Options:
        model: "improved", or "2014" for Chen and Manning's parser as published.
        epochs, hidden, dropout, rate, batch: of the parser's network. None takes the model's own setting.
        folds: the parser trains on tags from this many jackknifed taggers; 0 trains on gold tags.
        threads, seed: as for `Word2Vec`.
        encoding, errors: how treebanks are decoded, as in `open`.
    """

    model: str = "improved"
    epochs: int | None = None
    hidden: int | None = None
    dropout: float | None = None
    rate: float | None = None
    batch: int | None = None
    folds: int = 5
    threads: int = -1
    seed: int = 1
    encoding: str = "utf-8"
    errors: str = "strict"

    _kind: ClassVar[str] = "parser"

    def __post_init__(self) -> None:
        self._check_options()
        self._pipeline: Pipeline | None = None

    @property
    def history(self) -> list[float]:
        """The mean loss of each of the parser's epochs."""
        return list(self._pipeline.attacher.stage.history) if self._pipeline else []

    def fit(
        self,
        train: Treebank,
        dev: Treebank | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains on CoNLL-U files or on sentences. With `dev`, each stage keeps its best epoch and can stop early."""
        self._check_options()
        sentences = read_treebank(train, self.encoding, self.errors)
        held_out = [] if dev is None else read_treebank(dev, self.encoding, self.errors)
        pretrained = vectors if vectors is None or isinstance(vectors, Vectors) else Vectors.load(vectors)
        self._pipeline = train_pipeline(
            sentences,
            held_out,
            pretrained,
            recipe=self._recipe(pretrained),
            given={
                name: value
                for name in ("epochs", "batch", "dropout", "rate")
                if (value := getattr(self, name)) is not None
            },
            hybrid=self.model != "2014",
            folds=self.folds,
            training=Training(thread_count(self.threads), Progress(progress), np.random.default_rng(self.seed)),
        )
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
            clean = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
            return list(chain.from_iterable(self._stream("the text", iter([clean]), None, keep_tags, beam)))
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
        gold = read_treebank(test, encoding, errors)
        if raw:
            parsed = list(chain.from_iterable(self._stream("the text", iter([_raw_text(gold)]), "text", False, beam)))
        else:
            parsed = self.predict(gold, keep_tags=keep_tags, beam=beam)
        return attachment_scores(gold, parsed)

    def save(self, path: FilePath) -> None:
        """Writes everything as one safetensors file, for `fastvec.load`."""
        pipeline = self._require_fitted()
        arrays, details = pipeline.stored()
        chosen = {option.name: getattr(self, option.name) for option in fields(self)}
        keys = pipeline.lexicon.values["word"]
        write_model(path, self._kind, keys, arrays, options=chosen, history=self.history, **details)

    @classmethod
    def _restore(cls, file: ModelFile) -> Self:
        parser = cls(**file.details["options"] | {"threads": -1})  # the training machine's count means nothing here
        parser._pipeline = Pipeline.restore(file)
        parser._pipeline.attacher.stage.history = [float(loss) for loss in file.details["history"]]
        return parser

    def _stream(
        self, name: str, texts: Iterator[str], format: str | None, keep_tags: bool, beam: int
    ) -> Iterator[list[Sentence]]:
        pipeline, width, threads = self._require_fitted(), _checked_beam(beam), thread_count(self.threads)
        chosen, source = inputs.detect_format(name, texts) if format is None else (format, texts)
        if options.choice("format", chosen, inputs.FORMATS) != "conllu" and keep_tags:
            raise OptionError("keep_tags", f"needs CoNLL-U, since the format {chosen} has no tags")
        for batch in inputs.read_batches(name, source, chosen, pipeline.tokeniser, threads):
            pipeline.annotate(batch, keep_tags, width, threads)
            yield batch

    def _recipe(self, vectors: Vectors | None) -> Recipe:
        recipe = PARSERS[self.model]
        dims = {**recipe.design.dims, **({"form": vectors.dim} if vectors else {})}
        hidden = (self.hidden or recipe.design.hidden[0], *recipe.design.hidden[1:])
        return replace(recipe, design=replace(recipe.design, dims=dims, hidden=hidden))

    def _check_options(self) -> None:
        self.model = options.choice("model", self.model, PARSERS)
        for name, most in (("epochs", options.MAX_EPOCHS), ("hidden", MAX_WIDTH), ("batch", 1 << 16)):
            if getattr(self, name) is not None:
                setattr(self, name, options.whole(name, getattr(self, name), 1, most))
        self.dropout = None if self.dropout is None else options.real("dropout", self.dropout, zero=True, below=1)
        self.rate = None if self.rate is None else options.real("rate", self.rate)
        self.folds = options.whole("folds", self.folds, 0, MAX_FOLDS)
        if self.folds == 1:
            raise OptionError("folds", "must be at least 2, or 0 to train on gold tags, not 1")
        self.threads = check_threads(self.threads)
        self.seed = options.whole("seed", self.seed, 0)
        check_decoding(self.encoding, self.errors)

    def _require_fitted(self) -> Pipeline:
        if self._pipeline is None:
            raise TrainingError("the model is not trained; call fit first")
        return self._pipeline


def _checked_beam(beam: int) -> int:
    return options.whole("beam", beam, 1, MAX_BEAM)


def _as_sentence(given: Sequence[str] | Sentence, number: int) -> Sentence:
    if isinstance(given, Sentence):
        return given._copy()
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"sentence {number} is a {type(given).__name__}; pass one string of text, or lists of words")
    words = list(given)
    if not all(isinstance(word, str) and word for word in words) or any(map("".join(words).__contains__, "\t\r\n")):
        raise InputError(f"sentence {number} has a word that is not a string, is empty, or holds a tab or line end")
    if len(words) > MAX_WORDS:
        raise InputError(f"sentence {number} is past the limit of {MAX_WORDS:,} words")
    return Sentence._of_words(words)


def _raw_text(sentences: Sequence[Sentence]) -> str:
    """As in the text files that come with a treebank, a blank line stands before each document and paragraph."""
    parts = []
    for sentence in sentences:
        if any(line.startswith(("# newdoc", "# newpar")) for line in sentence._other_lines.get(0, ())):
            parts.append("\n\n")
        parts += (token.form + " " * token.space_after for token in sentence._tokens())
    return "".join(parts)
