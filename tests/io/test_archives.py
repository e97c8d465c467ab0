import gzip
import io
import os
import tarfile
import zipfile

import numpy as np
import pytest

from fastvec import InputError, Vectors
from fastvec.corpus.sources import ReadOptions
from tests.conftest import run_process
from tests.data.corpora import lines_of

MEMBERS = {"texts/b.txt": b"c d", "texts/a.txt.gz": gzip.compress(b"\xef\xbb\xbfa b\r\n"), "texts/.DS_Store": b"\0\xff"}


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members, mode="w"):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
        for name, content in sorted(members.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        zipped(MEMBERS | {"__MACOSX/texts/x": b"\0", "empty/": b""}),
        tarred(MEMBERS),
        tarred(MEMBERS, "w:gz"),
        tarred(MEMBERS, "w:xz"),
        tarred({"./a": b"a b"}) + tarred({"./b": b"c d"}),
    ],
    ids=["zip", "tar", "tgz", "txz", "joined"],
)
def test_an_archive_is_read_as_a_folder(file, tmp_path, content):
    assert lines_of(file(content)) == [["a", "b"], ["c", "d"]]
    assert os.listdir(tmp_path) == ["corpus"]


def test_a_table_in_an_archive_from_a_pipe(tmp_path, text):
    content = zipped({"rows.csv": "id,text\n" + "".join(f"1,{line}\n" for line in text.splitlines()[:200])})
    run_process(
        "train", "-", "-o", tmp_path / "v.bin", "--text-field", "text", "--epochs", 1, input=content, check=True
    )
    assert set(Vectors.load(tmp_path / "v.bin")) <= set(text.split())


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_vectors_in_an_archive(file, pack):
    assert Vectors.load(file(pack({"v.txt": b"a 1 2\n"}))).keys == ["a"]
    with pytest.raises(InputError, match=r"several files.*'w.txt'") as caught:
        Vectors.load(file(pack({"v.txt": b"a 1 2\n", "w.txt": b"b 1 2\n"})))
    assert Vectors.load(str(caught.value).split()[-1]).keys == ["a"]


WORDS = " ".join(map(str, np.random.default_rng(0).integers(1000, size=5000))).encode()
ZIP, TAR = zipped({"a": WORDS}), tarred({"a": WORDS[:512], "b": WORDS})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ZIP[:-30], "corpus is truncated or damaged"),
        (ZIP[:500] + b"\0\0" + ZIP[502:], "corpus/a is truncated or damaged"),
        (TAR[:1024], "corpus is truncated or damaged"),
        (TAR[:1100], "corpus is truncated or damaged"),
        (TAR[:3000], "corpus/b is truncated or damaged"),
        (TAR[:1030] + b"?" + TAR[1031:], "corpus is truncated or damaged"),
        (gzip.compress(TAR)[:-6], "truncated or damaged"),
        (zipped({"inner.zip": ZIP}), "corpus/inner.zip is an archive in an archive"),
        (zipped({}), "holds no files"),
        (zipped({"[Content_Types].xml": b"<a/>"}), "save it as CSV"),
        (zipped({"a.txt": b"fine\n\xe9"}), "corpus/a.txt, line 2"),
    ],
    ids=range(11),
)
def test_a_bad_archive_is_named(file, content, message):
    with pytest.raises(InputError, match=message):
        lines_of(file(content))


@pytest.mark.parametrize("content", [zipped({"a": b"a b c", "d": b"e"}), tarred({"a": b"a b c"})[:2048]], ids=range(2))
def test_no_damaged_byte_gives_another_exception(file, content):
    for place in range(0, min(len(content), 520), 2):
        damaged = content[:place] + bytes([content[place] ^ 0x85]) + content[place + 1 :]
        try:
            list(ReadOptions().open(file(damaged)).blocks)
        except InputError as error:
            assert "corpus" in str(error)


@pytest.mark.parametrize("errors", ["strict", "replace", "ignore", "surrogateescape"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("some words".encode("utf-16"), "--encoding utf-16$"),
        ("some words".encode("utf-32"), "--encoding utf-32$"),
        ("some words".encode("utf-16-le"), "--encoding utf-16-le$"),
        (b"%PDF-1.7\nwords", "PDF"),
        (np.random.default_rng(0).bytes(5000), "extract its text"),
    ],
    ids=range(5),
)
def test_what_is_not_text_is_refused_whatever_errors_says(file, content, message, errors):
    with pytest.raises(InputError, match=message):
        lines_of(file(content), errors=errors)


def test_replacing_is_advised_only_for_stray_bytes(cli, file):
    russian = "кошка спит на окне\n" * 50
    assert cli("train", file(russian.encode() + b"\xff"), "-o", "v.bin").failed_with("--errors replace")
    for options in ((), ("--errors", "replace")):
        outcome = cli("train", file(russian.encode("cp1251")), "-o", "v.bin", *options)
        assert outcome.failed_with("--encoding") and "--errors" not in outcome.err
    assert cli("word2vec", "-train", file(russian.encode("utf-16")), "-output", "v").failed_with(
        "save the file as UTF-8"
    )
