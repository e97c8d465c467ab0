"""`fastvec constituency train`, `predict`, `evaluate`, `encode`, `neighbours` and `heads`."""

import argparse
import json
from collections.abc import Iterator
from itertools import chain

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands, add_command, add_json, print_json
from fastvec.errors import OptionError
from fastvec.io.terminal import print_table, table_row

_TREES = "Penn-style trees"
_SCHEDULE = tasks.scaled(epochs="7", batch="8", dropout="0.2", rate="0.05")


def register(commands: Commands) -> None:
    example = "constituency train train.ptb --dev dev.ptb -o cvg.safetensors"
    group = tasks.add_group(commands, "constituency", "parse into phrases, each with a vector", example)

    add = tasks.add_train(
        group, "Constituency", "learn a PCFG and its reranker", example, _TREES, _SCHEDULE
    ).add_argument
    add("--vectors", metavar="V", help="pretrained word vectors")
    add("--dim", type=int, default=32, metavar="N", help="numbers in a phrase's vector (default: 32)")
    add(
        "--hidden",
        type=int,
        default=128,
        metavar="N",
        help="units that see around a phrase; 0 for the published network (default: 128)",
    )
    add("--candidates", type=int, default=200, metavar="K", help="parses in a sentence's list (default: 200)")
    add("--folds", type=int, default=10, metavar="N", help="for jackknifing the lists, or 0 for none (default: 10)")

    example = "constituency predict cvg.safetensors sentences.txt"
    predict = tasks.add_filter(group, "predict", "write each sentence's bracketed tree", example, _predictions)
    predict.add_argument(
        "--json", action="store_true", help="write a JSON object on each line, with every phrase's vector"
    )
    predict.add_argument("--draw", choices=("text", "svg"), help="draw the trees")

    summary = "give the labelled bracket scores of a model, or of any parser's trees in its place"
    evaluate = tasks.add_evaluate(group, summary, "constituency evaluate cvg.safetensors test.ptb", _evaluate, _TREES)

    example = "constituency encode cvg.safetensors phrases.txt"
    encode = tasks.add_filter(group, "encode", "give the vector of each phrase or sentence", example, _vectors)

    summary = "list the input's sentences whose vectors are nearest to a sentence's"
    example = 'constituency neighbours cvg.safetensors "Sales grew by a tenth." sentences.txt'
    neighbours = tasks.add_filter(group, "neighbours", summary, example, _neighbours, "sentence")

    summary = "show which child each pair of categories has learnt to weight"
    heads = add_command(group, "heads", summary, "constituency heads cvg.safetensors -n 20", _heads)
    heads.add_argument("model", metavar="MODEL")

    for parser in (predict, encode, neighbours):
        parser.add_argument("--format", help=tasks.TREE_FORMAT_HELP)
    for parser in (predict, evaluate, encode, neighbours):
        parser.add_argument("--candidates", type=int, metavar="K", help="parses to rerank (default: as in training)")
    neighbours.add_argument("-n", "--topn", type=int, default=10, metavar="N", help="sentences to list (default: 10)")
    heads.add_argument("-n", "--topn", type=int, metavar="N", help="pairs to list, the commonest first (default: all)")
    add_json(neighbours)
    add_json(heads)


def _load(arguments: argparse.Namespace) -> "fastvec.Constituency":
    model = tasks.load(fastvec.Constituency, arguments)
    model.candidates = model.candidates if arguments.candidates is None else arguments.candidates
    return model


def _predictions(arguments: argparse.Namespace) -> Iterator[str]:
    from fastvec.tasks.constituency.parse import as_svg

    if arguments.draw and arguments.json:
        raise OptionError("draw", "cannot go with --json")
    name, texts = tasks.input_of(arguments)
    batches = _load(arguments)._stream(name, texts, arguments.format)
    if arguments.draw == "svg":
        yield as_svg(tasks.for_one_picture(name, (each for each in chain.from_iterable(batches) if each.words)))
        return
    for batch in batches:
        if arguments.json:
            yield "".join(json.dumps(parse._facts()) + "\n" for parse in batch)
        else:
            yield "".join((parse.draw() if arguments.draw else str(parse)) + "\n" for parse in batch)


def _evaluate(arguments: argparse.Namespace) -> None:
    from fastvec.evaluation.brackets import bracket_scores
    from fastvec.formats.ptb import read_ptb_files

    if tasks.names_model(arguments.model):
        scores = _load(arguments).evaluate(arguments.test, encoding=arguments.encoding, errors=arguments.errors)
    else:
        gold, found = (
            read_ptb_files(path, arguments.encoding, arguments.errors) for path in (arguments.test, arguments.model)
        )
        scores = bracket_scores(gold, found)
    (print_json if arguments.json else tasks.print_scores)(scores)


def _vectors(arguments: argparse.Namespace) -> Iterator[bytes]:
    from fastvec.vectors.writers import number_lines

    model = _load(arguments)
    return (number_lines(model._roots(batch)) for batch in model._stream(*tasks.input_of(arguments), arguments.format))


def _neighbours(arguments: argparse.Namespace) -> Iterator[str]:

    model = _load(arguments)
    found = model._neighbours(
        arguments.sentence, model._stream(*tasks.input_of(arguments), arguments.format), arguments.topn
    )
    if arguments.json:
        yield json.dumps([{"sentence": sentence, "cosine": cosine} for sentence, cosine in found]) + "\n"
    else:
        yield "".join(table_row(f"{cosine:.4f}", sentence) for sentence, cosine in found)


def _heads(arguments: argparse.Namespace) -> None:
    from fastvec._runtime import options

    pairs = fastvec.Constituency._load(arguments.model).heads()[: options.cap("topn", arguments.topn)]
    if arguments.json:
        print_json(pairs)
        return
    print("left", "right", "count", "left share", "head", sep="\t")
    for left, right, count, share, head in (pair.values() for pair in pairs):
        print_table([(left, right, count, f"{share:.3f}", head)])
