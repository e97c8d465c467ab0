import json
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec.evaluation.ranking import filtered_ranks, ranking_scores
from fastvec.tasks.kb.batches import BatchSampler
from tests.conftest import STORED


def families(count):
    """Each family has two parents and a child. The test triples follow from those in training."""
    train, held_out = [], []
    for number in range(count):
        mother, father, child = (f"{role}{number}" for role in "mfc")
        train += [(mother, "married", father), (mother, "parent_of", child)]
        (train if number % 4 else held_out).extend([(father, "married", mother), (father, "parent_of", child)])
    return train, held_out[: len(held_out) // 2], held_out[len(held_out) // 2 :]


TRAIN, DEV, TEST = families(80)


def lines(triples, separator="\t"):
    return "".join(separator.join(triple) + "\n" for triple in triples)


@pytest.fixture(scope="module")
def model():
    return fastvec.KnowledgeBase(threads=1, epochs=30).fit(TRAIN, [*DEV, ("guest", "married", "m0")], progress=False)


def test_known_answers_are_left_out_and_ties_share_their_rank():
    scores = np.float32([[5, 4, 3, 2], [5, 4, 3, 2], [1, 1, 1, 1], [1, 1, 1, 1], [1, np.nan, 1, 1]])
    assert filtered_ranks(scores, [2, 2, 0, 3, 1], [[2], [0, 2, 3], [], [0], []]) == [3, 2, 2.5, 2, 4]
    wanted = {"mrr": 100 * (1 + 1 / 1.5 + 1 / 10 + 1 / 11) / 4, "hits_at_1": 25, "hits_at_3": 50, "hits_at_10": 75}
    assert ranking_scores(np.array([1, 1.5, 10, 11])) == pytest.approx(wanted)


def test_the_ranks_are_those_of_scoring_every_triple_alone(model):
    test = [*TEST[:4], ("m1", "parent_of", "c2"), ("novel", "married", "f3"), ("m5", "married", "m5")]
    known = {*TRAIN, *DEV, ("guest", "married", "m0"), *test}
    entities = {name for triple in known for name in triple[::2]}
    ranks = []
    for triple in test:
        for side in (0, 2):
            rivals = [(*triple[:side], name, *triple[side + 1 :]) for name in entities]
            rivals = [triple, *(each for each in rivals if each not in known)]
            scores = np.where([head == tail for head, _, tail in rivals], -np.inf, model.score(rivals))
            ranks.append(1 + np.sum(scores[1:] > scores[0]) + np.sum(scores[1:] == scores[0]) / 2)
    found, wanted = model.evaluate(test), ranking_scores(np.array(ranks))
    assert {name: found[name] for name in wanted} == pytest.approx(wanted)
    assert (found["candidates"], found["known_triples"]) == (len(entities), len(known))


def test_held_out_facts_are_ranked_first_and_judged_true(model):
    scores = model.evaluate(TEST)
    assert scores["mrr"] > 85 and scores["hits_at_10"] == 100 and "accuracy" not in scores
    assert np.mean(model.predict(TEST)) > 0.7
    assert np.mean(model.predict([(head, relation, tail[0] + "1") for head, relation, tail in TEST])) < 0.15


def test_the_commands_take_true_triples_alone_as_csv(cli, file):
    train, dev, test = (file(lines(part, ","), f"{number}.csv") for number, part in enumerate([TRAIN, DEV, TEST]))
    assert "dev mrr" in cli("kb", "train", train, "--dev", dev, "-o", "m", "--epochs", 3, "--threads", 1).err
    scores = json.loads(cli("kb", "evaluate", "m", test, "--json").out)
    assert scores == fastvec.KnowledgeBase(epochs=3, threads=1).fit(TRAIN, DEV, progress=False).evaluate(TEST)
    assert "mrr of parent_of" in cli("kb", "evaluate", "m", test).out


def test_true_labels_give_both_kinds_of_score(model):
    assert {"mrr", "accuracy"} <= model.evaluate([(*triple, 1) for triple in TEST]).keys()
    with pytest.raises(fastvec.InputError, match="triple 2: expected the label"):
        model.evaluate([(*TEST[0], -1), TEST[1]])


def test_a_string_is_text_and_a_path_is_a_file(model, file):
    path = file(lines(TEST))
    wanted = model.predict(TEST)
    for given in (Path(path), lines(TEST), lines(TEST).splitlines(), list(map(list, TEST))):
        assert model.predict(given) == wanted
    assert model.evaluate(str(path)) == model.evaluate([path]) == model.evaluate(TEST)
    with pytest.raises(fastvec.InputError, match="pass a Path"):
        model.predict(str(path))


def test_columns_in_the_wrong_order_are_an_error(cli, model, file):
    chain = file("".join(f"e{number}\te{number + 1}\tnext\n" for number in range(60)))
    assert cli("kb", "train", chain, "-o", "m").failed_with("corpus", "seem to be head, tail, relation")
    with pytest.raises(fastvec.InputError, match=r"line 1.*order head, relation, tail"):
        model.evaluate(file("m1\tf1\tmarried\n"))


def test_a_header_that_lacks_a_column_is_not_learnt_as_a_triple(cli, file):
    given = file("head,relation,label\nann,knows,1\nbob,knows,1\n")
    assert cli("kb", "train", given, "-o", "m").failed_with("line 1", "no tail column")


def test_a_model_without_its_facts_says_that_it_cannot_filter_them():
    with pytest.warns(UserWarning, match="holds no training triples"):
        assert fastvec.load(STORED / "kb-v2.safetensors").evaluate([("oak", "_after", "trout")])["known_triples"] == 1


def test_a_stored_model_keeps_its_facts_and_ranks():
    scores = fastvec.load(STORED / "kb-facts-v3.safetensors").evaluate(families(16)[2])
    assert (scores["candidates"], scores["known_triples"]) == (49, 65)
    assert scores["mrr"] == pytest.approx(84.38, abs=0.01)


def test_batches_hold_every_fact_once_and_correct_for_the_sampling():
    random = np.random.default_rng(0)
    facts = random.integers([40, 2, 3], size=(400, 3)).astype(np.uint32)
    sampler, totals, count = BatchSampler(facts, 50, 8, 20), np.zeros(50), 0
    for _ in range(20):
        batches = sampler(random.permutation(facts), random)
        sizes = np.diff(batches.fact_starts)
        pairs = batches.candidates[batches.pairs + np.repeat(batches.candidate_starts[:-1], sizes)[:, None]]
        found = np.insert(pairs, 1, np.repeat(batches.relations, sizes), axis=1)
        assert sorted(found.tolist()) == sorted(facts.tolist()) and sizes.max() == 8
        totals += np.bincount(batches.candidates, np.exp(batches.corrections), 50)
        count += len(sizes)
    # So weighted, every entity counts once in a batch, however common it is.
    np.testing.assert_allclose(totals / count, 1, atol=0.15)
