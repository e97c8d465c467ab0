import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from fastvec import Vectors
from tests.conftest import topic_purity

QUICK = ["-size", 16, "-sample", 0, "-iter", 3]


def test_text_and_binary_files_have_the_original_layout(cli, corpus):
    outcome = cli("word2vec", "-train", corpus, "-output", "v.txt", *QUICK, "-threads", 1)
    assert "Vocab size: 97\nWords in train file: 44000\n" in outcome.out
    header, *rows = Path("v.txt").read_text().splitlines(keepends=True)
    assert header == "97 16\n"
    assert rows[0].startswith("</s> ")
    assert all(re.fullmatch(r"\S+ (-?\d+\.\d{6} ){16}\n", row) for row in rows)

    assert cli("-train", corpus, "-output", "v.out", *QUICK, "-threads", 1, "-binary", 1).status == 0
    assert re.fullmatch(rb"97 16\n(\S+ .{64}\n){97}", Path("v.out").read_bytes(), re.DOTALL)
    np.testing.assert_allclose(Vectors.load("v.out").matrix, Vectors.load("v.txt").matrix, atol=6e-7)


@pytest.mark.parametrize("mode", [[], ["-cbow", 0], ["-hs", 1], ["-cbow", 0, "-hs", 1, "-negative", 0]])
def test_every_mode_learns(cli, corpus, mode):
    assert cli("word2vec", "-train", corpus, "-output", "v", *QUICK, *mode, "-debug", 0).out.count("\n") == 1
    assert topic_purity(Vectors.load("v")) > 0.98


def test_the_corpus_is_read_as_bytes(cli):
    Path("corpus").write_bytes(b"\xef\xbb\xbfb a\xff b\r\n\nc\rd </s> x\x0cy b")
    assert cli("word2vec", "-train", "corpus", "-save-vocab", "vocab", "-min-count", 1).status == 0
    assert Path("vocab").read_bytes() == b"</s> 3\nb 3\na\xff 1\ncd 1\nx\x0cy 1\n"


def test_a_literal_marker_ends_a_sentence(cli, corpus, text):
    Path("marked").write_text(text.replace("\n", " </s> "))
    for name in (corpus, "marked"):
        cli("word2vec", "-train", name, "-output", f"{name}.out", *QUICK, "-threads", 1)
    assert Path("marked.out").read_bytes() == Path(f"{corpus}.out").read_bytes()


def test_a_read_vocabulary_is_sorted_and_cut(cli, corpus):
    Path("vocab").write_text("t0w1 10\r\nt0w0 50\r\n\r\nrare 2\r\nabsent 7\r\n")
    arguments = "-train", corpus, "-read-vocab", "vocab", "-output", "v", "-save-vocab", "again", *QUICK
    assert cli("word2vec", *arguments).status == 0
    assert Vectors.load("v").keys == ["</s>", "t0w0", "t0w1", "absent"]
    assert Path("again").read_text() == "</s> 0\nt0w0 50\nt0w1 10\nabsent 7\n"
    Path("vocab").write_text("t0w1 10\nt0w0 many\n")
    assert cli("word2vec", *arguments).failed_with("vocab, line 2")
    Path("vocab").write_text("other 10\nwords 10\n")
    assert cli("word2vec", *arguments).failed_with("no word of the vocabulary")


def test_classes_keep_topics_together(cli, corpus):
    cli("word2vec", "-train", corpus, "-output", "classes", *QUICK, "-classes", 4, "-threads", 1)
    classes = dict(line.split() for line in Path("classes").read_text().splitlines())
    assert (len(classes), next(iter(classes))) == (97, "</s>")
    assert set(classes.values()) == {"0", "1", "2", "3"}
    assert all(number == classes[word[:2] + "w0"] for word, number in classes.items() if word != "</s>")


def test_the_first_of_a_repeated_flag_wins_and_unknown_ones_are_reported(cli, corpus):
    outcome = cli("word2vec", "-size", 4, "-train", corpus, "-colour", "red", "-output", "v", *QUICK)
    assert "warning: ignoring unknown or repeated arguments: -colour red -size 16" in outcome.err
    assert Vectors.load("v").dim == 4


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["-size", 0], "-size must be at least 1"),
        (["-iter", "x"], "-iter must be a whole number"),
        (["-threads", 0], "-threads"),
        (["-negative", 0], "nothing to train"),
        (["-alpha", 100], "diverged"),
        (["-window"], "-window needs a value"),
        (["-save-vocab", "absent/vocab"], "Cannot write"),
    ],
)
def test_mistakes_are_errors_in_the_original_spelling(cli, corpus, arguments, phrase):
    assert cli("word2vec", "-train", corpus, "-output", "v", *arguments).failed_with(phrase)
    assert not Path("v").exists()


def test_a_link_named_word2vec_is_that_tool(corpus, tmp_path):
    (tmp_path / "word2vec").symlink_to(Path(sysconfig.get_path("scripts"), "fastvec"))
    assert "-save-vocab" in subprocess.check_output([tmp_path / "word2vec"], text=True)


def test_no_output_replaces_another_or_an_input(cli, corpus, tmp_path):
    (tmp_path / "vocab").write_text("t0w0 9\nt0w1 9\n")
    assert cli("word2vec", "-train", corpus, "-output", "a", "-save-vocab", "./a").failed_with("two outputs")
    assert cli("word2vec", "-train", corpus, "-output", "vocab", "-read-vocab", "vocab").failed_with("also an input")
    assert cli("word2vec", "-train", corpus, "-save-vocab", "vocab", "-read-vocab", "vocab").failed_with("an input")


@pytest.mark.parametrize("tool", ["word2vec", "word2phrase"])
def test_no_secret_of_a_url_is_printed(cli, tool):
    url = "memory://SECRET@host/absent.txt?signature=SECRET"
    outcome = cli(tool, "-train", url, "-output", "v", "-train", url)
    assert outcome.status != 0
    assert "SECRET" not in outcome.out + outcome.err
