"""Every task is called in one way: from files or from memory, and with strings or with lists of words."""

import copy
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import fastvec
from fastvec.formats.conllu import read_conllu
from tests.conftest import PARSER, saved_bytes
from tests.data import labelled, names, phrases, reviews, treebank
from tests.data.facts import facts
from tests.data.pairs import scored_pairs

pytestmark = [pytest.mark.usefixtures("brief"), pytest.mark.filterwarnings("ignore::UserWarning")]


class Task(NamedTuple):
    new: Callable
    content: str  # of a training file
    examples: list  # the same in memory
    strings: list = ["the cat sees the dog .", "a dull film ."]  # noqa: RUF012
    split: Callable = str.split
    answer: Callable = str
    needs: dict = {}  # noqa: RUF012


PAIRS, TEXTS = scored_pairs(20, 0), labelled.examples(30)
TREEBANK = treebank.conllu(200, 0)  # The tokenizer has only one epoch in which to learn.
TASKS = {
    "parser": Task(
        partial(fastvec.Parser, folds=0, hidden=16),
        TREEBANK,
        [sentence for batch in read_conllu("trees", [TREEBANK]) for sentence in batch],
        ["The cat sees the dog .", "A bird sleeps ."],
        answer=lambda sentence: (sentence.words, sentence.lemmas, sentence.heads, sentence.labels),
    ),
    "ner": Task(
        fastvec.NER,
        names.columns(20, 0),
        [
            tuple(map(list, zip(*map(str.split, each.splitlines()), strict=True)))
            for each in names.columns(20, 0).split("\n\n")
        ],
        ["we like Borton and Bob Jr 's dog !"],
        answer=list,
    ),
    "sentiment": Task(fastvec.Sentiment, reviews.trees(20, 0), reviews.trees(20, 0).splitlines()),
    "constituency": Task(fastvec.Constituency, phrases.trees(20, 0), phrases.trees(20, 0).splitlines()),
    "relatedness": Task(
        partial(fastvec.Relatedness, dim=8),
        "".join("\t".join(map(str, pair)) + "\n" for pair in PAIRS),
        PAIRS,
        ["the cat sleeps .\tthe dog sleeps .", "a bird .\tthe cat ."],
        lambda line: [sentence.split() for sentence in line.split("\t")],
        needs={"vectors": fastvec.Vectors(treebank.NOUNS, np.eye(len(treebank.NOUNS))), "parser": PARSER},
    ),
    "kb": Task(
        partial(fastvec.KnowledgeBase, dim=8),
        facts(30, 0),
        [tuple(line.split("\t")) for line in facts(30, 0).splitlines()],
        facts(30, 0).splitlines()[:2],
    ),
    "lm": Task(
        partial(fastvec.LanguageModel, dim=8, min_count=1),
        "".join(f"{text}\n" for text in TEXTS[0]),
        [text.split() for text in TEXTS[0]],
        ["the apple of some pear", "one very crow"],
    ),
    "classifier": Task(
        partial(fastvec.Classifier, buckets=999),
        labelled.label_lines(30),
        [(text, f"__label__{label}") for text, label in zip(*TEXTS, strict=True)],
        ["the apple of some pear", "one very crow"],
    ),
}


def fit(task, train, **settings):
    return task.new(epochs=1, threads=1, seed=1).fit(train, progress=False, **task.needs, **settings)


def answers(task, model, inputs):
    return [task.answer(result) for result in model.predict(inputs)]


@pytest.fixture(params=TASKS)
def task(request):
    return TASKS[request.param]


def test_fit_and_evaluate_take_files_or_examples_in_memory(task, file, tmp_path):
    path, untouched = file(task.content, "train.txt"), copy.deepcopy(task.examples)
    model = fit(task, str(path))
    expected, scores = answers(task, model, task.strings), model.evaluate(str(path))
    for source in (path, [path], task.examples):
        np.testing.assert_equal(model.evaluate(source), scores)
    for source in (path, task.examples):
        assert answers(task, fit(task, source), task.strings) == expected
    with_dev = [saved_bytes(fit(task, task.examples, dev=dev), tmp_path) for dev in (path, task.examples)]
    assert with_dev[0] == with_dev[1]
    assert list(map(str, task.examples)) == list(map(str, untouched))


def test_predict_takes_a_text_a_path_or_a_list(task, file):
    model = fit(task, task.examples)
    expected, first = answers(task, model, task.strings), task.strings[0]
    assert len(expected) == len(task.strings)
    for inputs in (tuple(task.strings), iter(task.strings), map(task.split, task.strings)):
        assert answers(task, model, inputs) == expected
    assert answers(task, model, [task.split(first), *task.strings]) == [expected[0], *expected]
    assert answers(task, model, file(f"{first}\n", "input.txt")) == expected[:1]
    # A string is one text, and so NER gives its entities themselves.
    assert answers(task, model, first) == expected[:1] or model.predict(first) == expected[0]
    assert len(model.predict([])) == 0


def test_a_string_is_text_to_predict_and_a_path_to_train_on(task, file, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    model, text = fit(task, task.examples), task.strings[0]
    expected = answers(task, model, text)
    file("", text)
    assert answers(task, model, text) == expected
    with warnings.catch_warnings(), pytest.raises((UserWarning, fastvec.InputError), match="pass a Path"):
        warnings.simplefilter("error")
        model.predict(str(file("", "input.txt")))
    for call in (partial(fit, task), model.evaluate, lambda name: model.predict(Path(name))):
        with pytest.raises((fastvec.InputError, FileNotFoundError), match=r"missing\.txt"):
            call("missing.txt")


@pytest.mark.parametrize("wrong", [7, None, b"a film", [7]], ids=repr)
def test_what_is_not_text_is_refused(task, wrong):
    with pytest.raises(fastvec.FastvecError):
        fit(task, task.examples).predict(wrong)
