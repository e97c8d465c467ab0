"""`train_supervised` and `train_unsupervised`."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from fastvec._runtime.options import choice
from fastvec.embeddings.word2vec.config import DEFAULT_RATES
from fastvec.embeddings.word2vec.model import Word2Vec
from fastvec.errors import OptionError
from fastvec.fasttext.arguments import DEFAULTS, STORED, SUPERVISED, checked_arguments, optimizer_of, stored_options
from fastvec.fasttext.model import FastText, labelled_lines
from fastvec.io.read import display_name
from fastvec.tasks.classifier import fasttext
from fastvec.vectors.fasttext_model import FastTextModel
from fastvec.vectors.vectors import Vectors


def train_supervised(*positional: Any, **named: Any) -> FastText:
    """Trains a classifier by fastText's rule, on a file of `__label__` lines."""
    arguments = _arguments(SUPERVISED, [name for name in DEFAULTS if name != "model"], positional, named)
    choice("model", arguments.model, ["supervised"])
    vectors = Vectors.load(arguments.pretrainedVectors) if arguments.pretrainedVectors else None
    batches = labelled_lines(arguments.input, arguments.label)
    settings = stored_options(arguments), optimizer_of(arguments), arguments.minCountLabel, vectors
    model, network = fasttext.train_supervised(display_name(arguments.input), batches, *settings)
    return FastText(model, vars(arguments), _network=network)


def train_unsupervised(*positional: Any, **named: Any) -> FastText:
    """Trains word vectors with subwords. The rule is `Word2Vec`'s, whose rate `lr` scales."""
    arguments = _arguments(DEFAULTS, list(DEFAULTS), positional, named)
    kind, optimizer = choice("model", arguments.model, ["skipgram", "cbow"]), optimizer_of(arguments)
    has_tree = choice("loss", arguments.loss, ["ns", "hs"]) == "hs"
    subwords = {"subwords": True, "min_n": max(arguments.minn, 1), "max_n": arguments.maxn, "buckets": arguments.bucket}
    try:
        trained = Word2Vec(
            model=kind,
            dim=arguments.dim,
            window=arguments.ws,
            epochs=arguments.epoch,
            min_count=max(arguments.minCount, 1),
            negative=0 if has_tree else arguments.neg,
            hs=has_tree,
            sample=arguments.t if arguments.t < 1 else 0,
            rate=DEFAULT_RATES[kind] * arguments.lr / DEFAULTS["lr"],
            threads=optimizer.threads,
            seed=optimizer.seed,
            errors="surrogateescape",
            **(subwords if arguments.maxn else {}),
        ).fit(arguments.input, vectors=arguments.pretrainedVectors or None, progress=optimizer.progress.shown)
    except OptionError as error:
        raise OptionError(STORED.get(error.option, error.option), error.problem) from None
    vectors, counts = trained.vectors, trained.counts
    model = FastTextModel.of_vectors(vectors.keys, vectors.matrix, vectors.subwords)
    options = stored_options(arguments)._replace(buckets=model.options.buckets)
    outputs = model.outputs if has_tree else trained.to_state().arrays["outputs"]
    model = replace(model, options=options, counts=counts, tokens=int(counts.sum()), outputs=outputs)
    return FastText(model, vars(arguments), _vectors=vectors)


def _arguments(
    defaults: Mapping[str, Any], order: list[str], positional: tuple[Any, ...], named: dict[str, Any]
) -> SimpleNamespace:
    if len(positional) > len(order) or named.keys() & order[: len(positional)]:
        raise TypeError("an argument is given twice, or there are too many")
    return checked_arguments(defaults, dict(zip(order, positional, strict=False)) | named)
