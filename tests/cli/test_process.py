"""What only a real process shows: pipes, signals, terminals and limits."""

import gzip
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fastvec
from tests.conftest import command, run_process

resource = pytest.importorskip("resource")


def test_compressed_standard_input(text, tmp_path):
    run_process("train", "-", "-o", tmp_path / "v.bin", input=gzip.compress(text.encode()), check=True)
    assert len(fastvec.Vectors.load(tmp_path / "v.bin")) == 96


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("model", [["--negative", 1000, "--sample", 0], ["--model", "glove", "--window", 100]])
def test_a_signal_stops_a_long_epoch(wide_corpus, tmp_path, number, model):
    slow = ["--dim", 10_000, "--threads", 4, *model]
    with subprocess.Popen(
        command("train", wide_corpus, "-o", tmp_path / "v.bin", *slow),
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert b"tokens" in process.stderr.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            worked = processor_seconds(process.pid)
            process.send_signal(number)
            said = process.stderr.read()
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            # A second on each of its threads, counted as work so that a busy machine does not matter.
            assert processor_seconds(process.pid) - worked < min(4, fastvec.usable_cores())
            process.wait()
        finally:
            process.kill()
    assert process.returncode == 128 + number
    assert b"epoch 1" not in said
    assert b"Traceback" not in said
    assert os.listdir(tmp_path) == ["corpus.txt"]


def test_a_terminal_gets_a_bar(corpus, tmp_path):
    import termios

    reader, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    subprocess.run(command("train", corpus, "-o", tmp_path / "v.bin", "--epochs", 1), stderr=terminal, check=True)
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader)
    os.close(terminal)
    assert "words/s, ? left" in shown


@pytest.mark.parametrize(
    ("limit", "output", "phrase"),
    [(10_000, "v.bin", b"temporary file"), (300_000, "v.bin", b"v.bin"), (300_000, "v.safetensors", b"v.safetensors")],
)
def test_a_full_disk_is_one_error_and_no_output(corpus, tmp_path, limit, output, phrase):
    arguments = "train", corpus, "-o", tmp_path / output, "--dim", 1000, "--epochs", 1, "-q"
    done = run_process(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert phrase in done.stderr
    assert os.listdir(tmp_path) == ["corpus.txt"]


def test_help_does_not_import_numpy():
    done = subprocess.run([sys.executable, "-X", "importtime", "-m", "fastvec", "--help"], capture_output=True)
    assert b"train" in done.stdout
    assert b"numpy" not in done.stderr


@pytest.fixture
def wide_corpus(tmp_path):
    """About a million cells, in a spool that takes a dozen segments at the smallest budget."""
    lines = np.random.default_rng(0).integers(1000, size=(15_000, 100))
    np.savetxt(tmp_path / "corpus.txt", lines, "%d")
    return tmp_path / "corpus.txt"


@pytest.mark.parametrize(("limit", "value", "said"), [("NOFILE", 12, b""), ("FSIZE", 10**7, b"temporary file")])
def test_spilling_needs_few_files_and_leaves_none(wide_corpus, tmp_path, limit, value, said):
    options = "--model", "glove", "--memory", "1M", "--window", 2, "--dim", 4, "--epochs", 1, "-q"
    done = run_process(
        *("train", wide_corpus, "-o", tmp_path / "v.bin", *options),
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(getattr(resource, f"RLIMIT_{limit}"), (value, value)),
    )
    assert done.returncode == done.stderr.count(b"fastvec: error") == bool(said)
    assert said in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["corpus.txt"] + ["v.bin"] * (not said)


def test_a_filter_fails_when_the_disk_fills(tmp_path):
    with open(tmp_path / "vocab.txt", "wb") as output:
        done = subprocess.run(
            command("vocab_count"),
            input=" ".join(map(str, range(5000))).encode(),
            stdout=output,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert (done.returncode, (tmp_path / "vocab.txt").stat().st_size) == (1, 1000)
    assert b"standard output: Cannot write" in done.stderr
