"""fastText's classifiers: running one, and training one by its own rule."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastvec._native.text import TokenTable
from fastvec._runtime.arrays import fill_uniform, padded_width, padded_zeros, row_blocks
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.blocks import Block, Separators
from fastvec.errors import InputError, OptionError
from fastvec.formats.label_lines import Labelled
from fastvec.tasks.classifier.examples import Examples
from fastvec.tasks.classifier.features import FeatureRule, Features
from fastvec.tasks.classifier.network import Network, padded
from fastvec.tasks.classifier.optimizer import Optimizer
from fastvec.training.resources import require_memory
from fastvec.vectors.fasttext_model import LOSSES, FastTextModel, FastTextOptions
from fastvec.vectors.stores import Matrix, expanded
from fastvec.vectors.subwords import LINE_END
from fastvec.vectors.vectors import Vectors

_SEPARATORS = Separators(b" ", b"\n")


def network_of(name: str, model: FastTextModel, inputs: Matrix | None = None) -> Network:
    """`inputs` are the model's own with their padding, for training."""
    options = model.options
    if not model.is_supervised:
        raise InputError(f"{name} holds word vectors, not a classifier")
    if inputs is None:
        inputs = np.ascontiguousarray(expanded(model.inputs))
    rule = FeatureRule(options.min_n, options.max_n, options.buckets, max(options.word_ngrams, 1))
    loss = next(name for name, number in LOSSES.items() if number == options.loss)
    network = Network(
        Features(rule, model.words, model.labels, model.kept_buckets),
        model.labels,
        model.counts[len(model.words) :],
        loss,
        options.dim,
        inputs,
        padded(expanded(model.outputs)),
        np.zeros(len(model.labels), np.float32),
        multilabel=loss == "ova",
    )
    try:
        network.check()
    except ValueError as error:
        raise InputError(f"{name} is a damaged fastText model: {error}") from None
    return network


def train_supervised(
    name: str,
    batches: Iterator[Labelled],
    options: FastTextOptions,
    optimizer: Optimizer,
    min_label_count: int,
    vectors: Vectors | None,
) -> tuple[FastTextModel, Network]:
    """Unlike fastText, it shuffles the lines, and starts the buckets at zero."""
    if vectors and vectors.dim != options.dim:
        raise OptionError("dim", f"must be that of the pretrained vectors, {vectors.dim}, not {options.dim}")
    table = TokenTable()

    def counted() -> Iterator[Labelled]:
        def split(batch: Labelled) -> tuple[Labelled, TokenTable]:
            return batch, Block(batch.text, name).split(_SEPARATORS)[0]

        for batch, part in map_in_order(split, batches, optimizer.threads):
            table.merge(part)
            yield batch

    examples = Examples.spool(counted(), name)
    tokens = int(table.counts().sum() + examples.counts.sum()) + len(examples)
    examples.renumber(examples.labels[: int((examples.counts >= min_label_count).sum())])
    if not examples.labels:
        raise OptionError("minCountLabel", "leaves no label; lower it")
    found = b"\n".join(table.tokens(np.arange(len(table)))).decode("utf-8", "surrogateescape").split("\n")
    counts = dict(zip(found, table.counts().tolist(), strict=False))
    counts[LINE_END] = counts.get(LINE_END, 0) + len(examples)
    counts = {word: count for word, count in counts.items() if count >= options.min_count}
    labels = set(examples.labels)
    known = [key for key in vectors.with_string_keys().keys if key and key not in labels] if vectors else []
    counts |= {key: counts.get(key, 0) + 1 for key in known}
    words = sorted(counts, key=counts.__getitem__, reverse=True)
    if not words:
        raise OptionError("minCount", "leaves no word; lower it")

    rows, dim = len(words) + options.buckets, options.dim
    require_memory(4 * rows * padded_width(dim), "the model", "lower -bucket or -dim")
    inputs = padded_zeros(rows, dim)
    fill_uniform(inputs[: len(words), :dim], 1 / dim, np.random.default_rng(optimizer.seed))
    if vectors:
        places = dict(zip(words, range(len(words)), strict=True))
        inputs[[places[key] for key in known], :dim] = vectors.with_string_keys()[known]
    all_counts = np.append([counts[word] for word in words], examples.counts)
    outputs = np.zeros((len(examples.labels), dim), np.float32)
    model = FastTextModel(options, words, examples.labels, all_counts, tokens, inputs[:, :dim], outputs)
    optimizer.progress.note(f"Number of words:  {len(words)}")
    optimizer.progress.note(f"Number of labels: {len(examples.labels)}")
    return train_further(name, model, inputs, examples, optimizer)


def train_further(
    name: str, model: FastTextModel, inputs: Matrix, examples: Examples, optimizer: Optimizer
) -> tuple[FastTextModel, Network]:
    network = network_of(name, model, inputs)
    replace(optimizer, negative=model.options.negative).run(network, examples, model.options.epochs)
    assert network.outputs is not None
    return replace(model, inputs=inputs[:, : network.dim], outputs=network.outputs[:, : network.dim]), network


def pruned(model: FastTextModel, count: int) -> FastTextModel:
    """Keeps the longest input rows, and that of </s>."""
    blocks = (model.inputs[block] for block in row_blocks(*model.inputs.shape))
    sizes = np.concatenate([np.einsum("rd,rd->r", block, block) for block in blocks])
    if LINE_END in model.words:
        sizes[model.words.index(LINE_END)] = np.inf
    rows = np.sort(np.argsort(-sizes, kind="stable")[:count])
    words, buckets = np.split(rows, [np.searchsorted(rows, len(model.words))])
    return replace(
        model,
        words=[model.words[row] for row in words.tolist()],
        counts=np.append(model.counts[words], model.counts[len(model.words) :]),
        inputs=model.inputs[rows],
        kept_buckets=(buckets - len(model.words)).astype(np.uint32),
    )
