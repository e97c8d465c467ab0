"""The sentence models give a row for each line, and their readers have limits."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec.formats import conll as columns
from fastvec.formats import conllu
from fastvec.formats import trees as brackets
from fastvec.io import read as limits
from fastvec.io.compression import zstd
from tests.conftest import STORED

SENTIMENT, RELATEDNESS, PARSER, VECTORS = (
    STORED / f"{name}-v1.safetensors" for name in ("sentiment", "relatedness", "parser", "word2vec")
)
CONSTITUENCY, NER = (STORED / f"{name}-v2.safetensors" for name in ("constituency", "ner"))
LINES = ["", "t0w1\tt1w2 .", " \t", "t0w3\ft2w2\u2028t1w1\x85.", "\f", "\u2028\xa0", "t3w1 \x1ct0w0\v.", ""]
FILLED = [bool(line.strip()) for line in LINES]

pytestmark = pytest.mark.filterwarnings("ignore:.*flat tree")


@pytest.fixture
def rows(piped, file):
    def run(lines, *arguments):
        outcome = piped(*arguments[:3], file("".join(f"{line}\n" for line in lines)), *arguments[3:])
        assert outcome.status == 0
        return outcome.out.splitlines()

    return run


@pytest.mark.parametrize("format", [[], ["--format", "tokens"]])
@pytest.mark.parametrize(
    ("command", "options", "answer"),
    [
        (["sentiment", "predict", SENTIMENT], ["--tree"], "label"),
        (["constituency", "predict", CONSTITUENCY], [], "tree"),
    ],
)
def test_a_blank_line_gives_an_empty_row(rows, command, options, answer, format):
    found = rows(LINES, *command, *options, *format)
    assert list(map(bool, found)) == FILLED
    assert list(filter(None, found)) == rows(filter(str.strip, LINES), *command, *options, *format)
    assert [json.loads(row)[answer] is not None for row in rows(LINES, *command, "--json", *format)] == FILLED
    assert rows(["", " "], *command) == ["", ""]


@pytest.mark.parametrize(
    "command",
    [
        ["embed", "--weighting=mean", VECTORS],
        ["embed", "--weighting=idf", VECTORS],
        ["embed", "--weighting=sif", VECTORS],
        ["embed", "--weighting=pos", VECTORS, "--parser", PARSER],
        ["relatedness", "encode", RELATEDNESS],
        ["constituency", "encode", CONSTITUENCY],
    ],
)
def test_a_blank_line_gives_zeros(rows, command):
    matrix = np.loadtxt(rows(LINES, *command))
    assert len(matrix) == len(LINES) and not matrix[np.logical_not(FILLED)].any()
    np.testing.assert_allclose(matrix[FILLED], np.loadtxt(rows(filter(str.strip, LINES), *command)), atol=1e-6)


def test_blank_lines_between_trees_count_unless_the_trees_are_indented(rows):
    tree, command = "(3 (2 a) (3 film))", ["sentiment", "predict", SENTIMENT]
    assert list(map(bool, rows(["", tree, "\u2028", tree, ""], *command))) == [False, True, False, True, False]
    assert list(map(bool, rows(["", tree.replace(") (", ")\n\n  ("), "", tree, ""], *command))) == [True, True]


@pytest.mark.parametrize("lines", [LINES, ["Great film.", "", "Awful film."]])
@pytest.mark.parametrize("options", [[], ["--json"], ["--format", "lines"]])
def test_entities_come_for_each_line(rows, lines, options):
    assert [json.loads(row)["text"] for row in rows(lines, "ner", "predict", NER, *options)] == lines


@pytest.mark.parametrize(
    ("lines", "filled"),
    [
        (["", "\ta cat", "a cat\ta dog", "\f\u2028", "a cat\t", "a\u2028cat\ta\fdog"], [0, 0, 1, 0, 0, 1]),
        (["id,sentence1,sentence2", "1,a cat,a dog", ",,", "3,,a dog", "4,a dog,a cat"], [0, 1, 0, 0, 1]),
    ],
)
def test_a_line_without_a_pair_gives_an_empty_row(rows, lines, filled):
    assert list(map(bool, rows(lines, "relatedness", "predict", RELATEDNESS))) == filled
    assert [not math.isnan(score) for score in fastvec.load(RELATEDNESS).predict(Path("corpus"))] == filled


def test_pairs_are_not_taken_for_sentences(piped, file):
    assert piped("embed", VECTORS, file("1\ta cat\ta dog\t4.5\n")).failed_with("file of pairs")


def test_a_blank_sentence_keeps_its_place_in_python():
    sentiment, constituency, relatedness = map(fastvec.load, (SENTIMENT, CONSTITUENCY, RELATEDNESS))
    blank, result, no_words = sentiment.predict(["", "a film", []])
    assert result.probabilities == sentiment.predict(["a film"])[0].probabilities
    assert (blank.label, blank.probabilities, blank.words, blank.phrases, str(no_words)) == (None, None, [], [], "")
    parse, other = constituency.predict([" ", "the con"])
    assert (str(parse), parse.draw(), parse.tags, parse.phrases, other.words) == ("", "", [], [], ["the", "con"])
    assert "<text" not in blank.to_svg() + parse.to_svg()
    for model in (constituency, relatedness):
        assert model.encode(["", "the con", " "]).any(axis=1).tolist() == [False, True, False]
    assert np.isnan(relatedness.predict([("", "a"), ("a", "b")])).tolist() == [True, False]
    assert len(relatedness.rank("a", ["", "b"])) == len(constituency.neighbours("the con", ["", "the con"])) == 1


WORD = "1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n\n"


@pytest.mark.parametrize(
    ("command", "example"),
    [
        (["parser", "train"], WORD),
        (["parser", "evaluate", PARSER], WORD),
        (["ner", "train"], "a B-X\n\n"),
        (["ner", "evaluate", NER], "a B-X\n\n"),
        (["sentiment", "train"], "(2 a)\n"),
        (["sentiment", "evaluate", SENTIMENT], "(2 a)\n"),
        (["constituency", "train"], "(S (N a))\n"),
        (["constituency", "evaluate", CONSTITUENCY], "(S (N a))\n"),
        (["relatedness", "evaluate", RELATEDNESS], "a\tb\t3\n"),
        (["relatedness", "rank", RELATEDNESS, "a"], "a\n"),
        (["embed", "--weighting=sif", VECTORS], "a\n"),
        (["embed", "--weighting=sif", VECTORS, "-", "--fit"], "a\n"),
    ],
)
def test_text_that_is_read_whole_has_limits(cli, file, monkeypatch, command, example):
    monkeypatch.setattr(limits, "MAX_EXAMPLES", (1000, 1 << 20))
    output = [] if "evaluate" in command else ["-o", "out"]
    for text, limit in [(example * 1001, "1,000 lines"), ("\n" * 1001, "1,000 lines"), ("a" * (2 << 20), "1 MB")]:
        assert cli(*command, file(zstd.compress(text.encode())), *output).failed_with("corpus is past the limit", limit)
    assert not Path("out").exists()


def test_the_limits_hold_for_nodes_and_across_files(cli, file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_EXAMPLES", (1000, 1 << 20))
    parts = [file("(2 a) " * 600, name) for name in ("first", "second")]
    assert cli("sentiment", "train", *parts, "-o", "m").failed_with("second is past the limit of 1,000 nodes")


@pytest.mark.parametrize(
    ("command", "text"),
    [
        (["parser", "predict", PARSER, "--format", "conllu"], "\n" * 2000),
        (["parser", "predict", PARSER, "--format", "conllu"], f"# {'a' * 600}\n" * 2),
        (["ner", "predict", NER, "--format", "columns"], "a O\n" + "# a = b\n" * 200),
        (["sentiment", "predict", SENTIMENT, "--format", "trees"], "(2 (2 a)" + "\n" * 2000),
        (["constituency", "predict", CONSTITUENCY, "--format", "trees"], "(S" + f" (N {'a' * 600})\n" * 2),
    ],
    ids=range(5),
)
def test_a_streamed_sentence_has_a_limit(piped, file, monkeypatch, command, text):
    for module in (brackets, columns, conllu):
        monkeypatch.setattr(module, "MAX_SENTENCE_CHARACTERS", 1000)
    assert piped(*command[:3], file(text), *command[3:]).failed_with("corpus, line", "limit of 1,000 characters")
