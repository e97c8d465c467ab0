"""Learning the grammar, and then the reranker from lists that grammars which never saw their sentences made."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._native.adagrad import Scratch, SparseAdaGrad
from fastvec._native.feedforward import FIRST_ID, UNKNOWN_ID
from fastvec._runtime.arrays import piece_slices
from fastvec._runtime.threads import map_in_order, on_threads
from fastvec.errors import InputError
from fastvec.evaluation.metrics import match_scores
from fastvec.formats.trees import Tree
from fastvec.nn.descent import Objective, Order, train_sparsely
from fastvec.nn.trainer import DevScore, TrainConfig, Training
from fastvec.tasks.constituency.annotation import derive
from fastvec.tasks.constituency.grammar import Grammar, Inventory
from fastvec.tasks.constituency.pipeline import PIECE_WORDS, ConstituencyPipeline, encode_words
from fastvec.tasks.constituency.reranker import ATTRIBUTES, Reranker, RerankerArchitecture, RerankerInput
from fastvec.tasks.constituency.scoring import BracketScorer, differences
from fastvec.tasks.constituency.tagging import LEVELS
from fastvec.tasks.lexicon import Lexicon
from fastvec.text.ptb_tokenizer import split_chars_of
from fastvec.vectors.pretrained import kept_keys, unit_table
from fastvec.vectors.vectors import Vectors

_SENTENCE_PRODUCTS = 1 << 24


@dataclass(frozen=True)
class RerankerPreset:
    design: RerankerArchitecture
    schedule: TrainConfig
    margin: float  # for each bracket that only one of two trees has
    word_dropout: float  # as for the dependency parser's stages
    candidates: int
    folds: int


class Example(NamedTuple):
    sentence: RerankerInput
    tallies: NDArray[np.int64]  # see Judge


def learn_pipeline(
    trees: Sequence[Tree], dev: Sequence[Tree], vectors: Vectors | None, recipe: RerankerPreset, training: Training
) -> tuple[ConstituencyPipeline, list[float]]:
    forms, derivations = [word for tree in trees for word in tree.words], derive(trees)
    if (derivations.nodes[:, 1] < 0).all():
        raise InputError(f"{trees[0].origin} has no phrase to learn from: each tree is one tagged word")
    keys = None if vectors is None else kept_keys(vectors, forms, "the treebank")
    table = unit_table(vectors, keys, FIRST_ID) if vectors and keys else np.zeros((1, 0), np.float32)
    inventory, lexicon = Inventory.of(derivations), Lexicon.learn([*LEVELS, *ATTRIBUTES], forms, keys)
    words = encode_words(lexicon, [tree.words for tree in trees])
    grammar = Grammar.count(inventory, lexicon, derivations, words, np.ones(len(trees), bool))
    sizes = f"{len(derivations.states):,} states and {len(grammar.counts['rules']):,} rules"
    training.progress.note(f"{len(trees):,} trees, {len(forms):,} words; a grammar of {sizes}")
    reranker = Reranker.untrained(recipe.design, _pair_counts(grammar), lexicon, table, training.random)

    # A fold is a run of trees, so that it meets whole documents as new, with their words.
    folds, examples, started = min(recipe.folds, len(trees)), list[Example](), time.perf_counter()
    fold_of = np.arange(len(trees)) * folds // len(trees)
    for fold in range(folds):
        others = Grammar.count(inventory, lexicon, derivations, words, fold_of != fold) if folds > 1 else grammar
        own = [trees[index] for index in np.flatnonzero(fold_of == fold).tolist()]
        examples += _examples(f"fold {fold + 1}/{folds}", others, reranker, own, recipe.candidates, training)
    training.progress.note(f"{_describe('training', examples, len(trees))}, {time.perf_counter() - started:.1f} s")
    held_out = _examples("dev", grammar, reranker, dev, recipe.candidates, training)
    if dev:
        training.progress.note(_describe("dev", held_out, len(dev)))
    if not examples:
        raise InputError("no tree could be parsed by a grammar of the others; use more trees, or set folds to 0")
    history = _train(reranker, examples, held_out, recipe, training)
    wrapper = Counter(tree.wrapper for tree in trees).most_common(1)[0][0]
    return ConstituencyPipeline(grammar, reranker, wrapper, split_chars_of(Counter(forms))), history


def _pair_counts(grammar: Grammar) -> NDArray[np.int64]:
    count, (_, lefts, rights, times) = len(grammar.inventory.categories), grammar.counts["rules"].T
    categories, pairs = np.append(grammar.inventory.state_categories, count), np.zeros((count, count + 1), np.int64)
    np.add.at(pairs, (categories[lefts], categories[rights]), times)
    return pairs


def _examples(
    name: str, grammar: Grammar, reranker: Reranker, trees: Sequence[Tree], wanted: int, training: Training
) -> list[Example]:
    """Without the sentences that get no parse."""
    judge, words = (
        BracketScorer(grammar.inventory.categories),
        encode_words(grammar.lexicon, [tree.words for tree in trees]),
    )

    def work(part: slice) -> tuple[int, list[Example]]:
        own = words.take(np.arange(part.start, part.stop))
        parsed = zip(trees[part], own.starts, grammar.parse(own, wanted), strict=False)
        return len(own), [
            Example(reranker.read(candidates, own, start), judge.tallies(candidates, tree))
            for tree, start, (candidates, _) in parsed
            if candidates
        ]

    examples = []
    with (
        training.progress.bar(f"parsing {name}", "trees", len(trees)) as advance,
        closing(map_in_order(work, piece_slices(words.starts, PIECE_WORDS), training.threads)) as results,
    ):
        for done, found in results:
            examples += found
            advance(done)
    return examples


def _f1(tallies: Iterable[NDArray[np.int64]]) -> float:
    return match_scores(*sum(tallies, np.zeros(3, np.int64)).tolist())["f1"]


def _describe(name: str, examples: Sequence[Example], trees: int) -> str:
    own = _f1(each.tallies[0] for each in examples)
    oracle = _f1(each.tallies[differences(each.tallies).argmin()] for each in examples)
    return f"parsed {len(examples):,} of {trees:,} {name} trees: F1 {own:.2f} for the PCFG, {oracle:.2f} for the oracle"


def _train(
    reranker: Reranker,
    examples: Sequence[Example],
    held_out: Sequence[Example],
    recipe: RerankerPreset,
    training: Training,
) -> list[float]:
    live, batch = reranker.copy(), recipe.schedule.batch
    costs = [(recipe.margin * differences(each.tallies)).astype(np.float32) for each in examples]
    seen = np.bincount(np.concatenate([each.sentence.ids[:, :-1].ravel() for each in examples]))
    unknown = reranker.table_starts[:-1] + np.uint32(UNKNOWN_ID)

    def learn(descent: SparseAdaGrad, order: Order, seed: int) -> tuple[float, int]:
        random, loss = np.random.default_rng(seed), 0.0
        for number, index in enumerate(order.tolist(), 1):
            sentence = examples[index].sentence
            # One draw for each word, so that a rare one loses its rare affixes too, as an unseen one would.
            ids, least = (
                sentence.ids.copy(),
                recipe.word_dropout * (1 / (1 - random.random((len(sentence.ids), 1))) - 1),
            )
            np.copyto(ids[:, :-1], unknown, where=seen[ids[:, :-1]] < least)
            loss += live.native.learn(
                sentence.candidates, ids, live.vectors_of(sentence), costs[index], descent, seed + number
            )
            if number % batch == 0:
                descent.step()
        return loss, len(order)

    def chosen_tallies(part: Sequence[Example]) -> list[NDArray[np.int64]]:
        scratch = Scratch()
        return [each.tallies[reranker.score(each.sentence, scratch)[0].argmax()] for each in part]

    def measure() -> float:
        parts = [held_out[start : start + 64] for start in range(0, len(held_out), 64)]
        return _f1(chain.from_iterable(on_threads(chosen_tallies, parts, training.threads)))

    widest = float(np.mean([np.ptp(each) for each in costs]))
    lessons = Objective(learn, len(examples), "trees", _SENTENCE_PRODUCTS, 1 + 2 * widest)
    dev = DevScore("F1", measure) if held_out else None
    return train_sparsely("reranker", live.parameters, reranker.parameters, lessons, recipe.schedule, dev, training)
