"""How a text becomes features. fv_featurizer has the two rules, fastText's and TF-IDF."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.classifier import NO_ROW, Featurizer
from fastvec._native.text import TokenTable
from fastvec._runtime.options import boolean, integer
from fastvec.formats.label_lines import LABEL_PREFIX
from fastvec.io.modelfile import ModelFile, State, pack_strings
from fastvec.text.normalize import normalize_text
from fastvec.vectors.fasttext_file import MAX_PRUNED_BUCKETS
from fastvec.vectors.search import Matrix
from fastvec.vectors.subwords import MAX_BUCKETS, MAX_N

Spans = NDArray[np.int64]


@dataclass(frozen=True)
class FeatureRule:
    min_n: int
    max_n: int
    buckets: int
    word_ngrams: int
    tfidf: bool = False
    split_marks: bool = False
    lowercase: bool = False

    def spelled(self, text: bytes) -> bytes:
        if not self.lowercase or text.isascii():
            return text.lower() if self.lowercase else text
        return normalize_text(text.decode("utf-8", "surrogateescape"), True, False).encode("utf-8", "surrogateescape")


@dataclass(eq=False)
class Features:
    """The rows are those of the `words`, or of the dimensions of their `vectors`, and then those of the buckets."""

    rule: FeatureRule
    words: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # the labels of a fastText model, which may have any prefix
    kept_buckets: NDArray[np.uint32] | None = None  # If there are these, no other bucket has a row.
    idf: Matrix | None = None
    vectors: Matrix | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "featurizer"}

    @cached_property
    def featurizer(self) -> Featurizer:
        rows = None
        if self.kept_buckets is not None:
            rows = np.full(self.rule.buckets, NO_ROW, np.uint32)
            rows[self.kept_buckets] = np.arange(len(self.kept_buckets))
        dictionary = TokenTable.of(word.encode("utf-8", "surrogateescape") for word in self.words + self.skipped)
        rule = {name: value for name, value in asdict(self.rule).items() if name != "lowercase"}
        tables: dict[str, Any] = {"bucket_rows": rows, "idf": self.idf, "vectors": self.vectors}
        return Featurizer(dictionary, len(self.words), LABEL_PREFIX.encode(), **rule, **tables)

    def to_state(self) -> State:
        arrays = pack_strings("skipped", self.skipped)
        arrays |= {} if self.kept_buckets is None else {"kept_buckets": self.kept_buckets}
        arrays |= {} if self.idf is None else {"idf": self.idf.astype(np.float16)}
        return State(arrays, {"features": asdict(self.rule)}, self.words)

    @classmethod
    def from_state(cls, file: ModelFile) -> Self:
        stored = file.details["features"]
        kept = file.array("kept_buckets", np.uint32, None) if file.has("kept_buckets") else None
        limits = {"min_n": MAX_N, "max_n": MAX_N, "buckets": MAX_BUCKETS if kept is None else MAX_PRUNED_BUCKETS}
        sizes: list[Any] = [
            integer(name, stored[name], 0, most) for name, most in (limits | {"word_ngrams": MAX_N}).items()
        ]
        rule = FeatureRule(*sizes, *(boolean(name, stored[name]) for name in ("tfidf", "split_marks", "lowercase")))
        idf = file.array("idf", np.float16, None).astype(np.float32) if file.has("idf") else None
        return cls(rule, file.keys(), file.strings("skipped"), kept, idf)


def line_spans(text: bytes) -> Spans:
    """Each holds its line feed, if it has one."""
    stops = np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1
    if text[-1:] not in (b"", b"\n"):
        stops = np.append(stops, len(text))
    return np.column_stack([np.append(0, stops)[:-1], stops])
