"""Checks an installed fastvec, with no extras: run it with that environment's Python."""

import json
import os
import random
import subprocess
import sysconfig
import tempfile
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import fastvec


def run(*arguments):
    return subprocess.run([Path(sysconfig.get_path("scripts"), "fastvec"), *arguments], capture_output=True, text=True)


def output_of(command):
    done = run(*command.split())
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_files():
    package = Path(fastvec.__file__).parent
    assert package.is_relative_to(sysconfig.get_path("platlib")), f"{package} is not an installed copy"
    assert (package / "py.typed").exists()
    compiled = {path.name.split(".")[0] for path in (package / "_native").iterdir() if path.suffix in (".so", ".pyd")}
    assert compiled - {path.stem for path in (package / "_native").glob("*.pyi")} == {"_support"}
    for name in compiled:
        import_module(f"fastvec._native.{name}")


def check_training():
    draw = random.Random(0)
    topics = [[f"{topic}{number}" for number in range(10)] for topic in "abcdefgh"]
    Path("corpus.txt").write_text(
        "".join(" ".join(draw.choices(draw.choice(topics), k=10)) + "\n" for _ in range(4000))
    )
    for instruction_set in ("", "baseline"):
        os.environ["FASTVEC_ISA"] = instruction_set
        output_of("train corpus.txt -o vectors.bin")
        nearest = json.loads(output_of("similar vectors.bin c3 -n 5 --json"))
        assert [answer["word"][0] for answer in nearest] == ["c"] * 5, nearest
    del os.environ["FASTVEC_ISA"]
    output_of("train corpus.txt -o subwords.safetensors --subwords --dim 16")
    assert fastvec.Vectors.load("subwords.safetensors").most_similar("c33")[0][0][0] == "c"
    fastvec.GloVe(dim=8).fit("corpus.txt", progress=False).save("glove.safetensors")
    assert fastvec.load("glove.safetensors").vectors.matrix.shape == (80, 8)


def check_classifier():
    lines = Path("corpus.txt").read_text().splitlines(keepends=True)
    Path("labelled.tsv").write_text("label\ttext\n" + "".join(f"{line[0]}\t{line}" for line in lines))
    output_of("classifier train labelled.tsv -o topics.safetensors")
    assert fastvec.load("topics.safetensors").predict(["c1 c2 c3", "h4 h5"]).tolist() == ["c", "h"]


def check_missing_extras():
    needs = {
        "matplotlib": "plot vectors.bin -o words.png",
        "distributed": "train corpus.txt -o v.bin --cluster local:2",
    }
    for package, command in needs.items():
        if not find_spec(package):
            failed = run(*command.split())
            assert failed.returncode and "run: pip install" in failed.stderr, failed.stderr


if __name__ == "__main__":
    start = Path.cwd()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chdir(folder)
        check_files()
        check_training()
        check_classifier()
        check_missing_extras()
        os.chdir(start)
    print(f"fastvec {fastvec.__version__} works as installed")
