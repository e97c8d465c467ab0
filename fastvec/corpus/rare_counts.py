"""The counts of the words below min-count, which a model keeps so that later text can add to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

MOST_RARE_WORDS = 1_000_000

Hashes = NDArray[np.uint32]


def token_hashes(tokens: Iterable[bytes]) -> Hashes:
    return np.fromiter(map(crc32, tokens), np.uint32)


@dataclass(frozen=True)
class RareCounts:
    """Words stand as their sorted hashes, so that a model file does not list what its vocabulary left out."""

    hashes: Hashes = field(default_factory=lambda: np.empty(0, np.uint32))
    counts: NDArray[np.uint32] = field(default_factory=lambda: np.empty(0, np.uint32))

    @classmethod
    def of(cls, hashes: Hashes, counts: NDArray[np.integer], priorities: NDArray[np.integer] | None = None) -> Self:
        """Keeps those of the highest priority, which by default is the count. Of equal hashes the first stays."""
        hashes, firsts = np.unique(hashes, return_index=True)
        if len(hashes) > MOST_RARE_WORDS:
            ranks = np.argsort((counts if priorities is None else priorities)[firsts], kind="stable")
            kept = np.sort(ranks[-MOST_RARE_WORDS:])
            hashes, firsts = hashes[kept], firsts[kept]
        return cls(hashes, np.minimum(counts[firsts], 2**32 - 1).astype(np.uint32))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls.of(arrays["rare_hashes"], arrays["rare_counts"]) if "rare_counts" in arrays else cls()

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"rare_hashes": self.hashes, "rare_counts": self.counts} if len(self.hashes) else {}

    def total(self) -> int:
        return int(self.counts.sum(dtype=np.int64))

    def get(self, hashes: Hashes) -> NDArray[np.int64]:
        if not len(self.hashes):
            return np.zeros(len(hashes), np.int64)
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, self.counts[places], 0).astype(np.int64)

    def joined(self, other: "RareCounts", *, first: bool = False) -> "RareCounts":
        """With `first`, these go before any of the other's, so that words that are no longer seen make room."""
        counts = np.concatenate([self.counts, other.counts]).astype(np.int64)
        priorities = counts + 2**32 * (np.arange(len(counts)) < len(self.counts)) if first else None
        return RareCounts.of(np.concatenate([self.hashes, other.hashes]), counts, priorities)

    def without(self, hashes: Hashes) -> "RareCounts":
        kept = ~np.isin(self.hashes, hashes)
        return RareCounts(self.hashes[kept], self.counts[kept])
