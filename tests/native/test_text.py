import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec._native.text import (
    DROP,
    LINE_END,
    MAX_TOKEN_BYTES,
    TokenTable,
    hash_fields,
    parse_integers,
    renumber,
    split_columns,
)
from fastvec._native.vector_text import format_rows, read_rows

PIECES = st.sampled_from([b" ", b"\n", b"\t", b"\r\n", b"a", b"abcdefgh", b"\x01", b"!", b"\xc2\xa0", b"\xff", b"\0"])
TEXTS = st.lists(PIECES | st.binary(max_size=12), max_size=60).map(b"".join)


def contents(table):
    return dict(zip(table.tokens(np.arange(len(table))), table.counts().tolist(), strict=True))


@given(TEXTS)
def test_splitting_matches_a_regular_expression(text):
    table = TokenTable()
    ids = table.split(np.frombuffer(text, np.uint8).copy(), b" \t", b"\r\n")  # no slack after the end, for ASan
    tokens = list(contents(table))
    expected = [b"\n" if piece[0] in b"\r\n" else piece for piece in re.findall(rb"[\r\n]|[^ \t\r\n]+", text)]
    assert [b"\n" if id == LINE_END else tokens[id] for id in ids] == expected
    assert contents(table) == Counter(token for token in expected if token != b"\n")


@given(st.lists(TEXTS, max_size=4))
def test_merging_adds_counts_and_maps_ids(texts):
    table, expected = TokenTable(), Counter()
    for text in texts:
        part = TokenTable()
        part.split(text, b" ", b"\n")
        assert table.tokens(table.merge(part).astype(np.int64)) == list(contents(part))
        expected.update(contents(part))
    assert contents(table) == expected


def test_a_table_grows_and_tells_apart_tokens_with_one_prefix():
    words = [f"long-common-prefix-{number}" for number in range(5000)]
    table = TokenTable()
    assert table.split(" ".join(words * 2).encode(), b" ", b"\n").tolist() == [*range(5000)] * 2
    assert table.split(f"{words[77]} long-common-prefix-".encode(), b" ", b"\n").tolist() == [77, 5000]


def test_the_longest_token_is_whole_and_a_longer_one_is_refused():
    table = TokenTable()
    table.split(b"x" * MAX_TOKEN_BYTES, b" ", b"\n")
    assert contents(table) == {b"x" * MAX_TOKEN_BYTES: 1}
    with pytest.raises(OverflowError):
        table.split(b"x" * (MAX_TOKEN_BYTES + 1), b" ", b"\n")


def test_renumbering_drops_words_and_empty_lines():
    ids = np.array([LINE_END, 0, 1, LINE_END, 1, LINE_END, 2, 1, 0], np.uint32)
    assert ids[: renumber(ids, np.array([7, DROP, 5], np.uint32))].tolist() == [LINE_END, 7, LINE_END, 5, 7]


def float_samples():
    random = np.random.default_rng(0)
    any_bits = random.integers(2**32, size=50_000, dtype=np.uint32).view(np.float32)
    edges = [0, -0.0, 1e-45, 1e-5, 0.1, 1, 1 / 128, 999999.94, 99999999, 1e9, 1e12, 3.4028235e38]
    return np.concatenate([any_bits[np.isfinite(any_bits)], random.normal(size=50_000), edges], dtype=np.float32)


def test_exact_text_reads_back_bit_for_bit():
    values = float_samples()
    [text] = format_rows(values[None], True)
    assert np.array(list(map(float, text.split())), np.float32).tobytes() == values.tobytes()
    assert format_rows(np.float32([[0.1, -2, 0.03125]]), True) == [b" 0.1 -2.0 0.03125"]


def test_six_decimals_equal_printf():
    values = float_samples()
    values = values[abs(values) < 1e11]
    assert format_rows(values[None], False)[0].split() == [b"%f" % value for value in values]


def test_fractions_are_as_short_as_numpy_writes_them():
    values = np.float32(np.random.default_rng(0).normal(0, 0.1, 20_000))
    values = np.concatenate([values, values.round(5), np.nextafter(np.float32([1, 0.1, 0.01, 1e-3, 1e-4]), 0)])
    values = values[abs(values) > 1e-5]
    found, shortest = format_rows(values[None], True)[0].split(), list(map(np.format_float_positional, values))
    assert np.float32(list(map(float, found))).tobytes() == values.tobytes()
    assert np.mean([len(own) == len(best) for own, best in zip(found, shortest, strict=True)]) > 0.99


@pytest.mark.parametrize("layout", ["%r", "%f", "%.5g", "%.9e", "%.17g", "%.0f"])
def test_numbers_are_read_as_python_reads_them(layout):
    random = np.random.default_rng(0)
    texts = [layout % value for value in (random.normal(size=5000) * 10.0 ** random.integers(-20, 9, 5000)).tolist()]
    numbers = np.empty((1, len(texts)), np.float32)
    assert read_rows(f"key {' '.join(texts)}\n".encode(), False, numbers)[0] == ["key"]
    assert numbers.tobytes() == np.float32(list(map(float, texts))).tobytes()


@given(st.text("0123456789.-+eE \t\rx", max_size=30))
def test_a_row_is_read_rightly_or_left_alone(text):
    numbers = np.empty((1, 1), np.float32)
    keys, used, _ = read_rows(f"k {text}\n".encode(), False, numbers)
    assert numbers[0, 0] == np.float32(float(text)) if keys else used == 0


@given(st.lists(st.lists(st.text('ab ",\t\0', max_size=3), min_size=1, max_size=3), min_size=1, max_size=3))
def test_plain_rows_are_split_into_columns(rows):
    lines = [",".join(row) for row in rows]
    fields = [line.split(",") for line in lines]
    is_plain = all(len(row) == 2 and all(re.fullmatch("[ab]([ab ]*[ab])?", each) for each in row) for row in fields)
    expected = ["\0".join(column).encode() for column in zip(*fields, strict=True)] if is_plain else None
    assert split_columns("".join(f"{line}\n" for line in lines).encode(), ord(","), 2) == expected
    assert split_columns(b"a b,1\nc,23\n", ord(","), 2) == [b"a b\0c", b"1\x0023"]


@given(st.lists(st.text("09x-", max_size=20) | st.integers(-(10**19), 10**19).map(str), min_size=1, max_size=4))
def test_fields_are_hashed_and_parsed(fields):
    text, table = "\0".join(fields).encode(), TokenTable()
    ids = table.split(text, b"\0", b"\n")
    hashes = table.hashes()[ids] if all(fields) else None
    for place, field in enumerate(fields if all(fields) else ()):
        if re.fullmatch("0|-?[1-9][0-9]*", field) and abs(int(field)) < 2**63:
            hashes[place] = int(field) % 2**64
    assert np.array_equal(hash_fields(text, len(fields)), hashes)
    are_integers = all(re.fullmatch("[0-9]{1,18}", field) for field in fields)
    assert np.array_equal(parse_integers(text, len(fields)), list(map(int, fields)) if are_integers else None)
