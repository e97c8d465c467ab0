from collections.abc import Collection, Iterable
from typing import final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

LINE_END: int
DROP: int
MAX_TOKEN_BYTES: int
BUCKETS: int

@disjoint_base
class TokenTable:
    """Numbers tokens in order of arrival and counts them. One thread at a time may use a table."""

    def __len__(self) -> int: ...
    @property
    def text_bytes(self) -> int: ...
    @staticmethod
    def of(tokens: Iterable[bytes]) -> TokenTable:
        """Distinct tokens in this order, each with a count of zero."""

    def split(self, text: bytes, spaces: bytes, line_ends: bytes) -> NDArray[np.uint32]:
        """Counts the text's tokens and returns their ids, with LINE_END between lines.

        A token over MAX_TOKEN_BYTES raises OverflowError.
        """

    def split_names(self, names: TokenTable, values: NDArray[np.int64]) -> NDArray[np.uint32]:
        """Counts the tokens that have these ids in `names`, and returns their ids here."""

    def hashes(self) -> NDArray[np.uint64]: ...
    def merge(self, part: TokenTable) -> NDArray[np.uint32]:
        """Adds another table's counts, and returns the id here of each id there."""

    def split_integers(self, values: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.uint32]:
        """Like `split`, with a line end after the first ends[k] values. A token is value + 2**63, big-endian."""

    def spill(self) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
        """Empties the table into entries, sorted into BUCKETS by hash. Also gives each bucket's bytes and tokens."""

    def absorb(self, entries: NDArray[np.uint8]) -> None:
        """Adds the tokens and counts of whole buckets."""

    def recount(self, entries: NDArray[np.uint8], targets: NDArray[np.uint32]) -> None:
        """Adds the counts of only those tokens that are here. targets[a token's spilled id] becomes its id here."""

    def clear(self) -> None: ...
    def set_counts(self, counts: NDArray[np.int64]) -> None: ...
    def counts(self) -> NDArray[np.int64]: ...
    def token_bytes(self) -> int:
        """The bytes of all the tokens that were counted."""

    def prefixes(self) -> NDArray[np.uint64]:
        """Each token's first eight bytes, as a number that sorts as they do."""

    def tokens(self, ids: NDArray[np.int64]) -> list[bytes]: ...

def split_columns(text: bytes, separator: int, width: int) -> list[bytes] | None:
    """Each column's fields with NULs between them, or None unless all are plain; see fv_split_columns."""

def hash_fields(text: bytes, count: int) -> NDArray[np.uint64] | None:
    """None unless the text is `count` tokens with NULs between them."""

def parse_integers(text: bytes, count: int) -> NDArray[np.int64] | None:
    """None unless the text is `count` numbers of up to 18 digits, with NULs between them."""

def renumber(ids: NDArray[np.uint32], targets: NDArray[np.uint32]) -> int:
    """Maps `ids` through `targets` in place, and returns how many remain.

    Ids mapped to DROP are left out, and so are empty lines after the first line end.
    """

@final
class PhraseTable(TokenTable):
    def __init__(self, pairs: Collection[tuple[str, str]]) -> None: ...

@final
class PhraseJoiner:
    """Writes the first of the `spaces` between words, with `indent` before a line's first too, and the first of the
    `line_ends` for each of them."""

    def __init__(self, pairs: PhraseTable, spaces: bytes, line_ends: bytes, indent: bool) -> None: ...
    def join(self, text: bytes) -> bytes:
        """The next piece of a text, which must end between tokens, with _ inside the pairs."""
