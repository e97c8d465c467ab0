"""The PCFG: counting it from derivations, and its lists of the best parses."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native import chart
from fastvec._native.chart import MAX_CHART_WORDS, Candidates
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile, State
from fastvec.nn.parameters import Matrix
from fastvec.tasks.constituency.annotation import PART, PHRASE, Category, Derivations, Inventory
from fastvec.tasks.constituency.tagging import LexicalRules
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.token_table import TokenIds

Numbers = NDArray[np.int64]

# The beam and the margin of a cell. A sentence that fails is tried again with wide ones, and with every tag.
NARROW, WIDE = (32, 10.0), (200, 40.0)
BOUNDARY_SMOOTHING = 10.0
UNSEEN_ROOT = 0.01  # the count of a phrase that never was a root, so that any phrase can be parsed alone
_COLUMNS = {"rules": 4, "roots": 2, "words": 3, "before": 3, "after": 3}


@dataclass(eq=False, repr=False)
class Grammar:
    """A PCFG with its chart parser.

    `counts` has tables whose last column is a count: of `rules` (parent, left, right), `roots`, `words` (form, tag
    state), and of the likeliest tag of the word `before` and `after` a state (tag, state).
    """

    inventory: Inventory
    lexicon: Lexicon
    counts: dict[str, Numbers]

    def __post_init__(self) -> None:
        inventory, counts = self.inventory, self.counts
        kinds = inventory.kinds
        self._lexical_rules = LexicalRules(self.lexicon, counts["words"], inventory.tags)
        self._tag_categories = np.zeros(self._lexical_rules.tag_count, np.uint32)
        self._tag_categories[inventory.tags] = inventory.state_categories[inventory.tag_states]
        rules, times = counts["rules"][:, :3], counts["rules"][:, 3]
        scores = np.log(times / np.bincount(rules[:, 0], times)[rules[:, 0]])
        roots = _totals(counts["roots"], len(kinds))
        roots[kinds == PHRASE] += UNSEEN_ROOT
        self.usual_root = int(np.bincount(inventory.state_categories, np.where(kinds == PHRASE, roots, 0)).argmax())
        with np.errstate(divide="ignore"):
            roots = np.log(roots / roots.sum()).astype(np.float32)
        prior = np.log(_totals(counts["before"], len(kinds)).clip(1)).astype(np.float32)
        before = self._neighbour_scores(counts["before"]) + prior
        after = self._neighbour_scores(counts["after"])
        tables = inventory.state_categories, roots, before, after
        try:
            self._native = chart.ChartParser(inventory.tag_states, int((kinds != PART).sum()), rules, scores, *tables)
        except OverflowError:
            raise InputError(f"the trees give a grammar of {len(kinds):,} states, which is too many") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar, (self.inventory, self.lexicon, self.counts)

    @classmethod
    def count(cls, derivations: Derivations, lexicon: Lexicon, words: TokenIds, chosen: NDArray[np.bool_]) -> Self:
        """Counts a grammar from the `chosen` trees."""
        inventory = derivations.inventory
        nodes = derivations.nodes[np.repeat(chosen, np.diff(derivations.starts))]
        states, lefts, _, firsts, stops = nodes.T
        leaves = nodes[lefts < 0]
        roots = derivations.nodes[derivations.starts[1:][chosen] - 1]
        counts = {"rules": _count_rows(*nodes[lefts >= 0, :3].T), "roots": _count_rows(roots[:, 0])}
        counts["words"] = _count_rows(words["form"][leaves[:, 3]], np.searchsorted(inventory.tag_states, leaves[:, 0]))
        lexical = LexicalRules(lexicon, counts["words"], inventory.tags)
        forms = lexicon.encode([lexicon.values["form"]])
        likeliest = np.zeros(lexicon.table_rows()["form"], np.int64)
        likeliest[forms["form"]] = lexical.chances(forms).argmax(axis=1)
        before, after = np.insert(likeliest[words["form"]], 0, 0), np.append(likeliest[words["form"]], 0)
        before[words.starts] = after[words.starts] = lexical.tag_count
        counts |= {"before": _count_rows(before[firsts], states), "after": _count_rows(after[stops], states)}
        return cls(inventory, lexicon, counts)

    def parse(self, words: TokenIds, wanted: int) -> Iterator[tuple[int, Candidates | None, NDArray[np.uint32]]]:
        """Each sentence's first row, its best parses if the chart finds any, and its words' likeliest tags."""
        _, firsts, places = np.unique(words.ids.view(f"V{words.ids[0].nbytes}").ravel(), True, True)
        distinct = TokenIds(words.ids[firsts], np.array([0, len(firsts)]), words.columns)
        chances = self._lexical_rules.chances(distinct)
        lengths = np.diff(words.starts)
        needed, rows = np.unique(places[np.repeat(lengths <= MAX_CHART_WORDS, lengths)], return_inverse=True)
        scores = self._lexical_rules.state_scores(distinct["word"][needed], chances[needed])
        likeliest = chances.argmax(axis=1)[places]
        edge = [self._lexical_rules.tag_count]
        for start, stop in pairwise(words.starts.tolist()):
            found = None
            if stop - start <= MAX_CHART_WORDS:
                own = scores[rows[: stop - start]]
                rows = rows[stop - start :]
                classes = np.concatenate([edge, likeliest[start:stop], edge]).astype(np.uint32)
                if (found := self._native.parse(own, classes, wanted, *NARROW)) is None:
                    own = self._lexical_rules.state_scores(words["word"][start:stop], chances[places[start:stop]], 0)
                    found = self._native.parse(own, classes, wanted, *WIDE)
            yield start, found, self._tag_categories[likeliest[start:stop]]

    def to_state(self) -> State:
        arrays: dict[str, Any] = {"state_categories": self.inventory.state_categories, "tags": self.inventory.tags}
        return State(arrays | self.counts, {"categories": self.inventory.categories})

    @classmethod
    def from_state(cls, file: ModelFile, lexicon: Lexicon) -> Self:
        categories = [Category(int(kind), str(label)) for kind, label in file.details["categories"]]
        state_categories = file.array("state_categories", np.uint32, None)
        inventory = Inventory(categories, state_categories, file.array("tags", np.int64, None))
        counts = {name: file.array(name, np.int64, None, columns) for name, columns in _COLUMNS.items()}
        highest = max(len(state_categories), lexicon.table_rows()["form"])
        if inventory.tags.max() >= len(inventory.tags) or any(
            table[:, -1].min(initial=1) < 1 or table[:, :-1].max(initial=0) > highest for table in counts.values()
        ):
            raise ValueError("the grammar's counts are impossible")
        return cls(inventory, lexicon, counts)

    def _neighbour_scores(self, counts: Numbers) -> Matrix:
        """log P(tag | state), smoothed towards the state's category."""
        categories = self.inventory.state_categories
        tags = self._lexical_rules.tag_count + 1
        by_state = np.zeros((tags, len(categories)))
        by_category = np.zeros((tags, len(self.inventory.categories)))
        by_state[counts[:, 0], counts[:, 1]] = counts[:, 2]
        np.add.at(by_category, (counts[:, 0], categories[counts[:, 1]]), counts[:, 2])
        chances = (by_state.sum(axis=1, keepdims=True) + 1) / (by_state.sum() + tags)
        for table in (by_category[:, categories], by_state):
            chances = (table + BOUNDARY_SMOOTHING * chances) / (table.sum(axis=0) + BOUNDARY_SMOOTHING)
        return np.ascontiguousarray(np.log(chances), np.float32)


def _totals(table: Numbers, states: int) -> NDArray[Any]:
    return np.bincount(table[:, -2], table[:, -1], states).astype(float)


def _count_rows(*columns: NDArray[Any]) -> Numbers:
    """The distinct rows, each with its count. A value may be -1."""
    shifted = np.array(columns, np.int64) + 1
    sizes = shifted.max(axis=1, initial=0) + 1
    keys, counts = np.unique(np.ravel_multi_index(tuple(shifted), tuple(sizes)), return_counts=True)
    return np.column_stack([*(values - 1 for values in np.unravel_index(keys, tuple(sizes))), counts])
