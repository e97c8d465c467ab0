"""`fastvec parser train`, `predict` and `evaluate`."""

import argparse
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import fastvec
from fastvec._runtime.errors import InputError, OptionError
from fastvec.cli.arguments import Commands, Parser, add_command, add_json, print_json

MOST_SVG_SENTENCES = 1000
_NOT_OPTIONS = ("run", "train", "dev", "vectors", "output", "quiet")


def register(commands: Commands) -> None:
    summary = "tokenise, tag and parse into Universal Dependencies"
    group = add_command(commands, "parser", summary, "parser train train.conllu -o en.safetensors", None)
    tasks = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    example = "parser train train.conllu --dev dev.conllu -o en.safetensors"
    train = add_command(tasks, "train", "learn a tokeniser, tagger and parser from a treebank", example, _train)
    add = train.add_argument
    add("train", nargs="+", metavar="TRAIN", help="CoNLL-U files")
    add("--dev", help="a CoNLL-U file, to pick the best epochs and stop early")
    add("--vectors", metavar="V", help="pretrained word vectors")
    add("-o", "--output", required=True, metavar="MODEL", help="the model file, in safetensors format")
    add("--model", default="improved", help="improved, or 2014 for the published parser (default: improved)")
    add("--epochs", type=int, metavar="N", help="of the parser (default: by the model and the treebank's size)")
    add("--batch", type=int, metavar="N", help="examples in a step (default: by the model and the treebank's size)")
    add("--hidden", type=int, metavar="N", help="units in the first hidden layer (default: the model's own)")
    add("--dropout", type=float, help="share of hidden units dropped (default: the model's own)")
    add("--rate", type=float, help="AdaGrad's learning rate (default: the model's own)")
    add("--folds", type=int, default=5, metavar="N", help="for jackknifing the tags; 0 uses gold tags (default: 5)")
    add("--seed", type=int, default=1, metavar="N", help="with one thread, a seed repeats exactly (default: 1)")
    add("-q", "--quiet", action="store_true", help="show no progress")

    predict = add_command(
        tasks, "predict", "parse text into CoNLL-U", "parser predict en.safetensors book.txt", _predict
    )
    add = predict.add_argument
    add("model", metavar="MODEL")
    add("input", nargs="?", default="-", metavar="INPUT", help="(default: standard input)")
    add("-o", "--output", metavar="OUT", help="(default: standard output)")
    add(
        "--format",
        help="of the input: conllu, text (raw), lines (a raw sentence on each line) or tokens (the same, already split "
        "into words by spaces) (default: conllu or text, by content)",
    )
    add("--draw", choices=("text", "svg"), help="draw the trees, in place of CoNLL-U")

    example = "parser evaluate en.safetensors test.conllu --raw"
    evaluate = add_command(tasks, "evaluate", "give the CoNLL 2018 scores on a treebank", example, _evaluate)
    add = evaluate.add_argument
    add("model", metavar="MODEL", help="a model, or a CoNLL-U file of any parser's output")
    add("test", metavar="TEST", help="the gold CoNLL-U file")
    add("--raw", action="store_true", help="start from the raw text (default: from the gold words)")
    add_json(evaluate)

    for parser in (predict, evaluate):
        parser.add_argument("--keep-tags", action="store_true", help="use the input's UPOS tags, not the tagger's")
        parser.add_argument("--beam", type=int, default=1, metavar="N", help="parses kept at each step (default: 1)")
    for parser in (train, predict, evaluate):
        _add_common(parser)


def _add_common(parser: Parser) -> None:
    add = parser.add_argument
    add("--threads", type=int, default=-1, metavar="N", help="(default: -1, every core that the process may use)")
    add("--encoding", default="utf-8", help="of the input (default: utf-8)")
    add("--errors", default="strict", help="for undecodable bytes: strict, replace or ignore (default: strict)")


def _train(arguments: argparse.Namespace) -> None:
    from fastvec._runtime.output import check_output
    from fastvec._runtime.progress import Progress
    from fastvec.corpus.sources import list_files

    parser = fastvec.Parser(**{name: value for name, value in vars(arguments).items() if name not in _NOT_OPTIONS})
    files = list_files(arguments.train)
    check_output(arguments.output, [*files, *filter(None, (arguments.dev, arguments.vectors))])
    parser.fit(files, arguments.dev, vectors=arguments.vectors, progress=not arguments.quiet).save(arguments.output)
    Progress(not arguments.quiet).note(f"saved the model in {arguments.output}")


def _load(arguments: argparse.Namespace) -> "fastvec.Parser":
    from fastvec._runtime.machine import check_threads
    from fastvec._runtime.modelfile import read_model

    threads = check_threads(arguments.threads)
    with read_model(arguments.model) as file:
        if file.kind != fastvec.Parser._kind:
            raise InputError(f"{arguments.model} holds {file.kind}, not a parser; make one with `fastvec parser train`")
        parser = fastvec.Parser._restore(file)
    parser.threads = threads
    return parser


def _predict(arguments: argparse.Namespace) -> None:
    from fastvec._runtime.output import atomic_output, check_output, standard_output

    if arguments.output:
        check_output(arguments.output, [arguments.model, arguments.input])
    with atomic_output(arguments.output) if arguments.output else standard_output() as output:
        for text in _predictions(arguments):
            output.write(text.encode("utf-8", "surrogateescape"))
            output.flush()


def _predictions(arguments: argparse.Namespace) -> Iterator[str]:
    from fastvec._runtime.reading import display_name, stream_text
    from fastvec.corpus.drawing import as_svg

    name, texts = display_name(arguments.input), stream_text(arguments.input, arguments.encoding, arguments.errors)
    batches = _load(arguments)._stream(name, texts, arguments.format, arguments.keep_tags, arguments.beam)
    if arguments.draw == "svg":
        sentences = list(islice(filter(None, chain.from_iterable(batches)), MOST_SVG_SENTENCES + 1))
        if len(sentences) > MOST_SVG_SENTENCES:
            raise InputError(f"{name} has more than the {MOST_SVG_SENTENCES:,} sentences that one SVG can hold")
        yield as_svg(sentence._drawn() for sentence in sentences)
    else:
        for batch in batches:
            yield "".join(sentence.draw() + "\n" if arguments.draw else str(sentence) for sentence in batch)


def _evaluate(arguments: argparse.Namespace) -> None:
    from fastvec._runtime.modelfile import is_model_path
    from fastvec.corpus.conllu import read_treebank
    from fastvec.evaluation.attachment import attachment_scores

    decoding: dict[str, Any] = {"encoding": arguments.encoding, "errors": arguments.errors}
    parsing: dict[str, Any] = {"raw": arguments.raw, "keep_tags": arguments.keep_tags, "beam": arguments.beam}
    if is_model_path(arguments.model) or arguments.model.endswith(".safetensors"):
        scores = _load(arguments).evaluate(arguments.test, **parsing, **decoding)
    elif given := [name for name, value in parsing.items() if value != (name == "beam")]:
        raise OptionError(given[0], f"needs a model, and {arguments.model} is not one")
    else:
        scores = attachment_scores(*(read_treebank(path, **decoding) for path in (arguments.test, arguments.model)))
    if arguments.json:
        print_json(scores)
        return
    for name, score in scores.items():
        if name in ("upos", "uas", "las") or arguments.raw or score < 100:
            print(f"{name.upper() if name in ('upos', 'uas', 'las') else name}\t{score:.2f}")
