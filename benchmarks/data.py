"""The data sets: where each lies in the data folder, and its plain copy for a run."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from fastvec import InputError
from fastvec.io.read import open_input

CORPUS = "corpus/*.txt*"
WORD_SETS = {
    "Google": "questions-words.txt*",
    "MSR": "msr.csv*",
    "MEN": "EN-MEN-TR-3k.txt*",
    "RW": "EN-RW-STANFORD.txt*",
    "SimLex": "simlex999.txt*",
    "WS353": "wordsim353.tsv*",
}
PARTS = ("train", "dev", "test")
PART_TOKENS = 5_000_000  # of the corpus, for the groups that train many or slow models
QUICK_TEXT_BYTES, QUICK_SET_BYTES = 500_000, 30_000


@dataclass
class Data:
    source: Path
    copies: Path
    quick: bool
    sizes: dict[str, int] = field(default_factory=dict)  # of the files that were asked for

    def find(self, pattern: str) -> Path:
        found = sorted(self.source.glob(pattern))
        if len(found) != 1:
            raise InputError(f"expected one file {pattern} in {self.source}, but found {len(found)}")
        self.sizes[found[0].relative_to(self.source).as_posix()] = found[0].stat().st_size
        return found[0].resolve()

    def corpus(self, pattern: str = CORPUS) -> Path:
        return self._copy(pattern, QUICK_TEXT_BYTES, b"\n")

    def whole(self, pattern: str) -> Path:
        """Even in a quick run."""
        return self._copy(pattern, 0, b"")

    def scored_corpus(self) -> Path:
        """Misses the word sets before any training, not after it."""
        self.word_sets()
        return self.corpus()

    def first_tokens(self, tokens: int) -> Path:
        """The corpus's first lines, which hold at least this many."""
        path, left = self.copies / f"first-{tokens}.txt", tokens
        with open(self.scored_corpus(), "rb") as file, open(path, "wb") as start:
            while left > 0 and (line := file.readline()):
                left -= len(line.split())
                start.write(line)
        return path

    def splits(self, pattern: str, parts: tuple[str, ...] = PARTS, *, end: bytes = b"\n") -> list[Path]:
        """`end` closes an example."""
        return [self._copy(pattern.format(part), QUICK_SET_BYTES, end) for part in parts]

    def word_sets(self) -> dict[str, Path]:
        """Those that are there, and in a quick run only the small ones."""
        listed = {name: WORD_SETS[name] for name in ("Google", "WS353")} if self.quick else WORD_SETS
        found = {name: path for name, pattern in listed.items() for path in self.source.glob(f"wordeval/{pattern}")}
        if not found:
            raise InputError(f"{self.source / 'wordeval'} holds none of {', '.join(listed.values())}")
        return found

    def _copy(self, pattern: str, quick_bytes: int, end: bytes) -> Path:
        """Unpacked, so that no side is timed on decompression."""
        path = self.find(pattern)
        copy = self.copies / f"{path.parent.name}-{path.name.removesuffix('.gz')}"
        if not copy.exists():
            with open_input(path) as source, open(copy, "wb") as plain:
                if self.quick and quick_bytes:
                    plain.write(source.read(quick_bytes).rpartition(end)[0] + end)
                else:
                    shutil.copyfileobj(source, plain)
        return copy
