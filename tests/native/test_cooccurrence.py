from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec._native.cooccurrence import CELL, Segment
from fastvec.cooccurrence.counter import WEIGHTINGS, CellCounter, Window
from fastvec.cooccurrence.shuffle import ShuffleBuckets
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import ReadOptions
from fastvec.training.progress import Progress
from tests.reference import counts as reference

SILENT = Progress(False)
corpora = st.lists(st.lists(st.sampled_from("abcdefg"), max_size=30), max_size=12)


def counted(sentences, window, memory, threads=2, columns=None, min_count=1):
    corpus = encode_corpus(ReadOptions().open(sentences), min_count, 1, SILENT, 1 << 30)
    cells = np.concatenate(list(CellCounter(corpus, window, memory, threads, columns).cells(SILENT)))
    places = cells["row"].astype(np.int64) << 32 | cells["column"]
    assert (np.diff(places) > 0).all()
    return corpus.vocabulary.words, cells


def dense(cells, words):
    matrix = np.zeros((len(words), len(words)))
    matrix[cells["row"], cells["column"]] = cells["count"]
    return matrix


# The smallest budget holds one token, so its runs go through three stages of merging.
@given(corpora, st.integers(1, 12), st.sampled_from(list(WEIGHTINGS)), st.booleans(), st.sampled_from([10, 99, 2**20]))
def test_counts_equal_brute_force(sentences, size, weighting, left_only, memory):
    sentences = [*sentences, ["a", "rare", "a"]]
    words, cells = counted(sentences, Window.checked(size, weighting, left_only), memory, min_count=2)
    expected = reference.cooccurrences(sentences, words, size, weighting, left_only)
    np.testing.assert_allclose(dense(cells, words), expected, rtol=1e-13)


@pytest.mark.parametrize("memory", [2**15, 2**24])
def test_a_vocabulary_wider_than_one_group_of_marks(memory):
    ids = np.random.default_rng(0).integers(9000, size=30_000)
    words, cells = counted([[str(number) for number in ids]], Window(1, 0, "flat"), memory, threads=5, columns=5000)
    rows = {word: row for row, word in enumerate(words)}
    sequence = np.array([rows[str(number)] for number in ids])
    pairs = np.column_stack([sequence[1:], sequence[:-1]])
    places, counts = np.unique(pairs[pairs[:, 1] < 5000], axis=0, return_counts=True)
    assert cells.tolist() == [(*place, count) for place, count in zip(places.tolist(), counts, strict=True)]


def test_a_frequent_cell_keeps_counting_past_float32():
    length, window = 400_001, 45
    _, cells = counted([["a"] * length], Window(window, window, "flat"), 2**20)
    assert cells.tolist() == [(0, 0, 2 * sum(length - distance for distance in range(1, window + 1)))]


def test_ids_outside_the_vocabulary_never_reach_c():
    with pytest.raises(ValueError, match="outside"):
        Segment(np.uint32([0, 2]), 0, 2, 2, weights=np.ones(1), left=1, right=1, columns=2)


def numbered_cells(count):
    cells = np.empty(count, CELL)
    cells["row"], cells["column"] = np.divmod(np.arange(count), 301)
    cells["count"] = np.arange(count)
    return cells


def hands_of(cells, memory, seed=1, threads=2, **settings):
    with closing(ShuffleBuckets(4, memory, threads, seed, **settings)) as piles:
        piles.deal(block for block in np.array_split(cells, 7))
        return list(piles.shuffled())


@pytest.mark.parametrize("memory", [2**16, 2**20, 2**26])
@pytest.mark.parametrize("threads", [2, 12, 64])
def test_tiles_keep_every_cell_and_share_no_rows(memory, threads):
    cells = numbered_cells(90_000)
    hands = hands_of(cells, memory, threads=threads)
    assert np.sort(np.concatenate(hands), order="count").tobytes() == cells.tobytes()
    for hand in hands:
        assert len(set(hand["row"] % 4)) == len(set(hand["column"] % 4)) == 1


@pytest.mark.parametrize("memory", [2**18, 2**26])
def test_random_piles_leave_no_order_and_repeat_with_a_seed(memory):
    orders = [np.concatenate(hands_of(numbered_cells(90_000), memory, seed, at_random=True)) for seed in (1, 1, 2)]
    order = orders[0]["count"]
    assert sorted(order) == list(range(90_000))
    assert abs(np.corrcoef(order, np.arange(len(order)))[0, 1]) < 0.05
    assert 0.49 < (np.diff(order) > 0).mean() < 0.51
    assert orders[0].tobytes() == orders[1].tobytes() != orders[2].tobytes()
