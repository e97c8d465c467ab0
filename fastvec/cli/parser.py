"""`fastvec parser train`, `predict` and `evaluate`."""

import argparse
from collections.abc import Iterator
from itertools import chain
from typing import Any

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands, print_json
from fastvec.errors import OptionError

_SCHEDULE = tasks.scaled(
    epochs="10; 2014: 500", batch="256; 2014: 10000", dropout="0.2; 2014: 0.5", rate="0.05; 2014: 0.01"
)


def register(commands: Commands) -> None:
    summary = "tokenise, tag and parse into Universal Dependencies"
    group = tasks.add_group(commands, "parser", summary, "parser train train.conllu -o en.safetensors")

    example = "parser train train.conllu --dev dev.conllu -o en.safetensors"
    summary = "learn a tokeniser, tagger and parser from a treebank"
    add = tasks.add_train(group, "Parser", summary, example, "CoNLL-U", _SCHEDULE).add_argument
    add("--vectors", metavar="V", help="pretrained word vectors")
    add("--model", default="improved", help="improved, or 2014 for the published parser (default: improved)")
    add("--hidden", type=int, metavar="N", help="units in the parser's first hidden layer (default: 320; 2014: 200)")
    add("--folds", type=int, default=5, metavar="N", help="for jackknifing the tags; 0 uses gold tags (default: 5)")

    example = "parser predict en.safetensors book.txt"
    predict = tasks.add_filter(group, "predict", "parse text into CoNLL-U", example, _predictions)
    add = predict.add_argument
    add(
        "--format",
        help="of the input: conllu, text (raw), lines (a raw sentence on each line) or tokens (the same, already split "
        "into words by spaces) (default: conllu or text, by content)",
    )
    add("--draw", choices=("text", "svg"), help="draw the trees, in place of CoNLL-U")

    example = "parser evaluate en.safetensors test.conllu --raw"
    summary = "give the CoNLL 2018 scores of a model, or of any parser's CoNLL-U output in its place"
    evaluate = tasks.add_evaluate(group, summary, example, _evaluate, "CoNLL-U")
    add = evaluate.add_argument
    add("--raw", action="store_true", help="start from the raw text (default: from the gold words)")

    for parser in (predict, evaluate):
        parser.add_argument("--keep-tags", action="store_true", help="use the input's UPOS tags, not the tagger's")
        parser.add_argument("--beam", type=int, default=1, metavar="N", help="parses kept at each step (default: 1)")


def _predictions(arguments: argparse.Namespace) -> Iterator[str]:
    from fastvec.viz.dependency_tree import as_svg

    name, texts = tasks.input_of(arguments)
    batches = tasks.load(fastvec.Parser, arguments)._stream(
        name, texts, arguments.format, arguments.keep_tags, arguments.beam
    )
    if arguments.draw == "svg":
        yield as_svg(each._drawn() for each in tasks.for_one_picture(name, filter(None, chain.from_iterable(batches))))
    else:
        for batch in batches:
            yield "".join(sentence.draw() + "\n" if arguments.draw else str(sentence) for sentence in batch)


def _evaluate(arguments: argparse.Namespace) -> None:
    from fastvec.evaluation.attachment import attachment_scores
    from fastvec.formats.conllu import read_conllu_files

    decoding: dict[str, Any] = {"encoding": arguments.encoding, "errors": arguments.errors}
    parsing: dict[str, Any] = {"raw": arguments.raw, "keep_tags": arguments.keep_tags, "beam": arguments.beam}
    if tasks.names_model(arguments.model):
        scores = tasks.load(fastvec.Parser, arguments).evaluate(arguments.test, **parsing, **decoding)
    elif given := [name for name, value in parsing.items() if value != (name == "beam")]:
        raise OptionError(given[0], f"needs a model, and {arguments.model} is not one")
    else:
        scores = attachment_scores(*(read_conllu_files(path, **decoding) for path in (arguments.test, arguments.model)))
    if arguments.json:
        print_json(scores)
        return
    for name, score in scores.items():
        if name in ("upos", "uas", "las") or arguments.raw or score < 100:
            print(f"{name.upper() if name in ('upos', 'uas', 'las') else name}\t{score:.2f}")
