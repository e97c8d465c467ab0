"""A corpus that the workers read, count and encode, each its own shards. Only counts reach the client."""

import hashlib
import os
import warnings
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import TokenTable
from fastvec._runtime.threads import on_threads
from fastvec.corpus.coverage import Coverage
from fastvec.corpus.encoded import LineStats
from fastvec.corpus.scan import CorpusCounts, CountedCorpus, NoWordsError, Selected, Selection, count_corpus
from fastvec.corpus.shards import File, Shard, require_readable, shard_blocks, share_out, sized_files
from fastvec.corpus.sources import ReadOptions, Source, corpus_name, named_paths
from fastvec.corpus.token_counts import budget_ranges
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.distributed.cluster import Cluster
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.errors import InputError
from fastvec.io.read import STDIN, display_name, open_bytes
from fastvec.io.urls import is_url, local_path
from fastvec.training.progress import Progress

_OPENING_THREADS = 16  # opening remote files is mostly waiting
_LEAST_PASS_BYTES = 1 << 24
_HASHED_BYTES = 1 << 28


def corpus_paths(corpus: Any) -> list[str]:
    """Absolute, since the workers have working folders of their own."""
    paths = named_paths(corpus)
    if not paths or STDIN in paths:
        raise InputError("on a cluster the workers read the corpus, so it must be files or URLs that they can all open")
    return [str(path) if is_url(path) else os.path.abspath(local_path(path)) for path in paths]


