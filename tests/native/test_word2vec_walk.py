"""The training loop: contexts, subsampling, negatives and the threads' copies of hot rows."""

from itertools import pairwise

import numpy as np
import pytest

from fastvec._native.text import LINE_END
from fastvec._native.word2vec import AliasTable, HuffmanTree, Replica, Word2VecKernel
from fastvec._runtime.arrays import padded_zeros
from tests.native.conftest import random_rows
from tests.reference import word2vec as reference
from tests.reference.gradients import central_differences

WORDS, DIM = 12, 20
EPOCHS = 1.5
KEEP_ALL = np.full(WORDS, 2**32 - 1, np.uint32)
TREE = HuffmanTree(2 ** np.arange(WORDS)[::-1].copy())
ONLY_WORD_3 = AliasTable(np.eye(WORDS)[3])
LINES = [[0, 1, 2, 3, 4, 5], [7], [], [11, 10], [3, 9, 8, 6, 0, 2, 11]]


def encode(lines):
    return np.array([word for line in lines for word in [*line, LINE_END]], np.uint32)


def new_weights():
    return [random_rows(WORDS, DIM, 1), random_rows(WORDS, DIM, 2), random_rows(WORDS - 1, DIM, 3)]


def new_worker(weights, isa="baseline", hot=0, interval=3, rates=(None,) * 3, **changes):
    inputs, outputs, nodes = (
        Replica(matrix, padded_zeros(2 * hot, DIM), interval, 1, own)
        for matrix, own in zip(weights, rates, strict=True)
    )
    settings = {"cbow": False, "window": 1, "keep": KEEP_ALL, "negative": 2, "noise": ONLY_WORD_3, "tree": TREE}
    return Word2VecKernel(isa, dim=DIM, inputs=inputs, outputs=outputs, nodes=nodes, **settings | changes)


def row_rates(per_row):
    """The table of each matrix for the kernel, and for the reference its scales after EPOCHS and its weight decay."""
    random = np.random.default_rng(5)
    tables = [random.uniform(0.1, 1, (len(matrix), 3)).astype(np.float32) for matrix in new_weights()]
    if not per_row:
        return [None] * 3, [np.ones(len(table)) for table in tables], np.zeros((2, WORDS))
    return tables, [(table[:, 0] + EPOCHS * table[:, 1]) ** -0.5 for table in tables], [tables[k][:, 2] for k in (0, 1)]


def train(worker, ids, rate=0.1, seed=1):
    result = worker.train(ids, 0, len(ids), seed, rate, rate, EPOCHS)
    worker.flush()
    return result


@pytest.mark.parametrize(("hot", "per_row"), [(0, False), (5, False), (5, True)])
@pytest.mark.parametrize(("negative", "hs"), [(2, False), (0, True), (7, True)])
@pytest.mark.parametrize("cbow", [False, True])
def test_a_span_matches_the_reference(isa, cbow, negative, hs, hot, per_row):
    weights, ids = new_weights(), encode(LINES)
    tables, scales, decays = row_rates(per_row)
    inputs, outputs, nodes = expected = [matrix.astype(float) for matrix in weights]
    rates = iter(np.linspace(0.2, 0.1, len(ids), endpoint=False))
    expected_loss = 0
    for line in LINES:
        for pos, word in enumerate(line):
            contexts = line[max(pos - 1, 0) : pos] + line[pos + 1 : pos + 2]
            drawn = [] if word == 3 else [3] * negative
            path = TREE.nodes[TREE.starts[word] : TREE.starts[word + 1]].tolist()
            objectives = [(outputs, [word, *drawn], [1] + [0] * len(drawn), scales[1])] * (negative > 0)
            objectives += [(nodes, path, [int(TREE.codes[word]) >> k & 1 for k in range(len(path))], scales[2])] * hs
            rate = next(rates)
            if contexts:
                for side in range(1 + (negative > 0)):
                    expected[side][word] *= 1 - rate * scales[side][word] * decays[side][word]
                expected_loss += reference.step(cbow, inputs, contexts, objectives, rate, scales[0])
        next(rates)

    worker = new_worker(weights, isa, hot, rates=tables, cbow=cbow, negative=negative, tree=TREE if hs else None)
    loss, predictions = worker.train(ids, 0, len(ids), 1, 0.2, 0.1, EPOCHS)
    worker.flush()

    assert predictions == (15 if cbow else 24)
    assert loss == pytest.approx(expected_loss, rel=2e-4)
    for found, wanted in zip(weights, expected, strict=True):
        np.testing.assert_allclose(found, wanted, atol=5e-5)


