"""`fastvec fasttext`, also beside the original program if that is on the PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fastvec.cli import main
from tests.data.labelled import label_lines

TRAINING = "-input train.txt -output m -dim 7 -wordNgrams 2 -minn 2 -maxn 3 -bucket 500 -lr 0.5 -thread 1 -verbose 0"
ASKED = "the plum\n\ncrow saw zébre"


@pytest.fixture
def run(tmp_path, monkeypatch, capfd, file):
    monkeypatch.chdir(tmp_path)
    file(label_lines(300), "train.txt")
    file(ASKED, "asked.txt")

    def output_of(line, status=0):
        with open("asked.txt") as asked:
            monkeypatch.setattr(sys, "stdin", asked)
            assert main(["fasttext", *line.split()]) == status
        return capfd.readouterr()[status]

    return output_of


def test_every_command(run, tmp_path):
    run(f"supervised {TRAINING} -epoch 30 -saveOutput")
    run("quantize -input train.txt -output m -qnorm -cutoff 300")
    assert Path("m.vec").read_text().startswith("16 7\n") and Path("m.output").read_text().startswith("3 7\n")
    assert run("test m.ftz train.txt 2") == "N\t300\nP@2\t0.5\nR@2\t1\n"
    assert run("test-label m.bin train.txt").startswith(
        "F1-Score : 1.000000  Precision : 1.000000  Recall : 1.000000   __"
    )
    assert run("predict m.bin -").split("\n")[::3] == ["__label__fruit", ""]
    assert [len(run(f"{name} m.ftz").split()) for name in ("print-word-vectors", "print-sentence-vectors")] == [40, 21]
    assert run("print-ngrams m.bin of").split()[::8] == ["of", "<o", "<of", "of", "of>", "f>"]
    assert run("nn m.bin 1").split("\n")[1].split()[2] in ("apple", "pear")
    assert run("analogies m.bin 2").count("\n") == 3
    assert "loss softmax\nmodel sup\n" in run("dump m.bin args") and run("dump m.bin dict").startswith(
        "19\n</s> 300 word\n"
    )
    assert run("dump m.bin output").count("\n") == 4
    run(f"cbow {TRAINING} -t 1")
    (link := tmp_path / "fasttext").symlink_to(Path(sys.executable).with_name("fastvec"))
    assert b"model cbow" in subprocess.check_output([link, "dump", "m.bin", "args"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("supervised -input train.txt", "-output is required"),
        (f"supervised {TRAINING} -epochs 3", "-epochs is not a flag"),
        (f"supervised {TRAINING} -dim 0", "-dim must be at least 1"),
        (f"supervised {TRAINING} -autotune-validation train.txt", "-autotune-validation is refused"),
        (f"supervised {TRAINING} -lr 1e6", "diverged"),
        ("predict m.bin", "usage: fastvec fasttext predict MODEL FILE"),
        ("predict train.txt -", "is not a fastText model"),
        ("tune", "no command 'tune'"),
    ],
)
def test_a_mistake_is_named(run, line, message):
    assert message in run(line, 1) and not Path("m.bin").exists()


@pytest.mark.skipif(not shutil.which("fasttext"), reason="needs the program fasttext on the PATH")
@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
@pytest.mark.parametrize("maker", ["ours", "theirs"])
def test_each_program_runs_the_files_of_the_other(run, maker, loss):
    def theirs(line):
        return subprocess.check_output(["fasttext", *line.split()], input=ASKED, text=True)

    def parsed(output):
        return [
            word if word[-1].isalpha() or not word[-1].isdigit() or "@" in word else float(word)
            for word in output.split()
        ]

    make = run if maker == "ours" else theirs
    make(f"supervised {TRAINING} -loss {loss} -epoch 20")
    make("quantize -input train.txt -output m -qnorm -cutoff 300 -retrain -thread 1 -verbose 0")
    for model in ("m.bin", "m.ftz"):
        for line in (
            "predict-prob {} - 3",
            "predict-prob {} train.txt 2 0.1",
            "test-label {} train.txt 2",
            "print-word-vectors {}",
            "dump {} args",
            "dump {} dict",
        ):
            assert parsed(run(line.format(model))) == pytest.approx(parsed(theirs(line.format(model))), abs=2e-4)
