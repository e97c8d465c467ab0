"""`fastvec lm train`, `predict` and `evaluate`."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser
from fastvec.errors import OptionError
from fastvec.io.read import display_name, line_blocks, stream_text
from fastvec.io.terminal import table_row

_TEXT = "text, with a sentence or paragraph on each line"


def declare(group: CommandParser) -> None:
    example = "lm train corpus.txt --dev dev.txt --max-vocab 30000 -o lm.safetensors"
    inputs = {"dev": "a development set, to pick the best epoch", "vectors": f"{tasks.VECTORS} of the same dimension"}
    tasks.add_train(group, fastvec.LanguageModel, "learn a language model", example, _TEXT, **inputs)

    summary = "give each line's log-probability, or its likely next words"
    predict = tasks.add_filter(group, "predict", summary, "lm predict lm.safetensors candidates.txt", _predictions)
    predict.add_argument(
        "--next", type=int, metavar="N", help="list the N likeliest next words, each before its probability"
    )
    predict.add_json(tasks.JSON_LINES)

    run = partial(tasks.evaluate, fastvec.LanguageModel, tasks.print_scores)
    tasks.add_evaluate(group, "give the perplexity", "lm evaluate lm.safetensors test.txt", run, _TEXT)


def _predictions(arguments: Arguments) -> Iterator[str]:
    if arguments.next is not None and arguments.next < 1:
        raise OptionError("next", f"must be at least 1, not {arguments.next}")
    model = tasks.load(fastvec.LanguageModel, arguments)
    texts = stream_text(arguments.input, **tasks.decoding(arguments))
    for _, lines in line_blocks(display_name(arguments.input), texts):
        if arguments.next:
            yield from (_next_words(model.next_words(line, arguments.next), arguments.json) for line in lines)
        elif arguments.json:
            yield tasks.json_lines(model.score(lines))
        else:
            yield "".join(f"{score:.4f}\n" for score in model.predict(lines))


def _next_words(found: list[tuple[Any, float]], as_json: bool) -> str:
    if as_json:
        return tasks.json_lines([{"next": [{"word": word, "probability": chance} for word, chance in found]}])
    return table_row(*chain.from_iterable((word, f"{chance:.4g}") for word, chance in found))
