"""`fastvec lm train`, `predict`, `rescore` and `evaluate`."""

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
_WORDS = "also give each word and its log-probability"


def declare(group: CommandParser) -> None:
    example = "lm train corpus.txt --dev dev.txt --max-vocab 30000 -o lm.safetensors"
    inputs = {"dev": "a development set, to pick the best epoch", "vectors": f"{tasks.VECTORS} of the same dimension"}
    tasks.add_train(group, fastvec.LanguageModel, "learn a language model", example, _TEXT, **inputs)

    summary = "give each line's log-probability, or its likely next words"
    predict = tasks.add_filter(group, "predict", summary, "lm predict lm.safetensors candidates.txt", _predictions)
    predict.add_argument(
        "--next", type=int, metavar="N", help="list the N likeliest next words, each before its probability"
    )
    predict.add_switch("--words", _WORDS)
    predict.add_json(tasks.JSON_LINES)
    predict.set_defaults(best=False)

    summary = "rescore and sort an n-best list, in Moses's format or as groups between blank lines"
    rescore = tasks.add_filter(group, "rescore", summary, "lm rescore lm.safetensors nbest.txt --weight 0.5", _rescored)
    rescore.add_argument(
        "--weight", type=float, default=1.0, metavar="X", help="factor of the log-probability (default: 1)"
    )
    rescore.add_switch("--best", "write only the text of each group's best candidate")
    rescore.add_switch("--words", _WORDS)
    rescore.add_json("write a JSON object for each group")

    run = partial(tasks.evaluate, fastvec.LanguageModel, tasks.print_scores)
    tasks.add_evaluate(group, "give the perplexity", "lm evaluate lm.safetensors test.txt", run, _TEXT)


def _predictions(arguments: Arguments) -> Iterator[str]:
    if arguments.next is not None and arguments.next < 1:
        raise OptionError("next", f"must be at least 1, not {arguments.next}")
    if arguments.next and arguments.words:
        raise OptionError("words", "cannot go with --next")
    model = tasks.load(fastvec.LanguageModel, arguments)
    if arguments.next:
        texts = stream_text(arguments.input, **tasks.decoding(arguments))
        for _, lines in line_blocks(display_name(arguments.input), texts):
            yield from (_next_words(model.next_words(line, arguments.next), arguments.json) for line in lines)
        return
    for batch in model.predict_batches(arguments.input, words=arguments.words, **tasks.decoding(arguments)):
        rows = (
            _score_text(each, arguments) if isinstance(each, dict) else _group_text(each, arguments) for each in batch
        )
        yield "".join(rows)


def _rescored(arguments: Arguments) -> Iterator[str]:
    if arguments.best and arguments.words and not arguments.json:
        raise OptionError("words", "can go with --best only in --json")
    model = tasks.load(fastvec.LanguageModel, arguments)
    settings = {"words": arguments.words} | tasks.decoding(arguments)
    for groups in model.rescore_batches(arguments.input, arguments.weight, **settings):
        yield "".join(_group_text(group, arguments) for group in groups)


def _group_text(group: list["fastvec.Candidate"], arguments: Arguments) -> str:
    if arguments.json:
        keys = ["text", "score", "log_probability", "unknown", *(["words"] if arguments.words else [])]
        shown = group[:1] if arguments.best else group
        candidates = [_as_json({key: getattr(each, key) for key in keys}) for each in shown]
        return tasks.json_lines([{"id": group[0].id, "candidates": candidates}])
    if arguments.best:
        return f"{group[0].text}\n"
    return "".join(f"{each}\n" for each in group) + ("\n" if group[0].id is None else "")


def _as_json(score: dict[str, Any]) -> dict[str, Any]:
    if "words" not in score:
        return score
    return score | {"words": [{"word": word, "log_probability": log} for word, log in score["words"]]}


def _score_text(score: dict[str, Any], arguments: Arguments) -> str:
    if arguments.json:
        return tasks.json_lines([_as_json(score)])
    words = ((word, f"{log:.4f}") for word, log in score.get("words", ()))
    return table_row(f"{score['log_probability']:.4f}", *chain.from_iterable(words))


def _next_words(found: list[tuple[Any, float]], as_json: bool) -> str:
    if as_json:
        return tasks.json_lines([{"next": [{"word": word, "probability": chance} for word, chance in found]}])
    return table_row(*chain.from_iterable((word, f"{chance:.4g}") for word, chance in found))
