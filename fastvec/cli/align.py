"""`fastvec align`."""

from typing import Any

import fastvec
from fastvec.cli._arguments import FORMAT_HELP, Arguments, CommandParser, given, note, print_json
from fastvec.errors import InputError
from fastvec.io.terminal import print_table


def declare(parser: CommandParser) -> None:
    add = parser.runs(run, "align en.bin de.bin train.tsv --test test.tsv --csls --translate dog house").add_argument
    add("source", metavar="SOURCE", help="vectors of the source language")
    add("target", metavar="TARGET", help="vectors of the target language")
    add("dictionary", metavar="PAIRS", help="a source word and its translation on each line")
    parser.add_options(fastvec.Alignment)
    parser.add_switch("--csls", "translate by CSLS, which is better and slower (default: by cosine)")
    add("--test", metavar="PAIRS", help="give P@1, P@5 and coverage on these pairs")
    add("--translate", nargs="+", default=[], metavar="WORD", help="list these words' translations")
    parser.add_topn("translations to list", 5)
    parser.add_limit("use only the first N rows of both")
    add("-o", "--output", metavar="OUT", help="write the source's vectors, mapped into the target's space")
    add("--format", help=FORMAT_HELP)
    parser.add_json()


def run(arguments: Arguments) -> None:
    alignment = fastvec.Alignment(**given(arguments, "method"))
    if not (arguments.test or arguments.translate or arguments.output):
        raise InputError("there is nothing to do with the map; pass --test, --translate or -o")
    if arguments.output:
        inputs = list(filter(None, given(arguments, "source", "target", "dictionary", "test").values()))
        fastvec.Vectors.check_output(arguments.output, format=arguments.format, inputs=inputs)
    pairs = fastvec.read_dictionary(arguments.dictionary)
    test = arguments.test and fastvec.read_dictionary(arguments.test)
    source = fastvec.Vectors.load(arguments.source, limit=arguments.limit)
    target = fastvec.Vectors.load(arguments.target, limit=arguments.limit)
    alignment.fit(source, target, pairs)
    note(arguments, f"learned from the {alignment.pairs_used:,} of {alignment.pairs_given:,} pairs that have vectors")
    words = arguments.translate
    translations = alignment.translate(words, arguments.topn, csls=arguments.csls) if words else []
    scores: dict[str, Any] = alignment.evaluate(test, csls=arguments.csls) if test else {}
    if arguments.output:
        alignment.transform().save(arguments.output, format=arguments.format)

    found = dict(zip(words, translations, strict=True))
    if arguments.json:
        listed = {word: [{"word": key, "score": score} for key, score in best] for word, best in found.items()}
        print_json(scores | ({"translations": listed} if listed else {}))
        return
    print_table((word, key, f"{score:.4f}") for word, best in found.items() for key, score in best)
    if scores:
        coverage = f"coverage {scores['coverage']:.1f}% ({scores['covered']:,} of {scores['total']:,})"
        print(f"P@1 {scores['p1']:.2f}%, P@5 {scores['p5']:.2f}%, {coverage}, among {len(target):,} target words")
