"""`fastvec parser train`, `predict` and `evaluate`."""

from collections.abc import Iterable
from itertools import chain

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser, given, print_json
from fastvec.errors import OptionError

_SETTINGS = ("raw", "keep_tags", "beam")


def declare(group: CommandParser) -> None:
    example = "parser train train.conllu --dev dev.conllu -o en.safetensors"
    summary = "learn a tokenizer, tagger and parser from a treebank"
    tasks.add_train(group, fastvec.Parser, summary, example, "CoNLL-U", dev=tasks.DEV, vectors=tasks.VECTORS)

    example = "parser predict en.safetensors book.txt"
    predict = tasks.add_filter(group, "predict", "parse text into CoNLL-U", example, _predictions)
    formats = "conllu, text (raw), lines (a raw sentence on each line) or tokens (the same, with spaces between words)"
    predict.add_argument("--format", help=f"input format: {formats} (default: conllu or text, by content)")
    predict.add_argument("--draw", choices=("text", "svg"), help="draw the trees, in place of CoNLL-U")

    example = "parser evaluate en.safetensors test.conllu --raw"
    summary = "give the CoNLL 2018 scores of a model, or of any parser's CoNLL-U output in its place"
    evaluate = tasks.add_evaluate(group, summary, example, _evaluate, "CoNLL-U")
    evaluate.add_switch("--raw", "start from the raw text (default: from the gold words)")

    for parser in (predict, evaluate):
        parser.add_switch("--keep-tags", "use the input's UPOS tags, not the tagger's")
        parser.add_argument("--beam", type=int, default=1, metavar="N", help="beam width (default: 1)")


def _predictions(arguments: Arguments) -> Iterable[str]:
    batches = tasks.predictions(fastvec.Parser, arguments, "format", *_SETTINGS)
    if arguments.draw == "svg":
        return [fastvec.to_svg(chain.from_iterable(batches))]
    return ("".join(each.draw() + "\n" if arguments.draw else str(each) for each in batch) for batch in batches)


def _evaluate(arguments: Arguments) -> None:
    settings = given(arguments, *_SETTINGS)
    if tasks.names_model(arguments.model):
        scores = tasks.load(fastvec.Parser, arguments).evaluate(arguments.test, **settings, **tasks.decoding(arguments))
    elif changed := [
        name for name, default in zip(_SETTINGS, (False, False, 1), strict=True) if settings[name] != default
    ]:
        raise OptionError(changed[0], f"needs a model, and {arguments.model} is not one")
    else:
        scores = fastvec.Parser.compare(arguments.test, arguments.model, **tasks.decoding(arguments))
    if arguments.json:
        print_json(scores)
        return
    for name, score in scores.items():
        if name in ("upos", "uas", "las") or arguments.raw or score < 100:
            print(f"{name.upper() if name in ('upos', 'uas', 'las') else name}\t{score:.2f}")
