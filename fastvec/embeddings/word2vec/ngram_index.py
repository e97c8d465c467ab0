"""Which words of a vocabulary have which character n-grams."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import starts_of
from fastvec.vectors.subwords import NgramRule


@dataclass
class NgramIndex:
    """The n-grams of a vocabulary.

    Buckets that occur in the same words would always be equal, so they are one group, with one row. The groups of
    several words come first. The buckets that a word has alone are the group after those with the word's number.
    """

    rule: NgramRule
    used: NDArray[np.uint32]  # the buckets in order
    groups: NDArray[np.uint32]  # of each of those
    shared_groups: int
    # Word w has `repeats` n-grams in each of the shared groups `linked[starts[w]:starts[w + 1]]`.
    starts: NDArray[np.int64]
    linked: NDArray[np.uint32]
    repeats: NDArray[np.float32]
    ngrams: NDArray[np.int64]  # for each word, how many it has
    alone: NDArray[np.int64]  # and how many of them are its own

    @classmethod
    def of(cls, words: list[str], rule: NgramRule) -> Self:
        buckets, starts = rule.buckets_of(words)
        ngrams = np.diff(starts)
        pairs = buckets.astype(np.uint64) << np.uint64(32)
        pairs |= np.repeat(np.arange(len(words), dtype=np.uint32), ngrams)
        pairs.sort()
        owners, buckets = pairs.astype(np.uint32), (pairs >> np.uint64(32)).astype(np.uint32)
        del pairs
        firsts = np.flatnonzero(np.diff(buckets, prepend=~buckets[:1]))
        sizes = np.diff(firsts, append=len(buckets))
        # The sum of a random number for each of a bucket's words tells their set from any other.
        salts = np.random.default_rng(0).integers(2**63, size=len(words))
        signatures = np.add.reduceat(salts[owners], firsts)[sizes > 1]
        _, examples, shared, widths = np.unique(signatures, True, True, True)
        groups = owners[firsts] + np.uint32(len(examples))
        groups[sizes > 1] = shared
        is_example = np.zeros(len(firsts), bool)
        is_example[np.flatnonzero(sizes > 1)[examples]] = True
        links = owners[is_example.repeat(sizes)].astype(np.uint64) << np.uint64(32)
        links |= groups[is_example].repeat(sizes[is_example])
        links, repeats = np.unique(links, return_counts=True)
        linked = links.astype(np.uint32)
        link_starts = starts_of(np.bincount((links >> np.uint64(32)).astype(np.intp), minlength=len(words)))
        return cls(
            rule,
            buckets[firsts],
            groups,
            len(examples),
            link_starts,
            linked,
            (repeats * widths[linked]).astype(np.float32),
            ngrams,
            np.bincount(owners[firsts[sizes == 1]], minlength=len(words)),
        )
