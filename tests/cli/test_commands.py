import json
import re
from pathlib import Path

import pytest

import fastvec
from tests.conftest import topic_purity

QUICK = ["--dim", 16, "--sample", 0, "--epochs", 2]


@pytest.mark.parametrize("output", ["v.bin", "v.vec", "v.txt", "v.safetensors"])
def test_train_then_use(cli, corpus, output):
    trained = cli("train", corpus, "-o", output, *QUICK)
    assert (trained.status, trained.out) == (0, "")
    assert len(re.findall(r"^epoch \d/2: loss [\d.]+, [\d,]+ words/s", trained.err, re.MULTILINE)) == 2
    assert topic_purity(fastvec.Vectors.load(output)) > 0.98

    assert re.fullmatch(r"(t3w\d+\t0\.\d{4}\n){3}", cli("similar", output, "t3w1", "-n", 3).out)
    assert json.loads(cli("analogy", output, "t1w0", "t2w0", "t1w1", "--json").out)[0]["word"].startswith("t2")
    assert "words: 96\ndim: 16\n" in cli("info", output).out
    assert cli("similar", output, "absent").failed_with("'absent' is not in the vocabulary")


def test_info_shows_a_models_options(cli, corpus):
    assert cli("train", corpus, "-o", "m.safetensors", "--model", "cbow", "--hs", "--negative", 0, "-q") == (0, "", "")
    facts = json.loads(cli("info", "m.safetensors", "--json").out)
    assert (facts["kind"], facts["format_version"], facts["options"]["model"]) == ("word2vec", 3, "cbow")


def test_evaluate_prints_coverage_and_limit(cli):
    Path("v.txt").write_text("a 1 0\nb 1 1\nc 0 1\nd -1 1\n")
    Path("pairs").write_text("a b 3\na c 2\na d 1\na z 1\n")
    Path("questions").write_text("a b c d\n")
    assert cli("evaluate", "v.txt", "pairs", "questions").out.splitlines() == [
        "pairs: spearman 1.0000, pearson 1.0000, coverage 75.0% (3 of 4), vocabulary limit 4",
        "questions: accuracy 100.00%, coverage 100.0% (1 of 1), vocabulary limit 4",
    ]
    assert json.loads(cli("evaluate", "v.txt", "questions", "--json").out)[0]["accuracy"] == 100
    assert cli("evaluate", "v.txt", "questions", "--limit", 3).failed_with("nothing was scored")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["absent.txt"], "absent.txt: No such file"),
        (["--min-count", 10**6], "highest count"),
        (["--window", 0], "--window must be at least 1"),
        (["--dim", "many"], "--dim"),
        (["--rate", 100], "diverged"),
        (["--format", "csv"], "--format must be one of"),
        (["--encoding", "utf-32"], "line 1"),
    ],
)
def test_a_failed_run_gives_one_error_and_keeps_the_old_output(cli, corpus, arguments, phrase):
    Path("v.bin").write_text("old")
    assert cli("train", corpus, *arguments, "-o", "v.bin").failed_with(phrase)
    assert Path("v.bin").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"v.bin", "corpus.txt"}


@pytest.mark.parametrize(
    ("output", "phrase"),
    [("absent/v.bin", "Cannot write"), (".", "directory"), ("corpus.txt", "also an input"), ("v.dat", "which format")],
)
def test_the_output_is_checked_before_training(cli, corpus, output, phrase):
    outcome = cli("train", corpus, "-o", output)
    assert outcome.failed_with(output, phrase)
    assert len(outcome.err.splitlines()) == 1


def test_an_instruction_set_that_cannot_run_is_refused(cli, monkeypatch):
    monkeypatch.setenv("FASTVEC_ISA", "baseline")
    assert cli("--version").out == f"fastvec {fastvec.__version__} (baseline)\n"
    monkeypatch.setenv("FASTVEC_ISA", "mmx")
    assert cli("--version").failed_with("FASTVEC_ISA", "baseline")


def test_the_demo_finds_sensible_neighbours(cli, monkeypatch):
    monkeypatch.setattr("fastvec.cli.demo.EPOCHS", 5)
    shown = cli("demo").out
    assert re.search(r"^  matrix .*matrices", shown, re.MULTILINE)
    assert "words/s" in shown
