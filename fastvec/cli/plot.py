"""`fastvec plot` and `cluster`."""

import argparse

import fastvec
from fastvec.cli._arguments import Commands, add_command, add_json, add_limit, add_vectors, load_vectors, print_json
from fastvec.errors import OptionError
from fastvec.io.terminal import print_table


def register(commands: Commands) -> None:
    example = "plot vectors.bin paris guitar oxygen --neighbours 12 -o words.png"
    plot = add_command(commands, "plot", "draw words in two dimensions", example, _plot)
    add_vectors(plot)
    add = plot.add_argument
    add("words", nargs="*", metavar="WORD", help="(default: the 150 most frequent)")
    add("-o", "--output", required=True, metavar="OUT", help=".png or .svg")
    add("--words-file", metavar="FILE", help="further words, parted by spaces or line ends")
    add(
        "--neighbours",
        "--neighbors",
        type=int,
        default=0,
        metavar="N",
        help="also draw each word's N nearest (default: 0)",
    )
    add("--top", type=int, metavar="N", help="also draw the N most frequent words")
    add("--arrows", nargs="+", default=[], metavar="WORD", help="pairs of words to join: man woman king queen")
    add("--method", choices=("tsne", "pca"), help="(default: tsne, but pca with arrows)")
    add("-k", "--clusters", type=int, metavar="N", help="colours, by k-means (default: by the number of words)")

    example = "cluster vectors.bin -k 500 > classes.tsv"
    cluster = add_command(commands, "cluster", "give each word a class, by k-means", example, _cluster)
    add_vectors(cluster)
    cluster.add_argument("-k", "--count", "--clusters", type=int, required=True, metavar="N", help="classes")
    add_limit(cluster, "use only the first N rows")
    add_json(cluster)
    for parser in (plot, cluster):
        parser.add_argument("--seed", type=int, default=1, metavar="N", help="(default: 1)")


def _plot(arguments: argparse.Namespace) -> None:
    from fastvec.formats.dictionaries import read_words
    from fastvec.io.write import check_output

    if len(arguments.arrows) % 2:
        raise OptionError("arrows", "must be pairs of words, but one word is left over")
    check_output(arguments.output, filter(None, (arguments.vectors, arguments.words_file)))
    words = arguments.words + (read_words(arguments.words_file) if arguments.words_file else [])
    if arguments.words_file and not words:
        raise fastvec.InputError(f"{arguments.words_file} is empty: it holds no words")
    arrows = list(zip(arguments.arrows[::2], arguments.arrows[1::2], strict=True))
    chosen = {name: getattr(arguments, name) for name in ("neighbours", "top", "method", "clusters", "seed")}
    fastvec.plot(load_vectors(arguments), arguments.output, words, arrows=arrows, **chosen)


def _cluster(arguments: argparse.Namespace) -> None:
    classes = fastvec.Vectors.load(arguments.vectors, limit=arguments.limit).clusters(
        arguments.count, seed=arguments.seed
    )
    if arguments.json:
        print_json(classes)
    else:
        print_table(classes.items())
