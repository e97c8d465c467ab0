import gzip
import pickle
from collections import Counter
from itertools import chain, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec._native.text import PhraseJoiner, PhraseTable
from tests.conftest import run_process

LINES = [
    ["new", "york", "city"],
    ["in", "new", "york"],
    [],
    ["a", "new", "rare", "york"],
    ["city", "new"],
    ["york"],
] * 3
SENTENCES = st.lists(st.lists(st.sampled_from(["a", "b", "é", "a b", "longer-than-eight"]), max_size=9), max_size=20)


def plain_scores(sentences, min_count, threshold):
    words, pairs = Counter(chain(*sentences)), Counter(chain(*map(pairwise, sentences)))
    scores = {(a, b): (count - min_count) * words.total() / words[a] / words[b] for (a, b), count in pairs.items()}
    return {pair: score for pair, score in scores.items() if score > threshold}


def plain_join(sentence, pairs):
    joined, rest = [], list(sentence)
    while rest:
        joined.append(f"{rest.pop(0)}_{rest.pop(0)}" if tuple(rest[:2]) in pairs else rest.pop(0))
    return joined


@given(SENTENCES, SENTENCES, st.integers(0, 3))
def test_phrases_equal_a_plain_count(corpus, text, min_count):
    corpus = [*corpus, ["a"] * 3]
    phrases = fastvec.Phrases(min_count=min_count, threshold=0.4321).fit(iter(corpus), progress=False)
    assert phrases.scores == pytest.approx(plain_scores(corpus, min_count, 0.4321))
    assert list(phrases.transform(text)) == [plain_join(sentence, phrases.scores) for sentence in text]


@given(st.lists(st.sampled_from([b"a ", b"b\t", b"a\n", b"\n", b" "]), max_size=30), st.booleans())
def test_block_boundaries_change_nothing(pieces, indent):
    table = PhraseTable([("a", "b"), ("b", "a")])
    whole, piecewise = (PhraseJoiner(table, b" \t", b"\n", indent) for _ in range(2))
    assert whole.join(b"".join(pieces)) == b"".join(map(piecewise.join, pieces))


@pytest.fixture
def phrases():
    return fastvec.Phrases(min_count=4, threshold=0.1).fit(LINES, progress=False)


def test_a_rare_word_or_a_line_end_separates_a_pair(phrases):
    assert phrases.scores == pytest.approx({("new", "york"): (6 - 4) * 39 / 12 / 12})


def test_saved_phrases_apply_to_new_files(phrases, tmp_path):
    phrases.save(tmp_path / "model")
    (tmp_path / "in").write_bytes(gzip.compress("\ufeffold  new\tyork\r\n\r\nnew\r\nyork new york".encode()))
    for copy in (fastvec.load(tmp_path / "model"), pickle.loads(pickle.dumps(phrases))):
        copy.transform_file(tmp_path / "in", tmp_path / "out")
        assert (tmp_path / "out").read_text() == "old new_york\n\nnew\nyork new_york"


def test_the_commands(cli, tmp_path):
    (tmp_path / "corpus").write_text("".join(" ".join(line) + "\n" for line in LINES))
    assert cli("phrases", "train", "corpus", "-o", "model", "--min-count", 4, "--threshold", 0.1).status == 0
    assert cli("phrases", "list", "model").out == "new_york\t0.5\n"
    assert run_process("phrases", "apply", "model", input=b"to new york\n").stdout == b"to new_york\n"
    assert cli("phrases", "train", "corpus", "-o", "model", "--threshold", -1).failed_with("--threshold must be")


def test_mistakes(phrases):
    for given_text in ("a file", [3]):
        with pytest.raises(fastvec.InputError):
            list(phrases.transform(given_text))


def test_the_result_can_be_iterated_again_if_the_input_can(phrases):
    joined = phrases.transform([["new", "york"], "in new york", None])
    assert list(joined) == list(joined) == [["new_york"], ["in", "new_york"], []] and len(joined) == 3
    assert next(joined) == ["new_york"] and list(joined) == [["in", "new_york"], []]
    once = phrases.transform(iter([["new", "york"]]))
    assert (list(once), list(once)) == ([["new_york"]], [])


def test_npmi_equals_gensim(sentences):
    peer = pytest.importorskip("gensim.models").Phrases(sentences, 5, 0.35, scoring="npmi").export_phrases()
    scores = fastvec.Phrases(scoring="npmi", threshold=0.35).fit(sentences, progress=False).scores
    assert peer and {"_".join(pair): score for pair, score in scores.items()} == pytest.approx(peer)
    with pytest.raises(fastvec.OptionError, match="below 1"):
        fastvec.Phrases(scoring="npmi", threshold=100)


def test_the_reading_options_serve_train_and_apply(cli, piped, file):
    table = file("id,text\n" + '1,"In New York, often."\n2,in a town\n' * 9, "rows.csv")
    options = "--text-field", "text", "--lowercase", "--tokenize", "--scoring", "npmi", "--threshold", 0.9
    assert cli("phrases", "train", table, "-o", "m", *options).status == 0
    assert piped("phrases", "apply", "m", table).out == "in new_york , often .\nin a_town\n" * 9
    assert piped("phrases", "apply", "m", file("NEW York!\n\n")).out == "new_york !\n\n"
    assert list(fastvec.load("m").transform(["New York!", ["New", "York!"]])) == [["new_york", "!"]] * 2
