"""The benchmark suite, in quick runs on toy data."""

import json
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import fastvec
from benchmarks import chart, records, report
from benchmarks.__main__ import main
from benchmarks.bench import BenchmarkError
from benchmarks.groups import GROUPS
from benchmarks.headlines import headlines
from benchmarks.peers.finding import PACKAGES, Peers
from benchmarks.peers.numpy_rntn import Data, NumpyRNTN
from benchmarks.tables import Table
from fastvec import fasttext
from fastvec.formats.sst import read_sentiment_trees
from fastvec.tasks.sentiment.classifier import encode
from tests.conftest import STORED
from tests.data import labelled, names, phrases, reviews, treebank
from tests.data.facts import KINDS, facts
from tests.data.pairs import scored_pairs

TESTED_ALONE = ("skipgram", "glove", "limits", "crfsuite", "constituency", "perplexity", "cbow", "rntn", "search")


@pytest.fixture
def run(tmp_path, file, text):
    """Returns the record of one group."""
    file(text, "data/corpus/toy.txt")
    file("t0w0 t0w1 9\nt0w0 t1w1 1\nt2w0 t3w1 2\n", "data/wordeval/wordsim353.tsv")

    def run_group(group, *options):
        main([group, "--quick", *map(str, ["--data", tmp_path / "data", "--results", tmp_path, *options])])
        return json.loads((tmp_path / f"{group}.json").read_text())

    return run_group


def test_a_peer_runs_beside_fastvec_and_a_missing_one_is_shown(run, tmp_path, capsys):
    (program := tmp_path / "word2vec").symlink_to(Path(sys.executable).with_name("fastvec"))
    record = run("skipgram", "--word2vec", program)
    rows = record["tables"]["skipgram"]["rows"]
    assert rows["pWord2Vec, 1 epoch"] == "missing" and "| pWord2Vec, 1 epoch | missing |" in capsys.readouterr().out
    assert record["peers"]["word2vec.c"].startswith("sha256:") and record["hardware"]["cores"] >= 1
    for row in (rows["word2vec.c, 1 epoch"], rows["fastvec, 1 epoch"]):
        assert list(row) == ["Seconds", "Peak MB", "Score", "WS353"] and row["Peak MB"]["median"] > 10


def test_the_glove_group_takes_a_folder_of_tools(run, tmp_path):
    for tool in ("vocab_count", "cooccur", "shuffle", "glove"):
        (tmp_path / tool).symlink_to(Path(sys.executable).with_name("fastvec"))
    rows = run("glove", "--glove", tmp_path)["tables"]["glove"]["rows"]
    for row in ("Stanford GloVe, 1 epoch", "fastvec, 3 epochs"):
        assert list(rows[row]) == ["Seconds", "Peak MB", "Score", "WS353"]


def test_the_limits_group_names_what_binds_each_kernel(run):
    rows = run("limits")["tables"]["kernels"]["rows"]
    assert len(rows) == 10 and all(row["Bound by"] in ("rows", "arithmetic") for row in rows.values())


def test_crfsuite_gets_features_that_it_can_learn_from(run, file):
    pytest.importorskip("pycrfsuite")
    for part in ("train", "dev", "test"):
        file(names.columns(100, 0), f"data/ner/uner-ewt/toy-{part}.iob2")
    assert run("crfsuite")["tables"]["crfsuite"]["rows"]["CRFsuite"]["Test F1"]["median"] == 100


def test_the_constituency_group_scores_its_parses(run, file):
    for part in ("train", "dev", "test"):
        file(phrases.trees(30, 0), f"data/craft/{part}.ptb")
    rows = run("constituency")["tables"]["constituency"]["rows"]
    assert rows["Its defaults"]["Oracle"]["median"] > 90


def test_the_perplexity_group_mixes_each_model_with_the_trigram(run):
    trigram, *others = run("perplexity")["tables"]["perplexity"]["rows"].values()
    for row in others:
        assert 10 < row["Mixed with the trigram"]["median"] < max(row["Alone"]["median"], trigram["Alone"]["median"])