@pytest.mark.parametrize("cbow", [False, True])
def test_a_contrastive_step_follows_the_gradient_of_the_nce_loss(isa, cbow):
    weights, rate, offsets = new_weights(), 1e-3, np.log(2 * np.linspace(0.1, 0.3, WORDS))
    weights[0][:, DIM - 1] = 1
    inputs, outputs = (matrix[:, : DIM - 1].astype(float) for matrix in weights[:2])
    biases = weights[1][:, DIM - 1] + offsets

    def loss():
        """Word 3 is also its own noise."""
        odds = [inputs[context] @ outputs.T + biases - offsets for context in (5, 3)]
        return sum(
            np.logaddexp(0, -own[word]) + 2 * np.logaddexp(0, own[3]) for own, word in zip(odds, (3, 5), strict=True)
        )

    found, _ = train(new_worker(weights, isa, cbow=cbow, tree=None, contrastive=True), encode([[3, 5]]), rate)
    assert found == pytest.approx(loss(), rel=5e-3) and (weights[0][:, DIM - 1] == 1).all()
    after = weights[0][:, : DIM - 1], weights[1][:, : DIM - 1], weights[1][:, DIM - 1] + offsets
    for before, moved in zip((inputs, outputs, biases), after, strict=True):
        np.testing.assert_allclose((before - moved) / rate, central_differences(loss, before), atol=0.01)


@pytest.mark.parametrize(("window", "negative", "per_row"), [(2, 1, False), (5, 5, False), (5, 5, True), (9, 12, True)])
@pytest.mark.parametrize("length", range(2, 9))
def test_a_short_line_matches_the_reference(isa, length, window, negative, per_row):
    line = [5, 3, 9, 0, 11, 7, 2, 1][: min(length, window + 3)]
    weights = new_weights()
    expected = [matrix.astype(float) for matrix in weights]
    tables, scales, decays = row_rates(per_row)
    expected_loss = reference.short_line_step(*expected[:2], line, window, negative, 3, 0.02, scales, decays)
    worker = new_worker(weights, isa, 5, rates=tables, window=window, fixed_window=True, negative=negative, tree=None)
    loss, predictions = train(worker, encode([line]), 0.02)
    assert predictions == sum(0 < abs(i - j) <= window for i in range(len(line)) for j in range(len(line)))
    assert loss == pytest.approx(expected_loss, rel=2e-4)
    np.testing.assert_allclose(weights[:2], expected[:2], atol=5e-5)


def test_weighted_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    inputs, outputs, weights = random.normal(size=(3, 4)), random.normal(size=(5, 4)), random.random((3, 5))
    arguments = inputs, outputs, np.arange(5) < 2, weights
    for matrix, gradient in zip(arguments, reference.logistic_gradients(*arguments), strict=False):
        np.testing.assert_allclose(
            gradient, central_differences(lambda: reference.logistic_loss(*arguments), matrix), atol=1e-6
        )


@pytest.mark.parametrize("shared_contexts", [0, 1, 3])
def test_short_lines_take_the_same_expected_step(shared_contexts):
    """Against the walk by positions, which is what hierarchical softmax beside the negatives leads to."""
    random, noise = np.random.default_rng(0), AliasTable(np.arange(WORDS) + 1.0)
    ids = encode([random.integers(WORDS, size=length) for length in random.integers(1, 12, 40_000)])
    steps = []
    for changes in ({"tree": None, "shared_contexts": shared_contexts}, {}):
        weights = [padded_zeros(rows, DIM) for rows in (WORDS, WORDS, WORDS - 1)]
        weights[0][:, :WORDS] = np.eye(WORDS)
        train(new_worker(weights, window=4, negative=5, noise=noise, **changes), ids, rate=1e-8)
        steps.append(weights[1] * 1e8)
    np.testing.assert_allclose(*steps, atol=0.04 * abs(steps[1]).max())


@pytest.mark.parametrize("uses", [2, 5])
def test_reused_negatives_take_the_same_expected_step(uses):
    random, noise = np.random.default_rng(0), AliasTable(np.arange(WORDS) + 1.0)
    ids, steps = encode([random.integers(WORDS, size=400_000)]), []
    for given in (1, uses):
        weights = [padded_zeros(rows, DIM) for rows in (WORDS, WORDS, WORDS - 1)]
        weights[0][:, :WORDS] = np.eye(WORDS)
        train(new_worker(weights, cbow=True, tree=None, negative=5, noise=noise, negative_uses=given), ids, rate=1e-8)
        steps.append(weights[1] * 1e8)
    assert not np.array_equal(*steps)
    np.testing.assert_allclose(*steps, atol=0.04 * abs(steps[0]).max())


@pytest.mark.parametrize("changes", [{}, {"cbow": True}, {"tree": None}, {"shared_contexts": 1}])
def test_frozen_rows_stay(isa, changes):
    weights, frozen = new_weights(), (np.arange(WORDS) % 2).astype(np.uint8)
    train(new_worker(weights, isa, 5, window=3, frozen=frozen, **changes), encode([*LINES, [7, 7]]))
    assert (weights[0] == new_weights()[0]).all(axis=1).tolist() == frozen.tolist()


def test_a_fixed_window_is_always_whole():
    ids = np.arange(1000, dtype=np.uint32) % WORDS
    assert train(new_worker(new_weights(), window=4, fixed_window=True), ids, rate=0)[1] == 8 * 1000 - 20


