"""`fastvec relatedness train`, `predict`, `evaluate`, `encode` and `rank`."""

import math
from collections.abc import Iterator

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser, print_json
from fastvec.io.terminal import print_table, table_row
from fastvec.io.write import number_lines

_PAIRS = "sentence pairs with scores on any scale"


def declare(group: CommandParser) -> None:
    example = "relatedness train train.txt --vectors vectors.bin --parser en.safetensors -o sick.safetensors"
    inputs = {"dev": tasks.DEV, "vectors": tasks.VECTORS, "parser": tasks.PARSER}
    tasks.add_train(group, fastvec.Relatedness, "learn from scored sentence pairs", example, _PAIRS, **inputs)

    example = "relatedness predict sick.safetensors pairs.txt"
    tasks.add_filter(group, "predict", "score the two tab-separated sentences on each line", example, _scores)

    example = "relatedness evaluate sick.safetensors test.txt"
    tasks.add_evaluate(group, "give correlations and the mean squared error", example, _evaluate, _PAIRS)

    example = "relatedness encode sick.safetensors sentences.txt"
    tasks.add_filter(group, "encode", "give the vector of the sentence on each line", example, _vectors)

    summary = "list the sentences most related to a query, by the model and by mean word vectors"
    example = 'relatedness rank sick.safetensors "two men are playing guitar" sentences.txt'
    rank = tasks.add_filter(group, "rank", summary, example, _rankings, "query")
    rank.add_topn("sentences to list")
    rank.add_json()


def _extra_decimals(scale: tuple[float, float]) -> int:
    """A scale that is narrower than 0.1 needs more decimals to tell its scores apart."""
    low, high = scale
    return max(0, math.ceil(-math.log10(high - low)) - 1)


def _scores(arguments: Arguments) -> Iterator[str]:
    model = tasks.load(fastvec.Relatedness, arguments)
    decimals = 4 + _extra_decimals(model.scale)
    for scores in model.predict_batches(arguments.input, **tasks.decoding(arguments)):
        yield "".join("\n" if math.isnan(score) else f"{score:.{decimals}f}\n" for score in scores)


def _evaluate(arguments: Arguments) -> None:
    model = tasks.load(fastvec.Relatedness, arguments)
    scores = model.evaluate(arguments.test, **tasks.decoding(arguments))
    if arguments.json:
        print_json(scores)
        return
    decimals = dict.fromkeys(scores, 4) | {"mse": 4 + 2 * _extra_decimals(model.scale)}
    print_table((name, "-" if score is None else f"{score:.{decimals[name]}f}") for name, score in scores.items())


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
    decimals = {"model": 2 + _extra_decimals(model.scale), "mean": 2}
    for name, title in (("model", f"By the model ({low:g} to {high:g})"), ("mean", "\nBy mean word vectors (cosine)")):
        rows = (table_row(f"{score:.{decimals[name]}f}", sentence) for sentence, score in rankings[name])
        yield f"{title}\n" + "".join(rows)
