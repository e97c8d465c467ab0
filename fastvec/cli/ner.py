"""`fastvec ner train`, `predict` and `evaluate`."""

import argparse
import json
from collections.abc import Iterator

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands, print_json
from fastvec.io.terminal import print_table

_COLUMNS = "CoNLL columns with IOB1, IOB2 or BIOES tags"
_SCHEDULE = tasks.scaled(epochs="15", batch="8", dropout="0.6", rate="0.3")


def register(commands: Commands) -> None:
    example = "ner train train.conll --dev dev.conll --vectors vectors.bin -o ner.safetensors"
    group = tasks.add_group(commands, "ner", "find named entities", example)

    train = tasks.add_train(group, "NER", "learn a CRF from tagged sentences", example, _COLUMNS, _SCHEDULE)
    train.add_argument("--vectors", metavar="V", help="pretrained word vectors, as features")
    train.add_argument("--parser", metavar="P", help="a model from `fastvec parser train`, whose tags become features")
    train.add_argument(
        "--pos-column", type=int, metavar="N", help="or a column of such tags, which all input then needs"
    )

    summary = "write a column file back with new tags, or give the entities of each line of text as JSON"
    predict = tasks.add_filter(group, "predict", summary, "ner predict ner.safetensors news.txt", _predictions)
    predict.add_argument(
        "--format",
        help="of the input: columns, lines (raw text, with a result for each line) or text (running text, with one for "
        "each sentence) (default: columns or lines, by content)",
    )
    predict.add_argument("--json", action="store_true", help="write JSON for a column file too")

    example = "ner evaluate ner.safetensors test.conll"
    evaluate = tasks.add_evaluate(group, "give conlleval's scores for each type", example, _evaluate, _COLUMNS)

    for parser in (train, predict, evaluate):
        parser.add_argument("--word-column", type=int, metavar="N", help="from 1 (default: by content)")
        parser.add_argument("--tag-column", type=int, metavar="N", help="from 1 (default: by content)")


def _load(arguments: argparse.Namespace) -> "fastvec.NER":
    model = tasks.load(fastvec.NER, arguments)
    model.word_column = model.word_column if arguments.word_column is None else arguments.word_column
    model.tag_column = model.tag_column if arguments.tag_column is None else arguments.tag_column
    return model


def _predictions(arguments: argparse.Namespace) -> Iterator[str]:
    for batch in _load(arguments)._stream(*tasks.input_of(arguments), arguments.format):
        parts = []
        for text, entities, columns in batch:
            if columns is not None and not arguments.json:
                parts.append(columns)
            elif text or columns is None:
                parts.append(json.dumps({"text": text, "entities": [each._asdict() for each in entities]}) + "\n")
        yield "".join(parts)


def _evaluate(arguments: argparse.Namespace) -> None:

    scores = _load(arguments).evaluate(arguments.test, encoding=arguments.encoding, errors=arguments.errors)
    if arguments.json:
        print_json(scores)
        return
    print("type", "precision", "recall", "F1", "found", "gold", sep="\t")
    for name, own in [*scores["types"].items(), ("all", scores)]:
        shares = (f"{own[key]:.2f}" for key in ("precision", "recall", "f1"))
        print_table([(name, *shares, own["found"], own["gold"])])