@pytest.fixture
def data_sets(file):
    """Toy files in the layout of docs/benchmarks.md."""
    words = [f"t{topic}w{word}" for topic in range(4) for word in range(5)]
    pairs = "".join("\t".join(map(str, pair)) + "\n" for pair in scored_pairs(40, 0))
    sets = {"ud/en_toy-{}.conllu": treebank.conllu(20, 0), "ud/fr_toy-{}.conllu": treebank.conllu(20, 1)}
    sets |= {"ner/uner-ewt/toy-{}.iob2": names.columns(20, 0), "sst/{}.txt": reviews.trees(30, 0)}
    sets["ner/wnut17/toy.{}.conll"] = names.columns(20, 1)
    sets["sts/sts-{}.csv"] = pairs
    sets |= {"wn11/{}.txt": facts(40, 0, True), "crosslingual/{}.tsv": "".join(f"{word}\t{word}\n" for word in words)}
    for (name, content), part in product(sets.items(), ("train", "dev", "test")):
        file(content, f"data/{name.format(part)}")
    for part in ("train", "trial", "test"):
        file(pairs, f"data/sick/SICK_{part}.txt")
    texts, labels = labelled.examples(150)
    for part in ("train", "test"):
        file("".join(map("{},{}\n".format, labels, texts)), f"data/classify/ag_news/{part}.csv")
        for kind, lines in (("text", texts), ("labels", labels)):
            file("\n".join(lines), f"data/classify/tweeteval-emoji/{part}_{kind}.txt")
    events = (f"{k % 40},{k % 4 * 10 + k * k % 9},{k}\n" for k in range(600))
    file("userId,movieId,timestamp\n" + "".join(events), "data/events/ml-toy/ratings.csv")
    file("".join(f"{node} {(node + 2) % 20}\n" for node in range(20)), "data/graphs/cora/edgelist.txt")
    file("".join(f"{node} {node % 2}\n" for node in range(20)), "data/graphs/cora/labels.txt")
    identifier = fasttext.train_supervised(file(labelled.label_lines(3)), verbose=0)
    identifier.save_model(file("", "data/fasttext/lid.176.ftz"))
    for name in ("wn11/train", "wn18rr/train", "wn18rr/valid", "wn18rr/test"):
        file(facts(40, 0), f"data/{name}.txt")
    file(": all\nt0w0 t0w1 t1w0 t1w1\n", "data/wordeval/questions-words.txt")


@pytest.mark.parametrize("group", [group for group in GROUPS if group not in TESTED_ALONE])
def test_a_group_runs_to_the_end(run, file, text, data_sets, monkeypatch, group):
    monkeypatch.delitem(PACKAGES, "gensim")
    known = " ".join(["the", *treebank.NOUNS, *treebank.VERBS, *reviews.NOUNS, *reviews.ADJECTIVES, *KINDS])
    for name in ("corpus/toy.txt", "crosslingual/dewiki.txt"):
        file(f"{known}\n" * 20 + text[:30_000], f"data/{name}")
    tables = run(group)["tables"].values()
    assert tables and all(any(row != "missing" for row in table["rows"].values()) for table in tables)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["knowledge"], "wn11/train"), (["cbow", "--word2vec", "absent"], "not a program"), (["none"], "no group")],
)
def test_a_mistake_is_named(run, capsys, arguments, cause):
    with pytest.raises(SystemExit) as stop:
        run(*arguments)
    assert cause in f"{stop.value} {capsys.readouterr().err}"


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("#!/bin/sh\necho no room; exit 3", "no room\nexit status 3"),
        ("#!/bin/sh\nkill $$", "signal 15"),
        ("?", "format"),
    ],
)
def test_a_failing_peer_is_explained_and_the_next_group_still_runs(run, file, tmp_path, monkeypatch, program, cause):
    monkeypatch.delitem(PACKAGES, "gensim")
    (path := file(program, "word2vec")).chmod(0o755)
    with pytest.raises(SystemExit, match=cause):
        main(
            [
                "cbow",
                "search",
                "--quick",
                *map(str, ["--data", tmp_path / "data", "--results", tmp_path, "--word2vec", path]),
            ]
        )
    assert [record.stem for record in tmp_path.glob("*.json")] == ["search"]


@pytest.mark.parametrize(
    ("peers", "commit", "cause"),
    [
        (Peers({}, {}), "abc", r"skipgram\.json has"),
        (Peers({}, {}), None, "commit the code"),
        (Peers({"word2vec.c": "sha256:0"}, {}), "abc", "--word2vec-flags"),
    ],
)
def test_a_published_record_is_complete(peers, commit, cause):
    with pytest.raises(BenchmarkError, match=cause):
        report.require_complete_record(["skipgram"], peers, commit)


