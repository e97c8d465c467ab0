"""Training on real worker processes, all on loopback."""

import gzip
import os
import pickle
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import fastvec
from fastvec import ClusterError, GloVe, InputError, OptionError, TrainingError, Word2Vec
from fastvec.distributed import cluster as clusters
from fastvec.distributed import loop, worker_state
from fastvec.distributed.local import local_cluster
from fastvec.distributed.worker_group import WorkerGroup
from tests.conftest import command, run_process, saved_bytes, topic_purity
from tests.distributed.support import certificates, dask, keys_left, psutil

MODELS = {
    "skipgram": lambda **more: Word2Vec(**{"dim": 16, "epochs": 2, "sample": 0} | more),
    "cbow-hs": lambda **more: Word2Vec(**{"dim": 16, "epochs": 2, "sample": 0, "model": "cbow", "hs": True} | more),
    "glove": lambda **more: GloVe(**{"dim": 16, "epochs": 15} | more),
}


@pytest.fixture(scope="module")
def client():
    with local_cluster(3, 1) as client:
        yield client


@pytest.fixture
def mixed(file, mixed_sentences):
    return file("".join(" ".join(sentence) + "\n" for sentence in mixed_sentences), "mixed.txt")


@pytest.mark.parametrize("name", MODELS)
def test_a_cluster_learns_what_one_machine_does(client, mixed, name, capsys):
    seen = []
    alone = MODELS[name](threads=1).fit(mixed)
    shared = MODELS[name](cluster=client).fit(mixed, callback=lambda model: seen.append(model.vectors["t0w0"]))
    assert (shared.vectors.keys, shared.counts.tolist()) == (alone.vectors.keys, alone.counts.tolist())
    assert topic_purity(shared.vectors) > topic_purity(alone.vectors) - 0.05
    assert shared.history[-1] == pytest.approx(alone.history[-1], rel=0.1)
    assert (len(seen), seen[-1].tolist()) == (shared.epochs, shared.vectors["t0w0"].tolist())
    said = capsys.readouterr().err
    assert said.count("epoch 2/") == 2
    assert len({line for line in said.splitlines() if line.endswith(("tokens", "cells"))}) == 1 + (name == "glove")
    assert pickle.loads(pickle.dumps(shared)).cluster is None
    assert keys_left(client) == 0


def test_subwords_on_a_cluster(client, mixed, few_cycles):
    vectors = MODELS["skipgram"](cluster=client, subwords=True).fit(mixed, progress=False).vectors
    assert vectors.most_similar("t3w77")[0][0][:2] == "t3"


@pytest.mark.filterwarnings("ignore:the vectors are still")
def test_many_rows_in_many_kinds_of_files_are_counted_exactly(client, file, tmp_path, few_cycles):
    """Enough rows for several owners, waves and passes."""
    lines = [" ".join(line) + "\n" for line in np.random.default_rng(0).zipf(1.1, (18_000, 12)).astype(str).tolist()]
    file("".join(lines[:12_000]).replace("1", "A"), "texts/a.txt")
    file(gzip.compress("".join(lines[12_000:]).encode()), "texts/b.gz")
    file("", "texts/c.txt")
    options = {"min_count": 1, "max_vocab": 30_000, "memory": "8M", "epochs": 1, "lowercase": True}
    for make in (lambda **more: GloVe(dim=2, window=3, **more), lambda **more: Word2Vec(dim=64, **more)):
        alone = make(**options).fit(tmp_path / "texts", progress=False)
        shared = make(**options, cluster=client, threads=2).fit(f"file://{tmp_path}/texts", progress=False)
        assert (shared.vectors.keys, shared.counts.tolist()) == (alone.vectors.keys, alone.counts.tolist())
        assert shared.history == pytest.approx(alone.history, rel=0.2)


def test_the_workers_cells_are_those_of_one_machine(client, mixed):
    """Before any training the loss is a weighted sum of the squared log counts."""
    trainers, set_up = [], fastvec.embeddings.glove.distributed.DistributedGloVeTrainer.set_up
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "fastvec.embeddings.glove.distributed.DistributedGloVeTrainer.set_up",
            lambda *a: trainers.append(a[0]) or set_up(*a),
        )
        GloVe(dim=4, epochs=1, cluster=client).fit(mixed, progress=False)
    counts = fastvec.Cooccurrences.count(mixed, progress=False).matrix.data
    expected = np.mean(0.5 * np.minimum(counts / 10, 1) ** 0.75 * np.log(counts) ** 2)
    assert trainers[0].weights.untrained_loss == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", ["cbow-hs", "glove"])
