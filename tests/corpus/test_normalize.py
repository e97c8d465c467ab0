import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import InputError
from fastvec.io.compression import zstd
from fastvec.text.normalize import normalize_text, normalized_keys, normalized_words
from fastvec.vectors.pretrained import find_row
from tests.data.corpora import lines_of


@pytest.mark.parametrize(
    ("raw", "tokens"),
    [
        ('"Well," he said (twice).', '" Well , " he said ( twice ) .'),
        ("don't re-enter l\u2019été new_york", "don't re-enter l\u2019été new_york"),
        ("$1,000.50 at 12:30, in 1920.", "$ 1,000.50 at 12:30 , in 1920 ."),
        ("wait...what--_no_ 'way'", "wait ... what -- _ no _ ' way '"),
        ("«a\u00a0b»—c\u200bd", "« a b » — c d"),
        ("हिन्दी। cafe\u0301! 你好。", "हिन्दी । caf\u00e9 ! 你好 。"),
        ("धीरे-धीरे cafe\u0301-bar q\u0303's", "धीरे-धीरे caf\u00e9-bar q\u0303's"),
        (
            "col\u00b7lecció \u00b7a e\u2011mail \u05e6\u05d4\u05f4\u05dc",
            "col\u00b7lecció \u00b7 a e\u2011mail \u05e6\u05d4\u05f4\u05dc",
        ),
        ("\u0645\u06cc\u200c\u0631\u0648\u0645 അവന്\u200d-ആ", "\u0645\u06cc\u200c\u0631\u0648\u0645 അവന്\u200d-ആ"),
        ("hy\u00adphen \u200fa\u2060b \u00ad", "hyphen ab"),
        ("a=\u0338b", "a \u2260 b"),
        ("a👩🏽\u200d💻b🇫🇷🇩🇪❤\ufe0f-c", "a 👩🏽\u200d💻 b 🇫🇷 🇩🇪 ❤\ufe0f - c"),
        ("ok❤\ufe0fyes [a]^\\", "ok ❤\ufe0f yes [ a ] ^ \\"),
    ],
)
def test_punctuation_is_split_off(file, raw, tokens):
    assert lines_of(file(raw), tokenize=True) == lines_of([raw.split(" ")], tokenize=True) == [tokens.split()]


@given(st.text("aAΣİé1.,'- \n\u00a0\u0301\u00b7\u200d", max_size=60).filter(str.strip), st.booleans(), st.booleans())
def test_normalizing_distinct_tokens_equals_normalizing_the_text(text, lowercase, tokenize):
    expected, found = (
        [[token for token in line.split(" ") if token] for line in each.split("\n")]
        for each in (normalize_text(text, lowercase, tokenize), text)
    )
    assert lines_of(found, lowercase=lowercase, tokenize=tokenize) == [line for line in expected if line]


def test_a_word_has_one_key_however_it_was_typed(file):
    text = "Caf\u00e9-bar cafe\u0301-bar\n\u0130zmir I\u0307ZMI\u0307R izmir\n"
    wanted = [["caf\u00e9-bar"] * 2, ["izmir"] * 3]
    assert lines_of(file(text), lowercase=True, tokenize=True) == lines_of(file(text), lowercase=True) == wanted
    assert [normalized_words(line, True, True) for line in text.splitlines()] == wanted
    assert lines_of(file(text)) == [line.split() for line in text.splitlines()]


def test_keys_that_were_stored_uncomposed_are_still_found():
    keys = ["cafe\u0301", "i\u0307zmir", "e\u0301", "\u00e9", "a"]
    assert normalized_keys(keys, True, True) == ["caf\u00e9", "izmir", "e\u0301", "\u00e9", "a"]
    assert normalized_keys(keys, False, False) == keys
    vectors = fastvec.Vectors(keys, [[1]] * 5)
    assert [find_row(vectors, word) for word in ("Caf\u00e9", "\u0130zmir", "e\u0301", "\u00e9")] == [0, 1, 2, 3]


RECORDS = [{"id": 1, "text": "The café\nsat \U0001f600"}, {"text": ""}, {"meta": {"text": 3}, "text": "a\u2028b\tc"}]
JSON_LINES = "".join(json.dumps(record, ensure_ascii=number % 2 == 0) + "\n" for number, record in enumerate(RECORDS))


@pytest.mark.parametrize(
    "content",
    [
        JSON_LINES,
        "\ufeff\r\n" + JSON_LINES.replace("\n", "\r\n\r\n").rstrip(),
        gzip.compress(JSON_LINES.encode(), mtime=0),
        zstd.compress(JSON_LINES[:9].encode()) + zstd.compress(JSON_LINES[9:].encode()),
        b"\x50\x2a\x4d\x18\x04\0\0\0abcd" + zstd.compress(JSON_LINES.encode()),
    ],
    ids=["plain", "windows", "gz", "zstd", "pzstd"],
)
def test_json_lines(file, content):
    assert lines_of(file(content), text_field="text") == [["The", "café"], ["sat", "\U0001f600"], ["a\u2028b", "c"]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"text": "cut', "not JSON"),
        ("plain words", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('["text"]', "expected a JSON object"),
        ('{"body": "a", "id": 1}', "no field 'text', only 'body', 'id'"),
        ('{"text": 7}', "must be a string.*not '7'"),
        ('{"text": "a \\ud83d"}', "half of a character; pass --errors replace"),
    ],
    ids=range(7),
)
def test_bad_records_are_named(file, line, message):
    with pytest.raises(InputError, match=f"corpus, line 4: .*{message}"):
        lines_of(file(JSON_LINES + line), text_field="text")


def test_an_update_knows_the_keys_of_a_model_that_was_stored_uncomposed(sentences):
    lines = [[*line, "cafe\u0301"] for line in sentences]
    model = fastvec.Word2Vec(dim=4, epochs=1).fit(lines, progress=False)
    model.lowercase = True
    assert model.update(lines, progress=False).new_words == [] and "caf\xe9" in model.vectors


def test_a_cut_zstd_file_is_reported(file):
    with pytest.raises(InputError, match="truncated"):
        lines_of(file(zstd.compress(JSON_LINES.encode())[:-3]), text_field="text")


def test_json_lines_read_as_plain_text_are_refused(file):
    with pytest.raises(InputError, match="--text-field"):
        lines_of(file(JSON_LINES))


@pytest.mark.parametrize("model", ["skipgram", "glove", "ppmi"])
def test_the_reading_options_are_stored(cli, text, file, model):
    records = "".join(
        json.dumps({"body": f"“{line.upper()}”"}, ensure_ascii=False) + "\n" for line in text.splitlines()
    )
    options = "--lowercase", "--tokenize", "--text-field", "body", "--encoding", "cp1252", "--dim", 8
    assert cli("train", file(records.encode("cp1252")), "-o", "m.safetensors", "--model", model, *options).status == 0
    stored = fastvec.load("m.safetensors")
    assert (stored.lowercase, stored.tokenize, stored.text_field, stored.encoding) == (True, True, "body", "cp1252")
    assert set(stored.vectors) == {*text.split(), "“", "”"}


def test_real_prose(shared_data):
    model = fastvec.Word2Vec(lowercase=True, tokenize=True, epochs=20)
    vectors = model.fit(shared_data / "prose", progress=False).vectors
    assert not [word for word in vectors if word != word.lower() or (word[-1] in ",.;" and word[0].isalpha())]
    assert {"twelfth", "fifteenth", "eighteenth"} & {word for word, _ in vectors.most_similar("sixteenth")}
