"""`fastvec ner train`, `predict` and `evaluate`."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser, given
from fastvec.errors import OptionError
from fastvec.io.terminal import print_table

_EXAMPLES = "CoNLL columns, or JSON with spans or tags"


def declare(group: CommandParser) -> None:
    example = "ner train train.conll --dev dev.conll --vectors vectors.bin -o ner.safetensors"
    inputs = {"dev": tasks.DEV, "vectors": tasks.VECTORS, "parser": f"{tasks.PARSER}, whose tags become features"}
    tasks.add_train(group, fastvec.NER, "learn a CRF from tagged sentences", example, _EXAMPLES, **inputs)

    summary = "write a column file back with new tags, or give the entities of each line of text as JSON"
    predict = tasks.add_filter(group, "predict", summary, "ner predict ner.safetensors news.txt", _predictions)
    raw = "lines (raw text, with a result for each line) or text (running text, with one for each sentence)"
    predict.add_argument("--format", help=f"input format: columns, json, {raw} (default: by content, but never text)")
    predict.add_argument("--draw", choices=("html",), help="draw the entities in their text, as a page")
    predict.add_json("write JSON for a column file too")

    example = "ner evaluate ner.safetensors test.conll"
    run = partial(tasks.evaluate, fastvec.NER, _report)
    evaluate = tasks.add_evaluate(group, "give conlleval's scores for each type", example, run, _EXAMPLES)

    for parser in (predict, evaluate):
        parser.add_options(fastvec.NER, "word_column", "tag_column")
    evaluate.add_options(fastvec.NER, "tag_names")


def _predictions(arguments: Arguments) -> Iterable[str]:
    if arguments.draw and arguments.json:
        raise OptionError("draw", "cannot go with --json")
    settings = given(arguments, "format") | tasks.decoding(arguments)
    model = tasks.load(fastvec.NER, arguments)
    if arguments.draw:
        return [fastvec.to_html(model.predict_file(arguments.input, **settings))]
    batches = model.predict_batches(arguments.input, **settings)
    return ("".join(_text(line, arguments) for line in batch) for batch in batches)


def _text(line: tuple[str, list[fastvec.Entity], str | None], arguments: Arguments) -> str:
    text, entities, columns = line
    if columns is not None and not arguments.json:
        return columns
    facts = {"text": text, "entities": [entity._asdict() for entity in entities]}
    return tasks.json_lines([facts]) if text or columns is None else ""


def _report(scores: dict[str, Any]) -> None:
    print_table([("type", "precision", "recall", "F1", "found", "gold")])
    for name, own in [*scores["types"].items(), ("all", scores)]:
        shares = (f"{own[key]:.2f}" for key in ("precision", "recall", "f1"))
        print_table([(name, *shares, own["found"], own["gold"])])
