"""A corpus that the workers read, count and encode, each its own shards. Only counts reach the client."""

import os
import warnings
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import TokenTable
from fastvec._runtime.threads import on_threads
from fastvec.corpus.blocks import TEXT
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.corpus.scan import CorpusCounts, CountedCorpus, NoWordsError, Ranked, Selection, count_corpus
from fastvec.corpus.shards import (
    File,
    Shard,
    hash_part,
    hashed_parts,
    require_readable,
    shard_blocks,
    share_out,
    sized_files,
)
from fastvec.corpus.sources import ReadOptions, Source, corpus_name
from fastvec.corpus.token_counts import bucket_passes
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.distributed.cluster import Cluster
from fastvec.distributed.worker_group import WorkerGroup
from fastvec.distributed.worker_state import WorkerState
from fastvec.errors import InputError
from fastvec.io.read import STDIN, display_name
from fastvec.io.urls import is_url, local_path
from fastvec.training.progress import Progress

_OPENING_THREADS = 16  # opening remote files is mostly waiting
_LEAST_PASS_BYTES = 1 << 24


def corpus_paths(corpus: Any) -> list[str]:
    """Absolute, since the workers have working folders of their own."""
    paths = [corpus] if isinstance(corpus, str | os.PathLike) else corpus
    named = isinstance(paths, list | tuple) and paths and all(isinstance(path, str | os.PathLike) for path in paths)
    if not named or STDIN in paths:
        raise InputError("on a cluster the workers read the corpus, so it must be files or URLs that they can all open")
    return [str(path) if is_url(path) else os.path.abspath(local_path(path)) for path in paths]


class ClusterCorpus(CorpusCounts):
    """A new team reads it again. A seat's state is its `CountedCorpus`, and after `encode` its `EncodedCorpus`."""

    def __init__(self, cluster: Cluster, paths: list[str], reading: ReadOptions, memory: int) -> None:
        self.cluster, self._reading, self._memory = cluster, reading, memory
        self._files: list[File] = cluster.with_team(lambda team: team.results([team.step(0, _list, paths=paths)])[0])
        self.name = corpus_name([file.path for file in self._files])
        self._read_by: WorkerGroup | None = None
        self._bucket_costs, self._tokens, self._first_tokens = np.empty(0, np.int64), 0, 0

    def hashes(self) -> list[tuple[str, str]]:
        """The name of each file, and the hashes of its bytes."""
        parts = [hashed_parts(file) for file in self._files]
        flat = list(chain(*parts))

        def hash_all(team: WorkerGroup) -> list[str]:
            shares = team.results([team.step(k, _hash, parts=flat[k :: team.size]) for k in range(team.size)])
            return [shares[number % team.size][number // team.size] for number in range(len(flat))]

        found = iter(self.cluster.with_team(hash_all))
        return [
            (display_name(file.path), "".join(each[:16] for each in islice(found, len(own))))
            for file, own in zip(self._files, parts, strict=True)
        ]

    def counts_of(self, words: Sequence[Any]) -> NDArray[np.int64]:
        def count(team: WorkerGroup) -> NDArray[np.int64]:
            self._read(team)
            return np.asarray(np.sum(team.results(team.steps(_counts_of, team.send(0, words))), 0))

        return self.cluster.with_team(count)

    def encode(self, team: WorkerGroup, vocabulary: Vocabulary) -> int:
        """Returns the number of tokens. A seat that has none is left with None."""
        self._read(team)
        self._tokens = self._tokens or sum(team.results(team.steps(_encode, team.send(0, vocabulary))))
        if not self._tokens:
            raise InputError(f"{self.name} holds no word of the vocabulary")
        self._first_tokens = self._first_tokens or self._tokens
        if self._tokens != self._first_tokens:
            raise InputError(
                f"{self.name} changed during the run: read again after a worker was lost, it has other words"
            )
        return self._tokens

    def _select(self, selection: Selection) -> list[Ranked]:
        """Each worker sums some of the hash buckets of them all, and sends on only the frequent tokens."""

        def select(team: WorkerGroup) -> list[Ranked]:
            self._read(team)
            budget = min(max(int(self._bucket_costs.sum()) // team.size + 1, _LEAST_PASS_BYTES), self._memory // 2)
            passes, ranked = bucket_passes(self._bucket_costs, budget), list[Ranked]()
            for first in range(0, len(passes), team.size):
                sums = [
                    team.compute(
                        owner,
                        _select_among,
                        *(team.compute(index, _entries, buckets=buckets) for index in range(team.size)),
                        selection=selection._replace(word_bytes=0),
                    )
                    for owner, buckets in enumerate(passes[first : first + team.size])
                ]
                for more in team.results(sums):
                    ranked = selection.extend(ranked, more, len(more))
            return ranked

        return self.cluster.with_team(select)

    def _read(self, team: WorkerGroup) -> None:
        if self._read_by is not team:
            shards = list(enumerate(share_out(self._files, team.threads)))
            team.wait([team.step(index, _open, shards=own) for index, own in shards])
            options = {"reading": self._reading, "memory": self._memory}
            costs, notes = zip(
                *team.results([team.step(k, _count, shards=own, **options) for k, own in shards]), strict=True
            )
            for note in dict.fromkeys(chain(*notes)):
                warnings.warn(note, stacklevel=2)
            self._read_by, self._bucket_costs, self._tokens = team, np.sum(costs, axis=0), 0


def _list(seat: WorkerState, paths: list[str]) -> list[File]:
    return sized_files(paths)


def _hash(seat: WorkerState, parts: list[tuple[str, int, int | None]]) -> list[str]:
    return on_threads(lambda part: hash_part(*part), seat.until_stopped(parts), seat.threads)


def _open(seat: WorkerState, shards: list[Shard]) -> None:
    on_threads(require_readable, (shard.file for shard in shards), _OPENING_THREADS)


def _count(
    seat: WorkerState, shards: list[Shard], reading: ReadOptions, memory: int
) -> tuple[NDArray[np.int64], list[str]]:
    """Also returns the warnings, which would otherwise stay in the worker's log."""
    blocks = seat.until_stopped(block for shard in shards for block in shard_blocks(shard, reading))
    size = 0 if reading.text_field else int(sum((file.size or 0) * (high - low) for file, low, high in shards))
    source = reading.respelled(Source("this worker's share of the corpus", TEXT, blocks, size=size))
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        seat.state = seat.resources.enter_context(count_corpus(source, seat.threads, Progress(False), memory))
    return seat.state.counts.bucket_costs, [str(each.message) for each in caught if each.category is UserWarning]


def _entries(seat: WorkerState, buckets: tuple[int, int]) -> NDArray[np.uint8]:
    return np.concatenate(list(seat.state.counts.entries(*buckets)))


def _select_among(seat: WorkerState, *entries: NDArray[np.uint8], selection: Selection) -> list[Ranked]:
    table = TokenTable()
    for some in entries:
        table.absorb(some)
    return selection.extend_from([], table)


def _counts_of(seat: WorkerState, words: Sequence[str]) -> NDArray[np.int64]:
    counted: CountedCorpus = seat.state
    return counted.counts_of(words)


def _encode(seat: WorkerState, vocabulary: Vocabulary) -> int:
    try:
        corpus: EncodedCorpus = seat.state.encode(vocabulary)
    except NoWordsError:
        seat.state = None
        return 0
    finally:
        seat.resources.close()
    seat.state = corpus
    return corpus.tokens
