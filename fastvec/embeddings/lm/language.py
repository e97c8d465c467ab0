"""The language models: their options, perplexity, sentence scores and next words."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, compress, count, groupby, islice, repeat
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.lm import BOUNDARY
from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime import options
from fastvec._runtime.arrays import starts_of
from fastvec._runtime.hardware import thread_count
from fastvec._runtime.options import (
    one_of,
    option,
)
from fastvec._runtime.threads import map_in_order, on_threads
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.scan import CountedCorpus, count_corpus
from fastvec.corpus.sources import Corpus, ReadOptions, Source
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.corpus.word_lists import as_kind
from fastvec.embeddings.base import Arrays, TrainedEmbeddings
from fastvec.embeddings.huffman import huffman_tree
from fastvec.embeddings.lm.base import ContextModel, LMPreset
from fastvec.embeddings.lm.markers import (
    END,
    UNKNOWN_PLACEHOLDER,
    UNKNOWN_WORD,
    bounds_of,
    marked_source,
    marked_words,
)
from fastvec.embeddings.lm.network import FIRST_WORD, UNKNOWN, ContextNetwork, class_count, frequency_classes
from fastvec.embeddings.lm.text import Ids, id_counts, line_pieces, score_lines, whole_lines
from fastvec.embeddings.lm.unknown import (
    MOST_RARE_WORDS,
    RARE_ARRAYS,
    UnknownWords,
    rare_arrays,
    stored_rare_arrays,
)
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile
from fastvec.io.read import FilePath, line_blocks, plain_text
from fastvec.nn.parameters import Matrix, Parameters
from fastvec.text.normalize import lower_case, normalized_keys, normalized_words
from fastvec.training.progress import Progress
from fastvec.vectors.vectors import Vectors

SentenceText = str | Sequence[Any]

# If the corpus has fewer unknown words than this for each known one, that many of each are read as unknown in an epoch.
LEAST_UNKNOWN = 0.25
_LINE_END = "\0\n"  # among words, which no corpus can spell so


class LanguageModel(ContextModel):
    """Gives the probability of each word from those before it in its line, and learns word vectors on the way."""

    model: str = option(
        "rnnlm",
        one_of(
            rnnlm="Mikolov's recurrent language model, whose state has the dimension of the word vectors",
            nnlm="Bengio's feed-forward language model",
            hlbl="Mnih and Hinton's hierarchical log-bilinear language model",
        ),
        "model to train",
    )

    kind: ClassVar[str] = "lm"
    _recipes: ClassVar[dict[str, LMPreset]] = {
        "rnnlm": LMPreset("recurrent", "classes", 0, 0, 2, 0.06, 0.01),
        "nnlm": LMPreset("window", "classes", 4, 111, 2, 0.08, 0.1),
        "hlbl": LMPreset("diagonal", "tree", 8, 0, 4, 0.2, 1),
    }
    _model_defaults: ClassVar = {name: preset.defaults() for name, preset in _recipes.items()}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._scorer: tuple[ContextNetwork, dict[Any, int]] | None = None
        self._unknown_words: UnknownWords | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_scorer": None, "_unknown_words": None}

    def fit(
        self,
        corpus: Corpus,
        dev: Corpus | None = None,
        *,
        vectors: Vectors | FilePath | None = None,
        progress: bool = True,
    ) -> Self:
        """Trains on any corpus that `Word2Vec` takes. With `dev` it keeps its best epoch. Words
        start from `vectors` where those have them."""

        def assessor(vocabulary: Vocabulary) -> Callable[[ContextNetwork], float]:
            held_out = self._encode(self._reading(), dev, vocabulary)  # type: ignore[arg-type]
            return lambda network: self._measure(network, held_out)["perplexity"]

        fitted, network = self._train(corpus, vectors, Progress(progress), None if dev is None else assessor)
        fitted.arrays |= {name: table.links if name == "tree" else table for name, table in network.tables.items()}
        self._fitted = fitted
        self._scorer = None
        self._unknown_words = None
        return self

    def evaluate(self, test: Corpus, *, encoding: str = "utf-8", errors: str = "strict") -> dict[str, float]:
        """The `perplexity` over all `words` and the ends of the `lines`. The `unknown` ones count as one word,
        <unk>, as is usual."""
        reading = replace(self._reading(), encoding=encoding, errors=errors)
        with self._scratch():
            return self._measure(self._parts()[0], self._encode(reading, test, self._require_fitted().vocabulary))

    def predict(self, sentences: str | Iterable[SentenceText]) -> list[float]:
        """The natural logarithm of each sentence's probability, with its end. A sentence is a string or a list of
        words, and a string alone has one on each line. An unknown word gets only its share of <unk>."""
        return [each["log_probability"] for each in self.score(sentences)]

    def next_words(self, start: SentenceText = "", topn: int | None = 10) -> list[tuple[Any, float]]:
        """The likeliest words after the start of a sentence, with their probabilities, or with None all of them.
        "</s>" is the sentence's end, and "<unk>" any unknown word."""
        network, words = self._parts()[0], self._require_fitted().vocabulary.words
        logs = network.log_distribution(score_lines(network, self._ids_of([start]), True)[1][-1])
        best = np.argsort(-logs, kind="stable")[: None if topn is None else options.integer("topn", topn, 1)].tolist()
        return [
            (words[id - FIRST_WORD] if id >= FIRST_WORD else (END, UNKNOWN_WORD)[id], math.exp(logs[id])) for id in best
        ]

    def score(self, sentences: str | Iterable[SentenceText]) -> list[dict[str, Any]]:
        """Each sentence's `log_probability`, as from `predict`, and its count of `unknown` words."""
        if isinstance(sentences, str):
            sentences = chain.from_iterable(lines for _, lines in line_blocks("the text", [plain_text(sentences)]))
        words, starts = self._words_of(sentences)
        if not words:
            return []
        ids = self._word_ids(words)
        logs = self._word_logs(ids).astype(float)
        unknown = ids[1:] == UNKNOWN
        logs[unknown] += self._log_shares(list(compress(words, unknown.tolist())))
        totals = zip(
            np.add.reduceat(logs, starts).tolist(), np.add.reduceat(unknown, starts, dtype=int).tolist(), strict=True
        )
        return [{"log_probability": total, "unknown": unknown_words} for total, unknown_words in totals]

    def _log_shares(self, words: list[str]) -> list[float]:
        """A literal <unk> stands for all the unknown words, so it has the whole."""
        shares = {UNKNOWN_WORD: 0.0}
        if spelled := list(set(words).difference(shares)):
            if self._unknown_words is None:
                fitted = self._require_fitted()
                self._unknown_words = UnknownWords(fitted.vocabulary, fitted.arrays)
            shares.update(zip(spelled, self._unknown_words.log_shares(spelled).tolist(), strict=True))
        return list(map(shares.__getitem__, words))

    def _ids_of(self, sentences: Iterable[SentenceText]) -> Ids:
        return self._word_ids(self._words_of(sentences)[0])

    def _word_ids(self, words: list[str]) -> Ids:
        ids = map(self._parts()[1].get, words, repeat(UNKNOWN))
        return np.fromiter(chain([BOUNDARY], ids), np.uint32, 1 + len(words))

    def _words_of(self, sentences: Iterable[SentenceText]) -> tuple[list[str], NDArray[np.int64]]:
        """The words, with a line's end after each sentence, and where each sentence starts."""
        known = self._parts()[1]
        bounds = bounds_of(known)
        if not isinstance(sentences, Iterable):
            raise InputError(f"pass a string or a list of sentences, not {type(sentences).__name__}")
        lines = []
        for number, sentence in enumerate(sentences, 1):
            if not isinstance(sentence, Iterable) or isinstance(sentence, bytes):
                raise InputError(f"sentence {number} is neither a string nor a list of words")
            words = self._respelled(sentence)
            if bounds.isdisjoint(words):
                lines.append([*words, _LINE_END])
                continue
            parts = [[*part, _LINE_END] for are_bounds, part in groupby(words, bounds.__contains__) if not are_bounds]
            lines.append(list(chain.from_iterable(parts)) or [_LINE_END])
        return list(chain.from_iterable(lines)), starts_of(list(map(len, lines)))[:-1]

    def _respelled(self, sentence: SentenceText) -> list[str]:
        tokens = normalized_words(sentence, False, False) if isinstance(sentence, str) else list(map(str, sentence))
        if not self.lowercase and not self.tokenize:
            return tokens
        if self.tokenize or isinstance(sentence, str):
            return list(marked_words(tokens, self.lowercase, self.tokenize))
        return list(map(lower_case, tokens))

    def _word_logs(self, ids: Ids) -> Matrix:
        network = self._parts()[0]
        return np.concatenate(
            on_threads(lambda part: score_lines(network, part)[0], line_pieces(ids), thread_count(self.threads))
        )

    def _encode(self, reading: ReadOptions, corpus: Corpus, vocabulary: Vocabulary) -> EncodedCorpus:
        source = marked_source(reading.open(corpus), reading, bounds_of(vocabulary.words))
        with count_corpus(source, thread_count(self.threads), Progress(False), self._budget()) as counted:
            if not counted.token_count():
                raise InputError(f"{counted.name} is empty: it holds no words")
            words = as_kind(self._spelled(vocabulary), counted.has_ids, "the model")
            if not (counts := counted.counts_of(words)).any():
                raise InputError(f"{counted.name} holds no word that the model knows")
            return counted.encode(Vocabulary(words, counts), unknown=True)

    def _measure(self, network: ContextNetwork, corpus: EncodedCorpus) -> dict[str, float]:
        def total(ids: Ids) -> float:
            return float(score_lines(network, ids)[0].sum(dtype=float))

        with closing(map_in_order(total, whole_lines(corpus), thread_count(self.threads))) as totals:
            entropy, (lines, unknown) = -sum(totals) / len(corpus.ids), id_counts(corpus)[:FIRST_WORD].tolist()
        return {"perplexity": math.exp(min(entropy, 700)), "words": corpus.tokens, "lines": lines, "unknown": unknown}

    def _parts(self) -> tuple[ContextNetwork, dict[Any, int]]:
        """The network and each word's id, made when first needed."""
        if self._scorer is None:
            fitted = self._require_fitted()
            self._require_fit(fitted)
            arrays = _network_arrays(fitted)
            tables = (
                {"tree": HuffmanTree.of_links(arrays.pop("tree"))}
                if "tree" in arrays
                else {"class_starts": arrays.pop("class_starts")}
            )
            arrays["embeddings"] = np.concatenate([arrays.pop("specials"), arrays.pop("vectors")])
            network = ContextNetwork(self._design(), Parameters(arrays), **tables)
            ids = dict(zip(map(str, self._spelled(fitted.vocabulary)), count(FIRST_WORD)))
            self._scorer = network, ids | {_LINE_END: BOUNDARY}
        return self._scorer

    def _spelled(self, vocabulary: Vocabulary) -> list[Any]:
        return normalized_keys(vocabulary.words, self.lowercase, self.tokenize)

    def _source(self, corpus: Corpus) -> Source:
        return marked_source(super()._source(corpus), self._reading())

    def _vocabulary(self, counted: CountedCorpus) -> tuple[Vocabulary, Arrays]:
        frequent = super()._vocabulary(counted)[0]
        vocabulary = Vocabulary.of(entry for entry in frequent.entries() if entry[0] != UNKNOWN_PLACEHOLDER)
        others = islice(counted.frequent(1, len(frequent) + MOST_RARE_WORDS).entries(), len(frequent), None)
        rare = Vocabulary.of(entry for entry in others if entry[0] != UNKNOWN_PLACEHOLDER)
        unknown_tokens = counted.token_count() - int(vocabulary.counts.sum())
        return vocabulary, rare_arrays(rare, max(unknown_tokens, LEAST_UNKNOWN * len(vocabulary), 1))

    def _fits(self, fitted: TrainedEmbeddings) -> bool:
        return super()._fits(replace(fitted, arrays=_network_arrays(fitted)))

    def _tables(self, corpus: EncodedCorpus) -> dict[str, Any]:
        counts = id_counts(corpus)
        if self._design().output == "classes":
            return {"class_starts": frequency_classes(counts)}
        return {"tree": huffman_tree(np.maximum.accumulate(counts[::-1])[::-1].copy())}

    def _keep_chances(self, corpus: EncodedCorpus) -> NDArray[np.float64]:
        lacking = id_counts(corpus)[UNKNOWN] < LEAST_UNKNOWN * len(corpus.vocabulary)
        return np.asarray(1 - lacking * LEAST_UNKNOWN / corpus.vocabulary.counts)

    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        ids, has_tree = FIRST_WORD + words, self._design().output == "tree"
        return super()._shapes(words) | (
            {"tree": (2 * ids - 1,)} if has_tree else {"class_starts": (class_count(ids) + 1,)}
        )

    def _stored(self, file: ModelFile, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        return file.array(name, np.uint32 if name in ("tree", "class_starts") else np.float32, *shape)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        model = super().from_state(file)
        model._require_fitted().arrays |= stored_rare_arrays(file)
        model._parts()  # raises now, while the file can be blamed, if its tables are damaged
        return model


def _network_arrays(fitted: TrainedEmbeddings) -> Arrays:
    return {name: array for name, array in fitted.arrays.items() if name not in RARE_ARRAYS}
