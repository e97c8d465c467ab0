"""Users' keys stay text, and small files that expand without end are refused."""

import os
import subprocess

import numpy as np
import pytest

import fastvec
from fastvec.io.compression import zstd
from fastvec.io.read import plain_text, stream_text, with_line_feeds
from fastvec.io.terminal import printable
from tests.conftest import STORED, command

NASTY = "x\x1b[2J\t0.9\nforged\u2028\x9b"
ESCAPED = r"x\x1b[2J\t0.9\nforged\u2028\x9b"


def test_only_what_is_unsafe_is_spelled_out():
    assert printable(NASTY) == ESCAPED
    assert printable(harmless := "é\xa0👩\u200d🔬\\n\udce9") == harmless


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        (["similar", "v", "a"], 2),
        (["neighbours", "v", "words"], 2),
        (["odd-one-out", "v", "a", "b", NASTY], 1),
        (["info", "v"], 5),
        (["cluster", "v", "-k", 2], 3),
        (["align", "v", "v", "pairs", "--translate", "a"], 3),
        (["phrases", "list", "p"], 1),
    ],
)
def test_a_key_stays_in_its_field(cli, file, arguments, lines):
    fastvec.Vectors(["a", "b", NASTY], [[1, 0.1], [1, 0.2], [-1, 0]]).save("v", format="safetensors")
    fastvec.Phrases(min_count=1, threshold=0).fit([[NASTY, "b"]] * 3, progress=False).save("p")
    file("a\n", "words")
    file("a a\nb b\n", "pairs")
    shown = cli(*arguments).out
    assert (ESCAPED in shown, len(shown.splitlines())) == (True, lines)


def test_the_answers_of_a_model_stay_text(piped, file):
    fastvec.LanguageModel(dim=4, epochs=1).fit([["a", NASTY]] * 9, progress=False).save("lm")
    fastvec.KnowledgeBase(epochs=1).fit([("a", "is", NASTY), ("b", "is", "c")], progress=False).save("kb")
    for arguments in (
        ["lm", "predict", "lm", file("a\n", "a"), "--next", 9],
        ["kb", "predict", "kb", file("a is ?\n")],
    ):
        shown = piped(*arguments).out
        assert (ESCAPED[:-10] in shown, len(shown.splitlines())) == (True, 1)


def test_escapes_in_a_corpus_a_section_or_a_name_stay_text(cli, file):
    fastvec.Vectors(list("abcd"), np.eye(4)).save("v.bin")
    outcomes = [
        cli("ratios", file("a \x1b[2J b c\n" * 5), "a", "c", "\x1b[2J"),
        cli("evaluate", "v.bin", file(": \x1b[2J\na b c d\n"), "--sections"),
        cli("info", "\x1b[2J"),
    ]
    for said in (outcome.out + outcome.err for outcome in outcomes):
        assert r"\x1b[2J" in said and "\x1b" not in said


def test_a_filter_keeps_its_text_in_a_pipe_and_spells_it_out_on_a_terminal():
    apply = command("phrases", "apply", STORED / "phrases-v1.safetensors")
    assert subprocess.run(apply, input=b"\x1b[2J\n", capture_output=True).stdout == b"\x1b[2J\n"
    reader, terminal = os.openpty()
    subprocess.run(apply, input=b"\x1b[2J\n", stdout=terminal, check=True)
    shown = os.read(reader, 100)
    os.close(reader)
    os.close(terminal)
    assert shown == b"\\x1b[2J\r\n"


@pytest.mark.parametrize("unit", [b"a b\n", b"\n", b"a"])
def test_a_list_that_expands_without_end_is_refused(cli, file, corpus, unit):
    bomb = file(zstd.compress(unit * ((1 << 24) // len(unit))) * 1000, "bomb.zst")
    fastvec.Vectors(list("ab"), np.eye(2)).save("v.bin")
    assert cli("evaluate", "v.bin", bomb).failed_with(bomb, "limit")
    assert cli("align", "v.bin", "v.bin", bomb, "--translate", "a").failed_with(bomb, "limit")
    assert cli("train", corpus, "--vocab", bomb, "-o", "o.bin").failed_with(bomb, "limit")


@pytest.mark.parametrize(("text", "read"), [("a\rb\nc\r\n", "a b\nc\n"), ("a\rb\r", "a\nb\n")])
def test_a_stray_carriage_return_adds_no_line(file, text, read):
    assert "".join(stream_text(file(text))) == plain_text(text) == "".join(with_line_feeds(text)) == read
