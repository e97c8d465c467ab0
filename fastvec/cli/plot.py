"""`fastvec plot`."""

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, given, load_vectors
from fastvec.errors import InputError, OptionError
from fastvec.io.write import check_output


def declare(parser: CommandParser) -> None:
    parser.runs(run, "plot vectors.bin paris guitar oxygen --neighbours 12 -o words.png").add_vectors()
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="words to draw (default: the 150 most frequent)")
    add("-o", "--output", required=True, metavar="OUT", help=".png or .svg")
    add("--words-file", metavar="FILE", help="further words, separated by spaces or line ends")
    add("--neighbours", type=int, default=0, metavar="N", help="also draw each word's N nearest (default: 0)")
    add("--top", type=int, metavar="N", help="also draw the N most frequent words")
    add("--arrows", nargs="+", default=[], metavar="WORD", help="pairs of words to join: man woman king queen")
    add("--method", choices=("tsne", "pca"), help="projection (default: tsne, but pca with arrows)")
    add("--clusters", type=int, metavar="N", help="colours, by k-means (default: by the number of words)")
    add("--labels", metavar="FILE", help="draw nodes as dots, coloured by the labels in this file")
    add("--seed", type=int, default=1, metavar="N", help="random seed (default: 1)")


def run(arguments: Arguments) -> None:
    if len(arguments.arrows) % 2:
        raise OptionError("arrows", "must be pairs of words, but one word is left over")
    check_output(arguments.output, filter(None, (arguments.vectors, arguments.words_file, arguments.labels)))
    if arguments.labels:
        if any(given(arguments, "words", "words_file", "neighbours", "top", "arrows", "clusters").values()):
            raise OptionError("labels", "chooses the nodes and their colours itself")
        fastvec.plot_nodes(
            load_vectors(arguments), arguments.output, arguments.labels, **given(arguments, "method", "seed")
        )
        return
    words = arguments.words + (fastvec.read_words(arguments.words_file) if arguments.words_file else [])
    if arguments.words_file and not words:
        raise InputError(f"{arguments.words_file} is empty: it holds no words")
    arrows = list(zip(arguments.arrows[::2], arguments.arrows[1::2], strict=True))
    chosen = given(arguments, "neighbours", "top", "method", "clusters", "seed")
    fastvec.plot(load_vectors(arguments), arguments.output, words, arrows=arrows, **chosen)
