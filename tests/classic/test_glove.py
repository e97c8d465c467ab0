import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fastvec
from tests.conftest import command, run_process, topic_purity
from tests.reference import counts as reference_counts
from tests.reference import glove as reference_glove

RECORD = np.dtype([("word", "<i4"), ("context", "<i4"), ("count", "<f8")])


def piped(data, *arguments):
    return run_process(*arguments, input=data, check=True).stdout


def records(*rows):
    return np.array(list(rows), RECORD).tobytes()


@pytest.fixture
def glove(cli):
    """Trains on three words, in the test's folder."""
    Path("vocab.txt").write_text("a 9\nb 5\nc 2\n")
    Path("cooccurrence.shuf.bin").write_bytes(records((1, 2, 30), (2, 3, 4), (3, 1, 0.5)))
    return lambda *arguments: cli("glove", *arguments, "-vector-size", 4, "-iter", 3, "-seed", 1, "-threads", 1)


def saved_parameters(name="vectors.bin"):
    return np.fromfile(name).reshape(6, 5)


def test_the_whole_pipeline(cli, mixed_sentences):
    text = "\n".join(map(" ".join, mixed_sentences))
    Path("vocab.txt").write_bytes(piped(text.encode(), "vocab_count", "-min-count", 5))
    counted = piped(text.encode(), "cooccur", "-window-size", 10)
    shuffled = piped(counted, "shuffle", "-seed", 1)
    assert shuffled != counted == np.sort(np.frombuffer(shuffled, RECORD)).tobytes()
    Path("cooccurrence.shuf.bin").write_bytes(shuffled)
    assert "iter: 025, cost: 0." in cli("glove", "-vector-size", 16, "-x-max", 10).err
    assert topic_purity(fastvec.Vectors.load("vectors.txt")) > 0.95
    assert sorted(os.listdir()) == ["cooccurrence.shuf.bin", "vectors.txt", "vocab.txt"]


def test_vocab_count_orders_ties_as_signed_bytes():
    text = b"\xef\xbb\xbfb a\r\n<unk> \xe9t\xe9 z\tz ab"
    assert piped(text, "vocab_count") == b"z 2\n\xe9t\xe9 1\n<unk> 1\na 1\nab 1\nb 1\n"
    assert piped(text, "vocab_count", "-max-vocab", 2) == b"z 2\n\xe9t\xe9 1\n"


@pytest.mark.parametrize(("symmetric", "weighted"), [(1, 1), (0, 0)])
def test_cooccur_follows_the_vocabulary_file(cli, symmetric, weighted):
    text, keys = "c a x b a\nb c c a b\n", ["b", "absent", "a", "c"]
    Path("v").write_text("".join(f"{key} 1\n" for key in keys))
    flags = "-vocab-file", "v", "-window-size", 3, "-symmetric", symmetric, "-distance-weighting", weighted
    found = np.frombuffer(piped(text.encode(), "cooccur", *flags), RECORD)
    lines = [line.split() for line in text.splitlines()]
    expected = reference_counts.cooccurrences(lines, keys, 3, "harmonic" if weighted else "flat", not symmetric).T
    assert found[["word", "context"]].tolist() == [tuple(place) for place in np.argwhere(expected) + 1]
    np.testing.assert_allclose(found["count"], expected[expected > 0])


@pytest.mark.parametrize("model", range(4))
def test_text_rows_follow_the_model_flag(glove, model):
    assert glove("-model", model, "-binary", 2, "-write-header", 1).status == 0
    words, contexts = np.split(saved_parameters(), 2)
    vectors = words[:, :4], contexts[:, :4]
    expected = [np.hstack([words, contexts]), vectors[0], sum(vectors), np.hstack(vectors)][model]
    loaded = fastvec.Vectors.load("vectors.txt")
    assert loaded.keys == ["a", "b", "c", "<unk>"]
    np.testing.assert_allclose(loaded.matrix, np.vstack([expected, expected.mean(axis=0)]), atol=1e-6)
    assert " \n" not in Path("vectors.txt").read_text()


def test_a_literal_unk_keeps_its_own_row(glove):
    Path("vocab.txt").write_text("a 9\n<unk> 5\nc 2\n")
    glove()
    assert fastvec.Vectors.load("vectors.txt").keys == ["a", "<unk>", "c"]


def test_training_follows_the_reference_and_resumes_from_checkpoints(glove):
    flags = "-binary", 1, "-x-max", 10, "-eta", 0.1
    outcome = glove(*flags, "-save-init-param", 1, "-save-gradsq", 1, "-checkpoint-every", 2)
    parameters, sums = saved_parameters("vectors.000.bin"), saved_parameters("gradsq.000.bin")
    for _ in range(3):
        cost = reference_glove.train(parameters, sums, [(0, 1, 30), (1, 2, 4), (2, 0, 0.5)], 10, 0.75, 0.1, 100)
    assert float(outcome.err.rpartition("cost:")[2].split()[0]) == pytest.approx(cost / 3, 1e-3)
    np.testing.assert_allclose(saved_parameters(), parameters, atol=1e-3)
    np.testing.assert_allclose(saved_parameters("gradsq.bin"), sums, 1e-3)

    start = "-init-param-file", "vectors.002.bin", "-init-gradsq-file", "gradsq.002.bin"
    glove(*flags, *start, "-load-init-param", 1, "-load-init-gradsq", 1, "-iter", 1, "-save-file", "resumed")
    assert np.array_equal(saved_parameters("resumed.bin"), saved_parameters())


