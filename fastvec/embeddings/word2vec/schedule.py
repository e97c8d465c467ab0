"""How long and how fast word2vec trains on a corpus: its epochs, its subsampling, and each row's learning rate."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.word2vec import HuffmanTree
from fastvec.corpus.encoded import LineStats
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.config import default_sample
from fastvec.embeddings.huffman import node_visits
from fastvec.embeddings.warm_start import WarmStart
from fastvec.embeddings.word2vec.config import DEFAULT_RATES, Word2VecConfig

Floats = NDArray[np.float64]
RowRates = dict[str, NDArray[np.float32]]  # the fv_row_rate of each row, by its matrix

ONE_RATE_EPOCHS = 8
# A corpus of this many pairs, at the default window, gets so many epochs. A smaller one needs more, and affords them.
USUAL_PAIRS = 7e7
USUAL_CONTEXTS = 6
USUAL_EPOCHS = {False: 5, True: 8}  # of skip-gram and of CBOW
EPOCH_RANGE = 3, 40
UNDECAYED_EPOCHS = 8  # Pretrained vectors and a tree's nodes have no weight decay, and would overfit in more.
ENOUGH_PAIRS = 8000  # A typical word gains nothing from more, as the nodes of random walks show.

USUAL_SAMPLE = 2e-4
SMALL_CORPUS = 8e6  # tokens
AMPLE_EPOCHS = 16
FLAT_COUNTS = 4  # the mean count over that of a rare word

# After n updates a row's rate is gain / sqrt(offset + n). These are the gain and the first rate at the default `rate`,
# by whether the model is CBOW and whether it has hierarchical softmax.
INPUT_RATES = {(False, False): (2, 0.2), (False, True): (1, 0.1), (True, False): (4, 0.23), (True, True): (1.5, 0.15)}
OUTPUT_RATES = {(False, False): (2, 0.1), (False, True): (1, 0.05), (True, False): (4, 0.2), (True, True): (3, 0.15)}

# A row of n pairs in an epoch has the L2 penalty WEIGHT_DECAY * sqrt(n), which is the size of its gradient's noise.
# That removes the directions that fit only noise. A large corpus fills every dimension with better ones, so the penalty
# fades around this many tokens for each dimension.
WEIGHT_DECAY = 0.9
FADING_TOKENS = 50_000


@dataclass(frozen=True)
class Schedule:
    """The choices that a run keeps to its end, which its checkpoint therefore holds."""

    epochs: int
    sample: float
    per_row: bool  # Otherwise all rows have one rate, as in word2vec.c.

    @classmethod
    def with_one_rate(cls, config: Word2VecConfig, vocabulary: Vocabulary) -> Self:
        sample = default_sample(vocabulary) if config.sample is None else config.sample
        return cls(config.epochs or ONE_RATE_EPOCHS, sample, per_row=False)

    @classmethod
    def choose(cls, config: Word2VecConfig, vocabulary: Vocabulary, lines: LineStats, start: WarmStart) -> Self:
        """Fills in what the options leave open. An update is judged by all the model's text so far."""
        if config.one_rate or config.contrastive:
            return cls.with_one_rate(config, vocabulary)
        sample = _choose_sample(config, vocabulary) if config.sample is None else config.sample
        tokens = lines.tokens + (start.earlier.vocabulary.counts.sum(dtype=float) if start.earlier else 0)
        most = UNDECAYED_EPOCHS if start.vectors or config.hs else EPOCH_RANGE[1]
        epochs = config.epochs or min(_choose_epochs(config, vocabulary, lines, sample, tokens), most)
        return cls(epochs, sample, per_row=True)

    def rate_after(self, config: Word2VecConfig, epochs: float) -> float:
        """The rate of a span. Short runs score better if its line reaches zero only some time after their end."""
        if self.per_row:
            return 1 - epochs / (self.epochs + 1)
        return config.first_rate * (1 - epochs / (self.epochs + 0.5))


def mean_contexts(config: Word2VecConfig, lines: LineStats, kept_share: float) -> float:
    """The contexts of a position, in lines that subsampling has cut to this share of their words."""
    lengths, tokens = np.array([(length, length * count) for length, count in lines.lengths.items()], float).T
    kept = 1 + (lengths - 1) * kept_share
    # A line of that length has kept - d pairs at distance d, of which a drawn radius reaches (window + 1 - d) / window.
    reach = np.minimum(np.floor(kept), config.window)
    distances = reach * (reach + 1) / 2
    pairs = reach * kept - distances
    if not config.fixed_window:
        pairs += (pairs - distances * kept + distances * (2 * reach + 1) / 3) / config.window
    return max(float(np.average(2 * pairs / kept, weights=tokens)), 1e-3)


