"""`fastvec evaluate`."""

from typing import Any

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, given, print_json
from fastvec.io.paths import list_files
from fastvec.io.terminal import printable


def declare(parser: CommandParser) -> None:
    parser.runs(run, "evaluate vectors.bin questions-words.txt").add_vectors()
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="analogy questions or rated word pairs: files, folders or patterns")
    add("--limit", type=int, metavar="N", help="use the first N rows; 0 for all (default: 30000, but all for pairs)")
    add("--score-field", metavar="NAME", help="column of the ratings, by name or number (default: by the header)")
    parser.add_switch("--case-sensitive", "match words exactly (default: ignore case)")
    parser.add_switch("--multiplicative", "answer analogies by 3CosMul (default: by 3CosAdd)")
    parser.add_switch("--sections", "also list each section of the analogies")
    parser.add_json()


def run(arguments: Arguments) -> None:
    files = list_files(arguments.files)
    vectors = fastvec.Vectors.load(arguments.vectors)
    chosen = given(arguments, "limit", "case_sensitive", "multiplicative", "score_field")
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
    else:
        scores = ", ".join(f"{name} {_shown(result[name], '{:.4f}')}" for name in ("spearman", "pearson"))
    coverage = f"coverage {result['coverage']:.1f}% ({result['covered']:,} of {result['total']:,})"
    if result["composed"]:
        coverage += f", {result['composed']:,} with a word composed from subwords"
    print(f"{printable(result['file'])}: {scores}, {coverage}, vocabulary limit {result['limit']:,}")
    for name, section in result.get("sections", {}).items() if with_sections else ():
        accuracy = _shown(section["accuracy"], "{:.2f}%")
        print(f"  {printable(name)}: {accuracy} ({section['covered']:,} of {section['total']:,})")


def _shown(score: float | None, layout: str) -> str:
    return "n/a" if score is None else layout.format(score)
