"""The shortcuts that word2vec takes for a large vocabulary, reached by real ones with no constant changed."""

import numpy as np
import pytest

from fastvec import Word2Vec
from fastvec.embeddings.word2vec import trainer
from fastvec.embeddings.word2vec.trainer import CACHED_VOCABULARY

TOPICS = 8
COMMON_WORDS = 400


def corpus_of(words):
    """Word w has the topic w % 8, and each line keeps to one. Beyond the common words, each occurs once."""
    random = np.random.default_rng(0)
    common = TOPICS * random.integers(COMMON_WORDS // TOPICS, size=(8000, 10)) + np.arange(8000)[:, None] % TOPICS
    rare = np.arange(COMMON_WORDS, words)
    lines = [
        *common.tolist(),
        *(
            part.tolist()
            for topic in range(TOPICS)
            for part in np.array_split(rare[topic::TOPICS], min(words // 50, 100))
        ),
    ]
    return [lines[number] for number in random.permutation(len(lines))]


def fit(words, **options):
    model = Word2Vec(dim=16, epochs=4, sample=0, min_count=1, **options).fit(corpus_of(words), progress=False)
    assert len(model.vectors) == words
    return model


def purity(model):
    """The share of the common words whose nearest common word has their topic."""
    units = model.vectors[list(range(COMMON_WORDS))]
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    nearest = (units @ units.T - 2 * np.eye(COMMON_WORDS)).argmax(axis=1)
    return np.mean(nearest % TOPICS == np.arange(COMMON_WORDS) % TOPICS)


@pytest.fixture
def kernels(monkeypatch):
    """The keywords of each kernel that is made."""
    made = []
    make = trainer.Word2VecKernel
    monkeypatch.setattr(trainer, "Word2VecKernel", lambda isa, **given: made.append(given) or make(isa, **given))
    return made


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize(
    ("model", "words", "shared"), [("skipgram", 700, 20), ("ivlbl", 700, 1), ("ivlbl", 2048, 5), ("ivlbl", 9000, 20)]
)
def test_a_large_vocabulary_shares_negatives_and_finds_the_topics(model, words, shared, threads, kernels):
    assert purity(fit(words, model=model, threads=threads)) > 0.98
    assert [kernel["shared_contexts"] for kernel in kernels] == [shared] * threads


@pytest.mark.parametrize(
    ("model", "words", "uses"),
    [
        ("cbow", CACHED_VOCABULARY, 1),
        ("cbow", CACHED_VOCABULARY + 1, 5),
        ("vlbl", CACHED_VOCABULARY + 1, 1),
        ("skipgram", CACHED_VOCABULARY + 1, 5),
    ],
)
def test_only_a_vocabulary_past_the_cache_reuses_negatives(model, words, uses, kernels):
    assert purity(fit(words, model=model, threads=1)) > 0.98
    assert [kernel["negative_uses"] for kernel in kernels] == [uses]
