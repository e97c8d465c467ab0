"""`fastvec similar`, `analogy`, `neighbours`, `recommend`, `similarity`, `odd-one-out` and `cluster`."""

import warnings
from itertools import chain, filterfalse

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, Run, given, load_vectors, print_json, print_result
from fastvec.io.terminal import print_table

_WORDS_TOGETHER = 4096
_MULTIPLICATIVE = "multiply the cosines, as in 3CosMul (default: add them)"


def declare_similar(parser: CommandParser) -> None:
    _declare_search(parser, _similar, "similar vectors.bin paris")
    parser.add_argument("words", nargs="+", metavar="WORD", help="several words are added together")
    parser.add_argument("--minus", nargs="+", default=[], metavar="WORD", help="words to subtract")
    parser.add_switch("--multiplicative", _MULTIPLICATIVE)


def declare_analogy(parser: CommandParser) -> None:
    _declare_search(parser, _analogy, "analogy vectors.bin man king woman")
    for name in "abc":
        parser.add_argument(name, metavar=name.upper())
    parser.add_switch("--multiplicative", _MULTIPLICATIVE)


def declare_neighbours(parser: CommandParser) -> None:
    _declare_search(parser, _neighbours, "neighbours vectors.bin words.txt")
    parser.add_argument("input", nargs="?", default="-", metavar="INPUT", help="words (default: standard input)")
    parser.add_switch("--all", "answer for every word of the vectors, and read no input")
    parser.add_switch("--skip-unknown", "pass over the words that have no vector, and count them (default: an error)")


def declare_recommend(parser: CommandParser) -> None:
    _declare_search(parser, _recommend, "recommend vectors.bin paris rome")
    parser.add_argument("items", nargs="+", metavar="ITEM", help="the history, with the latest last")


def declare_similarity(parser: CommandParser) -> None:
    _declare_query(parser, _similarity, "similarity vectors.bin cat dog")
    parser.add_argument("words", nargs=2, metavar="WORD")


def declare_odd_one_out(parser: CommandParser) -> None:
    _declare_query(parser, _odd_one_out, "odd-one-out vectors.bin red green cheese")
    parser.add_argument("words", nargs="+", metavar="WORD")


def declare_cluster(parser: CommandParser) -> None:
    parser.runs(_cluster, "cluster vectors.bin -k 500 > classes.tsv").add_vectors()
    parser.add_argument("-k", dest="count", type=int, required=True, metavar="N", help="number of clusters")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="random seed (default: 1)")
    parser.add_limit("use only the first N rows")
    parser.add_json()


def _declare_query(parser: CommandParser, run: Run, example: str) -> None:
    parser.runs(run, example).add_vectors()
    parser.add_json()


def _declare_search(parser: CommandParser, run: Run, example: str) -> None:
    _declare_query(parser, run, example)
    parser.add_topn("answers to list")
    parser.add_limit("search only the first N rows")


def _similar(arguments: Arguments) -> None:
    _answer(arguments, arguments.words, arguments.minus)


def _analogy(arguments: Arguments) -> None:
    _answer(arguments, [arguments.b, arguments.c], [arguments.a])


def _neighbours(arguments: Arguments) -> None:
    if arguments.all and arguments.input != "-":
        raise fastvec.OptionError("all", "takes no input")
    words = [] if arguments.all else list(dict.fromkeys(fastvec.read_words(arguments.input)))
    vectors = load_vectors(arguments)
    words = vectors.keys[: arguments.limit] if arguments.all else words
    if arguments.skip_unknown and (unknown := [word for word in words if not vectors.has_vector(word)]):
        warnings.warn(f"{len(unknown):,} of {len(words):,} words have no vector, such as {unknown[0]!r}", stacklevel=1)
        words = list(filter(vectors.has_vector, words))
    for word in filterfalse(vectors.has_vector, words):
        vectors.index(word)  # This fails before anything is written.
    parts = (words[start : start + _WORDS_TOGETHER] for start in range(0, len(words), _WORDS_TOGETHER))
    found = chain.from_iterable(vectors.neighbours(part, arguments.topn, limit=arguments.limit) for part in parts)
    if arguments.json:
        print_json({word: _as_objects(best) for word, best in zip(words, found, strict=True)})
        return
    for word, best in zip(words, found, strict=True):
        print_table((word, other, f"{cosine:.4f}") for other, cosine in best)


def _recommend(arguments: Arguments) -> None:
    found = load_vectors(arguments).recommend(arguments.items, arguments.topn, limit=arguments.limit)
    print_result(arguments, _as_objects(found), ((item, f"{cosine:.4f}") for item, cosine in found))


def _similarity(arguments: Arguments) -> None:
    cosine = load_vectors(arguments).similarity(*arguments.words)
    print_result(arguments, {"cosine": cosine}, [[f"{cosine:.4f}"]])


def _odd_one_out(arguments: Arguments) -> None:
    word = load_vectors(arguments).odd_one_out(arguments.words)
    print_result(arguments, {"word": word}, [[word]])


def _cluster(arguments: Arguments) -> None:
    vectors = fastvec.Vectors.load(arguments.vectors, limit=arguments.limit)
    classes = vectors.clusters(arguments.count, seed=arguments.seed)
    print_result(arguments, classes, classes.items())


def _answer(arguments: Arguments, positive: list[str], negative: list[str]) -> None:
    settings = given(arguments, "topn", "limit", "multiplicative")
    found = load_vectors(arguments).most_similar(positive, negative, **settings)
    objects = _as_objects(found, "score" if arguments.multiplicative else "cosine")
    print_result(arguments, objects, ((word, f"{score:.4f}") for word, score in found))


def _as_objects(found: list[tuple[str, float]], name: str = "cosine") -> list[dict[str, object]]:
    return [{"word": word, name: score} for word, score in found]
