"""`fastvec parser train`, `predict` and `evaluate`."""

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser, given, print_json

_DEFAULTS = {"raw": False, "keep_tags": False, "beam": 1}
_TITLES = {"upos": "UPOS", "xpos": "XPOS", "ufeats": "UFeats", "lemmas": "Lemmas", "uas": "UAS", "las": "LAS"}


def declare(group: CommandParser) -> None:
    example = "parser train train.conllu --dev dev.conllu -o en.safetensors"
    summary = "learn a tokenizer, tagger, lemmatizer and parser from a treebank"
    tasks.add_train(group, fastvec.Parser, summary, example, "CoNLL-U", dev=tasks.DEV, vectors=tasks.VECTORS)

    example = "parser predict en.safetensors book.txt"
    predict = tasks.add_predict(group, fastvec.Parser, "parse text into CoNLL-U", example, _text)
    formats = "conllu, text (raw), lines (a raw sentence on each line) or tokens (the same, with spaces between words)"
    predict.add_argument("--format", help=f"input format: {formats} (default: conllu or text, by content)")
    predict.add_switch("--offsets", "write each token's offsets and spacing in MISC, and mark the paragraphs")
    predict.add_argument("--draw", choices=("text", "svg"), help="draw the trees, in place of CoNLL-U")

    example = "parser evaluate en.safetensors test.conllu --raw"
    summary = "give the CoNLL 2018 scores of a model, or of any parser's CoNLL-U output in its place"
    evaluate = tasks.add_evaluate(group, summary, example, _evaluate, "CoNLL-U")
    evaluate.add_switch("--raw", "start from the raw text (default: from the gold words)")

    for parser in (predict, evaluate):
        parser.add_switch("--keep-tags", "keep the input's tags, features and lemmas, and parse with its UPOS")
        parser.add_argument("--beam", type=int, default=1, metavar="N", help="beam width (default: 1)")


def _text(sentence: fastvec.Sentence, arguments: Arguments) -> str:
    return sentence.draw() + "\n" if arguments.draw else str(sentence)


def _evaluate(arguments: Arguments) -> None:
    changed = {name: value for name, value in given(arguments, *_DEFAULTS).items() if value != _DEFAULTS[name]}
    scores = tasks.scores_of(fastvec.Parser, arguments, **changed)
    if arguments.json:
        print_json(scores)
        return
    for name, score in scores.items():
        if name in _TITLES or arguments.raw or score < 100:
            print(f"{_TITLES.get(name, name)}\t{score:.2f}")
