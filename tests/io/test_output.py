"""Only the named output is ever replaced, and drafts and checkpoints are private."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fastvec
from fastvec import InputError, Vectors, Word2Vec
from fastvec.io import read as reading
from fastvec.io.compression import COMPRESSORS, compression_of
from fastvec.io.decoding import Decoding
from fastvec.io.write import atomic_output, check_output
from fastvec.training import checkpoint
from tests.conftest import STORED, command

PHRASES = STORED / "phrases-v1.safetensors"
QUICK = "--dim", 4, "--epochs", 1, "--threads", 1, "-q"


def shell(script, folder):
    """In the script, `fastvec` is the command under test."""
    program = f'fastvec() {{ {" ".join(command())} "$@"; }}; {script}'
    return subprocess.run(["bash", "-c", program], cwd=folder, capture_output=True, text=True, timeout=120)


def modes_below(folder):
    return {path.stat().st_mode & 0o777 for path in folder.rglob("*") if path.is_file()}


def train(corpus, **options):
    return Word2Vec(dim=4, epochs=2, threads=1, **options).fit(corpus, progress=False)


@pytest.fixture
def vectors():
    return Vectors(["a", "b"], [[1, 2], [3, 4]])


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "old")]


def test_replacing_keeps_a_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch()
    target.chmod(0o640)
    link.symlink_to(target)
    with atomic_output(link) as file:
        file.write(b"new")
        assert modes_below(next(tmp_path.glob(".*"))) == {0o600}
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)


@pytest.mark.parametrize("name", ["v.txt", "v.safetensors"])
def test_a_new_file_follows_the_umask(vectors, tmp_path, name):
    former = os.umask(0o027)
    try:
        vectors.save(tmp_path / name)
    finally:
        os.umask(former)
    assert modes_below(tmp_path) == {0o640}


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file to any group")
def test_replacing_admits_no_other_group(vectors, tmp_path, monkeypatch):
    path = tmp_path / "v.txt"
    path.touch(0o640)
    os.chown(path, 12, 34)
    vectors.save(path)
    assert (path.stat().st_uid, path.stat().st_gid, modes_below(tmp_path)) == (12, 34, {0o640})
    monkeypatch.setattr(os, "chown", lambda *_: os.stat("/refused"))
    vectors.save(path)
    assert modes_below(tmp_path) == {0o600}


@pytest.mark.parametrize("format", ["glove-text", "safetensors"])
@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_a_descriptor_is_only_written_to(vectors, tmp_path, monkeypatch, name, format):
    monkeypatch.chdir(tmp_path)
    vectors.save("alone", format=format)
    with open("all", "wb", buffering=0) as file:
        os.symlink(f"/dev/fd/{file.fileno()}", "link")
        file.write(b"before\n")
        vectors.save(name.format(file.fileno()), format=format)
        file.write(b"after\n")
    assert Path("all").read_bytes() == b"before\n" + Path("alone").read_bytes() + b"after\n"


def test_standard_output_is_appended_to_and_never_cut(file, tmp_path):
    file("one\n", "good")
    file(b"two\n" * 200_000 + b"\xff", "bad")
    apply = f"fastvec phrases apply {PHRASES}"
    shell(f"echo old > out; {{ {apply} good -o /dev/stdout; {apply} bad; echo; echo end; }} >> out", tmp_path)
    lines = (tmp_path / "out").read_text().split()
    assert (lines[:3], lines[-1], set(lines[2:-1])) == (["old", "one", "two"], "end", {"two"})


@pytest.mark.parametrize(
    "script",
    [
        "fastvec train - -o corpus.txt < corpus.txt",
        "fastvec train /dev/fd/5 -o corpus.txt 5< corpus.txt",
        f"fastvec phrases apply {PHRASES} corpus.txt >> corpus.txt",
        f"fastvec phrases apply {PHRASES} -o /dev/stdout < corpus.txt >> corpus.txt",
        "fastvec vocab_count < corpus.txt >> corpus.txt",
    ],
)
def test_a_redirected_input_is_no_output(corpus, text, tmp_path, script):
    done = shell(script, tmp_path)
    assert (done.returncode, "also an input" in done.stderr, corpus.read_text() == text) == (1, True, True)


@pytest.mark.parametrize("given", ["data", "data/*", "file://data/c", "simplecache::file://data/c", "zip://*::data/c"])
def test_an_input_is_known_by_any_name(file, tmp_path, monkeypatch, given):
    monkeypatch.chdir(tmp_path)
    os.link(file("text", "data/c"), "same")
    with pytest.raises(InputError, match="also an input"):
        check_output("same", [given])


def test_closed_descriptors(corpus, tmp_path):
    assert (
        shell(f"fastvec train corpus.txt -o v.bin {' '.join(map(str, QUICK[:-1]))} >&- <&- 2>&-", tmp_path).returncode
        == 0
    )
    assert len(Vectors.load(tmp_path / "v.bin")) == 96
    done = shell("fastvec info v.bin >&-", tmp_path)
    assert (done.returncode, done.stderr.count("\n"), "fastvec: error" in done.stderr) == (1, 1, True)


def test_the_projector_replaces_only_its_own_keys(vectors, tmp_path):
    numbers, keys = tmp_path / "p.tsv", tmp_path / "p.metadata.tsv"
    keys.write_text("my\nnotes\n")
    for _ in range(2):
        with pytest.raises(InputError, match=r"p\.metadata\.tsv"):
            vectors.save(numbers)
        numbers.write_text("a\ttable\nof\tmine\n")
    assert keys.read_text() == "my\nnotes\n"
    keys.unlink()
    vectors.save(numbers)
    Vectors(["c"], [[1e-9, -2]]).save(numbers)
    vectors.save(numbers)
    assert keys.read_text() == "a\nb\n"
    os.utime(keys, (0, numbers.stat().st_mtime + 60))
    for path in (numbers, "/dev/stdout"):
        with pytest.raises(InputError):
            vectors.save(path, format="projector")


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_suffix_compresses(vectors, cli, corpus, suffix):
    vectors.save(f"v.txt{suffix}")
    assert compression_of(Path(f"v.txt{suffix}").read_bytes())
    assert Vectors.load(f"v.txt{suffix}").keys == vectors.keys
    assert cli("phrases", "train", corpus, "-o", f"m.safetensors{suffix}").failed_with("cannot be compressed")


@pytest.mark.parametrize("name", ["out.zip", "out.txt.lz4", "out.tar.gz", "s3://key:secret@bucket/out"])
def test_no_plain_text_under_a_name_that_says_otherwise(cli, corpus, name):
    outcome = cli("phrases", "apply", PHRASES, corpus, "-o", name)
    assert outcome.failed_with("out") and "secret" not in outcome.err and os.listdir() == ["corpus.txt"]


@pytest.mark.parametrize("name", [checkpoint.STATE, checkpoint.DATA, checkpoint.FINISHED])
@pytest.mark.parametrize("used", [False, True])
def test_a_checkpoint_leaves_the_users_files(corpus, folder, file, name, used):
    notes = file("mine", "checkpoint/.drafts/notes")
    if used:
        train(corpus, checkpoint=folder, checkpoint_every=1e-9)
    own = file("mine", f"checkpoint/{name}")
    with pytest.raises(InputError, match=name):
        train(corpus, checkpoint=folder)
    assert own.read_text() == notes.read_text() == "mine"


def test_a_checkpoint_is_private(corpus, folder, stop_after):
    folder.mkdir(0o755)
    stop_after(1, lambda **options: train(corpus, **options))
    assert modes_below(folder) == {0o600}
    (folder / checkpoint.DATA).chmod(0o644)
    train(corpus, checkpoint=folder, resume=True)
    assert modes_below(folder) == {0o600}


@pytest.mark.parametrize("place", ["data", "data/run"])
def test_a_checkpoint_in_the_corpus_is_not_text(cli, file, text, place):
    file(text, "data/c.txt")
    arguments = "train", "data", "--checkpoint", place, "--checkpoint-every", 1e-9, *QUICK
    assert cli(*arguments, "-o", "a.bin").status == cli(*arguments, "-o", "b.bin", "--resume").status == 0
    assert Path("a.bin").read_bytes() == Path("b.bin").read_bytes()


@pytest.mark.parametrize("change", ["cut", "rewritten", "grown"])
def test_a_file_that_changes_while_it_is_read(corpus, text, monkeypatch, change):
    monkeypatch.setattr(reading, "BLOCK_BYTES", 1 << 14)
    os.utime(corpus, (0, 0))
    blocks = reading.read_text(corpus)
    start = next(blocks)
    corpus.write_text({"cut": text[:30_000], "rewritten": text.upper(), "grown": text + "more"}[change])
    if change == "grown":
        assert start + "".join(blocks) == text + "more"
    else:
        with pytest.raises(InputError, match="shrank or changed"):
            list(blocks)


def test_a_part_past_the_end_is_an_error(corpus):
    with pytest.raises(InputError, match="shrank"):
        list(reading.read_part(corpus, range(10, 10**7), Decoding()))


def test_a_model_larger_than_the_memory_opens(tmp_path):
    """The limit on private memory stands in for a small machine."""
    Vectors(list(map(str, range(2048))), np.ones((2048, 1 << 15), np.float32)).save(tmp_path / "v.safetensors")
    done = shell("ulimit -d 200000; OPENBLAS_NUM_THREADS=1 fastvec convert v.safetensors --limit 2 -o v.bin", tmp_path)
    assert (done.stderr, len(Vectors.load(tmp_path / "v.bin"))) == ("", 2)
    (tmp_path / "v.safetensors").unlink()


def test_save_spares_the_text_that_fit_read(corpus, text):
    model = train(corpus)
    for save in (model.vectors.save, fastvec.Phrases().fit(corpus, progress=False).save):
        with pytest.raises(InputError, match="also an input"):
            save(corpus)
    assert corpus.read_text() == text


def test_a_checkpoint_is_local_and_no_output(cli, corpus):
    assert cli("train", corpus, "-o", "v.bin", "--checkpoint", "s3://me:secret@bucket").failed_with("local folder")
    assert cli("train", corpus, "-o", checkpoint.STATE, "--checkpoint", ".").failed_with("a file of the checkpoint")
    assert os.listdir() == ["corpus.txt"]


def test_the_projectors_keys_are_guarded_with_their_numbers(cli, vectors):
    Path("p.tsv").touch(0o600)
    vectors.save("p.tsv")
    assert modes_below(Path()) == {0o600}
    assert cli("convert", "p.tsv", "-o", "p.metadata.tsv", "--format", "glove-text").failed_with("also an input")
    assert Vectors.load("p.tsv", limit=1)["a"].tolist() == [1, 2]
    Path("p.metadata.tsv").write_text("word\na\nb\n")
    assert cli("convert", "p.tsv", "--limit", 1, "-o", "v.vec").failed_with("lists 3")


def test_ids_in_a_vocabulary_are_not_counts(cli, corpus, file):
    numbered = file("".join(f"t0w{number} {number}\n" for number in range(8)))
    assert cli("train", corpus, "-o", "v.bin", "--vocab", numbered).failed_with("numbers its words")