def test_a_record_names_no_commit_that_the_code_differs_from(file, tmp_path):
    def git(*arguments):
        identity = "-c", "user.name=a", "-c", "user.email=a@example.com"
        return subprocess.run(["git", *identity, *arguments], cwd=tmp_path, capture_output=True, text=True).stdout

    file("", "fastvec/code.py")
    assert records.clean_commit(tmp_path) is None
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Start"]):
        git(*arguments)
    file("", "benchmarks/results/cbow.json")
    assert records.clean_commit(tmp_path) == (of_code := git("rev-parse", "HEAD").strip())
    for arguments in (["add", "."], ["commit", "-m", "Record"]):
        git(*arguments)
    assert records.clean_commit(tmp_path) == of_code != git("rev-parse", "HEAD").strip()
    file("changed", "fastvec/code.py")
    assert records.clean_commit(tmp_path) is None


def test_the_headlines_give_the_range_and_the_quality_at_its_weakest():
    def table(seconds, score):
        rows = {"gensim": {"Seconds": [60], "Score": [40]}, chart.OWN: {"Seconds": [seconds], "Score": [score]}}
        return Table("", "Seconds", rows=rows)

    summary = headlines({"skipgram": table(4, 43), "cbow-300": table(20, 41)}).markdown()
    assert summary.splitlines()[2].endswith("against gensim | 3.0× to 15× | score 41.0, 40.0 |")


def test_a_table_gives_medians_ranges_and_speeds_and_survives_json():
    table = Table("Job", "Seconds")
    for peer, own in [(30, 2), (10, 4), (20, 9)]:
        table.add("peer", {"Seconds": peer, "Peak MB": peer, "Score": 1})
        table.add("own", {"Seconds": own, "Peak MB": 5, "Score": own})
    assert Table.from_json(json.loads(json.dumps(table.to_json()))).markdown().splitlines()[2:] == [
        "| peer | 20.0 (10.0 to 30.0) | 1.0× | 30 | 1.0 |",
        "| own | 4.00 (2.00 to 9.00) | 5.0× | 5 | 5.0 |",
    ]


def test_the_chart_has_a_curve_for_each_trainer(tmp_path):
    pytest.importorskip("matplotlib")
    runs = {
        "gensim, 5 epochs": (9, 40),
        "gensim, 1 epoch": (2, 30),
        "fastvec, 1 epoch": (1, 41),
        chart.DEFAULTS: (2, 45),
    }
    rows = {name: {"Seconds": [seconds], chart.SCORE: [score]} for name, (seconds, score) in runs.items()}
    chart.draw({"Skip-gram": Table("", rows=rows)}, tmp_path / "chart.svg")
    drawn = (tmp_path / "chart.svg").read_text()
    assert drawn.count(">gensim<") == drawn.count(">fastvec<") == 1


def test_the_docs_show_every_recorded_table_as_recorded():
    tables, pages = report.recorded_tables(), [page.read_text("utf-8") for page in report.pages()]
    assert all(report.rewritten(page, tables) == page for page in pages)
    assert [name for name in tables if f"<!-- table: {name} -->" not in "".join(pages)] == []
    assert [name for name in GROUPS if f"`{name}`" not in pages[-1]] == []


def test_every_figure_has_a_record():
    recorded = records.read(report.RESULTS)
    assert recorded.keys() == GROUPS.keys()
    assert all(record["commit"] and all(record["compiler_flags"].values()) for record in recorded.values())
    assert len({json.dumps(record["hardware"]) for record in recorded.values()}) == 1
    readme, page = (each.read_text("utf-8") for each in report.pages())
    assert set(re.findall(r"<!-- table: (\S+) -->", readme + page)) == report.recorded_tables().keys()
    unmarked = [re.sub(r"<!-- table: \S+ -->\n\n(\|.*\n)+", "", text) for text in (readme, page)]
    assert re.findall(r"[\d.]+(?:×| times)", unmarked[0]) == []
    assert re.findall(r"\| [\d,.]+×? \|", unmarked[1]) == []


def test_the_numpy_rntn_is_the_same_model(file):
    classifier = fastvec.load(STORED / "sentiment-v1.safetensors")._fitted
    trees = read_sentiment_trees(file(reviews.trees(300, 0)))
    found = NumpyRNTN(classifier.scorer).predict(Data(trees, encode(classifier.vocabulary, trees).words), 7)
    np.testing.assert_allclose(found, classifier.probabilities(trees, 1), atol=1e-3)


def test_the_numpy_rntn_learns_as_well(run, file):
    for part in ("train", "dev", "test"):
        file(reviews.trees(300, 0), f"data/sst/{part}.txt")
    peer, own = (row["Fine, all, on dev"] for row in run("rntn", "--threads", 1)["tables"]["rntn"]["rows"].values())
    assert min(peer["median"], own["median"]) > 75
