import gc
import http.server
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

from fastvec._native import simd
from fastvec.cli import main
from fastvec.nn.trainer import TrainConfig
from fastvec.training.checkpoint import Checkpoint

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TOPICS, TOPIC_WORDS = 8, 12
SLOWEST = {"test_benchmarks.py", "test_cluster.py", "test_docs.py"}


def pytest_make_parametrize_id(val, argname):
    """A compressed file or an archive holds the time, and the test processes must all collect the same names."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps the tests that share a costly fixture in one process. The slowest start first, so that none ends alone."""
    items.sort(key=lambda item: item.path.name not in SLOWEST)
    for item in items:
        item.add_marker(
            pytest.mark.xdist_group("neon" if "emulated_neon" in item.fixturenames else item.module.__name__)
        )


def pytest_collection_finish():
    """The garbage collector would otherwise walk all the tests and the libraries that they import, again and again."""
    gc.freeze()


@pytest.fixture(params=["baseline", "avx2", "avx512", "neon"])
def isa(request):
    if request.param not in simd.usable():
        pytest.skip(f"this machine cannot run {request.param}")
    return request.param


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the data folder ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def sentences():
    """Each sentence keeps to one topic, and a word's name gives its topic away: t3w7."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(2, TOPIC_WORDS + 2)
    words = random.choice(TOPIC_WORDS, (4000, 10), p=shares / shares.sum())
    return [[f"t{number % TOPICS}w{word}" for word in line] for number, line in enumerate(words)]


@pytest.fixture(scope="session")
def mixed_sentences(sentences):
    """A tenth of the words stray from their topic. GloVe skips empty cells, so only these set topics apart."""
    random = np.random.default_rng(0)
    return [
        [f"t{random.integers(TOPICS)}{word[2:]}" if random.random() < 0.1 else word for word in line]
        for line in sentences
    ]


@pytest.fixture(scope="session")
def text(sentences):
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


@pytest.fixture
def corpus(tmp_path, text):
    path = tmp_path / "corpus.txt"
    path.write_text(text)
    return path


@pytest.fixture
def file(tmp_path):
    def write(content, name="corpus"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def topic_purity(vectors):
    """The share of each word's five nearest words that have its topic."""
    words = [word for word in vectors if word.startswith("t")]
    return np.mean([other[:2] == word[:2] for word in words for other, _ in vectors.most_similar(word, topn=5)])


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def failed_with(self, *phrases):
        """Whether the run ended in one error line that holds every phrase."""
        errors = [line for line in self.err.splitlines() if line.startswith("fastvec: error: ")]
        return self.status != 0 and len(errors) == 1 and all(str(phrase) in errors[0] for phrase in phrases)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs the command in this process, in the test's folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def piped(cli):
    """For the commands that write to the real standard output, which `cli` cannot catch."""

    def run(*arguments):
        outcome = cli(*arguments, "-o", "piped")
        return outcome._replace(out=Path("piped").read_text() if outcome.status == 0 else "")

    return run


@pytest.fixture
def brief(monkeypatch):
    """Every stage of a sentence model trains for one epoch, for the tests that do not judge its quality."""
    monkeypatch.setattr(TrainConfig, "scaled", lambda schedule, words: replace(schedule, epochs=1))


@pytest.fixture
def few_cycles(monkeypatch):
    """A short run on a cluster exchanges no more often than a long one."""
    monkeypatch.setattr("fastvec.embeddings.word2vec.distributed.LEAST_EPOCHS", 1)


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:].partition("?")[0]
        if name.isdigit():
            self.send_error(int(name))
        elif name == "moved":
            self.send_response(302)
            self.send_header("Location", "/403?signature=SECRET")
            self.end_headers()
        elif name in ("slow", "stalled", "cut"):
            self.send_response(200)
            self.send_header("Content-Length", 50 if name == "slow" else 100)
            self.end_headers()
            for _ in range(10):
                self.wfile.write(b"word ")
                time.sleep(0.05 * (name == "slow"))
            time.sleep(name == "stalled")
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def host(tmp_path):
    """Serves `tmp_path` on loopback."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()
        thread.join()


class Stopped(Exception):
    pass


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "checkpoint"


@pytest.fixture
def stop_after(monkeypatch, folder):
    """Runs `train(**options)` with a save at every chance, and ends it just after one of them."""

    def run(saves, train, **options):
        save, left = Checkpoint.save, iter(range(saves - 1))

        def save_and_count(*arguments):
            save(*arguments)
            if next(left, None) is None:
                raise Stopped

        with monkeypatch.context() as patch, pytest.raises(Stopped):
            patch.setattr(Checkpoint, "save", save_and_count)
            train(checkpoint=folder, checkpoint_every=1e-9, **options)

    return run


def saved_bytes(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    return (tmp_path / "model.safetensors").read_bytes()


def command(*arguments):
    return [sys.executable, "-m", "fastvec", *map(str, arguments)]


def run_process(*arguments, check=False, **settings):
    """With `check`, a failure shows the command's stderr, which subprocess's own error leaves out."""
    done = subprocess.run(command(*arguments), capture_output=True, timeout=120, **settings)
    if check:
        assert done.returncode == 0, done.stderr
    return done


STORED = Path(__file__).parent / "stored"

PARSER = STORED / "parser-v1.safetensors"
