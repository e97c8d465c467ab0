"""Labelled texts in temporary files, which training reads in any order."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import starts_of
from fastvec._runtime.keys import index_keys
from fastvec.errors import InputError
from fastvec.formats.label_lines import LABEL_PREFIX, Labelled
from fastvec.io.scratch import ScratchFile
from fastvec.tasks.classifier.features import Spans, line_spans
from fastvec.text.tokenize import composed

Numbers = NDArray[np.int64]

MAX_LABELS = 1 << 22
_MOST_RUNS = 1 << 20
_SHUFFLED_TOGETHER = 1 << 17
_TASK_BYTES = 1 << 18


class Task(NamedTuple):
    """Some examples, as the kernel takes them."""

    spans: Spans
    labels: NDArray[np.uint32]
    label_spans: Spans


@dataclass
class Examples:
    """Example k starts at `bounds[k]` of the text and of the ids. An id's label is `ranks[id]`, or none for -1."""

    text: NDArray[np.uint8]
    ids: NDArray[np.uint32]
    bounds: Numbers
    ranks: Numbers
    labels: list[Any]  # by falling count
    counts: Numbers
    multilabel: bool

    @classmethod
    def spool(cls, batches: Iterable[Labelled], name: str) -> Self:
        numbers: dict[Any, int] = {}
        counts, most = np.zeros(0, np.int64), 0
        with ExitStack() as stack:
            text, ids, bounds = (stack.enter_context(closing(ScratchFile())) for _ in range(3))
            bounds.append(np.zeros(2, np.int64))
            for batch in batches:
                known = np.array([numbers.setdefault(label, len(numbers)) for label in batch.names], np.int64)
                if len(numbers) > MAX_LABELS:
                    raise InputError(f"{name} has more labels than the limit of {MAX_LABELS:,}")
                pairs = batch.owners() << 32 | known[batch.ids]
                pairs = pairs if (np.diff(pairs) > 0).all() else np.unique(pairs)  # A label may be given twice.
                sizes = np.bincount(pairs >> 32, minlength=len(batch.starts) - 1)
                stops = line_spans(batch.text)[:, 1] + text.size, sizes.cumsum() + ids.size // 4
                bounds.append(np.column_stack(stops))
                text.append(np.frombuffer(batch.text, np.uint8))
                ids.append(found := pairs.astype(np.uint32))
                counts = np.pad(counts, (0, len(numbers) - len(counts))) + np.bincount(found, minlength=len(numbers))
                most = max(most, sizes.max(initial=0))
            if not ids.size:
                raise InputError(f"{name} holds no labelled text; expected {LABEL_PREFIX} lines, or texts and labels")
            mapped = np.frombuffer(text.map(), np.uint8), np.frombuffer(ids.map(), np.uint32)
            table = np.frombuffer(bounds.map(), np.int64).reshape(-1, 2)
        order, names = np.argsort(-counts, kind="stable"), list(numbers)
        return cls(*mapped, table, np.argsort(order), [names[each] for each in order], counts[order], bool(most > 1))

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def renumber(self, labels: list[Any]) -> None:
        """Takes a model's labels for its own. A label that is spelled the same counts as the same."""
        places = {plain_label(label): place for place, label in enumerate(labels)}
        places |= index_keys(labels)
        found = np.array([places.get(label, places.get(plain_label(label), -1)) for label in self.labels])
        self.ranks = found[self.ranks]
        counts = np.zeros(len(labels), np.int64)
        counts[found[found >= 0]] = self.counts[found >= 0]
        self.labels, self.counts = labels, counts

    def task(self, chosen: Numbers) -> Task:
        """An example whose labels were all left out is left out too."""
        first, stop = self.bounds.take(chosen, 0), self.bounds.take(chosen + 1, 0)
        sizes = stop[:, 1] - first[:, 1]
        starts = starts_of(sizes)
        labels = self.ranks[self.ids[np.arange(starts[-1]) + (first[:, 1] - starts[:-1]).repeat(sizes)]]
        starts = starts_of(labels >= 0)[starts]
        kept = (np.diff(starts) > 0) | (sizes == 0)
        spans, label_spans = np.column_stack([first[:, 0], stop[:, 0]]), np.column_stack([starts[:-1], starts[1:]])
        return Task(spans[kept], labels[labels >= 0].astype(np.uint32), label_spans[kept])

    def in_order(self) -> Iterator[Numbers]:
        size = self._task_size(1)
        return (np.arange(start, min(start + size, len(self))) for start in range(0, len(self), size))

    def shuffled(self, random: np.random.Generator, without: Numbers, cost: int) -> Iterator[Numbers]:
        """A large set is read in runs of neighbours, from all over the file. `cost` makes the tasks smaller."""
        run = -(-len(self) // _MOST_RUNS)
        firsts = random.permutation(-(-len(self) // run)) * run
        step = max(_SHUFFLED_TOGETHER // run, 1024)
        for start in range(0, len(firsts), step):
            chosen = (firsts[start : start + step, None] + np.arange(run)).ravel()
            chosen = chosen[(chosen < len(self)) & ~np.isin(chosen, without)]
            if run > 1:
                random.shuffle(chosen)
            yield from np.array_split(chosen, 1 + len(chosen) // self._task_size(cost))

    def _task_size(self, cost: int) -> int:
        """A task has one learning rate, so an epoch has at least some."""
        return max(min(_TASK_BYTES * len(self) // len(self.text) // cost, len(self) // 16), 1)


def plain_label(label: Any) -> str:
    return composed(str(label)).removeprefix(LABEL_PREFIX)
