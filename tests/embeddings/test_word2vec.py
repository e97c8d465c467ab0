import pickle
import threading

import numpy as np
import pytest

import fastvec
from fastvec import InputError, OptionError, TrainingError, Word2Vec
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.word2vec import trainer
from fastvec.embeddings.word2vec.trainer import keep_thresholds
from tests.conftest import topic_purity


def fit(corpus, callback=None, **changes):
    settings = {"dim": 24, "epochs": 3, "sample": 0, "threads": 1} | changes
    return Word2Vec(**settings).fit(corpus, callback=callback, progress=False)


@pytest.fixture(autouse=True)
def as_for_a_large_vocabulary(monkeypatch):
    """The tests of other files have few words, and so reach neither shared negatives nor hot rows."""
    monkeypatch.setattr(trainer, "WORDS_PER_SHARED_CONTEXT", 1)
    monkeypatch.setattr(trainer, "WORDS_PER_HOT_ROW", 2)


@pytest.mark.parametrize("threads", [1, 2, 16])
@pytest.mark.parametrize(("negative", "hs"), [(5, False), (0, True), (5, True)])
@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_every_mode_finds_the_planted_topics(sentences, model, negative, hs, threads):
    trained = fit(sentences, model=model, negative=negative, hs=hs, threads=threads)
    assert topic_purity(trained.vectors) > 0.98
    assert len(trained.history) == 3
    assert trained.history[-1] < trained.history[0]


def test_every_instruction_set_trains(sentences, isa, monkeypatch):
    monkeypatch.setenv("FASTVEC_ISA", isa)
    assert topic_purity(fit(sentences, sample=1e-2).vectors) > 0.98


def test_one_thread_and_one_seed_repeat_exactly(sentences, corpus):
    first, again, other = (
        fit(text, seed=seed, sample=1e-2) for text, seed in [(corpus, 7), (sentences, 7), (corpus, 8)]
    )
    assert first.vectors.matrix.tobytes() == again.vectors.matrix.tobytes()
    assert first.history == again.history != other.history


def test_the_end_of_a_long_line_is_trained(sentences):
    filler = [f"f{number % 50}" for number in range(200_000)]
    line = filler + [word for topic in range(8) for sentence in sentences[topic::8] for word in sentence]
    assert topic_purity(fit([line]).vectors) > 0.98


@pytest.mark.parametrize("threads", [1, 4])
def test_short_lines_find_the_topics_and_spare_frozen_words(sentences, threads):
    lines = [part for number, line in enumerate(sentences) for part in (line[: number % 9], line[number % 9 :])]
    model = fit(lines, threads=threads)
    assert topic_purity(model.vectors) > 0.98
    before = model.vectors[["t0w0", "t0w1"]]
    after = model.update(lines, freeze=["t0w0"], progress=False).vectors[["t0w0", "t0w1"]]
    assert (before == after).all(axis=1).tolist() == [True, False]


def test_subsampling_follows_the_original_formula():
    kept = keep_thresholds(Vocabulary.of([("a", 9000), ("b", 990), ("c", 10)]), 1e-3) / 2**32
    np.testing.assert_allclose(kept, [(1 / 900) ** 0.5 + 1 / 900, (1 / 99) ** 0.5 + 1 / 99, 1], rtol=1e-6)


def test_a_callback_sees_current_vectors_and_can_stop(sentences):
    seen = []

    def watch(model):
        seen.append(model.vectors)
        return len(model.history) == 2

    model = fit(sentences, watch, epochs=9, threads=2)
    assert len(seen) == len(model.history) == 2
    assert not np.array_equal(seen[0].matrix, seen[1].matrix)
    np.testing.assert_array_equal(seen[1].matrix, model.vectors.matrix)


def test_a_failed_run_raises_in_the_caller_and_keeps_the_former_model(sentences):
    def broken_corpus():
        yield from sentences
        raise ZeroDivisionError

    model, threads = fit(sentences, threads=2), threading.active_count()
    vectors = model.vectors
    with pytest.raises(ZeroDivisionError):
        model.fit(broken_corpus(), progress=False)
    with pytest.raises(ZeroDivisionError):
        model.fit(sentences, callback=lambda model: 1 / 0, progress=False)
    assert model.vectors is vectors
    assert threading.active_count() == threads


@pytest.mark.parametrize("rate", [2, 1e3, 1e40])
def test_divergence_is_an_error(sentences, rate):
    with pytest.raises(TrainingError, match="diverged"):
        fit(sentences, rate=rate)


def test_untrained_vectors_are_an_error(sentences):
    with pytest.raises(TrainingError, match="no line has two words"):
        fit([["a"], ["b"]] * 10)
    with pytest.raises(TrainingError, match="no line has two words"):
        fit(sentences, sample=1e-30)
    with pytest.raises(TrainingError, match="no vector moved"):
        fit(sentences, rate=1e-30)
    with pytest.raises(InputError, match="one word"):
        fit([["a"] * 10])
    with pytest.raises(TrainingError, match="call fit"):
        _ = Word2Vec().vectors


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[(name, 0) for name in ("dim", "window", "epochs", "negative", "rate", "threads")],
        *[(name, -2) for name in ("min_count", "seed", "sample", "threads")],
        ("dim", 10**6),
        ("dim", 1.5),
        ("dim", True),
        ("rate", float("nan")),
        ("sample", 1),
        ("negative_power", 5),
        ("max_vocab", -1),
        ("text_field", 3),
        ("temp_dir", ""),
        ("model", "sg"),
        ("hs", "yes"),
        ("encoding", "hex"),
        ("errors", "shrug"),
    ],
)
def test_impossible_options_are_refused_by_name(option, value):
    with pytest.raises(OptionError, match=f"^{option} "):
        Word2Vec(**{option: value})


def test_the_whole_model_survives_saving_and_pickling(sentences, tmp_path):
    model, path = fit(sentences, hs=True, window=np.int64(3)), tmp_path / "model.safetensors"
    model.save(path)
    for loaded in (fastvec.load(path), pickle.loads(pickle.dumps(model))):
        assert repr(loaded) == repr(model)
        assert loaded.history == model.history
        assert loaded.counts.tolist() == model.counts.tolist()
        loaded.save(tmp_path / "again.safetensors")
        assert (tmp_path / "again.safetensors").read_bytes() == path.read_bytes()
    np.testing.assert_array_equal(fastvec.Vectors.load(path).matrix, model.vectors.matrix)
    with pytest.raises(InputError, match=r"vectors\.save"):
        model.save(tmp_path / "vectors.bin")


def test_barely_trained_vectors_are_reported(sentences):
    with pytest.warns(UserWarning, match="mostly their random start"):
        model = Word2Vec(rate=1e-6, epochs=1, sample=0).fit(sentences, progress=False)
    model.dim = 7
    with pytest.raises(TrainingError, match="no longer fit its weights"):
        model.save("never-written.safetensors")
