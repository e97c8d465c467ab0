"""The Word2Vec model: its options, and the checks around a training run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self

from fastvec._runtime import options
from fastvec._runtime.arrays import strip_padding
from fastvec._runtime.errors import OptionError
from fastvec._runtime.machine import instruction_set, thread_count
from fastvec._runtime.progress import Progress
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.model import EmbeddingModel, Fitted, require_two_words
from fastvec.embeddings.word2vec_run import Settings, Word2VecRun, weight_rows
from fastvec.vectors.vectors import Vectors

MAX_NEGATIVE = 1000
DEFAULT_RATES = {"skipgram": 0.03, "cbow": 0.05}


@dataclass(kw_only=True, eq=False)
class Word2Vec(EmbeddingModel):
    """Skip-gram or CBOW, with negative sampling, hierarchical softmax or both.

    Options:
        model: "skipgram" or "cbow".
        dim: numbers in a vector.
        window: the farthest context word; each position draws its own radius up to this.
        epochs: passes over the corpus.
        min_count: rarer words are left out.
        negative: negative samples for each prediction, or 0 for none.
        hs: adds hierarchical softmax. With negative=0 it is used alone.
        sample: words above this share of the corpus are subsampled; 0 keeps all.
        rate: the first learning rate, which falls linearly.
        threads: -1 uses every core that the process may use. Only one-thread runs repeat exactly.
        seed: fixes the starting weights and all draws.
        encoding, errors: how files are decoded, as in `open`.
    """

    model: str = "skipgram"
    window: int = 5
    epochs: int = 8
    negative: int = 5
    hs: bool = False
    sample: float = 2e-4
    rate: float | None = None

    _kind: ClassVar[str] = "word2vec"

    def fit(self, corpus: Corpus, *, callback: Callable[[Self], object] | None = None, progress: bool = True) -> Self:
        """Trains from scratch on a file, folder, pattern or "-", a list of those, or an iterable of token lists.

        `callback(model)` runs after each epoch, and ends training by returning True.
        """
        self._check_options()
        display = Progress(progress)
        return self._train(self._encode(corpus, display), display, callback)

    def _train(
        self, corpus: EncodedCorpus, progress: Progress, callback: Callable[[Self], object] | None = None
    ) -> Self:
        require_two_words(corpus.vocabulary)
        settings = Settings(
            cbow=self.model == "cbow",
            dim=self.dim,
            window=self.window,
            epochs=self.epochs,
            negative=self.negative,
            hs=self.hs,
            sample=self.sample,
            rate=DEFAULT_RATES[self.model] if self.rate is None else self.rate,
            seed=self.seed,
        )
        run = Word2VecRun(corpus, settings, thread_count(self.threads), instruction_set())
        fitted = Fitted(corpus.vocabulary, {name: matrix[:, : self.dim] for name, matrix in run.weights.items()}, [])
        run.train(progress, lambda loss: self._end_epoch(fitted, loss, callback))
        run.check_result(fitted.history)
        fitted.arrays["vectors"] = strip_padding(run.weights["vectors"], self.dim)
        fitted.vectors = Vectors(corpus.vocabulary.words, fitted.arrays["vectors"])
        self._fitted = fitted
        return self

    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        return {name: (rows, self.dim) for name, rows in weight_rows(words, self.negative, self.hs).items()}

    def _check_options(self) -> None:
        super()._check_options()
        self.model = options.choice("model", self.model, DEFAULT_RATES)
        self.window = options.whole("window", self.window, 1, options.MAX_WINDOW)
        self.epochs = options.whole("epochs", self.epochs, 1, options.MAX_EPOCHS)
        self.negative = options.whole("negative", self.negative, 0, MAX_NEGATIVE)
        self.hs = options.switch("hs", self.hs)
        self.sample = options.real("sample", self.sample, zero=True, below=1)
        self.rate = None if self.rate is None else options.real("rate", self.rate)
        if not self.negative and not self.hs:
            raise OptionError("negative", "is 0 and hierarchical softmax (hs) is off, which leaves nothing to train")
