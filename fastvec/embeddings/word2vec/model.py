"""The Word2Vec model and its options."""

from functools import partial
from typing import ClassVar

from fastvec._runtime.options import BOOLEANS, integers, one_of, option, variant
from fastvec.cooccurrence.counter import WINDOW
from fastvec.distributed import merging
from fastvec.embeddings.config import NEGATIVE, NEGATIVE_POWER, SAMPLE
from fastvec.embeddings.resumable import ResumableModel
from fastvec.embeddings.word2vec.config import CONTRASTIVE, DEFAULT_RATES, Word2VecConfig
from fastvec.embeddings.word2vec.distributed import train_word2vec_on_cluster
from fastvec.embeddings.word2vec.subwords import train_with_subwords
from fastvec.embeddings.word2vec.trainer import train_word2vec
from fastvec.errors import OptionError
from fastvec.training.model import EPOCHS, RATE
from fastvec.vectors.subwords import MAX_BUCKETS, MAX_N

_NGRAM_DEFAULTS = {name: getattr(Word2VecConfig, name) for name in ("min_n", "max_n", "buckets")}
_PLAIN_DEFAULTS = {"hs": False, "subwords": False} | _NGRAM_DEFAULTS


class Word2Vec(ResumableModel):
    """Skip-gram or CBOW word vectors, with negative sampling, hierarchical softmax or both.

    Example:
        >>> model = fastvec.Word2Vec(model="cbow", dim=8).fit("corpus.txt", progress=False)
        >>> len(model.vectors.most_similar("paris", topn=3))
        3
    """

    model: str = option(
        "skipgram",
        one_of(
            skipgram="word2vec that predicts a word from each of its context words",
            cbow="word2vec that predicts a word from the mean of its context (quicker epochs, weaker on rare words)",
            ivlbl="skip-gram trained by noise-contrastive estimation (the inverse vector log-bilinear model)",
            vlbl="CBOW trained by noise-contrastive estimation (the vector log-bilinear model)",
        ),
        "model to train",
    )
    window: int = variant(WINDOW, default=5)
    fixed_window: bool = option(False, BOOLEANS, "always use the whole window, not a random part of it")
    epochs: int | None = variant(EPOCHS, note="3 to 40, chosen from the corpus; ivlbl, vlbl: 8")
    negative: int = NEGATIVE
    negative_power: float = NEGATIVE_POWER
    hs: bool = option(False, BOOLEANS, "add hierarchical softmax; with 0 negative samples it is used alone")
    sample: float | None = variant(SAMPLE, note="chosen from the corpus; 2e-4 for a large text")
    rate: float | None = variant(RATE, help="learning rate, which in skipgram and cbow scales each word's own")
    subwords: bool = option(
        False, BOOLEANS, "also learn character n-grams, as fastText does, so that any word has a vector"
    )
    min_n: int = option(
        Word2VecConfig.min_n, integers(1, MAX_N), "with subwords, the characters of the shortest n-gram"
    )
    max_n: int = option(Word2VecConfig.max_n, integers(1, MAX_N), "with subwords, the characters of the longest n-gram")
    buckets: int = option(
        Word2VecConfig.buckets,
        integers(1, MAX_BUCKETS),
        "with subwords, the n-grams' hash buckets; unused ones cost nothing",
    )

    kind: ClassVar[str] = "word2vec"
    _model_defaults: ClassVar = {
        model: {"rate": rate} | ({} if model in CONTRASTIVE else _PLAIN_DEFAULTS)
        for model, rate in DEFAULT_RATES.items()
    }
    _config_class: ClassVar = Word2VecConfig
    _local_trainer: ClassVar = staticmethod(partial(train_with_subwords, train_word2vec))
    _cluster_trainer: ClassVar = staticmethod(partial(train_with_subwords, train_word2vec_on_cluster))

    def _check_combinations(self) -> None:
        for name, default in _NGRAM_DEFAULTS.items():
            if not self.subwords and getattr(self, name) != default:
                raise OptionError(name, "needs subwords=True (--subwords)")
        if self.min_n > self.max_n:
            raise OptionError("min_n", f"must be at most the longest n-gram's {self.max_n}, not {self.min_n}")
        if self.model in CONTRASTIVE and self.cluster is not None:
            raise OptionError("cluster", f"does not apply to the model {self.model}")
        if self.cluster is not None and self.dim > merging.MAX_DIM:
            raise OptionError("dim", f"must be at most {merging.MAX_DIM:,} on a cluster, not {self.dim}")
        if not self.negative and self.model in CONTRASTIVE:
            raise OptionError("negative", f"must be at least 1 for the model {self.model}")
        if not self.negative and not self.hs:
            raise OptionError("negative", "is 0 and hierarchical softmax (hs) is off, which leaves nothing to train")
