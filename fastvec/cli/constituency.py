"""`fastvec constituency train`, `predict`, `evaluate`, `encode`, `neighbours` and `heads`."""

from collections.abc import Iterable, Iterator
from functools import partial

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser, add_option, print_json
from fastvec.io.terminal import print_table, table_row
from fastvec.io.write import number_lines

_TREES = "Penn-style trees"


def declare(group: CommandParser) -> None:
    example = "constituency train train.ptb --dev dev.ptb -o cvg.safetensors"
    summary = "learn a PCFG and its reranker"
    tasks.add_train(group, fastvec.Constituency, summary, example, _TREES, dev=tasks.DEV, vectors=tasks.VECTORS)

    example = "constituency predict cvg.safetensors sentences.txt"
    predict = tasks.add_predict(group, fastvec.Constituency, "write each sentence's bracketed tree", example, _text)
    predict.add_json(f"{tasks.JSON_LINES}, with every phrase's vector")
    predict.add_argument("--draw", choices=("text", "svg"), help="draw the trees")

    summary = "give the labelled bracket scores of a model, or of any parser's trees in its place"
    run = partial(tasks.evaluate, fastvec.Constituency, tasks.print_scores)
    evaluate = tasks.add_evaluate(group, summary, "constituency evaluate cvg.safetensors test.ptb", run, _TREES)

    example = "constituency encode cvg.safetensors phrases.txt"
    encode = tasks.add_filter(group, "encode", "give the vector of each phrase or sentence", example, _vectors)

    summary = "list the input's sentences whose vectors are nearest to a sentence's"
    example = 'constituency neighbours cvg.safetensors "Sales grew by a tenth." sentences.txt'
    neighbours = tasks.add_filter(group, "neighbours", summary, example, _neighbours, "sentence")
    neighbours.add_topn("sentences to list")
    neighbours.add_json()

    heads = group.add_command("heads", "show which child each pair of categories has learnt to weight")
    heads.runs(_heads, "constituency heads cvg.safetensors -n 20").add_argument("model", metavar="MODEL")
    heads.add_topn("pairs to list, the commonest first; 0 lists all", 0)
    heads.add_json()

    for parser in (predict, encode, neighbours):
        parser.add_argument("--format", help=tasks.TREE_FORMAT_HELP)
    candidates = fastvec.Constituency.options()["candidates"]
    for parser in (predict, evaluate, encode, neighbours):
        add_option(parser, "candidates", candidates, f"{candidates.help} (default: as in training)")


def _text(parse: fastvec.Parse, arguments: Arguments) -> str:
    if arguments.json:
        return tasks.json_lines([parse.to_dict()])
    return f"{parse.draw() if arguments.draw else parse}\n"


def _vectors(arguments: Arguments) -> Iterator[bytes]:
    model = tasks.load(fastvec.Constituency, arguments)
    for parses in model.predict_batches(arguments.input, format=arguments.format, **tasks.decoding(arguments)):
        yield number_lines(model.encode(parses))


def _neighbours(arguments: Arguments) -> Iterable[str]:
    model = tasks.load(fastvec.Constituency, arguments)
    parses = model.predict_file(arguments.input, format=arguments.format, **tasks.decoding(arguments))
    found = model.neighbours(arguments.sentence, parses, arguments.topn)
    if arguments.json:
        return [tasks.json_lines([[{"sentence": sentence, "cosine": cosine} for sentence, cosine in found]])]
    return (table_row(f"{cosine:.4f}", sentence) for sentence, cosine in found)


def _heads(arguments: Arguments) -> None:
    pairs = fastvec.Constituency.load(arguments.model).heads(arguments.topn)
    if arguments.json:
        print_json(pairs)
        return
    print_table([("left", "right", "count", "left share", "head")])
    print_table((*fields, f"{share:.3f}", head) for *fields, share, head in map(dict.values, pairs))
