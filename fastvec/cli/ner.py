"""`fastvec ner train`, `predict` and `evaluate`."""

from functools import partial
from typing import Any

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser
from fastvec.io.terminal import print_table

_COLUMNS = "CoNLL columns with IOB1, IOB2 or BIOES tags"


def declare(group: CommandParser) -> None:
    example = "ner train train.conll --dev dev.conll --vectors vectors.bin -o ner.safetensors"
    inputs = {"dev": tasks.DEV, "vectors": tasks.VECTORS, "parser": f"{tasks.PARSER}, whose tags become features"}
    tasks.add_train(group, fastvec.NER, "learn a CRF from tagged sentences", example, _COLUMNS, **inputs)

    summary = "write a column file back with new tags, or give the entities of each line of text as JSON"
    predict = tasks.add_predict(group, fastvec.NER, summary, "ner predict ner.safetensors news.txt", _text)
    raw = "lines (raw text, with a result for each line) or text (running text, with one for each sentence)"
    predict.add_argument("--format", help=f"input format: columns, {raw} (default: columns or lines, by content)")
    predict.add_json("write JSON for a column file too")

    example = "ner evaluate ner.safetensors test.conll"
    run = partial(tasks.evaluate, fastvec.NER, _report)
    evaluate = tasks.add_evaluate(group, "give conlleval's scores for each type", example, run, _COLUMNS)

    for parser in (predict, evaluate):
        parser.add_options(fastvec.NER, "word_column", "tag_column")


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
