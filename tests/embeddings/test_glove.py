import threading

import numpy as np
import pytest
from scipy import sparse

import fastvec
from tests.conftest import topic_purity


def fit(corpus, keys=None, callback=None, **options):
    settings = {"dim": 16, "epochs": 25, "threads": 1, **options}
    return fastvec.GloVe(**settings).fit(corpus, keys=keys, callback=callback, progress=False)


@pytest.fixture(scope="module")
def model(mixed_sentences):
    return fit(mixed_sentences)


@pytest.mark.parametrize("threads", [1, 2, 16])
def test_topics_are_found(mixed_sentences, threads):
    trained = fit(mixed_sentences, threads=threads)
    assert topic_purity(trained.vectors) > 0.95
    assert trained.history[-1] < trained.history[0] / 4


def test_one_thread_and_one_seed_repeat(model, mixed_sentences):
    assert np.array_equal(fit(mixed_sentences).vectors.matrix, model.vectors.matrix)
    assert not np.array_equal(fit(mixed_sentences, seed=2).vectors.matrix, model.vectors.matrix)


def test_counted_cooccurrences_train_like_their_corpus(model, mixed_sentences):
    counted = fastvec.Cooccurrences.count(mixed_sentences, progress=False)
    for trained in (fit(counted), fit(sparse.coo_matrix(counted.matrix), counted.keys)):
        assert trained.vectors.keys == model.vectors.keys
        assert np.array_equal(trained.vectors.matrix, model.vectors.matrix)


@pytest.mark.parametrize("memory", ["1M", "1G"])
def test_dot_products_fit_the_log_counts_in_memory_and_from_disk(memory):
    left, right = np.random.default_rng(0).normal(0, 0.7, (2, 400, 3))
    logs = left @ right.T + 2
    trained = fit(sparse.csr_array(np.exp(logs)), memory=memory, combine="joined", dim=8, epochs=10)
    words, contexts = np.hsplit(trained.vectors.matrix, 2)

    def centred(matrix):
        return matrix - matrix.mean(axis=0) - matrix.mean(axis=1, keepdims=True) + matrix.mean()

    assert np.abs(centred(words @ contexts.T - logs)).mean() < 0.02 * np.abs(centred(logs)).mean()


def test_the_combinations_agree(model, mixed_sentences):
    word, context, joined = (
        fit(mixed_sentences, combine=name).vectors.matrix for name in ("word", "context", "joined")
    )
    assert np.array_equal(word + context, model.vectors.matrix)
    assert np.array_equal(np.hstack([word, context]), joined)


@pytest.mark.parametrize("option", [{"x_max": 500}, {"alpha": 0.1}, {"clip": 1e-3}, {"window": 2}, {"left_only": True}])
def test_each_option_reaches_the_kernel(model, mixed_sentences, option):
    assert fit(mixed_sentences, **option).history != model.history


def test_a_callback_sees_current_vectors_and_can_stop(mixed_sentences):
    seen = []
    trained = fit(mixed_sentences, callback=lambda model: seen.append(model.vectors.matrix) or len(model.history) == 3)
    assert len(trained.history) == len(seen) == 3
    assert not np.array_equal(seen[0], seen[1])
    assert np.array_equal(seen[2], trained.vectors.matrix)


def test_a_saved_model_loads_unchanged(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    loaded = fastvec.load(tmp_path / "model.safetensors")
    assert (repr(loaded), loaded.history, loaded.vectors.keys) == (repr(model), model.history, model.vectors.keys)
    assert np.array_equal(loaded.vectors.matrix, model.vectors.matrix)


def test_unk_is_an_ordinary_word():
    with pytest.warns(UserWarning, match="mostly their random start"):
        assert fit([["<unk>", "a", "<unk>"]], min_count=1).vectors.keys == ["<unk>", "a"]


@pytest.mark.parametrize("rate", [1e4, 1e30])
def test_divergence_leaves_no_model_and_no_thread(mixed_sentences, rate):
    before, model = threading.active_count(), fastvec.GloVe(rate=rate, dim=8, epochs=3)
    with pytest.raises(fastvec.TrainingError, match="diverged"):
        model.fit(mixed_sentences, progress=False)
    assert (model.history, threading.active_count()) == ([], before)


@pytest.mark.parametrize("corpus", [[["a"], ["b"]], sparse.csr_array((3, 3))])
def test_no_cells_is_an_error(corpus):
    with pytest.raises(fastvec.InputError, match="nothing to train on"):
        fit(corpus, min_count=1)


@pytest.mark.parametrize(
    "option",
    [{"x_max": 0}, {"alpha": -1}, {"clip": 0}, {"combine": "both"}, {"memory": "lots"}, {"memory": 256}, {"window": 0}],
)
def test_impossible_options_are_refused(option):
    with pytest.raises(fastvec.OptionError, match=next(iter(option))):
        fastvec.GloVe(**option)


def test_the_command_trains_and_refuses_other_models_options(cli, corpus):
    trained = cli("train", corpus, "-o", "v.txt", "--model", "glove", "--dim", 8, "--x-max", 50, "--memory", "256M")
    assert "epoch 15/15: loss" in trained.err
    assert fastvec.Vectors.load("v.txt").matrix.shape == (96, 8)
    assert cli("train", corpus, "-o", "v.txt", "--model", "glove", "--hs").failed_with("--hs does not apply")


@pytest.mark.parametrize("memory", ["1M", "2G"])
def test_a_seed_gives_the_same_bytes_on_any_number_of_threads(memory):
    ids = np.random.default_rng(0).zipf(1.2, (3000, 30)) % 3000

    def trained(threads):
        model = fastvec.GloVe(dim=8, epochs=2, memory=memory, threads=threads).fit(ids, progress=False)
        return model.vectors.matrix.tobytes(), model.history

    assert trained(1) == trained(2) == trained(7) == trained(64)
