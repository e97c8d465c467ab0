"""Word counts by document, where a document is a line."""

import numpy as np

from fastvec._native.text import LINE_END
from fastvec.cooccurrence.matrix import SparseMatrix
from fastvec.corpus.encoded import EncodedCorpus
from fastvec.errors import InputError

_BLOCK_IDS = 1 << 21


def word_document_matrix(corpus: EncodedCorpus) -> SparseMatrix:
    """A float64 CSR array of words by lines. Lines with no word of the vocabulary are not documents."""
    from scipy import sparse

    ids = corpus.ids
    parts = []
    start = 0
    while start < len(ids):
        # A block ends with a line, however long, and so does the corpus.
        stop = start + _BLOCK_IDS
        while not (is_end := ids[start:stop] == LINE_END).any():
            stop += stop - start
        ends = np.flatnonzero(is_end)
        columns = ids[start:stop][: ends[-1]][~is_end[: ends[-1]]].view(np.int32)
        line_starts = np.append(0, ends - np.arange(len(ends))).astype(np.int32 if len(columns) < 2**31 else np.int64)
        part = sparse.csr_array((np.ones(len(columns)), columns, line_starts), (len(ends), len(corpus.vocabulary)))
        part.sum_duplicates()
        parts.append(part)
        corpus.release(start, stop)
        start += int(ends[-1]) + 1
    matrix = sparse.vstack(parts, format="csr")
    if matrix.shape[0] < 2:
        raise InputError("the corpus is one line, and so one document; put each document on a line of its own")
    return matrix.T.tocsr()
