"""Lower-casing and splitting off punctuation. Unicode's rules are applied to a block's distinct tokens only."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import LINE_END, TokenTable
from fastvec.corpus.blocks import Block, Separators
from fastvec.text.normalize import (
    normalize_text,
)


@dataclass
class Normalizer:
    lowercase: bool
    tokenize: bool

    def apply(
        self, raw: TokenTable, ids: NDArray[np.uint32], syntax: Separators, origin: str
    ) -> tuple[TokenTable, NDArray[np.uint32]]:
        """Turns a split block into the one that respelled text would have given."""
        space, line_end = chr(syntax.spaces[0]), chr(syntax.line_ends[0])
        text = line_end.encode().join([*raw.tokens(np.arange(len(raw))), b""]).decode("utf-8", "surrogateescape")
        text = normalize_text(text, self.lowercase, self.tokenize, space, line_end)
        table, pieces = Block(text.encode("utf-8", "surrogateescape"), origin).split(syntax)

        # Raw token k became the k-th line of pieces. A line end of the block stands for the last piece, which is one.
        pieces = np.append(pieces, np.uint32(LINE_END))
        stops = np.flatnonzero(pieces == LINE_END)
        starts = np.append(0, stops[:-1] + 1)
        stops[-1] += 1
        lengths = (stops - starts).take(ids, mode="clip")
        shifts = starts.take(ids, mode="clip") - (np.cumsum(lengths) - lengths)
        respelled = pieces[np.arange(lengths.sum()) + np.repeat(shifts, lengths)]
        table.set_counts(np.bincount(respelled[respelled != LINE_END], minlength=len(table)))
        return table, respelled
