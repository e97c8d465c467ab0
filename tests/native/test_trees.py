import numpy as np
import pytest

from fastvec._native import feedforward as dense
from fastvec._native import trees
from fastvec._runtime.arrays import aligned_zeros
from fastvec.nn.parameters import Parameters
from fastvec.nn.trees import TreeArchitecture, TreeNetwork, Trees
from tests.reference.gradients import central_differences
from tests.reference.trees import Pass

COMPOSERS = ["rnn", "rntn", "mvrnn", "conv", "binary-lstm", "child-sum-lstm", "mean"]
LAYERS, TABLES, EPSILON = (0.1, 0.05, 0.01), (0.3, 0.05, 0.02), 1e-3  # rate, clip and L2
WORDS = 11
# Dimension, and the words of each tree: around the vector widths, with no inner node, and past a block of the tensor.
SHAPES = [(1, [3, 2]), (4, [1, 1]), (8, [4, 1]), (9, [2, 7, 1, 5]), (25, [6, 9]), (17, [2] * 50)]


def random_parents(size, binary, random):
    """Each node's parent, or -1. In a dependency tree the words are in no order."""
    if not binary:
        order = random.permutation(size)
        return [-1 if place == 0 else order[random.integers(place)] for place in np.argsort(order)]
    parents, waiting = [], []
    for word in range(size):
        waiting.append(len(parents))
        parents.append(-1)
        while len(waiting) > 1 and (word == size - 1 or random.random() < 0.5):
            parents[waiting.pop()] = parents[waiting.pop()] = len(parents)
            waiting.append(len(parents))
            parents.append(-1)
    return parents


