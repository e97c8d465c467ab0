"""Many tokens, many distinct tokens, and machines that are too small."""

import mmap
import os
import shutil
from collections import Counter
from itertools import chain
from types import SimpleNamespace

import numpy as np
import pytest

import fastvec
from fastvec._native.text import LINE_END, TokenTable
from fastvec._runtime.system import available_memory
from fastvec.cooccurrence.counter import CellCounter, Window
from fastvec.cooccurrence.estimate import expected_cells
from fastvec.corpus.encoded import EncodedCorpus, LineStats
from fastvec.corpus.scan import count_corpus
from fastvec.corpus.sources import ReadOptions
from fastvec.corpus.token_counts import TokenCounts
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.embeddings.warm_start import Placement, WarmStart
from fastvec.embeddings.word2vec.schedule import Schedule
from fastvec.embeddings.word2vec.trainer import Word2VecTrainer
from fastvec.embeddings.word2vec.weights import Word2VecWeights
from fastvec.io import read as reading
from fastvec.io.scratch import ScratchFile
from fastvec.training import resources
from fastvec.training.progress import Progress
from tests.data.corpora import encode

SILENT = Progress(False)


@pytest.mark.parametrize(("min_count", "most"), [(1, None), (3, None), (1, 5000), (2, 1)])
def test_counting_beyond_the_budget_is_exact(tmp_path, monkeypatch, min_count, most):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 1 << 14)
    lines = np.random.default_rng(0).zipf(1.1, (6000, 20)).astype(str).tolist()
    (tmp_path / "text").write_text("".join(" ".join(line) + "\n" for line in lines))
    ranked = sorted(Counter(np.ravel(lines).tolist()).items(), key=lambda entry: (-entry[1], entry[0]))
    with count_corpus(ReadOptions().open(tmp_path / "text"), 2, SILENT, 1 << 20) as counted:
        assert len(counted.counts.runs) > 10
        vocabulary = counted.vocabulary(min_count, most)
        assert list(vocabulary.entries()) == [entry for entry in ranked if entry[1] >= min_count][:most]
        ids, kept = counted.encode(vocabulary).ids, set(vocabulary.words)
    assert [vocabulary.words[id] for id in ids[ids != LINE_END]] == [w for line in lines for w in line if w in kept]


def test_counts_pass_32_bits():
    counts, part = TokenCounts(1), TokenTable.of([b"a", b"b"])
    part.set_counts(np.array([2**31 + 1, 7]))
    for _ in range(5):
        counts.add(part)
        counts.end_run()
    assert sorted(count for table in counts.merged() for count in table.counts()) == [35, 5 * (2**31 + 1)]
    counts.close()


