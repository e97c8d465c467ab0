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
from fastvec.nn.dropout import WordDropout
from fastvec.nn.trainer import DevScore, Loss, Objective, Order, TrainConfig, Training, minimize, sparse_learners
from fastvec.tasks.constituency.annotation import derive
from fastvec.tasks.constituency.grammar import Grammar
from fastvec.tasks.constituency.pipeline import PIECE_WORDS, ConstituencyPipeline, encode_words
from fastvec.tasks.constituency.reranker import ATTRIBUTES, Reranker, RerankerInput
from fastvec.tasks.constituency.scoring import BracketScorer, differences
from fastvec.tasks.constituency.tagging import LEVELS
from fastvec.tasks.lexicon import Lexicon
from fastvec.text.ptb_tokenizer import split_chars_of
from fastvec.vectors.pretrained import frozen_table
from fastvec.vectors.vectors import Vectors

MARGIN = 0.3  # for each bracket that only one of two trees has
_SENTENCE_PRODUCTS = 1 << 24


@dataclass(frozen=True)
class RerankerPreset:
    """The options of `Constituency`, as its trainer needs them."""

    dim: int
    hidden: int
    candidates: int
    folds: int
    config: TrainConfig


class Example(NamedTuple):
    """A sentence's candidates, with how each compares to the gold tree."""

    sentence: RerankerInput
    bracket_counts: NDArray[np.int64]  # from `BracketScorer`


def train_pipeline(
    trees: Sequence[Tree], dev: Sequence[Tree], vectors: Vectors | None, preset: RerankerPreset, training: Training
) -> tuple[ConstituencyPipeline, list[float]]:
    """Also returns each epoch's mean loss."""
    forms = [word for tree in trees for word in tree.words]
    derivations = derive(trees)
    if (derivations.nodes[:, 1] < 0).all():
        raise InputError(f"{trees[0].origin} has no phrase to learn from: each tree is one tagged word")
    keys, table = frozen_table(vectors, forms, "the treebank", FIRST_ID)
    lexicon = Lexicon.learn([*LEVELS, *ATTRIBUTES], forms, keys)
    words = encode_words(lexicon, [tree.words for tree in trees])
    grammar = Grammar.count(derivations, lexicon, words, np.ones(len(trees), bool))
    sizes = f"{len(grammar.inventory.kinds):,} states and {len(grammar.counts['rules']):,} rules"
    training.progress.note(f"{len(trees):,} trees, {len(forms):,} words; a grammar of {sizes}")
    reranker = Reranker.untrained(preset.dim, preset.hidden, _pair_counts(grammar), lexicon, table, training.random)

    # A fold is a run of trees, so that it meets whole documents as new, with their words.
    folds = min(preset.folds, len(trees))
    examples = []
    started = time.perf_counter()
    fold_of = np.arange(len(trees)) * folds // len(trees)
    for fold in range(folds):
        others = Grammar.count(derivations, lexicon, words, fold_of != fold) if folds > 1 else grammar
        own = [trees[index] for index in np.flatnonzero(fold_of == fold).tolist()]
        examples += _examples(f"fold {fold + 1}/{folds}", others, reranker, own, preset.candidates, training)
    training.progress.note(f"{_describe('training', examples, len(trees))}, {time.perf_counter() - started:.1f} s")
    held_out = _examples("dev", grammar, reranker, dev, preset.candidates, training)
    if dev:
        training.progress.note(_describe("dev", held_out, len(dev)))
    if not examples:
        raise InputError("no tree could be parsed by a grammar of the others; use more trees, or set folds to 0")
    history = _train(reranker, examples, held_out, preset.config, training)
    wrapper = Counter(tree.wrapper for tree in trees).most_common(1)[0][0]
    return ConstituencyPipeline(grammar, reranker, wrapper, split_chars_of(Counter(forms))), history


def _pair_counts(grammar: Grammar) -> NDArray[np.int64]:
    count = len(grammar.inventory.categories)
    categories = np.append(grammar.inventory.state_categories, count)
    _, lefts, rights, times = grammar.counts["rules"].T
    pairs = np.zeros((count, count + 1), np.int64)
    np.add.at(pairs, (categories[lefts], categories[rights]), times)
    return pairs


def _examples(
    name: str, grammar: Grammar, reranker: Reranker, trees: Sequence[Tree], wanted: int, training: Training
) -> list[Example]:
    """Parses the trees' sentences, and leaves out those that get no parse."""
    scorer = BracketScorer(grammar.inventory.categories)
    words = encode_words(grammar.lexicon, [tree.words for tree in trees])

    def work(part: slice) -> tuple[int, list[Example]]:
        own = words.take(np.arange(part.start, part.stop))
        return len(own), [
            Example(reranker.encode(candidates, own, start), scorer.bracket_counts(candidates, tree))
            for tree, (start, candidates, _) in zip(trees[part], grammar.parse(own, wanted), strict=True)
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


def _f1(bracket_counts: Iterable[NDArray[np.int64]]) -> float:
    return match_scores(*sum(bracket_counts, np.zeros(3, np.int64)).tolist())["f1"]


def _describe(name: str, examples: Sequence[Example], trees: int) -> str:
    own = _f1(each.bracket_counts[0] for each in examples)
    oracle = _f1(each.bracket_counts[differences(each.bracket_counts).argmin()] for each in examples)
    return f"parsed {len(examples):,} of {trees:,} {name} trees: F1 {own:.2f} for the PCFG, {oracle:.2f} for the oracle"


def _train(
    reranker: Reranker, examples: Sequence[Example], dev: Sequence[Example], config: TrainConfig, training: Training
) -> list[float]:
    live = reranker.copy()
    costs = [(MARGIN * differences(each.bracket_counts)).astype(np.float32) for each in examples]
    counts = np.bincount(np.concatenate([each.sentence.ids[:, :-1].ravel() for each in examples]))
    dropout = WordDropout(counts, config.word_dropout, reranker.table_starts[:-1] + UNKNOWN_ID)

    def learn(optimizer: SparseAdaGrad, order: Order, seed: int) -> Loss:
        random = np.random.default_rng(seed)
        loss = 0.0
        for number, index in enumerate(order.tolist(), 1):
            sentence = examples[index].sentence
            ids = sentence.ids.copy()
            ids[:, :-1] = dropout(ids[:, :-1], 1 - random.random((len(ids), 1)))  # The last column has the tags.
            vectors = live.vectors_of(sentence)
            loss += live.native.learn(sentence.candidates, ids, vectors, costs[index], optimizer, seed + number)
            if number % config.batch == 0:
                optimizer.step()
        return loss, len(order)

    def chosen_counts(part: Sequence[Example]) -> list[NDArray[np.int64]]:
        scratch = Scratch()
        return [each.bracket_counts[reranker.score(each.sentence, scratch)[0].argmax()] for each in part]

    def measure() -> float:
        parts = [dev[start : start + 64] for start in range(0, len(dev), 64)]
        return _f1(chain.from_iterable(on_threads(chosen_counts, parts, training.threads)))

    learners = sparse_learners(live.parameters, learn, config, training.random)
    loss = 1 + 2 * float(np.mean([np.ptp(each) for each in costs]))
    objective = Objective("reranker", live.parameters, learners, len(examples), "trees", _SENTENCE_PRODUCTS, loss)
    return minimize(objective, reranker.parameters, config, DevScore("F1", measure) if dev else None, training)