class Case:
    def __init__(self, composer, dim, sizes):
        random, binary = np.random.default_rng(dim), COMPOSERS.index(composer) < 5
        design = TreeArchitecture(
            composer, dim, dim + 3 * ("lstm" in composer or composer == "conv"), 0 if binary else 19
        )
        words = random.normal(0, 0.5, (WORDS, design.word_dim)).astype(np.float32)
        self.network = TreeNetwork.untrained(design, words, random, frozen=composer == "mean")
        for matrix in self.network.parameters.matrices().values():
            matrix += random.normal(0, 0.3 / dim**0.5, matrix.shape)
        self.trained = {name: matrix.astype(float) for name, matrix in self.network.parameters.matrices().items()}
        self.weights = {"table.words": words.astype(float)} | self.trained

        each = [np.array(random_parents(size, binary, random)) for size in sizes]
        starts = np.cumsum([0, *map(len, each)])
        parents = np.concatenate([np.where(own < 0, -1, own + start) for own, start in zip(each, starts, strict=False)])
        self.children = [np.flatnonzero(parents == node).tolist() for node in range(len(parents))]
        self.roots, self.order = np.flatnonzero(parents < 0), np.arange(len(sizes), dtype=np.uint32)
        forest = trees.Forest(starts, parents.astype(np.uint32), binary)
        self.data = Trees(forest, random.integers(WORDS - 1, size=len(parents), dtype=np.uint32))
        self.targets = np.float32([random.choice([0, 1, 2.3, 3.9, 4], len(parents)), random.random(len(parents))])
        # A pool no longer than the least allowed gives every row the same mask.
        self.masks = [np.float32(np.arange(dense.MAX_WIDTH) % step != 1) * 1.25 for step in (4, 5)]

    def reference(self, masked=True):
        masks = self.masks if masked else ()
        return Pass(self.network.design.composer, self.weights, self.children, self.data.words, *masks)

    def learner(self):
        sums = aligned_zeros(len(self.network.parameters.flat)) + np.float32(EPSILON)
        return trees.TreeLearner(self.network.native, aligned_zeros, sums, LAYERS, TABLES, *self.masks)

    def assert_flat_equals(self, flat, expected, tolerance):
        wanted = Parameters({name: expected[name] for name in self.trained}).flat
        np.testing.assert_allclose(flat, wanted, atol=tolerance * np.abs(wanted).max())
        assert not flat[Parameters({name: np.ones_like(expected[name]) for name in self.trained}).flat == 0].any()

    def weights_after(self, batch):
        """In a table, only the rows of the batch's words move."""
        sums = dict.fromkeys(self.trained, EPSILON)
        for roots in np.split(self.roots, range(batch, len(self.roots), batch)):
            reference = self.reference()
            gradients = reference.gradients(roots, *self.targets)
            binary = not self.network.design.hidden
            met = [self.data.words[node] for node in reference.states if not (binary and self.children[node])]
            for name, matrix in self.trained.items():
                rate, clip, l2 = TABLES if name.startswith("table.") else LAYERS
                slope = gradients[name].clip(-clip, clip) + l2 * matrix
                if name.startswith("table."):
                    slope *= np.repeat(np.isin(np.arange(WORDS), met), len(matrix) // WORDS)[:, None]
                sums[name] = sums[name] + slope**2
                matrix -= rate * slope / np.sqrt(sums[name])
        return self.trained

    def probabilities(self):
        return np.exp([logs.array for logs in self.reference(masked=False).log_probabilities(self.roots).values()])


@pytest.fixture(params=COMPOSERS)
def composer(request):
    return request.param


@pytest.fixture
def case_of(isa, composer, monkeypatch):
    monkeypatch.setenv("FASTVEC_ISA", isa)
    return lambda *shape: Case(composer, *shape)


def test_reference_gradients_match_finite_differences(composer):
    case = Case(composer, 2, [4, 2])
    examples = case.roots, *case.targets
    for name, gradient in case.reference().gradients(*examples).items():
        estimate = central_differences(lambda: case.reference().loss(*examples).array, case.weights[name])
        np.testing.assert_allclose(gradient, estimate, 1e-5, 1e-9)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_gradient_matches_the_reference(case_of, shape):
    case, batch = case_of(*shape), len(shape[1])
    learner = case.learner()
    loss = learner.train(*case.data, *case.targets, case.order, batch, 1, update=False)
    examples = batch / (2 if case.network.design.hidden else 1)
    assert loss / examples == pytest.approx(case.reference().loss(case.roots, *case.targets).array, 1e-4)
    case.assert_flat_equals(learner.gradient, case.reference().gradients(case.roots, *case.targets), 2e-4)


def test_adagrad_steps_match_the_reference(case_of):
    case = case_of(7, [6, 3, 1, 1, 2, 8, 4, 1])
    case.learner().train(*case.data, *case.targets, case.order, 2, 1)
    case.assert_flat_equals(case.network.parameters.flat, case.weights_after(2), 2e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_predictions_match_the_reference(case_of, shape):
    case = case_of(*shape)
    probabilities, roots = case.network.predict(case.data, 1)
    np.testing.assert_allclose(probabilities, case.probabilities(), atol=1e-4)
    np.testing.assert_allclose(
        roots, [case.reference(masked=False).run(root)[0].array for root in case.roots], atol=1e-4
    )


def test_neon_matches_the_reference(emulated_neon, composer):
    case = Case(composer, 7, [6, 3, 1, 5])
    design, parameters, forest = case.network.design, case.network.parameters, case.data.forest
    layers = ["from_word", "from_children", "from_child", "compare", "classify"]
    names = [
        "table.words",
        "compose",
        "mixers",
        "table.matrices",
        *(each + end for each in layers for end in ("", ".bias")),
    ]
    offsets = np.int64([parameters.offsets.get(name, -1) for name in names])
    numbers = [COMPOSERS.index(composer), design.dim, design.word_dim, design.hidden, EPSILON, *LAYERS, *TABLES]
    wanted = case.probabilities()
    found, table = np.zeros_like(wanted, np.float32), (case.network.fixed or parameters).padded("table.words").copy()
    data = forest.starts.copy(), forest.parents.copy(), case.data.words, *case.targets
    emulated_neon("trees", numbers, parameters.flat, table, offsets, *data, *case.masks, found)
    np.testing.assert_allclose(found, wanted, atol=1e-4)
    case.assert_flat_equals(parameters.flat, case.weights_after(4), 2e-3)


@pytest.mark.parametrize(
    ("starts", "parents", "binary"),
    [
        ([0, 2], [1, 0], False),
        ([0, 3], [-1, 2, 1], False),
        ([0, 2], [-1, -1], False),
        ([0, 1, 3], [-1, 0, -1], False),
        ([0, 2], [1, -1], True),
        ([0, 4], [3, 3, 3, -1], True),
        ([0, 0, 1], [-1], False),
        ([0, 2], [-1], False),
    ],
)
def test_only_trees_make_a_forest(starts, parents, binary):
    with pytest.raises(ValueError):
        trees.Forest(starts, np.array(parents).astype(np.uint32), binary)


def test_bad_examples_never_reach_c():
    case = Case("rntn", 3, [2, 3])
    (forest, words), (classes, weights) = case.data, case.targets
    for examples in [
        (forest, words + WORDS, classes, weights, case.order),
        (forest, words, classes + 5, weights, case.order),
        (forest, words, classes * np.nan, weights, case.order),
        (forest, words, classes, weights, case.order + 1),
        (trees.Forest(forest.starts, forest.parents, False), words, classes, weights, case.order),
    ]:
        with pytest.raises(ValueError):
            case.learner().train(*examples, 2, 1)
