import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec.formats import trees
from fastvec.formats.sst import Constituents, read_sentiment_trees
from fastvec.formats.trees import Tree
from fastvec.tasks.sentiment.binary_parser import _closings
from fastvec.text.ptb_tokenizer import PTBTokenizer
from tests.data.phrases import read

CLEAN = "(3 (2 It) (4 (2 's) (4 8\xa01\\/2)))\n(1 dull)\n"


def binary_trees():
    leaves = st.builds("({} {})".format, st.integers(0, 4), st.sampled_from(["a", "é", "-LRB-", "2"]))
    return st.recursive(leaves, lambda below: st.builds("({} {} {})".format, st.integers(0, 4), below, below))


@given(binary_trees())
def test_a_tree_survives_text_arrays_and_heads(text):
    [tree] = read(text)
    assert str(tree) == text
    nodes = Constituents([tree])
    assert (nodes.firsts[nodes.lefts] == nodes.firsts[nodes.inner]).all()
    assert (nodes.stops[nodes.lefts] == nodes.firsts[nodes.inner - 1]).all()
    heads = np.zeros(len(tree.words), int)
    heads[nodes.firsts[nodes.inner - 1]] = nodes.firsts[nodes.inner] + 1
    rebuilt = Tree.binary(tree.words, _closings(heads.tolist()))
    assert (rebuilt.firsts, rebuilt.stops, rebuilt.child_counts) == (tree.firsts, tree.stops, tree.child_counts)


def test_a_head_takes_its_right_dependents_first():
    assert str(Tree.binary("abcd", _closings([3, 3, 0, 3]))) == "( ( a) ( ( b) ( ( c) ( d))))"


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n\r\n").encode(),
        CLEAN.replace(" ", "\t").rstrip().encode(),
        CLEAN.replace(" (", "\n   (").encode(),
        CLEAN.replace(") (", ")(").replace("\n", " ").encode(),
        "".join(f"( {line} )\n" for line in CLEAN.splitlines()).encode(),
        "".join(f"(ROOT {line})\n" for line in CLEAN.splitlines()).encode(),
        gzip.compress(CLEAN.encode()),
    ],
)
def test_files_as_people_save_them(tmp_path, saved):
    (tmp_path / "trees").write_bytes(saved)
    assert read_sentiment_trees(tmp_path / "trees").trees == read(CLEAN)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("(3 (2 a) (2 b)", "unbalanced brackets.*lacks 1"),
        ("(3 (2 a) (2 b)))", "unbalanced brackets.*closes nothing"),
        ("(3 (2 a) (2 b) (2 c))", "not binary.*'a b c' has 3"),
        ("(3 (2 a))", "not binary"),
        ("(5 (2 a) (2 b))", "from 0 to 4, not '5'"),
        ("(3 (-1 a) (2 b))", "not '-1'"),
        ("(S (2 a) (2 b))", "not 'S'"),
        ("(3 (2 a b) (2 c))", "'a' is not inside a leaf"),
        ("(3 (2) (2 c))", "holds no word"),
        ("a sentence", "not inside a leaf"),
    ],
)
def test_mistakes_name_their_line(tmp_path, line, message):
    (tmp_path / "trees").write_text(f"{CLEAN}{line}\n{CLEAN}")
    with pytest.raises(fastvec.InputError, match=f"trees, line 3: .*{message}"):
        read_sentiment_trees(tmp_path / "trees")


def test_trees_in_memory(tmp_path, monkeypatch):
    nested = [(3, (2, "It"), [np.int64(4), ("2", "'s"), (4, "8 1\\/2")]), (1, "dull")]
    indented = [f"\ufeff{line}\r\n".replace(" (", "\r\n  (") for line in CLEAN.splitlines()]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "(1) trees").write_text(CLEAN)
    for source in (CLEAN.splitlines(), ["", CLEAN], indented, nested, iter(nested), "(1) trees", iter(["(1) trees"])):
        assert read_sentiment_trees(source).trees == read(CLEAN)
    deep = (2, "(")
    for _ in range(3000):
        deep = (2, (2, "a"), deep)
    assert read_sentiment_trees([deep]).words[-2:] == ["a", "-LRB-"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["(1 a)", "(7 a)"], "item 2 of dev, line 1: each label"),
        (["(1 a)", "(1 (1 a)"], "item 2 of dev, line 1: unbalanced"),
        (["(1 a)", Path("a")], "item 2 of dev is a path among trees"),
        ([Path("a"), "(1 a)"], "item 2 of dev.* is not a path"),
        ([None], "item 1 of dev is not a tree"),
        ([("a good film", 3)], "is not a tree"),
        ([["a", "good", "film"]], "is not a tree"),
        ([(1, (2, ""), (2, "a"))], "is not a tree.*it has .2, ''"),
        ("(1 a)", "pass bracketed trees in a list"),
        ({"(1 a)": 1}, "not a dict"),
        (3, "must be a path, or a list"),
        ([], "dev is empty"),
        ([" "], "dev is empty"),
    ],
)
def test_mistakes_in_memory_name_their_item(source, message):
    with pytest.raises(fastvec.InputError, match=message):
        read_sentiment_trees(source, name="dev")


def test_limits(monkeypatch):
    monkeypatch.setattr(trees, "MAX_NODES", 10)
    with pytest.raises(fastvec.InputError, match="past the limit"):
        read("(" * 11)
    endless = [1]
    endless.append(endless)
    with pytest.raises(fastvec.InputError, match="past the limit"):
        read_sentiment_trees([endless])


def test_other_trees_are_made_binary():
    [tree] = read("(S (NP (N a)) (V b) (NP (D c) (A d) (N e)))")
    assert str(tree.binarised()) == "( ( a) ( ( b) ( ( c) ( ( d) ( e)))))"


def split_words(sentence, known):
    return [word.spelling for word in PTBTokenizer(known).cut(sentence)]


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("It isn't bad, it's (almost) great!", "It is n't bad , it 's -LRB- almost -RRB- great !"),
        ('"Mr. Smith" cannot cost $1,000.50...', "`` Mr. Smith '' can not cost $ 1,000.50 ..."),
        ("The kids\u2019 well-made U.S. film\u2014no.", "The kids ' well-made U.S. film -- no ."),
        ("I don\xb4t, you shouldn't've", "I do n't , you should n't 've"),
        ("I say no.", "I say no ."),
        ("cafe\u0301 and\\/or", "cafe\u0301 and/or"),
    ],
)
def test_raw_sentences_are_cut_as_the_treebank_cuts_them(sentence, words):
    assert split_words(sentence, {"mr.", "no."}) == words.split(" ")
    assert split_words(words, {"mr.", "no."}) == words.split(" ")


@given(st.text(st.sampled_from("aN1't.,- \xa0/&!")))
def test_cutting_loses_no_character(sentence):
    assert "".join("".join(split_words(sentence, {"a."})).split()).replace("`", "'") == "".join(sentence.split())
