"""`fastvec relatedness train`, `predict`, `evaluate`, `encode` and `rank`."""

import argparse
import json
import math
from collections.abc import Iterator
from functools import partial

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands, add_json
from fastvec.errors import InputError
from fastvec.io.terminal import table_row

_PAIRS = "sentence pairs with scores from 1 to 5"
_SCHEDULE = {"epochs": "15; mean: 100", "batch": "25", "dropout": "0", "rate": "0.1; mean: 0.2"}


def register(commands: Commands) -> None:
    example = "relatedness train train.txt --vectors vectors.bin --parser en.safetensors -o sick.safetensors"
    group = tasks.add_group(commands, "relatedness", "score how related two sentences are", example)

    add = tasks.add_train(
        group, "Relatedness", "learn from scored sentence pairs", example, _PAIRS, _SCHEDULE
    ).add_argument
    add("--vectors", required=True, metavar="V", help="pretrained word vectors")
    add("--parser", required=True, metavar="P", help="a model from `fastvec parser train`")
    add("--model", default="lstm", help="lstm (Tree-LSTM), or mean for mean word vectors (default: lstm)")
    add("--dim", type=int, metavar="N", help="numbers in a sentence's vector (default: 150; mean: the word vectors')")

    example = "relatedness predict sick.safetensors pairs.txt"
    tasks.add_filter(group, "predict", "score the two sentences on each line, parted by a tab", example, _predictions)
    example = "relatedness evaluate sick.safetensors test.txt"
    tasks.add_evaluate(
        group,
        "give correlations and the mean squared error",
        example,
        partial(tasks.evaluate, "Relatedness", _report),
        _PAIRS,
    )
    example = "relatedness encode sick.safetensors sentences.txt"
    tasks.add_filter(group, "encode", "give the vector of the sentence on each line", example, _vectors)

    summary = "list the sentences most related to a query, by the model and by mean word vectors"
    example = 'relatedness rank sick.safetensors "two men are playing guitar" sentences.txt'
    rank = tasks.add_filter(group, "rank", summary, example, _rankings, "query")
    rank.add_argument("-n", "--topn", type=int, default=10, metavar="N", help="sentences to list (default: 10)")
    add_json(rank)


def _predictions(arguments: argparse.Namespace) -> Iterator[str]:
    model = tasks.load(fastvec.Relatedness, arguments)
    for scores in model._stream(arguments.input, arguments.encoding, arguments.errors):
        yield "".join("\n" if math.isnan(score) else f"{score:.4f}\n" for score in scores)


def _report(scores: dict[str, float | None]) -> None:
    for name, score in scores.items():
        print(name, "-" if score is None else f"{score:.4f}", sep="\t")


def _vectors(arguments: argparse.Namespace) -> Iterator[bytes]:
    from fastvec.formats.sentence_pairs import read_sentences
    from fastvec.vectors.writers import number_lines

    model = tasks.load(fastvec.Relatedness, arguments)
    return (number_lines(model.encode(sentences)) for sentences in read_sentences(*tasks.input_of(arguments)))


def _rankings(arguments: argparse.Namespace) -> Iterator[str]:
    from fastvec.formats.sentence_pairs import load_sentences
    from fastvec.io.read import display_name

    model = tasks.load(fastvec.Relatedness, arguments)
    sentences = load_sentences(arguments.input, arguments.encoding, arguments.errors)
    if not sentences:
        raise InputError(f"{display_name(arguments.input)} is empty: it holds no sentences")
    rankings = model._rankings(arguments.query, sentences, arguments.topn)
    if arguments.json:
        listed = ([{"sentence": sentence, "score": score} for sentence, score in ranking] for ranking in rankings)
        yield json.dumps(dict(zip(("model", "mean"), listed, strict=True))) + "\n"
        return
    titles = "By the model (1 to 5)", "\nBy mean word vectors (cosine)"
    for title, ranking in zip(titles, rankings, strict=True):
        yield f"{title}\n" + "".join(table_row(f"{score:.2f}", sentence) for sentence, score in ranking)
