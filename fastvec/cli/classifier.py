"""`fastvec classifier train`, `predict` and `evaluate`."""

import csv
import io
import json
from collections.abc import Iterator
from typing import Any

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser, given, print_json
from fastvec.errors import OptionError
from fastvec.io.terminal import print_table, printable
from fastvec.io.write import atomic_output, check_output

_DATA = "__label__ lines, or a table with texts and labels"
_COLUMNS = "text_field", "label_field", "label_separator", "delimiter"


def declare(group: CommandParser) -> None:
    example = "classifier train labelled.csv -o classifier.safetensors"
    dev = "a development set to stop on (default: a held-out part)"
    tasks.add_train(
        group, fastvec.Classifier, "learn from labelled texts", example, _DATA, dev=dev, vectors=tasks.VECTORS
    )

    example = "classifier predict classifier.safetensors sentences.txt"
    summary = "give the best labels and their probabilities, for each line or each row of a table"
    predict = tasks.add_filter(group, "predict", summary, example, _predictions)
    add = predict.add_argument
    add("-n", "--topn", type=int, metavar="N", help="labels for each text (default: 1, or of several those over 0.5)")
    add("--threshold", type=float, default=0.0, metavar="X", help="leave out less likely labels (default: 0)")
    add(
        "--explain",
        type=int,
        metavar="N",
        help="also give the N words that weighed most for the best label (default: none)",
    )
    add("--format", help="input format: lines or table (default: by suffix and first line)")
    predict.add_options(fastvec.Classifier, "text_field", "delimiter")
    predict.add_json(tasks.JSON_LINES)

    example = "classifier evaluate classifier.safetensors labelled.csv --confusion confusion.svg"
    evaluate = tasks.add_evaluate(group, "give the accuracy, F1 and each label's scores", example, _evaluate, _DATA)
    evaluate.add_argument("--confusion", metavar="FILE.svg", help="draw the confusion matrix (default: no picture)")
    evaluate.add_options(fastvec.Classifier, *_COLUMNS)


def _load(arguments: Arguments) -> fastvec.Classifier:
    model: fastvec.Classifier = tasks.load(fastvec.Classifier, arguments)
    return model.set_params(**tasks.decoding(arguments))


def _predictions(arguments: Arguments) -> Iterator[str]:
    if arguments.explain is not None and arguments.explain < 1:
        raise OptionError("explain", f"must be at least 1, not {arguments.explain}")
    model = _load(arguments)
    names = {label: printable(str(label)) for label in model.classes_.tolist()}
    format = arguments.format or ("table" if given(arguments, "text_field", "delimiter") else None)
    header = None
    for labels, read in model.predict_batches(
        arguments.input, arguments.topn, threshold=arguments.threshold, format=format
    ):
        lines = read.text.split(b"\n")[:-1]
        labels = [pairs if line.strip() else [] for pairs, line in zip(labels, lines, strict=True)]
        words: list[Any] = [None] * len(lines)
        if arguments.explain:
            texts = (line.decode("utf-8", "surrogateescape") for line in lines)
            best = (pairs[0][0] if pairs else None for pairs in labels)
            words = [model.explain(*each, arguments.explain) for each in zip(texts, best, strict=True)]
        header = header or read.header
        if read.separator and not arguments.json:
            yield _table(read, labels, words, arguments, model.label_separator or "|")
        elif arguments.json or read.rows is not None:
            rows = [{}] * len(lines) if read.rows is None else read.rows
            yield "".join(_record(header, *each) for each in zip(rows, labels, words, strict=True))
        else:
            yield "".join(_line(names, *each) for each in zip(labels, words, strict=True))


def _line(names: dict[Any, str], pairs: list[tuple[Any, float]], words: Any) -> str:
    line = "\t".join([f"{names[label]}\t{probability:.5f}" for label, probability in pairs])
    return f"{line}\t{printable(' '.join(word for word, _ in words))}\n" if words else line + "\n"


def _record(header: list[str] | None, row: Any, pairs: list[tuple[Any, float]], words: Any) -> str:
    """A field of the input is never replaced."""
    if isinstance(row, list):
        row = dict(zip(header if header and len(set(header)) == len(row) else range(1, len(row) + 1), row, strict=True))
    labels, probabilities = map(list, zip(*pairs, strict=True)) if pairs else ([], [])
    found = {"label": labels[0] if pairs else None, "labels": labels, "probabilities": probabilities}
    found |= {} if words is None else {"words": words}
    if row:
        found = row | {_unused("prediction", row): found}
    return json.dumps(found, default=str) + "\n"


def _table(read: Any, labels: list[Any], words: list[Any], arguments: Arguments, between: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=read.separator, lineterminator="\n")
    if read.header:
        added = ["prediction", "probability", *["words"] * bool(arguments.explain)]
        writer.writerow([*read.header, *(_unused(name, read.header) for name in added)])
    for row, pairs, weights in zip(read.rows, labels, words, strict=True):
        found = between.join(str(label) for label, _ in pairs), between.join(f"{share:.5f}" for _, share in pairs)
        writer.writerow(row and [*row, *found, *([] if weights is None else [" ".join(word for word, _ in weights)])])
    return text.getvalue()


def _unused(name: str, taken: Any) -> str:
    while name in taken:
        name += "_"
    return name


def _evaluate(arguments: Arguments) -> None:
    if picture := arguments.confusion:
        if not picture.lower().endswith(".svg"):
            raise OptionError("confusion", "must name a file that ends in .svg")
        check_output(picture, [arguments.model, arguments.test])
    scores = _load(arguments).evaluate(arguments.test)
    if picture:
        drawn = fastvec.confusion_svg(scores["confusion"])
        with atomic_output(picture) as file:
            file.write(drawn.encode())
    if arguments.json:
        print_json(scores)
        return
    tasks.print_scores({name: score for name, score in scores.items() if isinstance(score, int | float)})
    columns = "precision", "recall", "f1"
    rows = (
        (label, *(f"{each[name]:.2f}" for name in columns), each["texts"]) for label, each in scores["labels"].items()
    )
    print_table([(), ("label", *columns, "texts"), *rows])