def row_rates(
    config: Word2VecConfig,
    schedule: Schedule,
    vocabulary: Vocabulary,
    lines: LineStats,
    tree: HuffmanTree | None,
    earlier_counts: Floats,
    pretrained: NDArray[np.int64],
) -> RowRates:
    """Predicts each row's updates from its count. The `earlier_counts` have been trained on, and are not in `lines`."""
    keep = vocabulary.keep_chances(schedule.sample)
    counts = np.maximum(vocabulary.counts, 1)
    further = vocabulary.counts - earlier_counts
    now = keep * further * (lines.tokens / max(further.sum(), 1))
    before = keep * earlier_counts
    contexts = mean_contexts(config, lines, now.sum() / lines.tokens)

    # Subsampling may leave a word under one position in an epoch. That must not make its decay a large step.
    positions = np.maximum(now + before, 1)
    strength = WEIGHT_DECAY / (1 + ((lines.tokens + earlier_counts.sum()) / (FADING_TOKENS * config.dim)) ** 2)
    strength = max(strength - WEIGHT_DECAY / 16, 0)  # None at all is faster.
    if config.negative:  # Fewer negatives give a weaker gradient.
        strength *= 1.2 * config.negative / (config.negative + 1)
    decay = strength * np.sqrt((1 if config.cbow else contexts) / positions)

    # The pairs of a wide window are alike, so that their steps add up to more than their number predicts.
    width = max(contexts / USUAL_CONTEXTS, 1)
    contexts *= math.sqrt(width)
    per_position = 1 if config.cbow else width

    kind = config.cbow, config.hs
    rates = {"vectors": _table(config, INPUT_RATES[kind], before * contexts, now * contexts, decay)}
    # A pretrained vector was learned from more text than this, so it moves gently and does not decay.
    rates["vectors"][pretrained, 0] *= (INPUT_RATES[kind][1] / DEFAULT_RATES[config.model]) ** 2
    rates["vectors"][pretrained, 2] = 0
    before *= per_position
    now *= per_position
    if config.negative:
        noise = counts**config.negative_power
        draws = config.negative * noise / noise.sum()
        updates = before + draws * before.sum(), now + draws * now.sum()
        rates["outputs"] = _table(config, OUTPUT_RATES[kind], *updates, decay)
    if tree:
        rates["nodes"] = _table(config, OUTPUT_RATES[kind], node_visits(tree, before), node_visits(tree, now), 0)
    return rates


def _table(
    config: Word2VecConfig, default: tuple[float, float], before: Floats, per_epoch: Floats, decay: Floats | float
) -> NDArray[np.float32]:
    """A higher `rate` raises the gain. It raises the first rate only to itself, since larger steps leave noise."""
    scale = config.first_rate / DEFAULT_RATES[config.model]
    gain = default[0] * scale
    first = max(default[1] * min(scale, 1), config.first_rate)
    # An earlier run's rows move by the share of their evidence that is new, or a little text would overwrite them.
    known = (1 + before / np.maximum(per_epoch, 1)) ** 2
    start = np.float64(first) ** -2 + before / gain**2
    columns = known * start, known * per_epoch / gain**2, np.broadcast_to(decay, len(before))
    return np.stack(columns, axis=1).clip(0, 1e34).astype(np.float32)


def _choose_sample(config: Word2VecConfig, vocabulary: Vocabulary) -> float:
    """Thinning evens out the counts and widens the window, but takes more epochs. The rarest words are spared."""
    tokens = vocabulary.counts.sum(dtype=float)
    rare = max(float(np.quantile(vocabulary.counts, 0.1)), 1)
    sample = USUAL_SAMPLE
    if config.epochs is None or config.epochs >= AMPLE_EPOCHS:
        sample *= np.clip(math.sqrt(tokens / SMALL_CORPUS), 0.5, 1)
    if config.epochs is None:  # Where all counts are alike, as in random walks, the usual threshold thins nothing.
        sample *= min(tokens / len(vocabulary) / (FLAT_COUNTS * rare), 1) ** 2
    return float(f"{max(sample, 0.2 * rare / tokens):.2g}")


def _choose_epochs(
    config: Word2VecConfig, vocabulary: Vocabulary, lines: LineStats, sample: float, tokens: float
) -> int:
    counts = np.maximum(vocabulary.counts, 1)
    # Counts that the user gave may be those of another corpus.
    kept = counts * vocabulary.keep_chances(sample) * (tokens / counts.sum(dtype=float))
    contexts = min(mean_contexts(config, lines, kept.sum() / tokens), USUAL_CONTEXTS)
    affordable = USUAL_EPOCHS[config.cbow] * math.sqrt(USUAL_PAIRS / (kept.sum() * contexts))
    useful = ENOUGH_PAIRS / (contexts * math.exp(np.log(kept).mean()))
    return round(max(min(affordable, useful), EPOCH_RANGE[0] * math.sqrt(USUAL_CONTEXTS / contexts)))