def test_further_training_with_workers_that_have_no_text(client, mixed, file, name, few_cycles):
    model = MODELS[name]().fit(mixed, progress=False)
    before = model.vectors
    model.update(
        file(gzip.compress(b"t0w0 new t0w1\n" * 50)), freeze=["t0w0"], cluster=client, epochs=1, progress=False
    )
    assert model.new_words == ["new"]
    assert [(model.vectors[word] == before[word]).all() for word in ("t0w0", "t0w1", "t5w0")] == [True, False, True]


@pytest.mark.parametrize(("name", "saves"), [("skipgram", 3), ("glove", 5)])  # Both stop within the second epoch.
def test_a_resumed_run_equals_a_whole_one(client, mixed, name, saves, stop_after, folder, tmp_path, few_cycles):
    def train(**options):
        return MODELS[name](epochs=2, **{"cluster": client} | options).fit(mixed, progress=False)

    stop_after(saves, train)
    with pytest.raises(OptionError, match=r"^cluster has changed"):
        train(checkpoint=folder, resume=True, cluster=None)
    mixed.write_text((text := mixed.read_text())[::-1])
    with pytest.raises(InputError, match=r"mixed.txt differs"):
        train(checkpoint=folder, resume=True)
    mixed.write_text(text)
    assert saved_bytes(train(checkpoint=folder, resume=True), tmp_path) == saved_bytes(train(), tmp_path)


def test_killed_workers_cost_time_and_not_the_run(mixed, monkeypatch, capsys, few_cycles):
    """One dies while counting, one within each model's epoch, and at last the only one that is left."""
    monkeypatch.setattr(loop, "COPY_SECONDS", 0.2)
    monkeypatch.setattr(clusters, "REPLACEMENT_SECONDS", 0)
    step, countdown = WorkerGroup.step, []

    def step_and_kill(group, index, function, *inputs, **options):
        future = step(group, index, function, *inputs, **options)
        if countdown and function.__name__ == countdown[0] and countdown.pop(0) and not countdown:
            os.kill(processes[group._addresses[index]], signal.SIGKILL)
        return future

    monkeypatch.setattr(WorkerGroup, "step", step_and_kill)
    with local_cluster(4, 1) as client:
        processes = client.run(os.getpid)
        for name, calls in [("cbow-hs", ["_count"]), ("skipgram", ["_train"] * 60), ("glove", ["_train"] * 31)]:
            countdown += calls
            model = MODELS[name](cluster=client).fit(mixed)
            assert "lost the worker tls://127.0.0.1" in capsys.readouterr().err
            assert (len(model.history), model.counts.sum()) == (model.epochs, 40_000)
            assert topic_purity(model.vectors) > 0.85
        countdown += ["_train"]
        with pytest.raises(ClusterError, match="lost all its workers"):
            MODELS["skipgram"](cluster=client).fit(mixed)
        with pytest.raises(ClusterError, match="has no workers; start some with `dask worker tls"):
            monkeypatch.setattr(clusters, "FIRST_WORKER_SECONDS", 0)
            MODELS["skipgram"](cluster=client).fit(mixed)


def test_a_corpus_that_changes_before_it_is_read_again_is_refused(client, mixed):
    def change(_):
        mixed.write_text(mixed.read_text().replace("t0", "x0"))
        raise worker_state.WorkerLost

    with pytest.raises(InputError, match="changed during the run"):
        MODELS["glove"](cluster=client).fit(mixed, callback=change, progress=False)


