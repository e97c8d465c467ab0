"""`fastvec evaluate`."""

from typing import Any

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, given, print_json
from fastvec.cli._sequences import add_events, events_of
from fastvec.errors import OptionError
from fastvec.io.paths import list_files
from fastvec.io.terminal import printable
from fastvec.redaction import redact


def declare(parser: CommandParser) -> None:
    parser.runs(run, "evaluate vectors.bin questions-words.txt").add_vectors()
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="FILE",
        help="analogy questions, rated word pairs, events or labels: files, folders or patterns",
    )
    add("--limit", type=int, metavar="N", help="use the first N rows; 0 for all (default: 30000, but all for pairs)")
    add("--score-field", metavar="NAME", help="column of the ratings, by name or number (default: by the header)")
    parser.add_switch("--case-sensitive", "match words exactly (default: ignore case)")
    parser.add_switch("--multiplicative", "answer analogies by 3CosMul (default: by 3CosAdd)")
    parser.add_switch("--sections", "also list each section of the analogies")
    parser.add_json()
    add_events(parser, "score only this share at the end of each sequence, as `train` left it out")
    parser.add_topn("with events, the neighbours that may hold the next item", 20)
    parser.add_options(fastvec.Word2Vec, "delimiter", "encoding")
    parser.add_switch("--labels", "the files hold nodes with their labels, half of which a regression learns from")


def run(arguments: Arguments) -> None:
    files = list_files(arguments.files)
    vectors = fastvec.Vectors.load(arguments.vectors)
    chosen = given(arguments, "limit", "case_sensitive", "multiplicative", "score_field")
    if (events := events_of(files, arguments, 1)) is not None:
        results = [{"file": redact(files[0])} | fastvec.evaluate_next(vectors, events, arguments.topn)]
    elif arguments.labels:
        results = [{"file": redact(file)} | fastvec.evaluate_nodes(vectors, file) for file in files]
    else:
        for name in given(arguments, "delimiter", "encoding"):
            raise OptionError(name, "applies only to a table of events")
        results = [fastvec.evaluate(vectors, file, **chosen) for file in files]
    if arguments.json:
        print_json(results)
    else:
        for result in results:
            _print_result(result, arguments.sections)
    if not any(result["covered"] for result in results):
        raise fastvec.InputError("nothing was scored: every item has a word that the vectors lack within the limit")


def _print_result(result: dict[str, Any], with_sections: bool) -> None:
    if result["task"] == "analogy":
        scores = f"accuracy {_shown(result['accuracy'], '{:.2f}%')}"
    elif result["task"] == "next item":
        scores = "recall@{topn} {recall:.2f}, MRR {mrr:.2f}".format(**result)
        scores += " (by popularity {recall:.2f} and {mrr:.2f})".format(**result["popularity"])
    elif result["task"] == "node labels":
        scores = "micro-F1 {micro_f1:.2f}, macro-F1 {macro_f1:.2f}".format(**result)
    else:
        scores = ", ".join(f"{name} {_shown(result[name], '{:.4f}')}" for name in ("spearman", "pearson"))
    coverage = f"coverage {result['coverage']:.1f}% ({result['covered']:,} of {result['total']:,})"
    if result.get("composed"):
        coverage += f", {result['composed']:,} with a word composed from subwords"
    limit = f", vocabulary limit {result['limit']:,}" if "limit" in result else ""
    print(f"{printable(result['file'])}: {scores}, {coverage}{limit}")
    for name, section in result.get("sections", {}).items() if with_sections else ():
        accuracy = _shown(section["accuracy"], "{:.2f}%")
        print(f"  {printable(name)}: {accuracy} ({section['covered']:,} of {section['total']:,})")


def _shown(score: float | None, layout: str) -> str:
    return "n/a" if score is None else layout.format(score)
