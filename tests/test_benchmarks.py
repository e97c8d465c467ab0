import subprocess
import sys
from pathlib import Path

import pytest


def run_benchmark(name, corpus, *arguments):
    """Returns the first cell of each row of the tables."""
    (corpus.parent / "wordsim353.tsv").write_text("t0w0 t0w1 9\nt0w0 t1w1 1\nt2w0 t3w1 2\n")
    command = [sys.executable, "-m", f"benchmarks.{name}", corpus, corpus.parent, *arguments, "--seeds", "1"]
    printed = subprocess.check_output(command, text=True, cwd=Path(__file__).parents[1])
    assert "| Peak MB | WS353 |" in printed
    return [line.split(" | ")[0].removeprefix("| ") for line in printed.splitlines() if line.startswith("|")]


def test_the_word2vec_benchmark_runs_both_sides(corpus):
    gensim = pytest.importorskip("gensim")
    rows = run_benchmark("word2vec", corpus, "--modes", "cbow-hs", "--epochs", "1")
    assert rows[2:5] == [f"gensim {gensim.__version__}", "fastvec train", "fastvec word2vec"]


def test_the_glove_benchmark_takes_a_folder_of_tools(corpus):
    for tool in ("vocab_count", "cooccur", "shuffle", "glove"):
        (corpus.parent / tool).symlink_to(Path(sys.executable).with_name("fastvec"))
    rows = run_benchmark("glove", corpus, corpus.parent, "--epochs", "1", "--dim", "8", "--count-models", "ppmi")
    assert rows[2:5] == ["Stanford GloVe", "fastvec's stand-ins", "fastvec train"]
    assert rows[-1] == "ppmi"
