"""Learning the network from true triples, and choosing its epoch and thresholds."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from fastvec._native.ntn import tensor_features
from fastvec._runtime.arrays import starts_of
from fastvec.errors import InputError
from fastvec.evaluation.ranking import ranking_scores
from fastvec.formats.triples import Triple, are_all_true, words_of
from fastvec.nn.dropout import WordDropout
from fastvec.nn.parameters import Matrix, Parameters
from fastvec.nn.trainer import (
    DevScore,
    Learner,
    Loss,
    Objective,
    Order,
    TrainConfig,
    Training,
    minimize,
    new_optimizer,
    starting_sums,
)
from fastvec.tasks.kb.batches import BatchSampler
from fastvec.tasks.kb.corruption import HEAD, RELATION, TAIL, Corrupter, Ids
from fastvec.tasks.kb.ntn import UNKNOWN_WORD, Encoded, NeuralTensorNetwork, distance_slice
from fastvec.tasks.kb.ranking import Ranking
from fastvec.tasks.kb.thresholds import TRAINING_WEIGHT, Scored, cross_validated_accuracy, fit_thresholds
from fastvec.training.convergence import EarlyStopping
from fastvec.training.resources import require_memory
from fastvec.vectors.pretrained import find_key, initialize_rows
from fastvec.vectors.vectors import Vectors

WORD_DEVIATION = 0.005
PRETRAINED_DEVIATION = 0.2
TENSOR_DEVIATION = 0.02
# The mixers start with this sum and the tensors that much smaller, so that tanh leaves a softmax the range it needs.
SCORE_RANGE = 30
RELATION_RATE = 0.5 / SCORE_RANGE  # as a share of the words' rate
RANKED_TRIPLES = 1000  # of a dev set, after each epoch
ENTITY_DROPOUT = 0.5  # of an entity's own vector, so that its words can stand for it alone
# Without a dev set, this share of the triples is held out of a trial run, if that makes enough.
HELD_OUT_SHARE = 0.1
FEWEST_HELD_OUT, MOST_HELD_OUT = 10, 3000
SAMPLE_TRIPLES = 500  # of each relation's training triples, for its threshold


@dataclass
class NTNTrainer:
    """One network, with the triples that it learns and the options of its `KnowledgeBase`."""

    triples: Sequence[Triple]
    vectors: Vectors | None
    dim: int
    slices: int
    negative: int
    config: TrainConfig
    training: Training

    def __post_init__(self) -> None:
        self.network = self._untrained()
        self.data = self.network.encode(self.triples)
        self.corrupter = Corrupter(self.data.triples, len(self.network.entities), len(self.network.relations))
        self.sample = self._sample_pairs()

    def fit(self, dev: Sequence[Triple]) -> list[float]:
        """Trains the network and sets its thresholds. Returns each epoch's mean loss."""
        network = self.network
        sizes = f"{len(network.entities):,} entities of {len(network.words):,} words"
        self.training.progress.note(f"{len(self.triples):,} triples, {sizes}, {len(network.relations):,} relations")
        network.remember([*self.triples, *(each for each in dev if each.label is None or each.is_true())])
        if not dev:
            return self._fit_without_dev()
        return self._fit_by_ranking(dev) if are_all_true(dev) else self._fit_by_accuracy(dev)

    def _fit_by_ranking(self, dev: Sequence[Triple]) -> list[float]:
        network, random, threads = self.network, self.training.random, self.training.threads
        ranking = Ranking(network, dev)
        chosen = random.permutation(len(dev))[:RANKED_TRIPLES]
        if len(chosen) < len(dev):
            self.training.progress.note(f"each epoch ranks the same {len(chosen):,} of the {len(dev):,} dev triples")
        history = self._train("network", DevScore("mrr", lambda: ranking_scores(ranking.ranks(threads, chosen))["mrr"]))
        # The thresholds need false triples too.
        corrupter = Corrupter(network.facts, len(ranking.entities), len(network.relations))
        corruptions = corrupter.of_right_type(ranking.triples, random)
        usable = ~corrupter.are_facts(corruptions)
        pairs = self._named(_interleaved(ranking.triples[usable], corruptions[usable]), ranking.entities)
        held_out = self._scored(network.encode(pairs)) if pairs else None
        network.thresholds = fit_thresholds(held_out, self._scored(self.sample))
        return history

    def _fit_by_accuracy(self, dev: Sequence[Triple]) -> list[float]:
        network = self.network
        data = network.encode(dev)
        truths = np.array([triple.is_true() for triple in dev])
        if not truths.any():
            raise dev[0].error("the dev set has only false triples; it needs true ones, alone or with the false")
        stopping = EarlyStopping(network.parameters.flat.copy)

        def measure() -> float:
            """The best epoch is chosen as the thresholds are, so a dev set at chance cannot pick an untrained one."""
            held_out = self._scored(data)._replace(truths=truths)
            sample = self._scored(self.sample)
            network.thresholds = fit_thresholds(held_out, sample)
            right = held_out.right(network.thresholds)
            merit = right + TRAINING_WEIGHT * len(dev) ** 0.5 * sample.right(network.thresholds) / len(sample.truths)
            stopping.update(merit)
            return 100 * right / len(dev)

        history = self._train("network", DevScore("accuracy", measure))
        network.parameters.flat[:] = stopping.best
        measure()
        return history

    def _fit_without_dev(self) -> list[float]:
        note = self.training.progress.note
        kept, pairs = self._hold_out()
        if not pairs:
            history = self._train("network")
            self.network.thresholds = fit_thresholds(None, self._scored(self.sample))
            note("too few triples can be held out for a score, so the training ones set the thresholds")
            return history
        note(f"with no dev set, {len(pairs) // 2:,} are held out of a trial run, for the thresholds")
        held_out, accuracy = replace(self, triples=kept)._trial_run(pairs)
        history = self._train("network")
        sample = self._scored(self.sample)
        self.network.thresholds = fit_thresholds(held_out.shifted(sample.means()), sample)
        note(f"on the held-out triples and corruptions of the right type, dev accuracy {accuracy:.2f}")
        return history

    def _trial_run(self, pairs: Sequence[Triple]) -> tuple[Scored, float]:
        """The scores of the held-out pairs, centred so that they carry over to another network, and their accuracy."""
        self._train("trial network")
        sample = self._scored(self.sample)
        held_out = self._scored(self.network.encode(pairs))
        return held_out.shifted(-sample.means()), cross_validated_accuracy(held_out, sample)

    def _train(self, name: str, dev: DevScore | None = None) -> list[float]:
        data = self.data
        live = self.network.copy()
        entity_uses = np.bincount(data.triples[:, [HEAD, TAIL]].ravel())
        word_uses = np.bincount(data.words, np.repeat(entity_uses, np.diff(data.starts)))
        dropout = WordDropout(word_uses, self.config.word_dropout, UNKNOWN_WORD)
        # Namesakes keep their own vectors, since their words alone would be taught each other's facts.
        names = [tuple(sorted(self.network.word_rows(entity)[:-1])) for entity in self.network.entities]
        name_counts = Counter(names)
        dropping = np.array([ENTITY_DROPOUT if name and name_counts[name] == 1 else 0 for name in names])
        config = self.config
        sampler = BatchSampler(data.triples, len(names), config.batch, self.negative)
        sums = starting_sums(live.parameters, config)
        candidates = 2 * sampler.size + self.negative
        # Each candidate decays, so more of them for each triple must not mean more decay.
        word_config = replace(config, l2=config.l2 * sampler.size / candidates)
        relation_config = replace(config, rate=config.rate * RELATION_RATE, l2=0)

        def new_learner() -> Learner:
            word_descent = new_optimizer(live.parameters, sums, word_config, self.training.random)
            relation_descent = new_optimizer(live.parameters, sums, relation_config, self.training.random)

            def learn(shard: None, order: Order, seed: int) -> Loss:
                random = np.random.default_rng(seed)
                words = dropout(data.words, random.random(len(data.words)))
                # An entity's own row is the last of its rows.
                dropped = random.random(len(entity_uses)) < dropping
                words = np.delete(words, data.starts[1:][dropped] - 1)
                starts = starts_of(np.diff(data.starts) - dropped)
                batches = sampler(data.triples[order], random)
                loss = live.native.learn(starts, words, batches, word_descent, relation_descent, config.batch, seed)
                word_descent.step()  # The last batch may not be whole.
                relation_descent.step()
                return loss, 2 * len(order)

            return learn

        products = 6 * self.slices * self.dim * (candidates + 5 * self.dim)
        chance = math.log(len(names))
        objective = Objective(name, live.parameters, new_learner, len(data.triples), "triples", products, chance)
        return minimize(objective, self.network.parameters, config, dev, self.training)

    def _named(self, triples: Ids, entities: Sequence[str]) -> list[Triple]:
        relations = self.network.relations
        return [
            Triple(entities[head], relations[relation], entities[tail]) for head, relation, tail in triples.tolist()
        ]

    def _scored(self, data: Encoded) -> Scored:
        """True and false triples alternate."""
        truths = np.arange(len(data.triples)) % 2 == 0
        return Scored(self.network.scores(data, self.training.threads), truths, data.triples[:, RELATION])

    def _sample_pairs(self) -> Encoded:
        """Training triples of every relation, each before a corruption. A rare relation repeats its triples."""
        random = self.training.random
        relations = self.data.triples[:, RELATION]
        sizes = np.bincount(relations)
        chosen = np.repeat(np.arange(len(sizes)), np.minimum(10 * sizes, SAMPLE_TRIPLES))
        places = starts_of(sizes)[chosen] + random.integers(sizes[chosen])
        facts = self.data.triples[np.argsort(relations, kind="stable")[places]]
        corruptions = self.corrupter.of_right_type(facts, random)
        # A relation such as "is a person" has no false triple of the right type.
        stuck = self.corrupter.are_facts(corruptions)
        corruptions[stuck] = self.corrupter.of_any_type(facts[stuck], random)
        return self.data._replace(triples=_interleaved(facts, corruptions))

    def _hold_out(self) -> tuple[list[Triple], list[Triple]]:
        """The triples for a trial run, and the held-out ones, each before a corruption, if there are enough."""
        facts = self.data.triples
        random = self.training.random
        distinct = random.permutation(np.unique(facts, axis=0))
        # One triple of each relation stays, so that both networks have the same relations.
        staying = distinct[np.unique(distinct[:, RELATION], return_index=True)[1]]
        chosen = distinct[: min(int(HELD_OUT_SHARE * len(distinct)), MOST_HELD_OUT)]
        corruptions = self.corrupter.of_right_type(chosen, random)
        usable = ~self.corrupter.are_facts(corruptions)
        usable &= ~_are_among(chosen[:, [HEAD, TAIL]], staying[:, [HEAD, TAIL]])
        usable &= ~_are_among(chosen[:, [TAIL, HEAD]], staying[:, [HEAD, TAIL]])
        chosen, corruptions = chosen[usable], corruptions[usable]
        # A triple's reverse, under a symmetric or an inverse relation, would give it away.
        removed = _are_among(facts, chosen) | _are_among(facts[:, [TAIL, HEAD]], chosen[:, [HEAD, TAIL]])
        if len(chosen) < FEWEST_HELD_OUT:
            return [], []
        pairs = self._named(_interleaved(chosen, corruptions), self.network.entities)
        return list(compress(self.triples, ~removed)), pairs

    def _untrained(self) -> NeuralTensorNetwork:
        random = self.training.random
        entities = list(dict.fromkeys(chain.from_iterable((triple.head, triple.tail) for triple in self.triples)))
        if len(entities) < 2:
            raise InputError(f"training needs two entities or more, but the triples have {len(entities)}")
        counts = Counter(chain.from_iterable(map(words_of, entities)))
        words = [word for word, uses in counts.most_common() if uses > 1 or not self._is_id(word)]
        relations = sorted({triple.relation for triple in self.triples})
        shape = len(relations) * self.slices, tensor_features(self.dim)
        rows = 1 + len(words) + len(entities)
        needed = 16 * (shape[0] * shape[1] + rows * self.dim)
        require_memory(needed, f"a model of {len(relations):,} relations", "lower --dim or --slices")
        noise = random.standard_normal(shape, np.float32) * np.float32(TENSOR_DEVIATION / self.dim**0.5)
        # Every relation starts as "is close to", so that entities gather by their links before relations differ.
        matrices: dict[str, Matrix] = {
            "tensors": np.divide(noise - distance_slice(self.dim), SCORE_RANGE, dtype=np.float32),
            "mixers": np.full((len(relations), self.slices), SCORE_RANGE / self.slices, np.float32),
            "words": random.standard_normal((rows, self.dim), np.float32) * np.float32(WORD_DEVIATION),
        }
        if (vectors := self.vectors) is not None:
            keys = {row: key for row, word in enumerate(words, 1) if (key := find_key(vectors, word, word.title()))}
            initialize_rows(matrices["words"], keys, vectors, PRETRAINED_DEVIATION, "the entities' names")
        thresholds = np.zeros(len(relations), np.float32)
        return NeuralTensorNetwork(Parameters(matrices), words, entities, relations, thresholds)

    def _is_id(self, word: str) -> bool:
        """Such as 02174461 or Q42, which says nothing that the entity's own vector cannot."""
        return any(map(str.isdigit, word)) and not (self.vectors and find_key(self.vectors, word, word.title()))


def _are_among(rows: Ids, others: Ids) -> NDArray[np.bool_]:
    numbers = np.unique(np.concatenate([rows, others]), axis=0, return_inverse=True)[1].ravel()
    return np.isin(numbers[: len(rows)], numbers[len(rows) :])


def _interleaved(facts: Ids, corruptions: Ids) -> Ids:
    return np.stack([facts, corruptions], axis=1).reshape(-1, 3)
