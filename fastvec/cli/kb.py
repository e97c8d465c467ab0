"""`fastvec kb train`, `predict` and `evaluate`."""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands
from fastvec.io.terminal import printable

_SCHEDULE = tasks.scaled(epochs="40", batch="32", dropout="0.25", rate="0.2; half that with --vectors")


def register(commands: Commands) -> None:
    example = "kb train train.txt --dev dev.txt --vectors vectors.bin -o kb.safetensors"
    group = tasks.add_group(commands, "kb", "judge and complete the triples of a knowledge base", example)

    triples = "a head, a relation and a tail on each line"
    add = tasks.add_train(
        group, "KnowledgeBase", "learn a Neural Tensor Network", example, triples, _SCHEDULE
    ).add_argument
    add("--vectors", metavar="V", help="pretrained word vectors to start from")
    add("--dim", type=int, default=32, metavar="N", help="numbers in a word's vector (default: 32)")
    add("--slices", type=int, default=4, metavar="N", help="of each relation's tensor (default: 4)")
    add("--negative", type=int, default=5, metavar="N", help="corruptions of each triple (default: 5)")

    summary = "label each triple 1 or -1, or list the best answers to one that has ? for its tail or head"
    add = tasks.add_filter(
        group, "predict", summary, "kb predict kb.safetensors questions.txt", _predictions
    ).add_argument
    add("-n", "--topn", type=int, default=10, metavar="N", help="answers to list, each before its score (default: 10)")
    add("--json", action="store_true", help="write a JSON object on each line")

    evaluate, example = partial(tasks.evaluate, "KnowledgeBase", _report), "kb evaluate kb.safetensors test.txt"
    tasks.add_evaluate(group, "give the accuracy", example, evaluate, "triples, each labelled 1 or -1")


def _predictions(arguments: argparse.Namespace) -> Iterator[str]:
    from fastvec.formats.triples import read_triple_lines

    model = tasks.load(fastvec.KnowledgeBase, arguments)
    for batch in read_triple_lines(*tasks.input_of(arguments)):
        margins = iter(model._margins([triple for triple in batch if triple and not triple.is_question()]))
        lines = []
        for triple in batch:
            facts: dict[str, Any] = {"label": None, "score": None}
            found = []
            if triple and triple.is_question():
                found = model._answers(triple, arguments.topn)
                facts = {"answers": [{"entity": entity, "score": score} for entity, score in found]}
            elif triple:
                margin = next(margins)
                facts = {"label": 1 if margin > 0 else -1, "score": margin}
                found = [(str(facts["label"]), margin)]
            lines.append(
                json.dumps(facts)
                if arguments.json
                else "\t".join(f"{printable(name)}\t{score:.4f}" for name, score in found)
            )
        yield "".join(f"{line}\n" for line in lines)


def _report(scores: dict[str, Any]) -> None:
    relations = {f"accuracy of {printable(name)}": score for name, score in scores.pop("relations").items()}
    tasks.print_scores(scores | relations)
