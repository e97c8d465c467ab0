"""`fastvec relatedness train`, `predict`, `evaluate`, `encode` and `rank`."""

import math
from collections.abc import Iterator
from functools import partial

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser
from fastvec.io.terminal import print_table, table_row
from fastvec.io.write import number_lines

_PAIRS = "sentence pairs with scores on any scale"


def declare(group: CommandParser) -> None:
    example = "relatedness train train.txt --vectors vectors.bin --parser en.safetensors -o sick.safetensors"
    inputs = {"dev": tasks.DEV, "vectors": tasks.VECTORS, "parser": tasks.PARSER}
    tasks.add_train(group, fastvec.Relatedness, "learn from scored sentence pairs", example, _PAIRS, **inputs)

    example = "relatedness predict sick.safetensors pairs.txt"
    tasks.add_predict(group, fastvec.Relatedness, "score the two tab-separated sentences on each line", example, _text)

    example = "relatedness evaluate sick.safetensors test.txt"
    run = partial(tasks.evaluate, fastvec.Relatedness, _report)
    tasks.add_evaluate(group, "give correlations and the mean squared error", example, run, _PAIRS)

    example = "relatedness encode sick.safetensors sentences.txt"
    tasks.add_filter(group, "encode", "give the vector of the sentence on each line", example, _vectors)

    summary = "list the sentences most related to a query, by the model and by mean word vectors"
    example = 'relatedness rank sick.safetensors "two men are playing guitar" sentences.txt'
    rank = tasks.add_filter(group, "rank", summary, example, _rankings, "query")
    rank.add_topn("sentences to list")
    rank.add_json()


def _text(score: float, arguments: Arguments) -> str:
    return "\n" if math.isnan(score) else f"{score:.4f}\n"


def _report(scores: dict[str, float | None]) -> None:
    print_table((name, "-" if score is None else f"{score:.4f}") for name, score in scores.items())


def _vectors(arguments: Arguments) -> Iterator[bytes]:
    model = tasks.load(fastvec.Relatedness, arguments)
    for sentences in fastvec.read_sentences(arguments.input, **tasks.decoding(arguments)):
        yield number_lines(model.encode(sentences))


def _rankings(arguments: Arguments) -> Iterator[str]:
    model = tasks.load(fastvec.Relatedness, arguments)
    sentences = fastvec.load_sentences(arguments.input, **tasks.decoding(arguments))
    rankings = model.rankings(arguments.query, sentences, arguments.topn)
    if arguments.json:
        listed = {name: [{"sentence": text, "score": score} for text, score in each] for name, each in rankings.items()}
        yield tasks.json_lines([listed])
        return
    low, high = model.scale
    for name, title in (("model", f"By the model ({low:g} to {high:g})"), ("mean", "\nBy mean word vectors (cosine)")):
        yield f"{title}\n" + "".join(table_row(f"{score:.2f}", sentence) for sentence, score in rankings[name])
