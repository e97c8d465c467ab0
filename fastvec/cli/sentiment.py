"""`fastvec sentiment train`, `predict` and `evaluate`."""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from itertools import chain

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands
from fastvec.errors import OptionError
from fastvec.io.terminal import printable

_TREES = "binary trees with a label from 0 to 4 on every node"
_REPORT = """\
           fine  binary
roots     {root_fine:>5}   {root_binary:>5}
all nodes {all_fine:>5}   {all_binary:>5}
own trees {own_root_fine:>5}   {own_root_binary:>5}  (roots, with the model's own bracketing: F1 {own_bracket_f1})

"X but Y": {but_cases} sentences that are not neutral, in which X and Y differ in polarity
  {but_root:>5}  the root has the right polarity
  {but_strict:>5}  X and Y are both right, and the lowest node over "but" and Y agrees with Y

Negation should lower the positive probability of what is positive, and raise that of what is negative."""
_NEGATIONS = {
    "words": '"not" is put before each distinct word:',
    "phrases": 'The set has "not", "n\'t", "never" or "no", alone or after one word, joined to a phrase:',
}
_SCHEDULE = tasks.scaled(
    epochs="25; mvrnn: 12; lstm and conv: 10",
    batch="16; lstm and conv: 25",
    dropout="0; lstm and conv: 0.5",
    rate="0.005; lstm: 0.05; conv: 0.03",
)


def register(commands: Commands) -> None:
    example = "sentiment train train.txt --dev dev.txt -o sst.safetensors"
    group = tasks.add_group(commands, "sentiment", "label sentences and their phrases by sentiment", example)

    add = tasks.add_train(
        group, "Sentiment", "learn from a sentiment treebank", example, _TREES, _SCHEDULE
    ).add_argument
    add("--vectors", metavar="V", help="pretrained word vectors to start from")
    add("--model", default="rntn", help="rntn, rnn, mvrnn, lstm (Tree-LSTM), conv or bayes (bigrams) (default: rntn)")
    add(
        "--dim",
        type=int,
        metavar="N",
        help="numbers in a phrase's vector (default: 32; mvrnn: 25; conv: 128; lstm: 150)",
    )

    summary, example = "give each sentence's label and probabilities", "sentiment predict sst.safetensors reviews.txt"
    add = tasks.add_filter(group, "predict", summary, example, _predictions).add_argument
    add("--format", help=tasks.TREE_FORMAT_HELP)
    add("--tree", action="store_true", help="also give the label of every phrase")
    add("--json", action="store_true", help="write a JSON object on each line")
    add("--draw", choices=("svg",), help="draw the trees in colour")

    summary, example = (
        "give accuracies, and analyse contrast and negation",
        "sentiment evaluate sst.safetensors test.txt",
    )
    tasks.add_evaluate(group, summary, example, partial(tasks.evaluate, "Sentiment", _report), _TREES)


def _predictions(arguments: argparse.Namespace) -> Iterator[str]:
    from fastvec.tasks.sentiment.result import as_svg

    if arguments.draw and arguments.json:
        raise OptionError("draw", "cannot go with --json")
    name, texts = tasks.input_of(arguments)
    batches = tasks.load(fastvec.Sentiment, arguments)._stream(name, texts, arguments.format)
    if arguments.draw:
        yield as_svg(tasks.for_one_picture(name, (each for each in chain.from_iterable(batches) if each.words)))
        return
    line_of = _json_line if arguments.json else _text_line
    for batch in batches:
        yield "".join(line_of(verdict, arguments.tree) + "\n" for verdict in batch)


def _text_line(verdict: "fastvec.SentimentResult", with_tree: bool) -> str:
    if verdict.probabilities is None:
        return ""
    fields = [str(verdict.label), *(f"{share:.4f}" for share in verdict.probabilities)]
    return "\t".join([*fields, printable(str(verdict))] if with_tree else fields)


def _json_line(verdict: "fastvec.SentimentResult", with_tree: bool) -> str:
    facts = {"label": verdict.label, "probabilities": verdict.probabilities, "words": verdict.words}
    tree = {"tree": str(verdict) or None, "phrases": verdict.phrases}
    return json.dumps(facts | tree if with_tree else facts)


def _report(scores: dict[str, float | None]) -> None:
    shown = {
        name: "-" if score is None else f"{score:.{0 if name.endswith('cases') else 1}f}"
        for name, score in scores.items()
    }
    print(_REPORT.format(**shown))
    for kind, rule in _NEGATIONS.items():
        print(rule)
        for polarity, verb in (("positive", "fall"), ("negative", "rise")):
            share, cases, change = (shown[f"negated_{polarity}_{kind}{end}"] for end in ("", "_cases", "_change"))
            print(f"  {share:>5}  of {cases} {polarity} {kind} {verb}; the mean change is {change} points")