class ClusterCorpus(CorpusCounts):
    """A corpus that lies with the workers, and that each new group reads again.

    A worker's data is its `CountedCorpus`, and after `encode` its `EncodedCorpus`.
    """

    def __init__(self, cluster: Cluster, paths: list[str], reading: ReadOptions, memory: int) -> None:
        self.cluster = cluster
        self.memory = memory
        self._reading = reading
        [self._files] = cluster.with_group(lambda group: group.results([group.step(0, _list, paths=paths)]))
        self.name = corpus_name([file.path for file in self._files])
        self._read_by: WorkerGroup | None = None
        self._bucket_costs = np.empty(0, np.int64)
        self._tokens = self._first_tokens = 0
        self.lines = LineStats()
        self.coverage = Coverage()

    def hashes(self) -> list[tuple[str, str]]:
        """The name of each file, and the hashes of its bytes."""
        # Unlike shards, these parts do not depend on the number of workers.
        parts = [[(file, start) for start in range(0, file.size or 1, _HASHED_BYTES)] for file in self._files]
        flat = list(chain(*parts))

        def hash_all(group: WorkerGroup) -> list[str]:
            shares = group.results([group.step(k, _hash, parts=flat[k :: group.size]) for k in range(group.size)])
            return [shares[number % group.size][number // group.size] for number in range(len(flat))]

        found = iter(self.cluster.with_group(hash_all))
        return [
            (display_name(file.path), "".join(each[:16] for each in islice(found, len(own))))
            for file, own in zip(self._files, parts, strict=True)
        ]

    def counts_of(self, words: Sequence[Any]) -> NDArray[np.int64]:
        def count(group: WorkerGroup) -> NDArray[np.int64]:
            self._read(group)
            return np.asarray(np.sum(group.results(group.steps(_counts_of, group.send(0, words))), 0))

        return self.cluster.with_group(count)

    def encode(self, group: WorkerGroup, vocabulary: Vocabulary) -> int:
        """Returns the number of tokens. A worker that has none is left with None."""
        self._read(group)
        if not self._tokens:
            lines, coverages = zip(*group.results(group.steps(_encode, group.send(0, vocabulary))), strict=True)
            self.lines = sum(lines, LineStats())
            self.coverage = sum(coverages, Coverage())
            self._tokens = self.lines.tokens
        if not self._tokens:
            raise InputError(f"{self.name} holds no word of the vocabulary")
        self._first_tokens = self._first_tokens or self._tokens
        if self._tokens != self._first_tokens:
            raise InputError(
                f"{self.name} changed during the run: read again after a worker was lost, it has other words"
            )
        return self._tokens

    def _select(self, selection: Selection) -> Selected:
        """Each worker sums some of the hash buckets of them all, and sends on only the frequent tokens."""

        def select(group: WorkerGroup) -> Selected:
            self._read(group)
            budget = min(max(int(self._bucket_costs.sum()) // group.size + 1, _LEAST_PASS_BYTES), self.memory // 2)
            passes = budget_ranges(self._bucket_costs, budget)
            selected = Selected()
            for first in range(0, len(passes), group.size):
                sums = [
                    group.compute(
                        owner,
                        _select_among,
                        *(group.compute(index, _entries, buckets=buckets) for index in range(group.size)),
                        selection=selection._replace(word_bytes=0),
                    )
                    for owner, buckets in enumerate(passes[first : first + group.size])
                ]
                for more in group.results(sums):
                    selected = selection.extend(selected, more.ranked, len(more.ranked), more.rare)
            return selected

        return self.cluster.with_group(select)

    def _read(self, group: WorkerGroup) -> None:
        if self._read_by is group:
            return
        shards = list(enumerate(share_out(self._files, group.threads)))
        group.wait([group.step(index, _open, shards=own) for index, own in shards])
        counting = [group.step(k, _count, shards=own, reading=self._reading, memory=self.memory) for k, own in shards]
        costs, coverages, notes = zip(*group.results(counting), strict=True)
        for note in dict.fromkeys(chain(*notes)):
            warnings.warn(note, stacklevel=2)
        self.coverage = sum(coverages, Coverage())
        self._read_by = group
        self._bucket_costs = np.sum(costs, axis=0)
        self._tokens = 0


def _list(worker: WorkerState, paths: list[str]) -> list[File]:
    return sized_files(paths)


def _hash(worker: WorkerState, parts: list[tuple[File, int]]) -> list[str]:
    return on_threads(lambda part: _hash_part(*part), worker.until_stopped(parts), worker.threads)


def _hash_part(file: File, start: int) -> str:
    """A file of unknown size is one part."""
    digest = hashlib.sha256()
    left = 2**63 if file.size is None else _HASHED_BYTES
    with open_bytes(file.path) as stream:
        if start:
            stream.seek(start)
        while block := stream.read(min(left, 1 << 20)):
            digest.update(block)
            left -= len(block)
    return digest.hexdigest()


def _open(worker: WorkerState, shards: list[Shard]) -> None:
    on_threads(require_readable, (shard.file for shard in shards), _OPENING_THREADS)


def _count(
    worker: WorkerState, shards: list[Shard], reading: ReadOptions, memory: int
) -> tuple[NDArray[np.int64], Coverage, list[str]]:
    """Also returns the warnings, which would otherwise stay in the worker's log."""
    reader = reading.file_reader()
    blocks = worker.until_stopped(block for shard in shards for block in shard_blocks(shard, reader))
    size = 0 if reading.text_field else int(sum((file.size or 0) * (high - low) for file, low, high in shards))
    source = reading.normalized(Source("this worker's share of the corpus", reader.separators, blocks, size=size))
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        worker.data = worker.resources.enter_context(count_corpus(source, worker.threads, Progress(False), memory))
    notes = [str(each.message) for each in caught if each.category is UserWarning]
    return worker.data.counts.bucket_costs, worker.data.coverage, notes


def _entries(worker: WorkerState, buckets: tuple[int, int]) -> NDArray[np.uint8]:
    return np.concatenate(list(worker.data.counts.entries(*buckets)))


def _select_among(worker: WorkerState, *entries: NDArray[np.uint8], selection: Selection) -> Selected:
    table = TokenTable()
    for some in entries:
        table.absorb(some)
    return selection.extend_from(Selected(), table)


def _counts_of(worker: WorkerState, words: Sequence[str]) -> NDArray[np.int64]:
    counted: CountedCorpus = worker.data
    return counted.counts_of(words)


def _encode(worker: WorkerState, vocabulary: Vocabulary) -> tuple[LineStats, Coverage]:
    counted: CountedCorpus = worker.data
    with worker.resources:
        try:
            worker.data = counted.encode(vocabulary)
        except NoWordsError:
            worker.data = None
    return worker.data.lines if worker.data else LineStats(), counted.coverage
