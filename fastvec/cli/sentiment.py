"""`fastvec sentiment train`, `predict` and `evaluate`."""

from functools import partial

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser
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


def declare(group: CommandParser) -> None:
    example = "sentiment train train.txt --dev dev.txt -o sst.safetensors"
    summary = "learn from a sentiment treebank"
    tasks.add_train(group, fastvec.Sentiment, summary, example, _TREES, dev=tasks.DEV, vectors=tasks.VECTORS)

    example = "sentiment predict sst.safetensors reviews.txt"
    summary = "give each sentence's label and probabilities"
    predict = tasks.add_predict(group, fastvec.Sentiment, summary, example, _text)
    predict.add_argument("--format", help=tasks.TREE_FORMAT_HELP)
    predict.add_switch("--tree", "also give the label of every phrase")
    predict.add_json(tasks.JSON_LINES)
    predict.add_argument("--draw", choices=("svg",), help="draw the trees in colour")

    example = "sentiment evaluate sst.safetensors test.txt"
    run = partial(tasks.evaluate, fastvec.Sentiment, _report)
    tasks.add_evaluate(group, "give accuracies, and analyse contrast and negation", example, run, _TREES)


def _text(result: fastvec.SentimentResult, arguments: Arguments) -> str:
    if arguments.json:
        facts = {"label": result.label, "probabilities": result.probabilities, "words": result.words}
        tree = {"tree": str(result) or None, "phrases": result.phrases} if arguments.tree else {}
        return tasks.json_lines([facts | tree])
    if result.probabilities is None:
        return "\n"
    fields = [str(result.label), *(f"{share:.4f}" for share in result.probabilities)]
    return "\t".join([*fields, printable(str(result))] if arguments.tree else fields) + "\n"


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
