"""Inputs on which gensim or Stanford's GloVe hang, lose data or give nonsense in silence."""

import math
import threading

import numpy as np
import pytest

import fastvec
from fastvec import InputError, OptionError, Vectors, Word2Vec
from fastvec._runtime.hardware import thread_count, usable_cores
from fastvec.training.loop import LossStats, TrainState
from tests.conftest import topic_purity


def fit(corpus, **changes):
    return Word2Vec(**{"dim": 16, "epochs": 3, "sample": 0, "threads": 1} | changes).fit(corpus, progress=False)


def load(tmp_path, content, name="vectors.vec"):
    (tmp_path / name).write_text(content)
    return Vectors.load(tmp_path / name)


def test_0_threads_is_an_error_and_minus_1_is_all_cores(sentences):
    with pytest.raises(OptionError, match="threads"):
        fit(sentences, threads=0)
    assert thread_count(-1) == usable_cores()
    assert topic_purity(fit(sentences, threads=-1).vectors) > 0.98


def test_a_one_shot_iterator_is_trained(sentences):
    assert fit(iter(sentences)).vectors.matrix.tobytes() == fit(sentences).vectors.matrix.tobytes()


def test_an_iterator_that_raises_and_window_0_raise_in_the_caller(sentences):
    threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        fit((sentences[100 // left] for left in range(50_000, -1, -1)), threads=4)
    assert threading.active_count() == threads
    with pytest.raises(OptionError, match="window"):
        fit(sentences, window=0)


@pytest.mark.parametrize("container", [list, iter, np.array])
def test_plain_strings_are_words_and_not_characters(text, container):
    assert set(fit(container(text.splitlines())).vectors) == set(text.split())


def test_each_row_of_an_array_is_a_sequence():
    rows = np.random.default_rng(0).integers(5, size=(2000, 8)) + 10 * (np.arange(2000)[:, None] % 2)
    vectors = fit(rows).vectors
    assert sorted(id for id, _ in vectors.most_similar(10, topn=4)) == [11, 12, 13, 14]


def test_a_line_of_30_000_tokens_is_trained_to_its_end():
    line = [f"w{number % 50}" for number in range(29_000)] + ["x", "a", "y", "a"] * 250
    assert fit([line], window=1).vectors.most_similar("x")[0][0] == "y"


def test_no_break_spaces_are_split_alike_in_every_pass(text, sentences, corpus):
    corpus.write_text(text.replace("w", "\u00a0"))
    spaced, plain = fit(corpus).vectors, fit(sentences).vectors
    assert [key.replace("\u00a0", "w") for key in spaced] == plain.keys
    assert spaced.matrix.tobytes() == plain.matrix.tobytes()


def test_a_bom_is_dropped(text, corpus):
    corpus.write_text(text, encoding="utf-8-sig")
    assert set(fit(corpus, min_count=1).vectors) == set(text.split())


def test_min_count_and_the_highest_count_are_named():
    with pytest.raises(InputError, match="min-count 5: the highest count is 2"):
        fit([["a", "b", "a"]])


def test_a_cap_of_3_keeps_3_despite_ties():
    assert fit([["top", "d", "c", "top", "b", "a"]] * 500, max_vocab=3).vectors.keys == ["top", "a", "b"]


def test_neighbours_in_a_callback_are_current(sentences):
    def compare(model):
        current = Vectors(model.vectors.keys, model.vectors.matrix.copy())
        found.append((model.vectors.most_similar("t0w0"), current.most_similar("t0w0")))

    found = []
    Word2Vec(epochs=3, sample=0).fit(sentences, callback=compare, progress=False)
    assert all(asked == current and abs(asked[0][1]) <= 1 for asked, current in found)
    assert found[0] != found[1] != found[2]


def test_the_loss_is_a_float64_mean():
    position = TrainState()
    for _ in range(1000):
        position.add(LossStats(1, 0.7 * 2**24, 2**24))
    position.finish_epoch()
    assert position.losses == [pytest.approx(0.7, rel=1e-12)]
    # Two words in random order leave one bit to predict, however long the run.
    coins = np.random.default_rng(0).integers(2, size=(1, 4_000_000))
    assert fit(coins, dim=1, hs=True, negative=0, epochs=2).history == pytest.approx([math.log(2)] * 2, rel=0.03)


def test_new_words_leave_the_softmax_tree_and_its_weights_matched(sentences):
    model = fit(sentences, hs=True, negative=0)
    model.update([["new1", "new2", "new3"]] * 3000, epochs=1, progress=False)
    assert model.vectors.keys[:3] == model.new_words
    # Weights under a tree that was built anew would do no better than a guess among the 96 words.
    assert model.update(sentences, rate=1e-6, progress=False).history[-1] < 0.7 * math.log(96)


def test_integer_keys_are_no_rows_and_stay_integers(tmp_path):
    vectors = Vectors([10, 20, 30, 1], np.eye(4))
    assert 2 not in vectors
    with pytest.raises(KeyError):
        vectors[2]
    vectors.save(tmp_path / "v.safetensors")
    assert fastvec.load(tmp_path / "v.safetensors").keys == [10, 20, 30, 1]


@pytest.mark.parametrize("name", ["v.bin", "v.vec", "v.txt"])
def test_a_key_with_a_space_is_refused_by_name(tmp_path, name):
    with pytest.raises(InputError, match="'new york'"):
        Vectors(["paris", "new york"], np.eye(2)).save(tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_the_first_of_a_repeated_key_wins(tmp_path):
    with pytest.warns(UserWarning, match="'a'"):
        vectors = load(tmp_path, "3 2\na 1 2\nb 3 4\na 5 6\n")
    assert (vectors.keys, vectors["a"].tolist()) == (["a", "b"], [1, 2])


@pytest.mark.parametrize("last", ["b 3\n", "b nan 4\n", "b 3 4\nc 5 6\n"])
def test_a_short_nan_or_extra_row_is_named(tmp_path, last):
    with pytest.raises(InputError, match=r"(line|row) [234]"):
        load(tmp_path, f"2 2\na 1 2\n{last}")


def test_the_content_decides_the_format(tmp_path):
    assert load(tmp_path, "2 2\na 1.0 2.0\nb 3.0 4.0\n", "text.bin").matrix.tolist() == [[1, 2], [3, 4]]


def test_an_empty_cooccurrence_file_is_an_error(cli, tmp_path):
    (tmp_path / "vocab.txt").write_text("a 9\nb 8\n")
    (tmp_path / "cells.bin").touch()
    assert cli("glove", "-input-file", "cells.bin").failed_with("cells.bin is empty")
    assert not (tmp_path / "vectors.txt").exists()
