"""word2vec with no option given, on data unlike the text that it was first tuned on."""

import csv
import gzip
import logging
from collections import Counter, defaultdict
from itertools import islice, pairwise

import numpy as np
import pytest

import fastvec
from fastvec import Word2Vec
from fastvec.corpus.encoded import LineStats
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.warm_start import WarmStart
from fastvec.embeddings.word2vec.averaging import centre_and_average
from fastvec.embeddings.word2vec.schedule import Schedule, mean_contexts
from tests.conftest import topic_purity
from tests.data.graphs import community_purity, planted_walks


def fit(corpus, **options):
    return Word2Vec(**{"threads": 1} | options).fit(corpus, progress=False)


def mean_cosine(vectors):
    units = vectors.matrix / np.linalg.norm(vectors.matrix, axis=1, keepdims=True)
    return float((units.mean(axis=0) ** 2).sum())


def baskets(items, count, size, topical, topics=20):
    """Item k has the topic k modulo their number, and so many of a basket's items have its own."""
    random = np.random.default_rng(0)
    own = random.integers(topics, size=(count, 1)) + topics * random.integers(items // topics, size=(count, size))
    return np.where(random.random(own.shape) < topical, own, random.integers(items, size=own.shape))


def zipf_schedule(tokens, line_length=100, **options):
    counts = (tokens / 12 / np.arange(1, tokens // 60)).astype(np.int64)
    lines = LineStats(Counter({line_length: tokens // line_length}))
    return Schedule.choose(Word2Vec(**options)._config(), Vocabulary(range(len(counts)), counts), lines, WarmStart())


def test_less_data_gets_more_epochs():
    epochs = [zipf_schedule(tokens).epochs for tokens in (100_000, 1_000_000, 20_000_000, 100_000_000)]
    assert epochs[0] == 40 > epochs[1] > 15 and 6 > epochs[2] > epochs[3] == 3
    assert zipf_schedule(20_000_000, line_length=3).epochs > 1.5 * epochs[2]


def test_given_counts_do_not_pass_for_more_text(sentences):
    counts = Counter(word for line in sentences for word in line)
    larger = Word2Vec(dim=8).fit(
        sentences, vocab={word: 10**6 * count for word, count in counts.items()}, progress=False
    )
    assert len(larger.history) == len(fit(sentences, dim=8).history)


def test_given_options_are_kept():
    assert zipf_schedule(100_000, epochs=2, sample=0) == Schedule(2, 0, per_row=True)
    assert zipf_schedule(100_000, model="ivlbl") == Schedule(8, 2e-4, per_row=False)


@pytest.mark.parametrize("fixed_window", [False, True])
@pytest.mark.parametrize(("window", "length"), [(1, 2), (5, 3), (5, 7), (5, 200), (100, 40)])
def test_the_mean_contexts_are_those_of_counting(window, length, fixed_window):
    distances = abs(np.subtract.outer(np.arange(length), np.arange(length)))
    reached = (distances <= window) * (1 if fixed_window else (window + 1 - distances) / window) * (distances > 0)
    config = Word2Vec(window=window, fixed_window=fixed_window)._config()
    assert mean_contexts(config, LineStats(Counter({length: 9})), 1) == pytest.approx(reached.sum() / length)


def test_the_choice_is_logged(sentences, caplog):
    with caplog.at_level(logging.INFO, "fastvec"):
        model = Word2Vec(dim=8).fit(sentences)
    assert f"chose {len(model.history)} epochs and sample 0.0" in caplog.text
    assert model.epochs is model.sample is None


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_short_histories_are_learned(model):
    vectors = fit(baskets(1000, 6000, 3, 0.8), model=model).vectors
    assert community_purity(vectors, 20) > 90 and mean_cosine(vectors) < 0.05


@pytest.mark.parametrize("threads", [1, 16, 64])
def test_random_walks_are_not_overfitted(threads):
    """gensim's skip-gram scores 72 on such a graph."""
    assert community_purity(fit(planted_walks(1000, 20, 0.5, 1), dim=32, threads=threads).vectors, 20) > 78


@pytest.mark.parametrize("model", ["skipgram", "ivlbl"])
@pytest.mark.parametrize("items", [2040, 2060])
def test_wide_baskets_meet_no_cliff(items, model):
    options = {"window": 100, "fixed_window": True, "dim": 32, "epochs": 3, "model": model}
    assert community_purity(fit(baskets(items, 1200, 100, 0.25), **options).vectors, 20) > 90


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("rate", [0.2, 0.3])
def test_a_high_rate_still_trains(sentences, model, rate):
    trained = fit(sentences, model=model, rate=rate, epochs=3, sample=0)
    assert topic_purity(trained.vectors) > 0.98 and trained.history[-1] < 2.5


def test_averaging_halves_noise_even_along_reversed_axes():
    random = np.random.default_rng(0)
    truth = random.normal(size=(3000, 8))
    inputs, outputs = (
        np.float32(each + random.normal(0, 0.3, truth.shape)) for each in (truth + 5, 2 - truth[:, ::-1])
    )
    trained = np.arange(3000) > 0
    untrained = inputs[0].copy()
    mean = centre_and_average(inputs, outputs, trained, 2)
    np.testing.assert_allclose(mean, 5, atol=0.1)
    assert np.std((inputs - truth)[trained]) < 0.23 and (inputs[0] == untrained).all()


def test_an_update_goes_on_from_the_trained_loss_and_moves_only_its_words(sentences, tmp_path):
    fit(sentences, epochs=5, sample=0).save(tmp_path / "model.safetensors")
    model = fastvec.load(tmp_path / "model.safetensors")
    before = model.vectors
    model.update([line for number, line in enumerate(sentences) if number % 8], epochs=1, rate=1e-4, progress=False)
    assert model.history[-1] < 1.1 * model.history[-2]
    moved = [word for word in before if (before[word] != model.vectors[word]).any()]
    assert sorted(moved) == sorted(word for word in before if not word.startswith("t0"))


@pytest.mark.parametrize(("run", "least"), [(3, 8), (10_000, 10)])
def test_movielens_histories(shared_data, run, least):
    """Recall at 20 of the next item, in each user's last fifth. gensim's skip-gram scores 4.0 and 6.7."""
    rated = defaultdict(list)
    random = np.random.default_rng(0)
    with gzip.open(shared_data / "events/ml-latest-small/ratings.csv.gz", "rt") as file:
        for user, film, _, time in islice(csv.reader(file), 1, None):
            rated[user].append((int(time), random.random(), int(film)))
    lines, held_out = [], []
    for events in rated.values():
        films = [film for *_, film in sorted(events)]
        cut = len(films) - len(films) // 5
        lines += [films[start : min(start + run, cut)] for start in range(0, cut, run)]
        held_out += pairwise(films[cut - 1 :])
    vectors = fit(lines).vectors
    nearest = {film: dict(found) for film, found in zip(vectors, vectors.neighbours(vectors.keys, 20), strict=True)}
    hits = [after in nearest[before] for before, after in held_out if before in vectors and after in vectors]
    assert 100 * np.mean(hits) > least


def test_a_small_text(shared_data):
    with gzip.open(shared_data / "corpus/enwiki-20m.txt.gz", "rt") as file:
        vectors = fit([line.split() for line in islice(file, 2500)]).vectors
    assert fastvec.evaluate(vectors, shared_data / "wordeval/EN-MEN-TR-3k.txt")["spearman"] > 0.5


def test_a_little_new_text_teaches_new_words_and_spares_the_known_ones(sentences):
    model = fit(sentences)
    before = model.vectors
    model.update([["new", "t0w0", "t0w1", "t0w2"], ["t1w5", "t2w5"]] * 10, progress=False)
    assert model.vectors.most_similar("new")[0][0].startswith("t0")
    assert min(model.vectors.similarity(word, before[word]) for word in before) > 0.95


def test_centred_vectors_keep_their_space_when_they_start_a_run(sentences):
    given = fit(sentences, dim=16).vectors
    tuned = Word2Vec(dim=16, threads=1).fit(sentences, vectors=given, freeze=["t0w1"], progress=False).vectors
    assert (tuned["t0w1"] == given["t0w1"]).all() and tuned.similarity("t0w1", "t0w2") > 0.9
    assert np.median([tuned.similarity(word, given[word]) for word in given]) > 0.9
