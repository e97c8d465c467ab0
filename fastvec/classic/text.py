"""Text as the original tools read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from fastvec.corpus.blocks import Block, Separators, token_blocks
from fastvec.corpus.sources import Source, corpus_name
from fastvec.io.decoding import Decoding
from fastvec.io.read import display_name, member_text, open_members

ORIGINAL_TOOLS = Separators(b" \t\0", b"\n")


@dataclass
class OriginalText:
    """Files as word2vec.c and GloVe read them: bytes in any encoding, with every CR deleted."""

    files: list[str]
    line_feeds: int = 0  # This grows as the source is read.

    def source(self, separators: Separators = ORIGINAL_TOOLS) -> Source:
        return Source(corpus_name(self.files), separators, self._blocks())

    def _blocks(self) -> Iterator[Block]:
        for path in self.files:
            with open_members(path) as members:
                for member in members:
                    texts = chain(member_text(member, Decoding(errors="surrogateescape")), "\n")
                    for block in token_blocks(display_name(path), texts, ORIGINAL_TOOLS):
                        self.line_feeds += block.text.count(b"\n")
                        yield block._replace(text=block.text.replace(b"\r", b""))
                    self.line_feeds -= 1  # The one that closes every file is ours.
