"""`fastvec lm train`, `predict` and `evaluate`."""

import argparse
import json
from collections.abc import Iterator
from functools import partial

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands, add_raw_text
from fastvec.io.terminal import printable

_TEXT = "text, with a sentence or paragraph on each line"
_SCHEDULE = {
    "epochs": "2; hlbl: 4; for little text, more for rnnlm and fewer for hlbl",
    "rate": "0.06; nnlm: 0.08; hlbl: 0.2",
}


def register(commands: Commands) -> None:
    example = "lm train corpus.txt --dev dev.txt --max-vocab 30000 -o lm.safetensors"
    group = tasks.add_group(commands, "lm", "give the probability of sentences and of next words", example)

    train = tasks.add_train(group, "LanguageModel", "learn a language model", example, _TEXT, _SCHEDULE)
    add = train.add_argument
    add("--model", default="rnnlm", help="rnnlm, nnlm or hlbl (default: rnnlm)")
    add("--vectors", metavar="V", help="word vectors of the same dimension to start from")
    add(
        "--dim",
        type=int,
        default=100,
        metavar="N",
        help="numbers in a word's vector and in rnnlm's state (default: 100)",
    )
    add("--window", type=int, metavar="N", help="earlier words that are seen (default: nnlm: 4; hlbl: 8)")
    add("--hidden", type=int, metavar="N", help="nnlm's hidden units (default: 111)")
    add("--min-count", type=int, default=5, metavar="N", help="rarer words are unknown (default: 5)")
    add("--max-vocab", type=int, metavar="N", help="know only the most frequent words (default: 0, no limit)")
    add_raw_text(train)
    add("--memory", default="2G", metavar="SIZE", help="budget for counting; the rest goes to disk (default: 2G)")
    add("--temp-dir", metavar="DIR", help="folder of the temporary files (default: TMPDIR)")

    summary, example = (
        "give each line's log-probability, or its likely next words",
        "lm predict lm.safetensors candidates.txt",
    )
    add = tasks.add_filter(group, "predict", summary, example, _predictions).add_argument
    add("--next", type=int, metavar="N", help="list the N likeliest next words, each before its probability")
    add("--json", action="store_true", help="write a JSON object on each line")

    evaluate = partial(tasks.evaluate, "LanguageModel", tasks.print_scores)
    tasks.add_evaluate(group, "give the perplexity", "lm evaluate lm.safetensors test.txt", evaluate, _TEXT)


def _predictions(arguments: argparse.Namespace) -> Iterator[str]:
    from fastvec._runtime import options
    from fastvec.io.read import line_blocks

    model = tasks.load(fastvec.LanguageModel, arguments)
    wanted = None if arguments.next is None else options.integer("next", arguments.next, 1)
    for _, lines in line_blocks(*tasks.input_of(arguments)):
        if wanted is None:
            for score, unknown in zip(*model._scores(lines), strict=True):
                if arguments.json:
                    yield json.dumps({"log_probability": score, "unknown": unknown}) + "\n"
                else:
                    yield f"{score:.4f}\n"
            continue
        for found in (model.next_words(line, wanted) for line in lines):
            listed = {"next": [{"word": word, "probability": chance} for word, chance in found]}
            yield (
                json.dumps(listed)
                if arguments.json
                else "\t".join(f"{printable(str(word))}\t{chance:.4g}" for word, chance in found)
            ) + "\n"
