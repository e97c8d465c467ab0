"""Subwords for word2vec: a regression from each word's character n-grams to its trained vector.

A trained vector is taken as the mean of its n-grams' rows, plus a part of its own, plus noise that falls with its
count. The regression gives the rows, from which an unknown word is composed. It also gives each word's noise, and
taking that away is how a rare word learns from its relatives. Summing the n-grams at every step of training, as
fastText does, scored no better and took twice the time.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fastvec._native.subwords import Regression
from fastvec._runtime.arrays import copy_rows, keep_rows, row_blocks
from fastvec._runtime.hardware import thread_count
from fastvec._runtime.system import release_freed_memory
from fastvec._runtime.threads import on_threads
from fastvec.corpus.sources import Corpus
from fastvec.embeddings.fit_context import FitContext
from fastvec.embeddings.resumable import Trainer
from fastvec.embeddings.trained import UNSMOOTHED, TrainedEmbeddings
from fastvec.embeddings.word2vec.config import Word2VecConfig
from fastvec.embeddings.word2vec.ngram_index import NgramIndex
from fastvec.training.progress import Progress
from fastvec.vectors.search import Matrix, lengths
from fastvec.vectors.subwords import Subwords

# The noise of a word has the variance (NOISY_COUNT / count) ** NOISE_POWER, where the mean of its n-grams has 1.
NOISY_COUNT = 5
NOISE_POWER = 0.25
PASSES = 6


def train_with_subwords(
    train: Trainer, config: Word2VecConfig, corpus: Corpus, context: FitContext
) -> TrainedEmbeddings:
    """An update goes on from the vectors as they were before smoothing, or each would smooth them once more."""
    if not config.subwords:
        return train(config, corpus, context)
    start, callback = context.start, context.callback

    def with_subwords(trained: TrainedEmbeddings) -> TrainedEmbeddings:
        unsmoothed, vocabulary = trained.arrays["vectors"], trained.vocabulary
        release_freed_memory()
        index = NgramIndex.of(vocabulary.words, config.ngram_rule)
        vectors = unsmoothed.copy()
        noise = ((NOISY_COUNT / np.maximum(vocabulary.counts, 1)) ** NOISE_POWER).astype(np.float32)
        placement = start.place(vocabulary, Progress(False))
        # The counts say nothing of how well a pretrained vector is known.
        noise[placement.frozen if start.earlier else placement.rows] = 0
        if start.earlier:
            sources = placement.sources[np.searchsorted(placement.rows, placement.frozen)]
            copy_rows(vectors, placement.frozen, start.earlier.arrays["vectors"], sources)
        release_freed_memory()
        subwords = smooth(index, vectors, noise, config.seed, thread_count(context.threads))
        return replace(trained, arrays=trained.arrays | {"vectors": vectors, UNSMOOTHED: unsmoothed}, subwords=subwords)

    if (earlier := start.earlier) and UNSMOOTHED in earlier.arrays:
        arrays = earlier.arrays | {"vectors": earlier.arrays[UNSMOOTHED]}
        context.start = replace(start, earlier=replace(earlier, arrays=arrays))
    context.callback = callback and (lambda so_far: callback(with_subwords(so_far)))
    return with_subwords(train(config, corpus, context))


def smooth(index: NgramIndex, vectors: Matrix, noise: NDArray[np.float32], seed: int, threads: int) -> Subwords:
    """Fits the n-grams' rows, and takes the noise from the vectors in place. They keep their lengths."""
    words, dim = vectors.shape
    rows = np.zeros((index.shared_groups + words, dim), np.float32)
    shared, duals = np.split(rows, [index.shared_groups])
    ngrams = np.maximum(index.ngrams, 1).astype(np.float32)
    # The word's own part, and each n-gram that it has alone, equal its dual variable. So they only add to its ridge.
    ridges = (index.alone + 1).astype(np.float32) / ngrams + noise
    weights = index.repeats / ngrams.repeat(np.diff(index.starts))
    regression = Regression(vectors, ridges, shared, duals, index.starts, index.linked, weights)
    random = np.random.default_rng(seed)
    for _ in range(PASSES):
        on_threads(regression.steps, np.array_split(random.permutation(words).astype(np.uint32), 8 * threads), threads)
    for block in row_blocks(words, 4 * dim):
        smoothed = vectors[block] - noise[block, None] * duals[block]
        vectors[block] = smoothed * (lengths(vectors[block]) / lengths(smoothed))[:, None]
    kept = np.append(np.ones(index.shared_groups, bool), index.alone > 0)
    return Subwords(index.rule, keep_rows(rows, kept), index.used, (kept.cumsum() - 1).astype(np.uint32)[index.groups])