def test_the_command_survives_ctrl_c_and_listens_on_loopback_only(mixed, tmp_path):
    train = "train", mixed, "-o", tmp_path / "v.bin", "--epochs", 7, "--checkpoint", tmp_path / "c", "--cluster"
    with subprocess.Popen(
        command(*train, "local:2"),
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith(b"epoch") for line in process.stderr)
        family = [psutil.Process(process.pid), *psutil.Process(process.pid).children()]
        assert {connection.laddr.ip for each in family for connection in each.net_connections()} == {"127.0.0.1"}
        os.killpg(process.pid, signal.SIGINT)
        said = process.stderr.read()
    assert (process.returncode, said.splitlines()[-1]) == (130, b"fastvec: interrupted")
    assert b"saved the checkpoint" in said
    assert len(family) == 3
    assert not any(each.is_running() for each in family)
    resumed = run_process(*train, "local:1", "--resume", check=True).stderr
    assert (b"epoch 1/" in resumed, b"epoch 7/" in resumed, b"distributed" in resumed) == (False, True, False)
    assert topic_purity(fastvec.Vectors.load(tmp_path / "v.bin")) > 0.9


def test_bad_corpora_are_explained(client, cli, file, mixed, few_cycles):
    def train(corpus, *options):
        with dask.config.set(certificates(client)):
            return cli("train", corpus, "-o", "v.bin", "--cluster", client.scheduler.address, *options)

    assert train("absent.txt").failed_with("on the worker tls://", "absent.txt: No such file")
    assert train(file(mixed.read_bytes() + b"\xff")).failed_with("on the worker", "corpus, line 4001", "--encoding")
    assert train(file(gzip.compress(mixed.read_bytes())[:-99])).failed_with("truncated")
    assert train(file("")).failed_with("is empty")
    assert train(file("a b a")).failed_with("highest count is 2")
    assert train(file("a\nb\n" * 9), "--model", "glove").failed_with("no two words co-occur")
    assert train("-").failed_with("files or URLs")
    assert train(mixed, "--rate", 100).failed_with("diverged")
    assert train(mixed, "--model", "lsa").failed_with("--cluster does not apply")
    assert "--text-field" in train(file('{"a": "b c"}\n' * 9), "--epochs", 1).err
    with pytest.raises(InputError, match="files or URLs"):
        Word2Vec(cluster=client).fit([["a", "b"]])
    assert keys_left(client) == 0


@contextmanager
def on_one_worker(client, change, undo):
    worker = [min(client.nthreads())]
    client.run(exec, change, workers=worker)
    try:
        yield worker[0]
    finally:
        client.run(exec, undo, workers=worker)


@pytest.mark.parametrize(
    ("change", "undo", "message"),
    [
        ("fastvec.__version__ += '.post1'", "fastvec.__version__ = fastvec.__version__[:-6]", "different fastvec"),
        (
            "sys.kept = fastvec; sys.modules['fastvec'] = None",
            "sys.modules['fastvec'] = sys.kept",
            "lacks this fastvec",
        ),
    ],
)
def test_a_missing_or_different_fastvec_is_named(client, mixed, change, undo, message):
    undo = f"import sys; fastvec = sys.modules['fastvec']; {undo}"
    with (
        on_one_worker(client, f"import sys, fastvec; {change}", undo) as worker,
        pytest.raises(ClusterError, match=f"the worker {worker} .*{message}"),
    ):
        Word2Vec(cluster=client).fit(mixed)


def test_another_build_of_the_same_version_is_refused(client, mixed, monkeypatch):
    monkeypatch.setattr("fastvec.distributed.worker_group.source_hash", lambda: "other")
    with pytest.raises(ClusterError, match=f"build {worker_state.source_hash()}, where this is other"):
        Word2Vec(cluster=client).fit(mixed)


def test_a_workers_memory_limit_is_respected(client, mixed):
    def limit(size, dask_worker):
        dask_worker.memory_manager.memory_limit = size

    client.run(limit, 1000)
    try:
        with pytest.raises(TrainingError, match=r"on the worker.*--memory-limit"):
            Word2Vec(cluster=client).fit(mixed)
    finally:
        client.run(limit, 0)


def test_an_unreachable_scheduler(cli, mixed, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = "tcp://127.0.0.1:%d" % unused.getsockname()[1]  # noqa: UP031
        assert cli("train", mixed, "-o", "v.bin", "--cluster", address).failed_with("cannot reach", address)


@pytest.mark.parametrize("cluster", ["local:0", "local:x", "local", "", 4])
def test_impossible_clusters_are_refused(cluster):
    with pytest.raises(OptionError, match=r"^cluster must be"):
        Word2Vec(cluster=cluster)


def test_a_missing_extra_names_its_install_command(cli, mixed, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cli("train", mixed, "-o", "v.bin", "--cluster", "local:2").failed_with('pip install "dask[distributed]"')