@pytest.mark.parametrize("cbow", [False, True])
def test_neon_span_matches_the_baseline(emulated_neon, cbow):
    ids, keep, noise = encode(LINES * 5), KEEP_ALL // 4 * 3, AliasTable(np.arange(WORDS) + 1.0)
    expected, found = new_weights(), new_weights()
    expected_loss, _ = train(new_worker(expected, hot=5, cbow=cbow, window=4, keep=keep, noise=noise), ids)
    numbers = [cbow, DIM, found[0].shape[1], 4, 2, 5, 0.1]
    tables = ids, keep, noise.entries, TREE.starts, TREE.codes, TREE.nodes
    assert emulated_neon("word2vec_train", numbers, *found, *tables) == pytest.approx(expected_loss, rel=1e-4)
    for matrix, wanted in zip(found, expected, strict=True):
        np.testing.assert_allclose(matrix, wanted, atol=1e-4)


@pytest.mark.parametrize("changes", [{}, {"window": 3, "fixed_window": True, "tree": None}])
@pytest.mark.parametrize("span", [1, 2, 7, 100])
def test_cutting_into_spans_loses_no_pair(span, changes):
    ids, keep = encode(LINES * 30), KEEP_ALL // 2
    worker = new_worker(new_weights(), keep=keep, **changes)
    cuts = [*range(0, len(ids), span), len(ids)]
    assert sum(worker.train(ids, start, stop, 1, 0, 0)[1] for start, stop in pairwise(cuts)) == train(worker, ids)[1]


@pytest.mark.parametrize("window", [1, 5, 40])
def test_the_radius_is_uniform_up_to_the_window(window):
    ids = np.arange(20_000, dtype=np.uint32) % WORDS
    _, predictions = train(new_worker(new_weights(), window=window, tree=None), ids, rate=0)
    assert predictions / len(ids) == pytest.approx(window + 1, rel=0.02)


def test_subsampling_keeps_the_given_share_and_differs_by_seed():
    ids, worker = np.zeros(40_000, np.uint32), new_worker(new_weights(), cbow=True, keep=KEEP_ALL // 4)
    kept = [train(worker, ids, 0, seed)[1] for seed in (1, 2)]
    assert kept == pytest.approx([10_000] * 2, rel=0.03)
    assert kept[0] != kept[1]


def test_negatives_follow_their_weights():
    shares = np.array([0, 5, 1, 0, 9, 2, 2, 30, 1, 4, 3, 7], float)
    weights = [padded_zeros(rows, DIM) for rows in (WORDS, WORDS, WORDS - 1)]
    weights[0][0, 0] = 1
    worker = new_worker(weights, cbow=True, negative=5, noise=AliasTable(shares), tree=None)
    train(worker, np.zeros(20_000, np.uint32), rate=1e-7)
    # Scores stay near zero, so every draw takes the same small step.
    draws = -weights[1][1:, 0]
    np.testing.assert_allclose(draws / draws.sum(), shares[1:] / shares.sum(), atol=0.004)


def test_two_workers_merge_their_changes(isa):
    base, ids = new_weights(), [encode([[0, 1, 2]]), encode([[2, 1, 5, 0]])]
    alone = [new_weights(), new_weights()]
    shared = new_weights()
    workers = [new_worker(shared, isa, WORDS - 1, interval=1000) for _ in ids]
    for worker, weights, some in zip(workers, alone, ids, strict=True):
        worker.train(some, 0, len(some), 1, 0.1, 0.1)
        train(new_worker(weights, isa), some)
    np.testing.assert_array_equal(shared[0], base[0])
    for worker in workers:
        worker.flush()
    for found, start, first, second in zip(shared, base, *alone, strict=True):
        wanted = list(map(reference.merged_row, start, second - start, first - start))
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_a_change_reaches_the_shared_rows_without_a_flush(isa):
    weights, ids = new_weights(), encode([[0, 1, 2] * 10])
    new_worker(weights, isa, WORDS - 1).train(ids, 0, len(ids), 1, 0.1, 0.1)
    assert (weights[0] != new_weights()[0]).any(axis=1).nonzero()[0].tolist() == [0, 1, 2]


def test_many_cores_at_once_do_not_diverge():
    """Taking turns every two words, workers see each other as they would on 64 real cores."""
    ids = np.random.default_rng(0).integers(WORDS, size=30_000).astype(np.uint32)

    def mean_loss(cores):
        weights = new_weights()
        workers = [new_worker(weights, hot=WORDS - 1, interval=8, window=5, negative=0) for _ in range(cores)]
        tallies = [workers[pos // 2 % cores].train(ids, pos, pos + 2, 1, 0.05, 0.05) for pos in range(0, len(ids), 2)]
        loss, predictions = np.sum(tallies[len(tallies) // 2 :], axis=0)
        return loss / predictions

    assert mean_loss(64) < 1.25 * mean_loss(1)


def test_ids_outside_the_vocabulary_never_reach_c():
    with pytest.raises(ValueError, match="outside the vocabulary"):
        new_worker(new_weights()).train(encode([[0, 1, WORDS]]), 0, 1, 1, 0.1, 0.1)