def test_text_past_32_bits_is_trained_and_counted(tmp_path):
    """The file is a hole, which reads as word 0, and then some real text."""
    start, tail = 2**32 + 5, np.tile(np.uint32([LINE_END, 1, 2]), 100)
    with open(tmp_path / "ids", "wb+") as file:
        file.seek(4 * start)
        file.write(tail.tobytes())
        file.flush()
        vocabulary = Vocabulary.of([("a", start), ("b", 100), ("c", 100)])
        corpus = EncodedCorpus(vocabulary, start + 200, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    settings = fastvec.Word2Vec(dim=4, hs=True, sample=0)._config()
    lines = LineStats(Counter({start: 1, 2: 100}))
    weights = Word2VecWeights(settings, Schedule(1, 0, True), 3).start(vocabulary, lines, WarmStart(), Placement())
    before, run = weights.matrices["vectors"].copy(), Word2VecTrainer(corpus, weights, 1)
    spans = list(run.spans(0))
    assert sum(span.stop - span.start for span in spans) == len(corpus.ids)
    run.train_span(run.workers[0], max(spans))
    assert (weights.matrices["vectors"] != before).any(axis=1).all()
    [cells] = CellCounter(corpus, Window(1, 1, "flat"), 1 << 24, 1)._count(start, lambda words: None)
    assert cells.tolist() == [(1, 2, 100), (2, 1, 100)]


@pytest.mark.skipif(not os.environ.get("FASTVEC_LARGE_TESTS"), reason="needs 17 GB of disk: set FASTVEC_LARGE_TESTS")
def test_a_whole_run_past_32_bits():
    rows = 2**32 // 1024 + 1024
    head, tail = np.broadcast_to(np.zeros(1024, np.uint8), (rows, 1024)), np.tile([[1, 2] * 4, [3, 4] * 4], (2000, 1))
    model = fastvec.Word2Vec(dim=8, epochs=1, sample=1e-6).fit(chain(head, tail), progress=False)
    assert model.counts.tolist() == [rows * 1024, *[8000] * 4]
    assert [model.vectors.most_similar(id)[0][0] for id in (1, 3)] == [2, 4]


def test_max_vocab_keeps_the_most_frequent(cli, corpus, text):
    for model in ("skipgram", "glove", "ppmi"):
        done = cli("train", corpus, "-o", "v.bin", "--max-vocab", 10, "--model", model, "--dim", 4)
        assert "10 words with max-vocab 10" in done.err
        assert set(fastvec.Vectors.load("v.bin")) == {word for word, _ in Counter(text.split()).most_common(10)}


@pytest.mark.parametrize("model", ["skipgram", "glove"])
def test_needs_are_stated_and_a_lack_is_refused_before_training(cli, corpus, model, monkeypatch, tmp_path):
    train = "train", corpus, "-o", "v.bin", "--model", model, "--epochs", 1, "--dim", 1000
    said = cli(*train, "--temp-dir", tmp_path).err.splitlines()[1]
    assert said.startswith("training needs about ")
    assert said.endswith(f"of temporary disk in {tmp_path}")
    refused = []
    with monkeypatch.context() as patch:
        patch.setattr(resources, "available_memory", lambda: 500_000)
        refused.append((cli(*train), "of memory, but 488 KB is available"))
        (tmp_path / "vocab").write_text("".join(f"t{number // 12}w{number % 12}\n" for number in range(96)))
        refused.append((cli(*train, "--vocab", "vocab"), "training needs"))
    for free, options, phrase in [
        (50_000, [], "--temp-dir"),
        (1_600_000, ["--checkpoint", "c"], "the checkpoint needs"),
    ]:
        monkeypatch.setattr(shutil, "disk_usage", lambda folder, free=free: SimpleNamespace(total=10**9, free=free))
        refused.append((cli(*train, *options), phrase))
    for done, phrase in refused:
        assert done.failed_with(phrase)
        assert "epoch 1" not in done.err


@pytest.mark.parametrize("model", ["skipgram", "glove", "ppmi"])
def test_every_temporary_file_goes_to_the_chosen_folder(cli, corpus, model, monkeypatch, tmp_path):
    folders, opened = set(), ScratchFile.__init__
    monkeypatch.setattr(ScratchFile, "__init__", lambda file: (opened(file), folders.add(file._folder))[0])
    train = "train", corpus, "-o", "v.bin", "--model", model, "--dim", 4, "--memory", "1M"
    assert (cli(*train, "--temp-dir", tmp_path).status, folders) == (0, {str(tmp_path)})
    assert cli(*train, "--temp-dir", "absent").failed_with("--temp-dir must be a folder that exists")


@pytest.mark.parametrize("window", [Window(5, 5, "flat"), Window(2, 0, "flat")])
def test_cells_are_estimated(window):
    corpus = encode(np.random.default_rng(0).zipf(1.2, (20_000, 30)), min_count=3)
    cells = sum(map(len, CellCounter(corpus, window, 1 << 30, 1).cells(SILENT)))
    assert expected_cells(corpus, window) == pytest.approx(cells, rel=0.2)


def test_the_tightest_limit_on_memory_counts(tmp_path):
    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
        return available_memory(tmp_path)

    assert write("proc/self/status", "VmSize:\t 300 kB\nRssAnon:\t 100 kB\n") is None
    assert write("proc/meminfo", "MemAvailable:  9000 kB\nSwapFree: 0 kB\n") == 9000 * 1024
    assert write("proc/self/cgroup", "0::/pod/box\n") == write("sys/fs/cgroup/pod/box/memory.max", "max\n")
    assert write("sys/fs/cgroup/pod/memory.max", f"{5000 * 1024}\n") == 4900 * 1024
    assert write("proc/self/limits", f"Max address space    {1000 * 1024}    unlimited    bytes\n") == 700 * 1024
