from typing import final

import numpy as np
from numpy.typing import NDArray

from fastvec._native.text import TokenTable

_Text = bytes | NDArray[np.uint8]
_Floats = NDArray[np.float32]
_Ids = NDArray[np.uint32]
_Spans = NDArray[np.int64]  # a start and a stop in each row

NO_ROW: int
FEATURE: np.dtype[np.void]  # a `row` and its `weight`

def split_labels(text: bytes, prefix: bytes) -> tuple[bytes, bytes]:
    """The same lines twice: without the tokens that start with the prefix, and with only those."""

@final
class Batch: ...

@final
class Featurizer:
    """An fv_featurizer. Threads may share it."""

    def __init__(
        self,
        dictionary: TokenTable,
        words: int,
        label_prefix: bytes,
        *,
        min_n: int,
        max_n: int,
        buckets: int,
        word_ngrams: int,
        tfidf: bool,
        split_marks: bool,
        bucket_rows: _Ids | None = None,
        idf: _Floats | None = None,
        vectors: _Floats | None = None,
    ) -> None: ...
    @property
    def rows(self) -> int: ...
    def features(self, line: bytes) -> NDArray[np.void]: ...
    def count(self, text: _Text, spans: _Spans, counts: _Ids) -> None:
        """Adds 1 to a row's count for each time that it is a feature."""

@final
class ClassifierKernel:
    """An fv_classifier with its features. Threads may share it."""

    def __init__(
        self,
        isa: str,
        featurizer: Featurizer,
        inputs: _Floats,
        dim: int,
        outputs: _Floats | None,
        bias: _Floats,
        labels: int,
        loss: int,
        *,
        children: _Ids | None = None,
        as_fasttext: bool = False,
    ) -> None: ...
    def predict(self, text: _Text, spans: _Spans, topn: int, threshold: float) -> NDArray[np.void]:
        """Each line's best labels as `row`, or NO_ROW, and their probabilities as `weight`."""

    def train(
        self,
        text: _Text,
        spans: _Spans,
        labels: _Ids,
        label_spans: _Spans,
        rate: float,
        seed: int,
        *,
        dropout: float = 0.0,
        input_sums: _Floats | None = None,
        output_sums: _Floats | None = None,
        noise: _Ids | None = None,
        negative: int = 0,
        hot_inputs: int = 0,
        hot_outputs: bool = False,
        damping: float = 0.0,
    ) -> float:
        """Returns the summed loss. It trains its own copies of the hot rows, as in fv_replica."""
