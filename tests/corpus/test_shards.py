import gzip
import json
import zipfile
from collections import Counter

import fsspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fastvec import InputError
from fastvec.corpus import shards
from fastvec.corpus.shards import File, shard_blocks, share_out, sized_files
from fastvec.corpus.sources import ReadOptions
from fastvec.io import read as reading
from tests.data.corpora import LINES, TEXT, lines_of

TEXTS = st.lists(st.text("ab é\ufeff\n\n", max_size=60), min_size=1, max_size=3)
WEIGHTS = st.lists(st.integers(1, 4), min_size=1, max_size=6)
FORMS = {
    "plain": (str.encode, {}),
    "gzip": (lambda text: gzip.compress(text.encode()), {}),
    "utf-16": (lambda text: text.encode("utf-16"), {"encoding": "utf-16"}),
    "json": (
        lambda text: "\n".join(json.dumps({"t": line}) for line in text.split("\n")).encode(),
        {"text_field": "t"},
    ),
}


def read_shares(paths, weights, **options):
    shares = share_out(sized_files(map(str, paths)), weights)
    return [
        b"".join(block.text for shard in own for block in shard_blocks(shard, ReadOptions(**options).file_reader()))
        for own in shares
    ]


@pytest.mark.parametrize("form", FORMS)
@given(TEXTS, WEIGHTS, st.sampled_from([5, 1000]))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_every_line_is_read_once(file, monkeypatch, form, texts, weights, longest):
    monkeypatch.setattr(shards, "_RUN_BYTES", 7)
    monkeypatch.setattr(shards, "LONGEST_WHOLE_LINE", longest)
    monkeypatch.setattr(reading, "BLOCK_BYTES", 16)
    write, options = FORMS[form]
    paths = [file(write(text), f"{number}.txt") for number, text in enumerate(texts)]
    whole, shared = (b"".join(read_shares(paths, each, **options)) for each in ([1], weights))
    assert Counter(shared.split()) == Counter(whole.split())
    if longest == 1000:
        assert Counter(filter(None, shared.split(b"\n"))) == Counter(filter(None, whole.split(b"\n")))


@pytest.mark.parametrize("form", ["plain", "gzip"])
@pytest.mark.parametrize("line_end", ["\n", " "])
def test_shares_follow_the_readers_weights_even_in_one_line(file, monkeypatch, text, form, line_end):
    monkeypatch.setattr(shards, "LONGEST_WHOLE_LINE", 1000)
    monkeypatch.setattr(reading, "BLOCK_BYTES", 1 << 12)
    sizes = list(map(len, read_shares([file(FORMS[form][0](text.replace("\n", line_end) * 20))], [1, 3, 4])))
    assert [size / sum(sizes) for size in sizes] == pytest.approx([1 / 8, 3 / 8, 1 / 2], abs=0.02)


def test_an_error_in_a_later_shard_has_its_true_line(file):
    [_, [shard]] = share_out(sized_files([str(file(b"a b\n" * 999 + b"\xff"))]), [1, 1])
    with pytest.raises(InputError, match="corpus, line 1000"):
        list(shard_blocks(shard, ReadOptions().file_reader()))


def test_a_file_of_another_size_is_refused(file):
    with pytest.raises(InputError, match="3 bytes here, and 9 on another worker"):
        shards.require_readable(File(str(file("a b")), 9))


def test_urls_are_listed_and_read(tmp_path, file):
    first, rest = TEXT.split("\n", 1)
    contents = {
        "texts/1.txt": first.encode(),
        "texts/deep/2.gz": gzip.compress(rest.encode()),
        "texts/.hidden": b"\xff",
    }
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
            file(content, name)
            fsspec.filesystem("memory").pipe(f"/{name}", content)
    for url in (
        "memory://texts",
        "memory://texts/**",
        f"file://{tmp_path}/texts/*",
        f"zip://texts::{tmp_path}/all.zip",
    ):
        assert lines_of(url) == LINES
    assert b"".join(read_shares(["memory://texts/1.txt"], [1, 1])).split() == first.encode().split()
    with pytest.raises(FileNotFoundError):
        lines_of("memory://absent/*")
    with pytest.raises(InputError, match="novel://host/x cannot be read"):
        lines_of("novel://user:secret@host/x")
