"""`fastvec similar`, `analogy`, `neighbours`, `similarity` and `odd-one-out`."""

import argparse
import json

from fastvec.cli._arguments import Commands, add_command, add_json, add_limit, add_vectors, load_vectors, print_json
from fastvec.io.terminal import print_table, printable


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

    summary, example = "list the nearest words of each word in a file", "neighbours vectors.bin words.txt"
    neighbours = add_command(commands, "neighbours", summary, example, _neighbours)
    add_vectors(neighbours)
    neighbours.add_argument("input", nargs="?", default="-", metavar="INPUT", help="(default: standard input)")

    summary, example = "give the cosine between two words", "similarity vectors.bin cat dog"
    similarity = add_command(commands, "similarity", summary, example, _similarity)
    add_vectors(similarity)
    similarity.add_argument("words", nargs=2, metavar="WORD")

    summary, example = "name the word least like the others", "odd-one-out vectors.bin red green cheese"
    odd = add_command(commands, "odd-one-out", summary, example, _odd_one_out)
    add_vectors(odd)
    odd.add_argument("words", nargs="+", metavar="WORD")

    for parser in (similar, analogy):
        parser.add_argument("--multiplicative", action="store_true", help="multiply the cosines (default: add them)")
    for parser in (similar, analogy, neighbours):
        parser.add_argument("-n", "--topn", type=int, default=10, metavar="N", help="answers to list (default: 10)")
        add_limit(parser, "search only the first N rows")
    for parser in (similar, analogy, neighbours, similarity, odd):
        add_json(parser)


def _similar(arguments: argparse.Namespace) -> None:
    _answer(arguments, arguments.words, arguments.minus)


def _analogy(arguments: argparse.Namespace) -> None:
    _answer(arguments, [arguments.b, arguments.c], [arguments.a])


def _neighbours(arguments: argparse.Namespace) -> None:
    from fastvec.formats.dictionaries import read_words

    words = list(dict.fromkeys(read_words(arguments.input)))
    found = load_vectors(arguments).neighbours(words, arguments.topn, limit=arguments.limit)
    if arguments.json:
        print_json({word: _as_objects(best) for word, best in zip(words, found, strict=True)})
        return
    for word, best in zip(words, found, strict=True):
        print_table((word, other, f"{cosine:.4f}") for other, cosine in best)


def _similarity(arguments: argparse.Namespace) -> None:
    cosine = load_vectors(arguments).similarity(*arguments.words)
    print(json.dumps({"cosine": cosine}) if arguments.json else f"{cosine:.4f}")


def _odd_one_out(arguments: argparse.Namespace) -> None:
    word = load_vectors(arguments).odd_one_out(arguments.words)
    print(json.dumps({"word": word}) if arguments.json else printable(word))


def _answer(arguments: argparse.Namespace, positive: list[str], negative: list[str]) -> None:
    vectors, multiplicative = load_vectors(arguments), arguments.multiplicative
    found = vectors.most_similar(
        positive, negative, arguments.topn, limit=arguments.limit, multiplicative=multiplicative
    )
    if arguments.json:
        print_json(_as_objects(found, "score" if multiplicative else "cosine"))
        return
    print_table((word, f"{score:.4f}") for word, score in found)


def _as_objects(found: list[tuple[str, float]], name: str = "cosine") -> list[dict[str, object]]:
    return [{"word": word, name: score} for word, score in found]
