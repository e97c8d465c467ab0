import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec._native import transitions as structure
from fastvec._native.feedforward import FIRST_ID, RIGHT
from fastvec.nn.feedforward import Architecture, FeedForward
from fastvec.tasks.parser import projective
from fastvec.tasks.parser.presets import PARSERS
from fastvec.tasks.parser.stage import Stage, columns_of, features
from fastvec.tasks.parser.transition_parser import TransitionParser
from fastvec.tasks.token_table import TokenIds
from tests.reference import transitions as reference

LABELS, LONGEST = 3, 12
POSITIONS = sorted({feature.split(":")[0] for recipe in PARSERS.values() for feature in recipe.features})
FEATURES = features(" ".join(POSITIONS), "word label") + features("s0 b0", "lefts rights") + ["s1:distance"]


@st.composite
def trees(draw, longest=LONGEST):
    """Any tree, as heads from 1."""
    order = draw(st.permutations(range(1, draw(st.integers(1, longest)) + 1)))
    heads = {word: order[draw(st.integers(0, place - 1))] if place else 0 for place, word in enumerate(order)}
    return [heads[word] for word in sorted(heads)]


def attacher(hybrid, seed=0):
    rows = dict.fromkeys(columns_of(FEATURES), FIRST_ID + LONGEST)
    design = Architecture(dict.fromkeys(rows, 4), (16,), bound=0.5)
    network = FeedForward.untrained(design, columns_of(FEATURES), rows, 2 * LABELS + 1, np.random.default_rng(seed))
    return TransitionParser(["root", "a", "b"], hybrid, Stage(FEATURES, network))


def numbered_words(length):
    return TokenIds(np.arange(length, dtype=np.uint32)[:, None] + FIRST_ID, np.array([0, length]), ["word"])


def examples(model, heads, scorer=None):
    length = len(heads)
    arcs = np.uint32([[(head - 1) % (length + 1) for head in heads], [head and 1 + head % 2 for head in heads]])
    words = numbered_words(length)
    return arcs.tolist(), *model._transitions(words).examples(words.ids, words.starts, arcs, scorer, 1, length)


def expected_features(state):
    ids = []
    for position, column in (feature.split(":") for feature in FEATURES):
        word, label = reference.find(state, position)
        if column == "label":
            ids.append(0 if label is None else FIRST_ID + label)
        elif word in (None, state.length):
            ids.append(int(word is not None))
        elif column == "word":
            ids.append(FIRST_ID + word)
        else:
            children = [child > word for head, child, _ in state.arcs if head == word]
            number = state.front - word if column == "distance" else children.count(column == "rights")
            ids.append(FIRST_ID + min(number, 6) + (number >= 8) + (number >= 11))
    return ids


@given(trees(), st.booleans())
def test_the_oracle_rebuilds_any_projective_tree(heads, hybrid):
    (gold_heads, gold_labels), ids, marks = examples(attacher(hybrid), projective.lift(heads))
    state = reference.State(len(heads))
    for row, marked in zip(ids, marks, strict=True):
        after = reference.successors(state, hybrid, LABELS)
        assert row.tolist() == expected_features(state)
        assert set(np.flatnonzero(marked)) == set(after)
        state = after[np.flatnonzero(marked == RIGHT)[-1]]
    assert state.arcs == set(zip(gold_heads, range(len(heads)), gold_labels, strict=True))


