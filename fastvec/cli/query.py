"""`fastvec similar`, `analogy` and `info`."""

import argparse
from typing import Any

import fastvec
from fastvec.cli.arguments import Commands, add_command, add_json, add_vectors, print_json


def register(commands: Commands) -> None:
    similar = add_command(
        commands, "similar", "list the words nearest to a word", "similar vectors.bin paris", _similar
    )
    add_vectors(similar)
    similar.add_argument("words", nargs="+", metavar="WORD", help="several words are added together")
    similar.add_argument("--minus", nargs="+", default=[], metavar="WORD", help="words to subtract")

    summary = "answer: A is to B as C is to what"
    analogy = add_command(commands, "analogy", summary, "analogy vectors.bin man king woman", _analogy)
    add_vectors(analogy)
    for name in "abc":
        analogy.add_argument(name, metavar=name.upper())

    for parser in (similar, analogy):
        parser.add_argument("-n", "--topn", type=int, default=10, metavar="N", help="answers to list (default: 10)")
        parser.add_argument("--limit", type=int, metavar="N", help="search only the first N rows (default: all)")
        add_json(parser)

    info = add_command(commands, "info", "describe a vector or model file", "info model.safetensors", _info)
    add_vectors(info)
    add_json(info)


def _similar(arguments: argparse.Namespace) -> None:
    vectors = fastvec.Vectors.load(arguments.vectors)
    found = vectors.most_similar(arguments.words, arguments.minus, arguments.topn, limit=arguments.limit)
    _print_neighbours(found, arguments.json)


def _analogy(arguments: argparse.Namespace) -> None:
    vectors = fastvec.Vectors.load(arguments.vectors)
    found = vectors.analogy(arguments.a, arguments.b, arguments.c, arguments.topn, limit=arguments.limit)
    _print_neighbours(found, arguments.json)


def _print_neighbours(found: list[tuple[str, float]], as_json: bool) -> None:
    if as_json:
        print_json([{"word": word, "cosine": cosine} for word, cosine in found])
    else:
        for word, cosine in found:
            print(f"{word}\t{cosine:.4f}")


def _describe(path: str) -> dict[str, Any]:
    from fastvec._runtime.modelfile import is_model_path, read_model

    if is_model_path(path):
        with read_model(path) as model:
            keys = model.keys()
            dim = {"dim": fastvec.Vectors._restore(model).dim} if model.has("vectors") else {}
            facts = {"kind": model.kind, "words": len(keys), **dim, "first": keys[:10], "format_version": model.version}
            return facts | {name: model.details[name] for name in ("options", "history") if name in model.details}
    vectors = fastvec.Vectors.load(path)
    return {"kind": "vectors", "words": len(vectors), "dim": vectors.dim, "first": vectors.keys[:10]}


def _info(arguments: argparse.Namespace) -> None:
    facts = _describe(arguments.vectors)
    if arguments.json:
        print_json(facts)
        return
    for name, value in facts.items():
        if isinstance(value, dict):
            value = [f"{option}={setting}" for option, setting in value.items()]
        parts = value if isinstance(value, list) else [value]
        print(f"{name}:", *(f"{part:.4f}" if isinstance(part, float) else part for part in parts))
