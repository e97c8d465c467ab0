"""The Parser model: its options, and the ways in and out of its pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, ClassVar, Self

from fastvec._native.feedforward import MAX_WIDTH
from fastvec._native.transitions import MAX_BEAM
from fastvec._runtime.options import choice, integer, integers, one_of, option
from fastvec.errors import OptionError
from fastvec.evaluation.attachment import attachment_scores
from fastvec.formats.conllu import FEATS, LEMMA, XPOS, Sentence, Treebank, copy_sentence, read_conllu_files, sentence_of
from fastvec.io.read import FilePath, as_guessed
from fastvec.tasks.base import FOLDS, TaskModel
from fastvec.tasks.parser import inputs
from fastvec.tasks.parser.pipeline import ParserPipeline
from fastvec.tasks.parser.presets import PARSERS
from fastvec.tasks.parser.training import train_pipeline
from fastvec.text.tokenize import checked_words
from fastvec.vectors.pretrained import as_vectors
from fastvec.vectors.vectors import Vectors


class Parser(TaskModel[ParserPipeline, Sentence]):
    """A tokenizer, tagger, lemmatizer and dependency parser, all learned from one treebank.

    `predict` takes raw text or CoNLL-U, or a list of sentences that are each a string or a list of words, and gives a
    `Sentence` for each. With its setting `keep_tags`, the input's tags, features and lemmas stay where it has them. A
    wider `beam` is slower and a little better. With `offsets`, MISC gets each token's offsets and original spacing.
    A file's `format` is "conllu", "text" (raw), "lines" (a raw sentence on each line) or "tokens" (the same, with
    spaces between its words). By default the content says which of the first two it is.

    Example:
        >>> parser = fastvec.load("en.safetensors")
        >>> (sentence,) = parser.predict("The cat sees the dog.")
        >>> sentence.heads
        [2, 3, 0, 5, 3, 3]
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
        name: vars(preset.config) | {"hidden": preset.architecture.hidden[0]} for name, preset in PARSERS.items()
    }

    def fit(
        self,
        train: Treebank,
        dev: Treebank | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains each stage. Lemmas, XPOS and features are learned if the treebank has them.

        Args:
            train: CoNLL-U files, or `Sentence`s.
            dev: more of the same. Each stage then keeps its best epoch, and can stop early.
            vectors: pretrained word vectors, or their file.
            progress: whether to log each epoch.

        Returns:
            This model.

        Example:
            >>> parser = fastvec.Parser(epochs=1, folds=0).fit("train.conllu", "dev.conllu", progress=False)
        """
        training = self._training(progress)
        sentences = read_conllu_files(train, self.encoding, self.errors)
        held_out = [] if dev is None else read_conllu_files(dev, self.encoding, self.errors)
        pretrained = None if vectors is None else as_vectors(vectors)
        preset = PARSERS[self.model]
        dims = {**preset.architecture.dims, **({"form": pretrained.dim} if pretrained else {})}
        architecture = replace(preset.architecture, dims=dims, hidden=(self._setting("hidden"),))
        config = self._train_config(preset.config.scaled(sum(map(len, sentences))))
        preset = replace(preset, architecture=architecture, config=config)
        self._fitted, self.history = train_pipeline(sentences, held_out, pretrained, preset, self.folds, training)
        return self

    def tag(self, sentences: Iterable[Sequence[str]]) -> list[list[str]]:
        """Finds the UPOS tags of words, without parsing them.

        Args:
            sentences: each is a list of words.

        Returns:
            A list of tags for each sentence.

        Example:
            >>> fastvec.load("en.safetensors").tag([["The", "cat", "sees", "the", "dog"]])
            [['DET', 'NOUN', 'VERB', 'DET', 'NOUN']]
        """
        listed = [checked_words(given, number) for number, given in enumerate(sentences, 1)]
        tags = iter(self._require_fitted().tag(listed, self._threads))
        return [list(islice(tags, len(words))) for words in listed]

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
        """Scores the model as the CoNLL 2018 scorer does. By default it starts from the gold words.

        Args:
            test: CoNLL-U files, or `Sentence`s.
            keep_tags: whether it gets the gold tags too.
            raw: whether it gets only the text and its paragraphs.
            beam: how many parses to keep at each step.
            encoding, errors: how files are decoded, as in `open`.

        Returns:
            In percent: `upos`, `xpos`, `ufeats`, `lemmas`, `uas` and `las`, and the F1 of `words`, `tokens` and
            `sentences`.

        Example:
            >>> fastvec.load("en.safetensors").evaluate("test.conllu")["las"] > 90
            True
        """
        if raw and keep_tags:
            raise OptionError("keep_tags", "cannot go with raw text, which has no tags")
        gold = read_conllu_files(test, encoding, errors)
        if raw:
            parsed = list(chain.from_iterable(self._batches(_raw_text(gold), format="text", beam=beam)))
        else:
            parsed = self.predict([_without_answers(sentence) for sentence in gold], keep_tags=keep_tags, beam=beam)
        return attachment_scores(gold, parsed)

    @staticmethod
    def compare(
        test: Treebank, parsed: Treebank, *, encoding: str = "utf-8", errors: str = "strict"
    ) -> dict[str, float]:
        """Scores any parser's output.

        Args:
            test: the gold trees, as CoNLL-U files or `Sentence`s.
            parsed: the parser's trees of the same text.
            encoding, errors: how files are decoded, as in `open`.

        Returns:
            The scores of `evaluate`.

        Example:
            >>> fastvec.Parser.compare("test.conllu", "test.conllu")["las"]
            100.0
        """
        return attachment_scores(read_conllu_files(test, encoding, errors), read_conllu_files(parsed, encoding, errors))

    def _predict_list(
        self, given: Iterable[Any], keep_tags: bool = False, beam: int = 1, offsets: bool = False
    ) -> list[Sentence]:
        pipeline, listed = self._require_fitted(), dict(enumerate(given, 1))
        texts = {number: each for number, each in listed.items() if isinstance(each, str)}
        if offsets and len(texts) < len(listed):
            raise OptionError("offsets", "needs text, which lists of words do not have")
        split = inputs.split_sentences(texts, offsets, pipeline.tokenizer, self._threads)
        sentences = [
            split[number] if number in split else _as_sentence(each, number) for number, each in listed.items()
        ]
        pipeline.annotate(sentences, keep_tags, integer("beam", beam, 1, MAX_BEAM), self._threads)
        return sentences

    def _predict_raw(
        self,
        name: str,
        texts: Iterator[str],
        format: str | None = None,
        keep_tags: bool = False,
        beam: int = 1,
        offsets: bool = False,
    ) -> Iterator[list[Sentence]]:
        pipeline = self._require_fitted()
        beam = integer("beam", beam, 1, MAX_BEAM)
        threads = self._threads
        chosen, source = inputs.detect_format(name, texts) if format is None else (format, texts)
        if choice("format", chosen, inputs.FORMATS) != "conllu" and keep_tags:
            raise OptionError("keep_tags", f"needs CoNLL-U, since the format {chosen} has no tags")
        if chosen == "conllu" and offsets:
            raise OptionError("offsets", "needs text, and the input is CoNLL-U")
        batches = inputs.read_batches(name, source, chosen, offsets, pipeline.tokenizer, threads)
        for batch in as_guessed(batches, "CoNLL-U") if format is None and chosen == "conllu" else batches:
            pipeline.annotate(batch, keep_tags, beam, threads)
            yield batch


def pipeline_of(parser: Parser | FilePath) -> ParserPipeline:
    """The trained pipeline of another model's `parser` argument, without the stages that no other model uses."""
    pipeline = (parser if isinstance(parser, Parser) else Parser.load(parser))._require_fitted()
    return replace(pipeline, morphology=None, lemmatizer=None)


def _without_answers(gold: Sentence) -> Sentence:
    """A column that the model does not predict, or that it would keep, must not count as right."""
    sentence = copy_sentence(gold)
    for row in sentence.rows:
        row[LEMMA] = row[XPOS] = row[FEATS] = "_"
    return sentence


def _as_sentence(given: Sequence[str] | Sentence, number: int) -> Sentence:
    return copy_sentence(given) if isinstance(given, Sentence) else sentence_of(checked_words(given, number))


def _raw_text(sentences: Sequence[Sentence]) -> str:
    """As in the text files that come with a treebank, a blank line stands before each document and paragraph."""
    parts = []
    for sentence in sentences:
        if any(line.startswith(("# newdoc", "# newpar")) for line in sentence.other_lines.get(0, ())):
            parts.append("\n\n")
        parts += (f"{token.form} " if token.space_after else token.form for token in sentence.tokens)
    return "".join(parts)
