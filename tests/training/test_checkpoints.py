import os
import signal
import subprocess
import threading
import time

import numpy as np
import pytest

import fastvec
from fastvec import GloVe, InputError, OptionError, Word2Vec
from fastvec.training import checkpoint as checkpoints
from fastvec.training.checkpoint import DATA, STATE
from tests.conftest import command, run_process, saved_bytes, topic_purity

SMALL = {"dim": 12, "epochs": 3, "threads": 1}
MODELS = {
    "skipgram": lambda **more: Word2Vec(**SMALL | {"sample": 0.01} | more),
    "cbow-hs": lambda **more: Word2Vec(**SMALL | {"model": "cbow", "hs": True, "sample": 0} | more),
    "glove": lambda **more: GloVe(**SMALL | {"memory": "1M"} | more),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_run_stopped_again_and_again_equals_a_whole_one(name, corpus, stop_after, folder, tmp_path):
    def train(**options):
        return MODELS[name](**options).fit(corpus, progress=False)

    stop_after(5, train)
    for saves in (1, 38, 1, 25):
        stop_after(saves, train, resume=True)
    assert saved_bytes(train(checkpoint=folder, resume=True), tmp_path) == saved_bytes(train(), tmp_path)


@pytest.mark.parametrize("name", MODELS)
def test_an_update_with_frozen_words_resumes(name, sentences, stop_after, folder, tmp_path):
    MODELS[name]().fit(sentences[::2], progress=False).save(tmp_path / "first.safetensors")

    def train(**options):
        model = fastvec.load(tmp_path / "first.safetensors")
        return model.update(iter(sentences), freeze=["t0w0", "t2w1"], progress=False, **options)

    stop_after(20, train)
    resumed = train(checkpoint=folder, resume=True)
    assert (len(resumed.new_words), len(resumed.history)) == (48, 6)
    assert saved_bytes(resumed, tmp_path) == saved_bytes(train(), tmp_path)


@pytest.mark.parametrize("kind", ["ids", "matrix"])
def test_arrays_and_matrices_resume(kind, stop_after, folder, tmp_path):
    ids = np.random.default_rng(0).integers(50, size=(3000, 10))
    given = ids if kind == "ids" else fastvec.Cooccurrences.count(ids, progress=False)
    stop_after(9, lambda **options: MODELS["glove"](**options).fit(given, progress=False))
    with pytest.raises(InputError, match="corpus has changed"):
        MODELS["glove"](checkpoint=folder, resume=True).fit(ids[1:], progress=False)
    resumed = MODELS["glove"](checkpoint=folder, resume=True).fit(ids.tolist() if kind == "ids" else given)
    assert saved_bytes(resumed, tmp_path) == saved_bytes(MODELS["glove"]().fit(given), tmp_path)


@pytest.mark.parametrize("name", MODELS)
def test_threads_and_memory_may_change(name, mixed_sentences, stop_after, folder):
    def train(**options):
        return MODELS[name](epochs=12, **options).fit(mixed_sentences, progress=False)

    stop_after(4, train, threads=2)
    assert topic_purity(train(checkpoint=folder, resume=True, threads=9, memory="3M").vectors) > 0.9


def test_changes_are_refused_by_name(cli, corpus, tmp_path, stop_after, folder):
    (tmp_path / "more.txt").write_text("t0w0 t0w1\n")
    (tmp_path / "words.txt").write_text("t0w0\nt0w1\n")
    files = [corpus, tmp_path / "more.txt"]
    stop_after(3, lambda **options: Word2Vec(dim=8, **options).fit(files, progress=False))
    before = (folder / STATE).read_bytes()

    def resume(*arguments):
        return cli("train", *arguments, "-o", "v.bin", "--dim", 8, "--checkpoint", folder, "--resume")

    assert resume(*files, "--window", 3).failed_with("--window has changed", "from 5 to 3")
    assert resume(*files, "--model", "glove").failed_with("--model has changed")
    assert resume(*files, "--lowercase").failed_with("--lowercase has changed")
    assert resume(*files, "--vocab", "words.txt").failed_with("--vocab has changed")
    assert resume(corpus).failed_with("corpus has changed", "more.txt is missing")
    assert resume(*files, "words.txt").failed_with("words.txt is new")
    (tmp_path / "more.txt").write_text("t0w1 t0w0\n")
    assert resume(*files).failed_with("more.txt differs")
    assert cli("train", *files, "-o", "v.bin", "--checkpoint", folder).failed_with("unfinished run", "--resume")
    assert cli("info", folder / STATE).status == 0
    assert cli("similar", folder / STATE, "t0w0").failed_with("checkpoint of a run")
    assert (folder / STATE).read_bytes() == before

    (tmp_path / "moved.txt").write_text("t0w0 t0w1\n")
    assert "resuming from" in resume(corpus, "moved.txt").err
    assert resume(corpus, "moved.txt").status == 0
    assert cli("train", corpus, "-o", "v.bin", "--checkpoint", folder).status == 0


def test_options_that_need_a_checkpoint(cli, corpus, folder):
    train = "train", corpus, "-o", "v.bin"
    assert cli(*train, "--resume").failed_with("--resume needs", "--checkpoint")
    assert cli(*train, "--checkpoint-every", 5).failed_with("--checkpoint-every needs")
    assert cli(*train, "--checkpoint", folder, "--resume").failed_with("holds no checkpoint")
    assert cli(*train, "--checkpoint", corpus).failed_with(corpus)
    assert cli(*train, "--checkpoint", folder, "--model", "ppmi").failed_with("does not apply")
    with pytest.raises(OptionError, match="checkpoint_every"):
        Word2Vec(checkpoint_every=0)


def test_a_run_that_failed_while_reading_starts_again(sentences, folder, tmp_path):
    with pytest.raises(InputError, match="type float"):
        MODELS["skipgram"](checkpoint=folder).fit([*sentences, [0.5]], progress=False)
    resumed = MODELS["skipgram"](checkpoint=folder, resume=True).fit(sentences, progress=False)
    assert saved_bytes(resumed, tmp_path) == saved_bytes(MODELS["skipgram"]().fit(sentences), tmp_path)


@pytest.mark.parametrize("name", [STATE, DATA])
@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_checkpoint_is_refused(name, damage, corpus, stop_after, folder):
    stop_after(2, lambda **options: Word2Vec(**options).fit(corpus, progress=False))
    content = bytearray((folder / name).read_bytes())
    content[len(content) // 2] ^= damage == "flipped"
    (folder / name).write_bytes(content[: -8 if damage == "cut" else None])
    with pytest.raises(InputError, match=f"{name} is truncated or damaged"):
        Word2Vec(checkpoint=folder, resume=True).fit(corpus, progress=False)


def test_two_runs_cannot_share_a_folder(sentences, folder):
    def second_run(model):
        Word2Vec(checkpoint=folder, resume=True).fit(sentences, progress=False)

    with pytest.raises(InputError, match="another run"):
        Word2Vec(checkpoint=folder).fit(sentences, callback=second_run, progress=False)


def test_ctrl_c_in_python_saves_and_gives_the_handlers_back(sentences, folder, tmp_path):
    handlers = [signal.signal(signal.SIGINT, signal.default_int_handler), signal.getsignal(signal.SIGTERM)]
    try:
        with pytest.raises(KeyboardInterrupt):
            MODELS["skipgram"](checkpoint=folder).fit(sentences, callback=lambda _: signal.raise_signal(signal.SIGINT))
        assert [signal.getsignal(signal.SIGINT), signal.getsignal(signal.SIGTERM)] == [
            signal.default_int_handler,
            handlers[1],
        ]
    finally:
        signal.signal(signal.SIGINT, handlers[0])
    epochs = []
    MODELS["skipgram"](checkpoint=folder, resume=True).fit(sentences, callback=lambda m: epochs.append(len(m.history)))
    assert epochs == [2, 3]


def test_a_checkpoint_works_off_the_main_thread(sentences, folder):
    model = MODELS["skipgram"](checkpoint=folder, checkpoint_every=1e-9, epochs=1)
    thread = threading.Thread(target=model.fit, args=[sentences])
    thread.start()
    thread.join()
    assert len(model.history) == 1
    assert (folder / checkpoints.FINISHED).exists()


@pytest.mark.parametrize(
    "model", [["--negative", 25, "--sample", 0, "--epochs", 6], ["--model", "glove", "--epochs", 150]]
)
def test_signals_and_kills_lose_nothing(model, corpus, folder, tmp_path):
    train = "train", corpus, "--dim", 200, "--threads", 1, *model
    run_process(*train, "-o", tmp_path / "whole.bin", check=True)
    train = *train, "-o", tmp_path / "v.bin", "--checkpoint", folder
    # With a save after every task, a kill nearly always lands inside one.
    kills = [(signal.SIGKILL, ["--resume", "--checkpoint-every", 1e-9])] * 3
    for turn, (number, options) in enumerate([(signal.SIGINT, []), (signal.SIGTERM, ["--resume"]), *kills]):
        with subprocess.Popen(
            command(*train, *options),
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            assert any(line.startswith(b"resuming" if turn > 1 else b"epoch") for line in process.stderr)
            time.sleep(0.013 * turn)
            process.send_signal(number)
            said = process.stderr.read()
        assert process.returncode in (128 + number, -number)
        assert (b"saved the checkpoint" in said) == (number != signal.SIGKILL)
    assert b"epoch 1/" not in run_process(*train, "--resume", check=True).stderr
    assert (tmp_path / "v.bin").read_bytes() == (tmp_path / "whole.bin").read_bytes()
    assert set(os.listdir(folder)) - {checkpoints.LOCK} == {checkpoints.STATE, checkpoints.DATA, checkpoints.FINISHED}


def test_a_run_that_was_saved_is_saved_at_its_end_too(corpus, folder, stop_after, capsys):
    def train(**options):
        return fastvec.Word2Vec(dim=8, epochs=2, threads=1, **options).fit(corpus)

    stop_after(1, train)
    first = train(checkpoint=folder, resume=True)
    capsys.readouterr()
    assert train(checkpoint=folder, resume=True).vectors.matrix.tobytes() == first.vectors.matrix.tobytes()
    assert "epoch 2/2" not in capsys.readouterr().err and not first.resume