def test_the_seed_picks_only_the_starting_parameters(cli):
    Path("vocab.txt").write_text("".join(f"w{number} 9\n" for number in range(40)))
    cells = [(word, context, word + context) for word in range(1, 41) for context in range(1, 41)]
    Path("cooccurrence.shuf.bin").write_bytes(records(*cells))

    def train(name, epochs, seed, *more):
        flags = "-save-file", name, "-gradsq-file", f"{name}-sums", "-iter", epochs, "-seed", seed
        assert cli("glove", *flags, *more, "-vector-size", 4, "-threads", 1, "-binary", 1).status == 0
        return Path(f"{name}.bin").read_bytes(), Path(f"{name}-sums.bin").read_bytes()

    whole = train("whole", 5, 1, "-save-init-param", 1, "-checkpoint-every", 2)
    assert train("again", 5, 1) == whole != train("again", 5, 2)
    assert train("loaded", 5, 2, "-load-init-param", 1, "-init-param-file", "whole.000.bin") == whole
    start = "-init-param-file", "whole.002.bin", "-init-gradsq-file", "whole-sums.002.bin"
    assert train("resumed", 3, 3, "-load-init-param", 1, "-load-init-gradsq", 1, *start) == whole


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin", "vectors.002.txt", "vectors.000.bin", "gradsq.bin"])
def test_only_an_earlier_runs_files_are_replaced(glove, name):
    flags = "-binary", 2, "-checkpoint-every", 2, "-save-init-param", 1, "-save-gradsq", 1, "-write-header", 1
    assert glove(*flags).status == glove(*flags).status == 0
    Path(name).write_text("my own notes 12\n")
    assert glove(*flags).failed_with(name, "not a file that glove writes")
    assert Path(name).read_text() == "my own notes 12\n"


def test_no_result_or_checkpoint_replaces_an_input(glove):
    glove("-binary", 1, "-checkpoint-every", 2, "-save-gradsq", 1)
    for name in ("vectors.bin", "vectors.002.bin"):
        start = "-load-init-param", 1, "-init-param-file", name
        assert glove("-binary", 1, "-checkpoint-every", 2, *start).failed_with(name, "also an input")
    assert glove("-checkpoint-every", 2, "-gradsq-file", "vectors.002").failed_with("two outputs")


@pytest.mark.parametrize(
    "arguments", [["vocab_count"], ["cooccur"], ["shuffle"], ["word2vec", "-train", "-"], ["distance", "in"]]
)
def test_standard_output_is_never_an_input(glove, arguments):
    Path("in").write_text("a b c a b c a b\n")
    with open("in") as source, open("in", "a") as target:
        done = subprocess.run(command(*arguments), stdin=source, stdout=target, stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, Path("in").read_text()) == (1, "a b c a b c a b\n")
    assert b"also an input" in done.stderr


def test_the_names_of_temporary_files_are_left_alone(glove):
    for name in ("overflow_0000.bin", "temp_shuffle_0000.bin"):
        Path(name).write_text("mine")
    piped(piped(b"a b c a", "cooccur"), "shuffle")
    assert Path("overflow_0000.bin").read_text() == Path("temp_shuffle_0000.bin").read_text() == "mine"


@pytest.mark.parametrize(
    ("content", "phrase"),
    [
        (b"", "is empty"),
        (records((1, 2, 1))[:-1], "ends inside record 1"),
        (records((1, 2, 1), (4, 1, 1)), "record 2: id 4 is outside the vocabulary"),
        (records((1, 0, 1)), "id 0 is outside"),
        (records((-3, 1, 1)), "id -3 is outside"),
        (records((1, 2, -1)), "negative or not finite"),
        (records((1, 2, np.nan)), "negative or not finite"),
        (records((1, 2, np.inf)), "negative or not finite"),
        (records((1, 2, 0)), "nothing to train on"),
    ],
)
def test_bad_records_give_one_error_and_no_output(glove, content, phrase):
    Path("cooccurrence.shuf.bin").write_bytes(content)
    assert glove().failed_with(phrase)
    assert sorted(os.listdir()) == ["cooccurrence.shuf.bin", "vocab.txt"]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["-eta", 1e20], "diverged"),
        (["-eta", 0], "-eta must be above 0"),
        (["-model", 4], "-model must be at most 3"),
        (["-save-file", "vocab"], "also an input"),
        (["-load-init-param", 1, "-init-param-file", "vocab.txt"], "240 bytes"),
    ],
)
def test_bad_flags_give_one_error_and_no_output(glove, arguments, phrase):
    assert glove(*arguments).failed_with(phrase)
    assert sorted(os.listdir()) == ["cooccurrence.shuf.bin", "vocab.txt"]


@pytest.mark.parametrize(
    ("tool", "data", "phrase"),
    [("vocab_count", b"\n", b"empty"), ("cooccur", b"a\nb\n", b"co-occur"), ("shuffle", b"x" * 17, b"truncated")],
)
def test_a_filter_with_bad_input_writes_nothing(glove, tool, data, phrase):
    done = run_process(tool, "-verbose", 0, input=data)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (1, b"", 1)
    assert phrase in done.stderr
