"""The PCFG: counting it from derivations, and its lists of the best parses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native import chart
from fastvec._native.chart import MAX_CHART_WORDS, Candidates
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix
from fastvec.tasks.constituency.annotation import PART, PHRASE, TAG, Category, Derivations
from fastvec.tasks.constituency.tagging import Tagging
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.token_table import TokenIds

Numbers = NDArray[np.int64]

# The beam and the margin of a cell. A sentence that fails is tried again with wide ones, and with every tag.
NARROW, WIDE = (32, 10.0), (200, 40.0)
BOUNDARY_SMOOTHING = 10.0
UNSEEN_ROOT = 0.01  # the count of a phrase that never was a root, so that any phrase can be parsed alone
_COLUMNS = {"rules": 4, "roots": 2, "words": 3, "before": 3, "after": 3}


@dataclass
class Inventory:
    """What the grammars of all folds share. A tag here also tells its word, if that is a frequent one."""

    categories: list[Category]
    state_categories: NDArray[np.uint32]
    tags: Numbers  # of the states whose category is a tag

    @classmethod
    def of(cls, derivations: Derivations) -> Self:
        numbers = {category: number for number, category in enumerate(derivations.categories)}
        tags: dict[object, int] = {}
        own = [tags.setdefault(state[2:], len(tags)) for state in derivations.states if state.category.kind == TAG]
        categories = np.array([numbers[state.category] for state in derivations.states], np.uint32)
        return cls(derivations.categories, categories, np.array(own, np.int64))

    @cached_property
    def kinds(self) -> Numbers:
        """Of the states."""
        return np.array([category.kind for category in self.categories])[self.state_categories]

    @cached_property
    def tag_states(self) -> NDArray[np.uint32]:
        return np.flatnonzero(self.kinds == TAG).astype(np.uint32)


class Grammar:
    """`counts` has tables whose last column is a count: of `rules` (parent, left, right), `roots`, `words` (form, tag
    state), and of the likeliest tag of the word `before` and `after` a state (tag, state)."""

    def __init__(self, inventory: Inventory, lexicon: Lexicon, counts: dict[str, Numbers]) -> None:
        self.inventory, self.lexicon, self.counts = inventory, lexicon, counts
        self._tagging, kinds = Tagging(lexicon, counts["words"], inventory.tags), inventory.kinds
        self._tag_categories = np.zeros(self._tagging.tag_count, np.uint32)
        self._tag_categories[inventory.tags] = inventory.state_categories[inventory.tag_states]
        rules, times = counts["rules"][:, :3], counts["rules"][:, 3]
        scores = np.log(times / np.bincount(rules[:, 0], times)[rules[:, 0]])
        roots = _totals(counts["roots"], len(kinds)) + UNSEEN_ROOT * (kinds == PHRASE)
        self.usual_root = int(np.bincount(inventory.state_categories, roots * (kinds == PHRASE)).argmax())
        with np.errstate(divide="ignore"):
            roots = np.log(roots / roots.sum()).astype(np.float32)
        prior = np.log(_totals(counts["before"], len(kinds)).clip(1)).astype(np.float32)
        before, after = self._neighbour_scores(counts["before"]) + prior, self._neighbour_scores(counts["after"])
        tables = inventory.state_categories, roots, before, after
        try:
            self._native = chart.ChartParser(inventory.tag_states, int((kinds != PART).sum()), rules, scores, *tables)
        except OverflowError:
            raise InputError(f"the trees give a grammar of {len(kinds):,} states, which is too many") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar, (self.inventory, self.lexicon, self.counts)

    @classmethod
    def count(
        cls,
        inventory: Inventory,
        lexicon: Lexicon,
        derivations: Derivations,
        words: TokenIds,
        chosen: NDArray[np.bool_],
    ) -> Self:
        """From the `chosen` trees."""
        nodes = derivations.nodes[np.repeat(chosen, np.diff(derivations.starts))]
        states, lefts, _, firsts, stops = nodes.T
        leaves, roots = nodes[lefts < 0], derivations.nodes[derivations.starts[1:][chosen] - 1]
        counts = {"rules": _tally(*nodes[lefts >= 0, :3].T), "roots": _tally(roots[:, 0])}
        counts["words"] = _tally(words["form"][leaves[:, 3]], np.searchsorted(inventory.tag_states, leaves[:, 0]))
        tagging, forms = Tagging(lexicon, counts["words"], inventory.tags), lexicon.encode([lexicon.values["form"]])
        likeliest = np.zeros(lexicon.table_rows()["form"], np.int64)
        likeliest[forms["form"]] = tagging.chances(forms).argmax(axis=1)
        before, after = np.insert(likeliest[words["form"]], 0, 0), np.append(likeliest[words["form"]], 0)
        before[words.starts] = after[words.starts] = tagging.tag_count
        counts |= {"before": _tally(before[firsts], states), "after": _tally(after[stops], states)}
        return cls(inventory, lexicon, counts)

    def parse(self, words: TokenIds, wanted: int) -> Iterator[tuple[Candidates | None, NDArray[np.uint32]]]:
        """Each sentence's best parses, if the chart finds any, and the category of each word's likeliest tag."""
        _, firsts, places = np.unique(words.ids.view(f"V{words.ids[0].nbytes}"), True, True)
        distinct, places = TokenIds(words.ids[firsts], np.array([0, len(firsts)]), words.columns), places.ravel()
        chances, lengths = self._tagging.chances(distinct), np.diff(words.starts)
        needed, rows = np.unique(places[np.repeat(lengths <= MAX_CHART_WORDS, lengths)], return_inverse=True)
        scores = self._tagging.state_scores(distinct["word"][needed], chances[needed])
        likeliest, edge = chances.argmax(axis=1)[places], [self._tagging.tag_count]
        for start, stop in pairwise(words.starts.tolist()):
            found = None
            if stop - start <= MAX_CHART_WORDS:
                own, rows = scores[rows[: stop - start]], rows[stop - start :]
                classes = np.concatenate([edge, likeliest[start:stop], edge]).astype(np.uint32)
                if (found := self._native.parse(own, classes, wanted, *NARROW)) is None:
                    own = self._tagging.state_scores(words["word"][start:stop], chances[places[start:stop]], 0)
                    found = self._native.parse(own, classes, wanted, *WIDE)
            yield found, self._tag_categories[likeliest[start:stop]]

    def to_state(self) -> State:
        inventory = self.inventory
        arrays: dict[str, NDArray[Any]] = {"state_categories": inventory.state_categories, "tags": inventory.tags}
        return State(arrays | self.counts, {"categories": inventory.categories})

    @classmethod
    def from_state(cls, file: ModelFile, lexicon: Lexicon) -> Self:
        categories = [Category(int(kind), str(label)) for kind, label in file.details["categories"]]
        inventory = Inventory(
            categories, file.array("state_categories", np.uint32, None), file.array("tags", np.int64, None)
        )
        counts = {name: file.array(name, np.int64, None, columns) for name, columns in _COLUMNS.items()}
        highest = max(len(inventory.state_categories), lexicon.table_rows()["form"])
        if inventory.tags.max() >= len(inventory.tags) or any(
            table[:, -1].min(initial=1) < 1 or table[:, :-1].max(initial=0) > highest for table in counts.values()
        ):
            raise ValueError("the grammar's counts are impossible")
        return cls(inventory, lexicon, counts)

    def _neighbour_scores(self, counts: Numbers) -> Matrix:
        """log P(tag | state), smoothed towards the state's category."""
        categories, tags = self.inventory.state_categories, self._tagging.tag_count + 1
        by_state, by_category = np.zeros((tags, len(categories))), np.zeros((tags, len(self.inventory.categories)))
        by_state[counts[:, 0], counts[:, 1]] = counts[:, 2]
        np.add.at(by_category, (counts[:, 0], categories[counts[:, 1]]), counts[:, 2])
        chances = (by_state.sum(axis=1, keepdims=True) + 1) / (by_state.sum() + tags)
        for table in (by_category[:, categories], by_state):
            chances = (table + BOUNDARY_SMOOTHING * chances) / (table.sum(axis=0) + BOUNDARY_SMOOTHING)
        return np.ascontiguousarray(np.log(chances), np.float32)


def _totals(table: Numbers, states: int) -> NDArray[Any]:
    return np.bincount(table[:, -2], table[:, -1], states)


def _tally(*columns: Sequence[int] | NDArray[Any]) -> Numbers:
    """The distinct rows, each with its count. A value may be -1."""
    shifted = np.array(columns, np.int64) + 1
    sizes = shifted.max(axis=1, initial=0) + 1
    keys, counts = np.unique(np.ravel_multi_index(tuple(shifted), tuple(sizes)), return_counts=True)
    return np.column_stack([*(values - 1 for values in np.unravel_index(keys, tuple(sizes))), counts])
