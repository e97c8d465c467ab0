"""`fastvec ratios`."""

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, given, print_result

_COUNTING = "window", "weighting", "left_only", "min_count", "memory", "threads"
_OPTIONS = *_COUNTING, "encoding", "errors", "lowercase", "tokenize", "text_field", "delimiter"


def declare(parser: CommandParser) -> None:
    add = parser.runs(run, "ratios corpus.txt ice steam solid gas water fashion").add_argument
    add("corpus", metavar="CORPUS", help="a text file, folder or pattern, or - for standard input")
    add("first", metavar="A")
    add("second", metavar="B")
    add("probes", nargs="*", metavar="PROBE", help="the words to show (default: the most telling ones)")
    parser.add_topn("telling words for each side")
    parser.add_options(fastvec.GloVe, *_OPTIONS)
    parser.add_quiet()
    parser.add_json()


def run(arguments: Arguments) -> None:
    chosen = given(arguments, "corpus", "first", "second", "probes", "topn", *_OPTIONS)
    results = fastvec.ratios(**chosen, progress=not arguments.quiet)
    rows = [("x", f"P(x|{arguments.first})", f"P(x|{arguments.second})", "ratio")]
    for result in results:
        ratio = f"{result['ratio']:.3g}" if result["ratio"] is not None else "inf" if result["first"] else "n/a"
        rows.append((result["word"], f"{result['first']:.2e}", f"{result['second']:.2e}", ratio))
    print_result(arguments, results, rows)
