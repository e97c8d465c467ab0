import numpy as np
import pytest

from fastvec._native import feedforward as dense
from fastvec._runtime.arrays import aligned_zeros
from fastvec.nn.feedforward import Architecture, FeedForward
from fastvec.nn.parameters import Parameters
from tests.reference import feedforward as reference
from tests.reference.gradients import central_differences

SLOTS, ROWS = ["word", "tag", "word", "vector"], {"word": 200, "tag": 5}
RATE, CLIP, L2, EPSILON = 0.1, 0.05, 0.01, 1e-3
# Embedding size, hidden layers, classes and batch: around the vector widths and the edges of the register tiles.
SHAPES = [(1, (1,), 2, 1), (7, (9,), 3, 5), (16, (17, 8), 17, 13), (50, (200,), 75, 300), (33, (352, 96, 40), 9, 31)]


class Case:
    def __init__(self, activation, dim, hidden, classes, batch):
        random = np.random.default_rng(dim)
        fixed = Parameters({"table.vector": random.normal(0, 0.3, (9, 5)).astype(np.float32)})
        design = Architecture({"word": dim, "tag": 3}, hidden, activation)
        self.network = FeedForward.untrained(design, SLOTS, ROWS, classes, random, fixed)
        for layer in range(len(hidden)):
            self.network.parameters[f"bias{layer}"][:] = random.uniform(0.1, 0.5, hidden[layer])
        self.trained = {name: matrix.astype(float) for name, matrix in self.network.parameters.matrices().items()}
        self.weights = self.trained | {"table.vector": fixed["table.vector"].astype(float)}
        self.ids = random.integers([200, 5, 4, 9], size=(batch, 4)).astype(np.uint32)
        self.marks = random.choice(np.uint8([0, 1, 1, 2]), (batch, classes))
        self.marks[:, :2] = random.permuted(np.tile([1, 2], (batch, 1)), axis=1)
        # A pool no longer than the least allowed gives every row the same mask.
        self.masks = [np.float32(np.arange(dense.MAX_WIDTH) % step != 1) * 1.25 for step in (4, 5)]
        self.arguments = self.weights, SLOTS, activation, self.ids, self.marks, *self.masks

    def learner(self, batch):
        sums = aligned_zeros(len(self.network.parameters.flat)) + np.float32(EPSILON)
        return dense.FeedForwardLearner(self.network.native, aligned_zeros, batch, sums, RATE, CLIP, L2, *self.masks)

    def assert_flat_equals(self, flat, expected, tolerance):
        wanted = Parameters({name: expected[name] for name in self.trained}).flat
        np.testing.assert_allclose(flat, wanted, atol=tolerance * np.abs(wanted).max())
        assert not flat[Parameters({name: np.ones_like(expected[name]) for name in self.trained}).flat == 0].any()

    def weights_after(self, batch):
        sums = dict.fromkeys(self.trained, EPSILON)
        for start in range(0, len(self.ids), batch):
            rows = slice(start, start + batch)
            gradient = reference.gradients(*self.arguments[:3], self.ids[rows], self.marks[rows], *self.masks)
            reference.adagrad(self.trained, sums, gradient, RATE, CLIP, L2)
        return self.trained

    def scores(self):
        return reference.forward(*self.arguments[:4])[1][-1]


@pytest.fixture(params=["relu", "cube"])
def activation(request):
    return request.param


@pytest.fixture
def case_of(isa, activation, monkeypatch):
    monkeypatch.setenv("FASTVEC_ISA", isa)
    return lambda *shape: Case(activation, *shape)


def test_reference_gradients_match_finite_differences(activation):
    case = Case(activation, 2, (5, 4), 4, 6)
    for name, gradient in reference.gradients(*case.arguments).items():
        estimate = central_differences(lambda: reference.loss(*case.arguments), case.weights[name])
        np.testing.assert_allclose(gradient, estimate, 1e-5, 1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_gradient_matches_the_reference(case_of, shape):
    case, batch = case_of(*shape), shape[-1]
    learner = case.learner(batch + 2)
    loss = learner.train(case.ids, case.marks, np.arange(batch, dtype=np.uint32)[::-1].copy(), 1, update=False)
    assert loss / batch == pytest.approx(reference.loss(*case.arguments), 1e-4)
    case.assert_flat_equals(learner.gradient, reference.gradients(*case.arguments), 1e-4)


def test_adagrad_steps_match_the_reference(case_of):
    case = case_of(7, (20,), 5, 23)
    case.learner(8).train(case.ids, case.marks, np.arange(23, dtype=np.uint32), 1)
    case.assert_flat_equals(case.network.parameters.flat, case.weights_after(8), 1e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("precomputed_ids", [0, 3, 1000])
def test_the_precomputed_table_equals_the_plain_product(case_of, shape, precomputed_ids):
    case = case_of(*shape)
    np.testing.assert_allclose(case.network.scorer(precomputed_ids).score(case.ids), case.scores(), 1e-3, 1e-5)


def test_neon_matches_the_reference(emulated_neon, activation):
    case = Case(activation, 7, (70,), 5, 23)
    parameters, scores = case.network.parameters, np.zeros((23, 16), np.float32)
    places = [parameters.offsets[name] for name in ("weights0", "bias0", "weights1", "table.tag")]
    slots = [[parameters.offsets.get(f"table.{name}", -1), case.weights[f"table.{name}"].shape[1]] for name in SLOTS]
    numbers = [activation == "cube", 70, 5, 8, RATE, CLIP, L2, EPSILON, *places]
    tables = parameters.flat, case.network.fixed.flat, np.int32(slots)
    emulated_neon("feedforward", numbers, *tables, case.ids, case.marks, *case.masks, scores)
    np.testing.assert_allclose(scores[:, :5], case.scores(), 1e-3, 1e-5)
    case.assert_flat_equals(parameters.flat, case.weights_after(8), 1e-3)


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_non_finite_weight_reaches_the_loss(case_of, poison):
    case = case_of(7, (9,), 3, 5)
    case.network.parameters["bias0"][0, 0] = poison
    assert not np.isfinite(case.learner(5).train(case.ids, case.marks, np.arange(5, dtype=np.uint32), 1))


def test_bad_examples_never_reach_c():
    case = Case("relu", 7, (9,), 3, 5)
    order = np.arange(5, dtype=np.uint32)
    for examples in [
        (case.ids + 5, case.marks, order),
        (case.ids, case.marks % 2, order),
        (case.ids, case.marks, order + 1),
    ]:
        with pytest.raises(ValueError, match="outside its table"):
            case.learner(5).train(*examples, 1)
