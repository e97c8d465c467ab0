"""The Word2Vec model: its options, and the way from a corpus to a run."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec._runtime.hardware import thread_count
from fastvec._runtime.options import (
    BOOLEANS,
    one_of,
    option,
    variant,
)
from fastvec.cooccurrence.counter import WINDOW
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.sources import Corpus
from fastvec.corpus.vocabulary import SMALLER_MODEL, WORD_BYTES, Vocabulary
from fastvec.distributed import merging
from fastvec.distributed.corpus import ClusterCorpus
from fastvec.embeddings.base import (
    NEGATIVE,
    NEGATIVE_POWER,
    SAMPLE,
    TrainedEmbeddings,
    default_sample,
    require_two_words,
)
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.huffman import huffman_tree
from fastvec.embeddings.resumable import ResumableModel
from fastvec.embeddings.word2vec.distributed import DistributedWord2VecTrainer
from fastvec.embeddings.word2vec.trainer import Word2VecTrainer
from fastvec.embeddings.word2vec.weights import Word2VecConfig, Word2VecWeights, weight_rows
from fastvec.errors import OptionError
from fastvec.io.modelfile import ModelFile
from fastvec.training.model import EPOCHS, RATE
from fastvec.training.resources import ResourceEstimate

CONTRASTIVE = ("vlbl", "ivlbl")


class Word2Vec(ResumableModel):
    """Skip-gram or CBOW, with negative sampling, hierarchical softmax or both."""

    model: str = option(
        "skipgram",
        one_of(
            skipgram="word2vec that predicts a word from each of its context words",
            cbow="word2vec that predicts a word from the mean of its context; faster, and weaker on rare words",
            ivlbl="skip-gram trained by noise-contrastive estimation (the inverse vector log-bilinear model)",
            vlbl="CBOW trained by noise-contrastive estimation (the vector log-bilinear model)",
        ),
        "model to train",
    )
    window: int = variant(WINDOW, default=5)
    fixed_window: bool = option(False, BOOLEANS, "always use the whole window, not a random part of it")
    epochs: int = variant(EPOCHS, default=8)
    negative: int = NEGATIVE
    negative_power: float = NEGATIVE_POWER
    hs: bool = option(False, BOOLEANS, "add hierarchical softmax; with 0 negative samples it is used alone")
    sample: float | None = SAMPLE
    rate: float | None = RATE

    kind: ClassVar[str] = "word2vec"
    _model_defaults: ClassVar = {
        "skipgram": {"rate": 0.03, "hs": False},
        "cbow": {"rate": 0.05, "hs": False},
        "ivlbl": {"rate": 0.03},
        "vlbl": {"rate": 0.05},
    }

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
            rate=self._setting("rate"),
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

    def _check_combinations(self) -> None:
        if self.model in CONTRASTIVE and self.cluster is not None:
            raise OptionError("cluster", f"does not apply to the model {self.model}")
        if self.cluster is not None and self.dim > merging.MAX_DIM:
            raise OptionError("dim", f"must be at most {merging.MAX_DIM:,} on a cluster, not {self.dim}")
        if not self.negative and self.model in CONTRASTIVE:
            raise OptionError("negative", f"must be at least 1 for the model {self.model}")
        if not self.negative and not self.hs:
            raise OptionError("negative", "is 0 and hierarchical softmax (hs) is off, which leaves nothing to train")
