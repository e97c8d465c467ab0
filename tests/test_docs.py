"""Runs the examples of the README and the manual, on toy files with the names that they use."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import fsspec
import numpy as np
import pytest
import scipy.sparse

import fastvec
from benchmarks.__main__ import new_parser as benchmark_parser
from benchmarks.groups import GROUPS
from fastvec.cli import main, new_parser
from fastvec.distributed.local import local_cluster
from tests.conftest import STORED
from tests.data import names, phrases, reviews, treebank
from tests.tasks.test_kb import facts
from tests.tasks.test_relatedness import scored_pairs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WORDS = """paris rome france italy japan tokyo king woman man queen cat dog red green cheese guitar oxygen football
horse algebra wheat emperor ice steam solid gas water fashion the house is small capital of a oak""".split()  # noqa: SIM905
WORDS += [f"w{number}" for number in range(500)]
LINES = "The cat sees the dog.\nA man plays the guitar.\n"
PAIRS = "".join("\t".join(map(str, pair)) + "\n" for pair in scored_pairs(20, 0))
COLUMNS = {"conllu": treebank.conllu(20, 0), "ptb": phrases.trees(20, 0), "conll": names.columns(20, 0)}


def corpus_text():
    random, topics = np.random.default_rng(0), np.array_split(WORDS, 40)
    lines = [" ".join(random.choice(topics[number % 40], 12)) for number in range(500)]
    return "\n".join([*lines, *["new york"] * 30, ""])


def files_for(page):
    text = corpus_text()
    files = dict.fromkeys(
        ["corpus.txt", "book.txt", "news.txt", "notes.txt", "new.txt", "text8", "texts/a/b.txt"], text
    )
    files |= {"corpus.txt.gz": text, "crawl/0.jsonl.zst": json.dumps({"text": text}), "glove.6B.300d.txt.gz": "a 1 2\n"}
    files |= dict.fromkeys(["sentences.txt", "phrases.txt", "candidates.txt", "starts.txt", "reviews.txt"], LINES)
    files |= dict.fromkeys(["train.tsv", "test.tsv"], "".join(f"{word}\t{word}\n" for word in WORDS))
    files |= {"words.txt": "paris\nrome\n", "keep.txt": "paris\n", "pairs.txt": PAIRS, "scored.tsv": PAIRS}
    files |= {
        "questions-words.txt": ": all\nman king woman queen\n",
        "wordsim353.tsv": "cat dog 9\ncat gas 1\nice a 2\n",
    }
    files |= {f"{part}.{suffix}": each for part in ("train", "dev", "test") for suffix, each in COLUMNS.items()}
    own = {"sentiment": reviews.trees(20, 0), "relatedness": PAIRS, "knowledge": facts(40, 0, True)}
    files |= dict.fromkeys(["train.txt", "dev.txt", "trial.txt", "test.txt"], own.get(page.stem, text))
    if page.stem == "knowledge":
        files["train.txt"] = facts(40, 0) + "__oak_1\t_type_of\t__tree_1\n"
    return files


def furnish(page):
    """Writes the files into the current folder, and returns the variables that the examples take for granted."""
    for name, content in files_for(page).items():
        with fsspec.open(name, "wt", compression="infer") as file:
            file.write(content)
    random = np.random.default_rng(0)
    vectors, wide = (fastvec.Vectors(WORDS, random.normal(size=(len(WORDS), dim))) for dim in (8, 300))
    for name in ("vectors.bin", "en.bin", "de.bin"):
        vectors.save(name)
    wide.save("general.bin")
    shutil.copy(STORED / "parser-v1.safetensors", "en.safetensors")
    fastvec.Word2Vec(dim=8).fit("corpus.txt", progress=False).save("model.safetensors")
    walks = random.integers(20, size=(200, 10))
    variables = {"fastvec": fastvec, "np": np, "vectors": vectors, "english": vectors, "german": vectors}
    variables |= {"walks": walks, "padded": walks, "values": walks.ravel(), "offsets": range(0, walks.size, 10)}
    variables |= {"my_square_sparse_matrix": scipy.sparse.csr_array(walks[:10] + 1.0), "my_words": WORDS[:10]}
    return variables | {"sentences": LINES.splitlines(), "labels": [0, 1]}


@pytest.fixture
def client():
    pytest.importorskip("distributed")
    with local_cluster(1, 1) as started:
        yield started


def examples(page):
    return re.findall(r"^```(sh|python|console)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def run_line(line):
    words = shlex.split(line, comments=True)
    if not words or words[0] in ("pip", "make", "source", "dask"):  # these install, or wait for other machines
        return
    if words[:3] == ["python", "-m", "benchmarks"]:
        assert {*benchmark_parser().parse_args(words[3:]).groups} <= {*GROUPS}
    elif "://" in line:
        assert new_parser().parse_args(words[1:]).cluster
    elif {"|", "<", ">"} & {*words}:
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        done = subprocess.run(line, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True)
        assert done.returncode == 0 and "error:" not in done.stderr, f"{line}\n{done.stderr}"
    else:
        assert words[0] == "fastvec" and main(words[1:]) == 0, line


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.usefixtures("brief", "few_cycles")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    variables = furnish(page)
    if page.stem == "clusters":
        variables["client"] = request.getfixturevalue("client")
    for language, code in examples(page):
        if language == "python":
            assert "://" not in code
            exec(code, variables)
            continue
        lines = (
            re.findall(r"^\$ (.*)", code, re.MULTILINE)
            if language == "console"
            else code.replace("\\\n", "").split("\n")
        )
        for line in lines:
            run_line(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
