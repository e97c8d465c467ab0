"""`fastvec cluster`."""

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, print_json
from fastvec.io.terminal import print_table


def declare(parser: CommandParser) -> None:
    parser.runs(run, "cluster vectors.bin -k 500 > classes.tsv").add_vectors()
    parser.add_argument("-k", dest="count", type=int, required=True, metavar="N", help="number of clusters")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="random seed (default: 1)")
    parser.add_limit("use only the first N rows")
    parser.add_json()


def run(arguments: Arguments) -> None:
    vectors = fastvec.Vectors.load(arguments.vectors, limit=arguments.limit)
    classes = vectors.clusters(arguments.count, seed=arguments.seed)
    if arguments.json:
        print_json(classes)
    else:
        print_table(classes.items())
