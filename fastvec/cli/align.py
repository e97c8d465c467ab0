"""`fastvec align`."""

import argparse
from typing import Any

import fastvec
from fastvec.cli._arguments import FORMAT_HELP, Commands, add_command, add_json, add_limit, print_json
from fastvec.io.terminal import print_table


def register(commands: Commands) -> None:
    example = "align en.bin de.bin train.tsv --test test.tsv --csls --translate dog house"
    parser = add_command(commands, "align", "map one language's vectors onto another's, and translate", example, run)
    add = parser.add_argument
    add("source", metavar="SOURCE", help="vectors")
    add("target", metavar="TARGET", help="vectors")
    add("dictionary", metavar="PAIRS", help="a source word and its translation on each line")
    add("--method", default="orthogonal", help="orthogonal or least-squares (default: orthogonal)")
    add("--csls", action="store_true", help="translate by CSLS, which is better and slower (default: by cosine)")
    add("--test", metavar="PAIRS", help="give P@1, P@5 and coverage on these pairs")
    add("--translate", nargs="+", default=[], metavar="WORD", help="list these words' translations")
    add("-n", "--topn", type=int, default=5, metavar="N", help="translations to list (default: 5)")
    add_limit(parser, "use only the first N rows of both")
    add("-o", "--output", metavar="OUT", help="write the source's vectors, mapped into the target's space")
    add("--format", help=FORMAT_HELP)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from fastvec.formats.dictionaries import read_dictionary
    from fastvec.training.progress import Progress
    from fastvec.vectors.writers import check_vector_output

    alignment = fastvec.Alignment(method=arguments.method)
    if not (arguments.test or arguments.translate or arguments.output):
        raise fastvec.InputError("there is nothing to do with the map; pass --test, --translate or -o")
    if arguments.output:
        inputs = arguments.source, arguments.target, arguments.dictionary, arguments.test
        check_vector_output(arguments.output, arguments.format, list(filter(None, inputs)))
    pairs, test = read_dictionary(arguments.dictionary), arguments.test and read_dictionary(arguments.test)
    source, target = (
        fastvec.Vectors.load(path, limit=arguments.limit)._spelled() for path in (arguments.source, arguments.target)
    )
    alignment.fit(source, target, pairs)
    Progress(True).note(
        f"learned from the {alignment.pairs_used:,} of {alignment.pairs_given:,} pairs that have vectors"
    )
    translations = (
        alignment.translate(arguments.translate, arguments.topn, csls=arguments.csls) if arguments.translate else []
    )
    scores: dict[str, Any] = alignment.evaluate(test, csls=arguments.csls) if test else {}
    if arguments.output:
        alignment.transform().save(arguments.output, format=arguments.format)

    found = dict(zip(arguments.translate, translations, strict=True))
    if arguments.json:
        listed = {word: [{"word": key, "score": score} for key, score in best] for word, best in found.items()}
        print_json(scores | ({"translations": listed} if listed else {}))
        return
    print_table((word, key, f"{score:.4f}") for word, best in found.items() for key, score in best)
    if scores:
        coverage = f"coverage {scores['coverage']:.1f}% ({scores['covered']:,} of {scores['total']:,})"
        print(f"P@1 {scores['p1']:.2f}%, P@5 {scores['p5']:.2f}%, {coverage}, among {len(target):,} target words")
