"""Files by URL, from a real server on loopback."""

import zipfile
from pathlib import Path

import pytest

import fastvec
from fastvec.io import urls
from fastvec.io.paths import list_files
from fastvec.io.read import read_text
from fastvec.redaction import redact, redact_url

aiohttp = pytest.importorskip("aiohttp")

QUICK = "--dim", 4, "--epochs", 1, "--threads", 1


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://host/c.txt?signature=SECRET&x=1", "https://host/c.txt"),
        ("https://host:8080/c.txt?SECRET", "https://host:8080/c.txt"),
        ("https://host/c.txt#token=SECRET", "https://host/c.txt"),
        ("https://SECRET@host/c.txt", "https://host/c.txt"),
        ("sftp://me:SEC@RET@host:22/c.txt", "sftp://host:22/c.txt"),
        ("s3://key:SEC/R?ET@bucket/c.txt", "s3://bucket/c.txt"),
        ("az://box/c.txt?sv=1&sig=SECRET", "az://box/c.txt"),
        ("zip://a.txt::https://me:SECRET@host/z.zip?SECRET", "zip://a.txt::https://host/z.zip"),
        ("http://[::1]:80/@me/c.txt", "http://[::1]:80/@me/c.txt"),
        ("s3://bucket/part-?.txt", "s3://bucket/part-?.txt"),
        ("me@home/what?a=b", "me@home/what?a=b"),
    ],
)
def test_secrets_are_left_out(url, shown):
    assert redact_url(url) == shown
    assert redact(f"cannot read '{url}': no") == f"cannot read '{shown}': no"


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("403", "403 Forbidden"),
        ("503", "503 Service Unavailable"),
        ("moved", "403 Forbidden"),
        ("absent", "No such file"),
        ("", "web page"),
        ("cut", "cannot be read"),
    ],
)
def test_a_failure_names_its_cause_and_no_secret(cli, host, path, cause):
    url = f"http://me:SEC@RET@{host}/{path}?signature=SECRET"
    for arguments in (["train", url, "-o", "v.bin"], ["info", url], ["word2vec", "-train", url, "-output", "v.bin"]):
        outcome = cli(*arguments)
        assert outcome.failed_with(f"http://{host}/{path}", cause)
        assert "RET" not in outcome.out + outcome.err


def test_a_cache_hides_no_cause(cli, host):
    assert cli("info", f"simplecache::http://{host}/403").failed_with("403 Forbidden")


def test_an_archive_on_a_plain_server_needs_a_cache(cli, host, tmp_path):
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        archive.writestr("v.txt", "a 1 2\n" * 1000)
    assert cli("info", f"zip://v.txt::http://{host}/z.zip").failed_with("put filecache:: before its URL")


def test_text_vectors_load_quietly(host, file, caplog):
    file("a 1 2\n", "v.txt")
    assert fastvec.Vectors.load(f"http://{host}/v.txt").keys == ["a"] and not caplog.records


def test_a_checkpoint_holds_no_secret(cli, host, corpus):
    train = "train", "-o", "m.safetensors", "--checkpoint", "run", "--checkpoint-every", 1e-9, *QUICK
    for options, secret in (([], "SECRET"), (["--resume"], "SECRET2")):
        outcome = cli(*train, *options, *(f"http://{secret}@{host}/corpus.txt?key={secret}{k}" for k in range(2)))
        assert outcome.status == 0 and "SECRET" not in outcome.err
        assert not any(b"SECRET" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


def test_only_a_stalled_transfer_fails(host, monkeypatch):
    monkeypatch.setattr(aiohttp.client, "DEFAULT_TIMEOUT", aiohttp.ClientTimeout(total=0.1))
    assert "".join(read_text(f"http://{host}/slow")) == "word " * 10
    monkeypatch.setattr(urls, "STALL_SECONDS", 0.3)
    with pytest.raises(fastvec.InputError, match="stalled, and timed out"):
        list(read_text(f"http://{host}/stalled"))


def test_a_model_opens_by_url(cli, host, corpus):
    cli("train", corpus, "-o", "m.safetensors", *QUICK)
    local = fastvec.Vectors.load("m.safetensors").matrix.tolist()
    for url in (f"http://{host}/m.safetensors", f"simplecache::http://{host}/m.safetensors", "file://m.safetensors"):
        assert fastvec.load(url).vectors.matrix.tolist() == fastvec.Vectors.load(url).matrix.tolist() == local
        assert "kind: word2vec" in cli("info", url).out


def test_a_file_url_is_a_local_path(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = file("text", "my texts/a")
    assert list_files(["file://my texts"]) == ["my texts/a"]
    assert list_files([path.as_uri(), f"file://localhost{path}"]) == [str(path)] * 2


@pytest.mark.parametrize("inside", ["", "*", "**"])
def test_hidden_files_of_an_archive_are_left_out(tmp_path, inside):
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        for name in ("a", "sub/b", ".DS_Store", "__MACOSX/._a", ".git/config"):
            archive.writestr(name, name)
    assert ["".join(read_text(url)) for url in list_files([f"zip://{inside}::{tmp_path}/z.zip"])] == ["a", "sub/b"]
