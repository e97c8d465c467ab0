"""Runs the examples of the README and the manual, on toy files with the names that they use."""

import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.__main__ import new_parser as benchmark_parser
from benchmarks.groups import GROUPS
from fastvec.cli import main, new_parser
from fastvec.distributed.local import local_cluster
from tests.data.manual import TUTORIAL_WORDS, corpus_text, furnish
from tools import options_page

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture
def client():
    pytest.importorskip("distributed")
    with local_cluster(1, 1) as started:
        yield started


def examples(page):
    return re.findall(r"^```(sh|python|console)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def served(line, host):
    """Points the line's URLs at the toy files, on a server of the test's own."""
    pytest.importorskip("aiohttp")
    return re.sub(r"https://\S+/", f"http://{host}/", line)


def run_line(line):
    words = shlex.split(line, comments=True)
    if not words or words[0] in (
        "pip",
        "make",
        "python3",
        "source",
        "dask",
    ):  # these install, or wait for other machines
        return
    if words[:3] == ["python", "-m", "benchmarks"]:
        assert {*benchmark_parser().parse_args(words[3:]).groups} <= {*GROUPS}
    elif "://" in line and "://127.0.0.1:" not in line:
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
    variables = furnish(page.stem)
    if page.stem == "clusters":
        variables["client"] = request.getfixturevalue("client")
    if page.stem == "gensim":
        pytest.importorskip("gensim")
    if page.stem == "tutorial":  # Its real corpus would take seconds to train on.
        monkeypatch.setattr("fastvec.cli.demo._paragraphs", lambda: corpus_text(TUTORIAL_WORDS).splitlines())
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
            run_line(served(line, request.getfixturevalue("host")) if "https://" in line else line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
    assert sorted(listed) == sorted(page.name for page in (ROOT / "docs").glob("*.md"))


def test_the_page_of_options_is_current():
    assert (ROOT / "docs" / "options.md").read_text("utf-8") == options_page.page(), "run `make docs`"


def test_the_corpus_of_the_tutorial_has_its_words(tmp_path):
    assert main(["demo", "--corpus", str(tmp_path / "docstrings.txt")]) == 0
    counts = Counter((tmp_path / "docstrings.txt").read_text("utf-8").split())
    assert min(counts[word] for word in TUTORIAL_WORDS) >= 50
