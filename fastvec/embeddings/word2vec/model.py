"""The Word2Vec model: its options, and the way from a corpus to a run."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime import options
from fastvec._runtime.hardware import thread_count
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary
from fastvec.distributed import merging
from fastvec.distributed.corpus import ClusterCorpus
from fastvec.embeddings.base import TrainedEmbeddings, require_two_words
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.huffman import huffman_tree
from fastvec.embeddings.resumable import ResumableModel
from fastvec.embeddings.word2vec.distributed import DistributedWord2VecTrainer
from fastvec.embeddings.word2vec.trainer import Word2VecTrainer
from fastvec.embeddings.word2vec.weights import Word2VecConfig, Word2VecWeights, weight_rows
from fastvec.errors import OptionError
from fastvec.io.modelfile import ModelFile
from fastvec.training.resources import ResourceEstimate

MAX_NEGATIVE_POWER = 4
MAX_NEGATIVE = 1000
DEFAULT_SAMPLE, FEW_WORDS = 2e-4, 1000
DEFAULT_RATES = {"skipgram": 0.03, "cbow": 0.05, "ivlbl": 0.03, "vlbl": 0.05}
CONTRASTIVE = ("vlbl", "ivlbl")


def default_sample(words: int) -> float:
    return DEFAULT_SAMPLE * max(FEW_WORDS / words, 1)


@dataclass(kw_only=True, eq=False)
class Word2Vec(ResumableModel):
    """Skip-gram or CBOW, with negative sampling, hierarchical softmax or both.

    Options:
        model: "skipgram" or "cbow", or their noise-contrastive log-bilinear kin "ivlbl" and "vlbl".
        dim: numbers in a vector.
        window: the farthest context word; each position draws its own radius up to this.
        fixed_window: every position uses the whole window, as suits baskets, whose order means nothing.
        epochs: passes over the corpus.
        min_count: rarer words are left out.
        max_vocab: only this many of the most frequent words are kept.
        negative: negative samples for each prediction, or 0 for none.
        negative_power: negatives are drawn by their counts to this power; 0 is uniform, and below it favours the rare.
        hs: adds hierarchical softmax. With negative=0 it is used alone.
        sample: words above this share of the corpus are subsampled; 0 keeps all. By default it is 2e-4, or more
            for under 1,000 words, all of which are frequent.
        rate: the first learning rate, which falls linearly.
        threads: -1 uses every core that the process may use. Only one-thread runs repeat exactly.
        seed: fixes the starting weights and all draws.
        encoding, errors: how files are decoded, as in `open`.
        lowercase, tokenize: put the text in lower case, and split punctuation from its words.
        text_field: files are JSON Lines, with their text in this field.
        memory: the budget for counting words, such as "512M". The rest goes to temporary files.
        temp_dir: the folder of the temporary files.
        checkpoint, checkpoint_every: a folder in which the run is saved, at this interval in seconds.
        resume: go on from that checkpoint.
        cluster: train on a Dask client's workers, on those of a scheduler's address, or on "local:N" new processes.
    """

    model: str = "skipgram"
    window: int = 5
    fixed_window: bool = False
    epochs: int = 8
    negative: int = 5
    negative_power: float = 0.75
    hs: bool = False
    sample: float | None = None
    rate: float | None = None

    _kind: ClassVar[str] = "word2vec"

    def _learn(self, corpus: Corpus, job: FitContext) -> TrainedEmbeddings:
        if not (job.checkpoint and job.saved):
            return self._train(self._encode(corpus, job), job)
        self._confirm(corpus, job)
        return self._train(
            EncodedCorpus(job.saved_vocabulary(), job.saved_detail("tokens"), job.checkpoint.map_data()), job
        )

    def _train(self, corpus: EncodedCorpus, job: FitContext) -> TrainedEmbeddings:
        vocabulary, text = corpus.vocabulary, corpus.ids.nbytes
        weights = self._starting_weights(
            vocabulary, job, ResourceEstimate(0, 0 if job.saved else text, checkpoint=text)
        )
        run = Word2VecTrainer(corpus, weights, thread_count(self.threads), job.saved_detail("span"))
        fitted = TrainedEmbeddings(vocabulary, weights.views(), job.history())
        saving = job.saving(vocabulary, run.merged_matrices, corpus.pieces, tokens=corpus.tokens, span=run.span_size)
        losses = run.train(job.progress, lambda loss: self._end_epoch(fitted, loss, job), job.position(), saving)
        fitted.arrays = weights.take(losses)
        return fitted

    def _cluster_trainer(
        self, corpus: ClusterCorpus, vocabulary: Vocabulary, job: FitContext
    ) -> DistributedWord2VecTrainer:
        fetched = ResourceEstimate(len(vocabulary) * self._word_bytes())
        return DistributedWord2VecTrainer(corpus, vocabulary, self._starting_weights(vocabulary, job, fetched))

    def _starting_weights(self, vocabulary: Vocabulary, job: FitContext, beside: ResourceEstimate) -> Word2VecWeights:
        require_two_words(vocabulary)
        words, size = len(vocabulary), len(vocabulary) * self._word_bytes()
        job.require(beside + ResourceEstimate(size + words * WORD_BYTES, checkpoint=2 * size), SMALLER_MODEL)
        placement = job.start.place(vocabulary, job.progress)
        weights = Word2VecWeights(self._settings(words), words).start(vocabulary.counts, job.start, placement)
        if job.saved:
            weights.resume(job.saved.arrays)
        return weights

    def _settings(self, words: int) -> Word2VecConfig:
        return Word2VecConfig(
            cbow=self.model in ("cbow", "vlbl"),
            contrastive=self.model in CONTRASTIVE,
            dim=self.dim,
            window=self.window,
            fixed_window=self.fixed_window,
            epochs=self.epochs,
            negative=self.negative,
            negative_power=self.negative_power,
            hs=self.hs,
            sample=default_sample(words) if self.sample is None else self.sample,
            rate=DEFAULT_RATES[self.model] if self.rate is None else self.rate,
            seed=self.seed,
        )

    def _shapes(self, words: int) -> dict[str, tuple[int, ...]]:
        matrices = {name: (rows, self.dim) for name, rows in weight_rows(words, self.negative, self.hs).items()}
        matrices |= {"outputs": (words, self.dim + 1)} if self.model in CONTRASTIVE else {}
        return {**matrices, "tree": (2 * words - 1,)} if self.hs else {**matrices}

    def _stored(self, file: ModelFile, name: str, shape: tuple[int, ...]) -> NDArray[Any]:
        if name != "tree":
            return super()._stored(file, name, shape)
        if file.version == 1:  # its tree always followed from the counts
            return huffman_tree(file.array("counts", np.int64, None)).links
        return HuffmanTree.of_links(file.array(name, np.uint32, *shape)).links

    def _check_options(self) -> None:
        super()._check_options()
        self.model = options.choice("model", self.model, DEFAULT_RATES)
        self.window = options.integer("window", self.window, 1, options.MAX_WINDOW)
        self.fixed_window = options.boolean("fixed_window", self.fixed_window)
        self.negative = options.integer("negative", self.negative, 0, MAX_NEGATIVE)
        self.negative_power = options.between(
            "negative_power", self.negative_power, -MAX_NEGATIVE_POWER, MAX_NEGATIVE_POWER
        )
        self.hs = options.boolean("hs", self.hs)
        self.sample = None if self.sample is None else options.positive_float("sample", self.sample, zero=True, below=1)
        self.rate = None if self.rate is None else options.positive_float("rate", self.rate)
        if self.model in CONTRASTIVE and (self.hs or self.cluster is not None):
            raise OptionError("hs" if self.hs else "cluster", f"does not apply to the model {self.model}")
        if self.cluster is not None and self.dim > merging.MAX_DIM:
            raise OptionError("dim", f"must be at most {merging.MAX_DIM:,} on a cluster, not {self.dim}")
        if not self.negative and self.model in ("ivlbl", "vlbl"):
            raise OptionError("negative", f"must be at least 1 for the model {self.model}")
        if not self.negative and not self.hs:
            raise OptionError("negative", "is 0 and hierarchical softmax (hs) is off, which leaves nothing to train")
