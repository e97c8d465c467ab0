"""The LanguageModel class and its options."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar, Self, cast

import numpy as np

from fastvec._runtime.hardware import thread_count
from fastvec._runtime.options import between, integer, one_of, option, variant
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.config import Arrays
from fastvec.embeddings.lm.base import ContextModel
from fastvec.embeddings.lm.inputs import Inputs, file_lines, group_batches, sentence_batches, sniff_moses
from fastvec.embeddings.lm.network import UNKNOWN
from fastvec.embeddings.lm.scorer import LMScorer, SentenceText, measure_perplexity
from fastvec.embeddings.lm.text import encode_held_out, encode_training, id_counts
from fastvec.embeddings.lm.trainer import LMTrainer
from fastvec.embeddings.lm.unknown import rare_arrays, stored_rare_arrays
from fastvec.embeddings.trained import TrainedEmbeddings
from fastvec.embeddings.warm_start import WarmStart
from fastvec.formats.nbest import Candidate, Group, checked_for_scores, read_nbest
from fastvec.io.modelfile import ModelFile, State
from fastvec.io.read import FilePath
from fastvec.vectors.vectors import Vectors

# If the corpus has fewer unknown words than this for each known one, that many of each are read as unknown in an epoch.
LEAST_UNKNOWN = 0.25
MAX_WEIGHT = 1e6


class LanguageModel(ContextModel):
    """Gives the probability of each word from those before it in its line, and learns word vectors on the way.

    Example:
        >>> model = fastvec.LanguageModel(model="nnlm", dim=8).fit([["good", "morning"]] * 500, progress=False)
        >>> model.next_words("good", 1)
        [('morning', 0.9...)]
    """

    model: str = option(
        "rnnlm",
        one_of(
            rnnlm="Mikolov's recurrent language model, whose state has the dimension of the word vectors",
            nnlm="Bengio's feed-forward language model",
            hlbl="Mnih and Hinton's hierarchical log-bilinear language model",
        ),
        "model to train",
    )
    window: int | None = variant(ContextModel.options()["window"], help="earlier words that predict the next")

    kind: ClassVar[str] = "lm"
    _model_defaults: ClassVar = {
        "rnnlm": {"epochs": 2, "rate": 0.06},
        "nnlm": {"window": 4, "hidden": 111, "epochs": 2, "rate": 0.08},
        "hlbl": {"window": 8, "epochs": 4, "rate": 0.2},
    }

    def fit(
        self,
        corpus: Corpus,
        dev: Corpus | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains a new model.

        Args:
            corpus: any corpus that `Word2Vec.fit` takes, with a sentence or paragraph on each line.
            dev: held-out text. The model keeps the epoch with the lowest perplexity on it.
            vectors: pretrained vectors of the same `dim`, or their file. The words that they hold start from them.
            progress: whether to show a bar and log each epoch.

        Returns:
            The model itself.

        Example:
            >>> model = fastvec.LanguageModel(dim=8, epochs=2).fit("train.txt", "dev.txt", progress=False)
            >>> len(model.history)
            2
        """
        self._check_options()
        config = self._config()
        with self._context(corpus, progress, start=WarmStart.new(self.dim, vectors)) as context:
            encoded, rare = encode_training(corpus, context, config.word_bytes())
            vocabulary = encoded.vocabulary
            held_out = None if dev is None else encode_held_out(dev, vocabulary, context)
            unknown = int(id_counts(encoded)[UNKNOWN])
            least_unknown = LEAST_UNKNOWN * len(vocabulary)
            kept = 1 - LEAST_UNKNOWN / vocabulary.counts if unknown < least_unknown else np.ones(len(vocabulary))
            trained = LMTrainer(config, self._schedule(encoded), encoded, kept, context).train(held_out)
        self._keep(self._new_scorer(trained, rare_arrays(rare, max(unknown, least_unknown, 1))))
        return self

    def evaluate(self, test: Corpus, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, float]:
        """Measures the perplexity of a corpus. All unknown words count as one word, <unk>, as is usual.

        Args:
            test: any corpus that `fit` takes.
            encoding, errors: how its files are decoded.

        Returns:
            The `perplexity` over the words and the ends of lines, and the counts of `words`, `lines` and `unknown`
            words.

        Example:
            >>> fastvec.load("lm.safetensors").evaluate([["a3", "b0", "novel"]])
            {'perplexity': ..., 'words': 3, 'lines': 1, 'unknown': 1}
        """
        with self._context(test, progress=False) as context:
            context.reading = replace(context.reading, encoding=encoding, errors=errors)
            encoded = encode_held_out(test, self._scorer.vocabulary, context)
        return measure_perplexity(self._scorer.network, encoded, thread_count(self.threads))

    def predict(self, sentences: Inputs, *, encoding: str = "utf-8", errors: str = "strict") -> list[float]:
        """Scores sentences, as for choosing among candidates. An unknown word gets only its share of <unk>.

        Args:
            sentences: strings or lists of words, or one string or a `Path` with a sentence on each line.
            encoding, errors: how a file is decoded.

        Returns:
            The natural logarithm of each sentence's probability, with its end.

        Example:
            >>> good, bad = fastvec.load("lm.safetensors").predict(["a3 b0 c3", "c3 b0 a3"])
            >>> good > bad
            True
        """
        return [each["log_probability"] for each in self.score(sentences, encoding=encoding, errors=errors)]

    def score(
        self, sentences: Inputs, *, words: bool = False, encoding: str = "utf-8", errors: str = "strict"
    ) -> list[dict[str, Any]]:
        """Scores sentences as `predict` does, and also counts their unknown words or scores each word.

        Args:
            sentences, encoding, errors: as in `predict`.
            words: whether to give each word's score.

        Returns:
            Each sentence's `log_probability`, and its number of `unknown` words. With `words`, that key has pairs of a
            word, as the model reads it, and its log-probability. They end with "</s>", and sum to the sentence's.

        Example:
            >>> fastvec.load("lm.safetensors").score("a3 novel c3")
            [{'log_probability': -..., 'unknown': 1}]
            >>> fastvec.load("lm.safetensors").score("a3 b0", words=True)[0]["words"]
            [('a3', -...), ('b0', -...), ('</s>', -...)]
        """
        scorer, threads = self._scorer, thread_count(self.threads)
        batches = sentence_batches(sentences, encoding, errors)
        return [score for batch in batches for score in scorer.score(batch, threads, words)]

    def rescore(
        self,
        nbest: Inputs,
        weight: float = 1.0,
        *,
        words: bool = False,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> Iterator[list[Candidate]]:
        """Adds the weighted log-probability to each score of an n-best list, and sorts each group of candidates.

        Args:
            nbest: a `Path`, a string or a list of lines, in Moses's format or as groups between blank lines. Or a list
                of groups, in which a candidate is a string, a list of words, or a pair of one of those and its score.
            weight: the factor of the log-probability.
            words: whether to give each word's score.
            encoding, errors: how a file is decoded.

        Returns:
            The groups, as they are read, each with its best candidate first.

        Example:
            >>> (group,) = fastvec.load("lm.safetensors").rescore([[("c3 b0 a3", -1.0), ("a3 b0 c3", -1.5)]], 0.5)
            >>> group[0].text
            'a3 b0 c3'
        """
        return chain.from_iterable(self._rescored(group_batches(nbest, encoding, errors), weight, words))

    def rescore_batches(
        self,
        path: FilePath,
        weight: float = 1.0,
        *,
        words: bool = False,
        encoding: str = "utf-8",
        errors: str = "strict",
    ) -> Iterator[list[list[Candidate]]]:
        """Rescores a file or a pipe, and gives each batch of groups as soon as its text has arrived.

        Args:
            path: a file, a URL, or "-" for standard input.
            weight, words, encoding, errors: as in `rescore`.

        Returns:
            Lists of groups.

        Example:
            >>> sum(map(len, fastvec.load("lm.safetensors").rescore_batches("nbest.txt")))
            1
        """
        return self._rescored(read_nbest(*file_lines(path, encoding, errors)), weight, words)

    def predict_batches(
        self, path: FilePath, *, words: bool = False, encoding: str = "utf-8", errors: str = "strict"
    ) -> Iterator[list[Any]]:
        """Scores a file or a pipe, and gives each batch of results as soon as its text has arrived.

        Args:
            path: a file, a URL, or "-" for standard input.
            words, encoding, errors: as in `score`.

        Returns:
            Lists of what `score` gives for a line. For an n-best list in Moses's format, what `rescore_batches` gives.

        Example:
            >>> sum(map(len, fastvec.load("lm.safetensors").predict_batches("sentences.txt")))
            2
        """
        scorer, threads = self._scorer, thread_count(self.threads)
        name, blocks = file_lines(path, encoding, errors)
        is_nbest, blocks = sniff_moses(blocks)
        if is_nbest:
            return self._rescored(read_nbest(name, blocks), 1.0, words)
        return (scorer.score(lines, threads, words) for _, lines in blocks)

    def next_words(self, start: SentenceText = "", topn: int | None = 10) -> list[tuple[Any, float]]:
        """Lists the likeliest words after the start of a sentence.

        Args:
            start: a string or a list of words.
            topn: how many to list, or None for all.

        Returns:
            Each word with its probability. "</s>" is the sentence's end, and "<unk>" is any unknown word.

        Example:
            >>> fastvec.load("lm.safetensors").next_words("a3 b0", 1)
            [('c3', 0...)]
        """
        return self._scorer.next_words(start, None if topn is None else integer("topn", topn, 1))

    def to_state(self) -> State:
        return super().to_state() | State(self._scorer.rare)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        model = super().from_state(file)
        model._fitted = model._new_scorer(model._require_fitted(), stored_rare_arrays(file))
        model._scorer.score([""], 1)  # Damaged tables raise now, while the file can be blamed.
        return model

    @property
    def _scorer(self) -> LMScorer:
        return cast(LMScorer, self._require_fitted())

    def _rescored(self, batches: Iterator[list[Group]], weight: float, words: bool) -> Iterator[list[Group]]:
        scorer, threads = self._scorer, thread_count(self.threads)
        weight = between("weight", weight, -MAX_WEIGHT, MAX_WEIGHT)
        return (scorer.rescore(groups, weight, threads, words) for groups in checked_for_scores(batches))

    def _new_scorer(self, trained: TrainedEmbeddings, rare: Arrays) -> LMScorer:
        return LMScorer(
            **vars(trained), config=self._config(), lowercase=self.lowercase, tokenize=self.tokenize, rare=rare
        )