@given(trees(7), st.integers(0, 9))
def test_the_dynamic_oracle_loses_fewest_arcs_from_any_state(heads, seed):
    model = attacher(True, seed)
    (gold, _), ids, marks = examples(model, projective.lift(heads), model.stage.scorer)
    state = reference.State(len(heads))
    for step, marked in enumerate(marks[:-1]):
        after = reference.successors(state, True, LABELS)
        reach = {move: reference.most_gold_arcs(reference.fresh(state, to), tuple(gold)) for move, to in after.items()}
        kinds = [
            {(move + LABELS - 1) // LABELS for move in moves}
            for moves in (
                np.flatnonzero(marked == RIGHT),
                (move for move in reach if reach[move] == max(reach.values())),
            )
        ]
        assert kinds[0] == kinds[1]
        state = next(to for to in after.values() if expected_features(to) == ids[step + 1].tolist())


def reference_beam(model, length, width):
    beam = [(0, reference.State(length))]
    for _ in range(2 * length):
        offers = []
        for total, state in beam:
            after = reference.successors(state, model.hybrid, LABELS)
            scores = model.stage.scorer.score(np.uint32([expected_features(state)]))[0].astype(float)
            scores -= np.logaddexp.reduce(scores[list(after)])
            best = {(move + LABELS - 1) // LABELS: move for move in sorted(after, key=scores.__getitem__)}
            offers += [(total + scores[move], after[move]) for move in best.values()]
        beam = sorted(offers, key=lambda offer: -offer[0])[:width]
    arcs = sorted(beam[0][1].arcs, key=lambda arc: arc[1])
    return [(head + 1) % (length + 1) for head, _, _ in arcs], [model.labels[label] for *_, label in arcs]


@pytest.mark.parametrize("hybrid", [False, True])
@pytest.mark.parametrize("width", [1, 4])
@pytest.mark.parametrize("length", [1, 2, 5, LONGEST])
def test_parses_match_the_reference(hybrid, width, length):
    model = attacher(hybrid, length)
    assert model.parse(numbered_words(length), width) == [reference_beam(model, length, width)]


@given(trees(20))
def test_lifting_moves_only_crossing_arcs_and_only_upwards(heads):
    lifted = projective.lift(heads)
    assert reference.is_projective(lifted)
    assert (lifted == heads) == reference.is_projective(heads)
    for head, new in zip(heads, lifted, strict=True):
        while head != new:
            assert head
            head = heads[head - 1]


def test_lowering_undoes_a_lift():
    # A hearing is scheduled on the issue today.
    heads, labels = [2, 4, 4, 0, 7, 7, 2, 4], ["det", "nsubj:pass", "aux", "root", "case", "det", "nmod", "obl"]
    lifted = projective.lift(heads)
    marked = projective.marked_labels(heads, lifted, labels)
    assert lifted[6] == 4
    projective.lower(lifted, marked, {})
    assert (lifted, marked) == (heads, labels)


def test_a_window_sees_its_own_sequence_and_earlier_answers():
    random, slots = np.random.default_rng(0), np.int32([[-1, 1], [0, 0], [2, 0]])
    design = Architecture({"word": 4, "answer": 4}, (9,), bound=1)
    scorer = FeedForward.untrained(design, ["answer", "word", "word"], {"word": 9, "answer": 7}, 4, random).scorer()
    ids, starts = np.uint32([[3, 0], [4, 0], [5, 0], [6, 0], [7, 0]]), np.array([0, 3, 3, 5])
    scores = structure.label(scorer, ids, starts, slots, 1)
    first, second, _, fourth, _ = (scores.argmax(axis=1) + FIRST_ID).tolist()
    expected = [[0, 3, 5], [first, 4, 0], [second, 5, 0], [0, 6, 0], [fourth, 7, 0]]
    assert structure.window_features(ids, starts, slots).tolist() == expected
    assert np.array_equal(scores, scorer.score(np.uint32(expected)))


def test_ids_outside_their_tables_never_reach_c():
    with pytest.raises(ValueError, match="outside its table"):
        attacher(True).parse(numbered_words(LONGEST + 1), 1)


def test_lowering_passes_over_a_head_that_has_a_subject():
    heads, labels = [2, 0, 4, 2, 2], ["nsubj\tccomp", "root", "nsubj", "ccomp", "ccomp"]
    projective.lower(heads, labels, {"nsubj": ["nsubj"]})
    assert (heads[0], labels[0]) == (5, "nsubj")
