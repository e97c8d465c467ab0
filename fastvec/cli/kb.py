"""`fastvec kb train`, `predict` and `evaluate`."""

from functools import partial
from itertools import chain
from typing import Any

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser
from fastvec.io.terminal import table_row


def declare(group: CommandParser) -> None:
    example = "kb train train.txt --dev dev.txt --vectors vectors.bin -o kb.safetensors"
    triples = "a head, a relation and a tail on each line"
    inputs = {"dev": "true or labelled triples, to choose the best epoch and the thresholds", "vectors": tasks.VECTORS}
    tasks.add_train(group, fastvec.KnowledgeBase, "learn a Neural Tensor Network", example, triples, **inputs)

    summary = "label each triple 1 or -1, or list the best answers to one that has ? for its tail or head"
    predict = tasks.add_predict(group, fastvec.KnowledgeBase, summary, "kb predict kb.safetensors questions.txt", _text)
    predict.add_topn("answers to list, each before its score")
    predict.add_json(tasks.JSON_LINES)

    example = "kb evaluate kb.safetensors test.txt"
    run = partial(tasks.evaluate, fastvec.KnowledgeBase, _report)
    summary = "give the filtered MRR and Hits@k on true triples, or the accuracy on labelled ones"
    tasks.add_evaluate(group, summary, example, run, "true triples, or of triples labelled 1 or -1")


def _text(result: dict[str, Any], arguments: Arguments) -> str:
    if arguments.json:
        return tasks.json_lines([result])
    found = (each.values() for each in result.get("answers", [result]))
    return table_row(*chain.from_iterable((name, f"{score:.4f}") for name, score in found if name is not None))


def _report(scores: dict[str, Any]) -> None:
    tables = {"mrr": scores.pop("mrr_by_relation", {}), "accuracy": scores.pop("relations", {})}
    relations = {f"{kind} of {name}": score for kind, table in tables.items() for name, score in table.items()}
    tasks.print_scores(scores | relations)
