import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastvec._native.classifier import NO_ROW, ClassifierKernel, Featurizer, split_labels
from fastvec._native.text import TokenTable
from fastvec._runtime.arrays import padded_width, padded_zeros
from fastvec.vectors.fasttext_model import LOSSES
from tests.native.conftest import random_rows
from tests.reference import classifier as reference
from tests.reference.gradients import central_differences

WORDS, RULE, LABELS = ["</s>", "a", "é€"], (2, 3, 7), 5
CHILDREN = np.uint32([4, 3, 2, 5, 1, 0, 6, 7])
LINE = b"a bb a\n"
SPAN = np.array([[0, len(LINE)]])


def new_featurizer(tfidf=False, words=WORDS, **tables):
    dictionary = TokenTable.of(word.encode() for word in [*words, "#label"])
    rule = dict(zip(("min_n", "max_n", "buckets"), RULE, strict=True))
    return Featurizer(dictionary, len(words), b"__", **rule, word_ngrams=3, tfidf=tfidf, split_marks=tfidf, **tables)


def dense(featurizer, line):
    features = featurizer.features(line.encode())
    return np.bincount(features["row"], features["weight"], featurizer.rows)


@given(st.lists(st.text("abé€", min_size=1, max_size=5)))
def test_fasttext_features(words):
    found = dense(new_featurizer(), "\t __x #label\r" + " ".join(words) + "\n")
    np.testing.assert_allclose(found, reference.mean_features(words, WORDS, RULE, 3), atol=1e-6)


@given(st.lists(st.text("abé字", min_size=1, max_size=5) | st.sampled_from("!,€😀。«"), min_size=1))
def test_tfidf_features_with_marks_split_off(words):
    idf, text = np.linspace(1, 3, RULE[2], dtype=np.float32), ""
    for word in words:
        text += " " * (word.isalpha() and text[-1:].isalpha()) + word
    found = dense(new_featurizer(True, [], idf=idf), text + "\n")
    np.testing.assert_allclose(found, reference.tfidf_features(words, idf, RULE, 3), atol=1e-5)


def test_remembered_words_give_the_same_features():
    words = ["a", "é€", "abcdefgh" * 2, "abcdefgh-abcdefgh", "abcdefgh+abcdefgh", "aaaaaaaaa", "aaaaaaaaaa", "#label"]
    line, featurizer = " ".join(words * 3).encode(), new_featurizer()
    counts = np.zeros(featurizer.rows, np.uint32)
    featurizer.count(line, np.array([[0, len(line)]] * 2), counts)
    assert (counts == 2 * np.bincount(featurizer.features(line)["row"], minlength=len(counts))).all()


def test_pruned_buckets_and_pretrained_vectors():
    rows, vectors = np.uint32([NO_ROW] * 7), np.float32([[9, 9], [1, 2], [0, 4]])
    assert dense(new_featurizer(bucket_rows=rows), "a x a\n").tolist() == pytest.approx([1 / 3, 2 / 3, 0])
    assert dense(new_featurizer(True, bucket_rows=rows, vectors=vectors), "a a a x a\n").tolist() == [2, 4]


def test_labels_are_split_from_words():
    assert split_labels(b"#a x\t#b y\n\n#c\nz #", b"#") == (b"x y\n\n\nz ", b"#a #b \n\n#c\n# ")


def new_model(isa, loss, dim, padding=True):
    featurizer = new_featurizer()
    inputs, outputs = random_rows(featurizer.rows, dim or LABELS, 1), random_rows(LABELS, dim, 2) if dim else None
    bias = np.zeros(padded_width(LABELS), np.float32)
    bias[:LABELS] = np.arange(LABELS) / 4 * (loss in ("softmax", "ova"))
    if not padding:
        inputs = np.frombuffer(b"x" + inputs[:, :dim].tobytes(), np.float32, offset=1).reshape(-1, dim)
    arrays = inputs, dim or LABELS, outputs, bias
    kernel = ClassifierKernel(isa, featurizer, *arrays, LABELS, LOSSES[loss], children=CHILDREN)
    copies = [None if each is None else each[:, : dim or LABELS].astype(float) for each in (inputs, outputs)]
    weights = dense(featurizer, LINE.decode())
    return (
        kernel,
        (inputs, outputs),
        copies,
        lambda: reference.probabilities(loss, weights, *copies, bias[:LABELS], CHILDREN),
    )


SHAPES = [("softmax", 0), ("ova", 0), ("softmax", 120), *((loss, 9) for loss in LOSSES)]


@pytest.mark.parametrize("hot", [0, 2])
@pytest.mark.parametrize(("loss", "dim"), SHAPES)
def test_a_step_follows_the_gradient(isa, loss, dim, hot):
    kernel, matrices, copies, probabilities = new_model(isa, loss, dim)
    right, noise = [1] if loss in ("hs", "ns") else [1, 4], np.uint32([[0, 3]] * LABELS)
    examples = LINE, SPAN, np.uint32(right), np.array([[0, len(right)]])
    found = kernel.train(
        *examples, 0.5, 1, noise=noise, negative=2, hot_inputs=hot, hot_outputs=hot and loss in ("softmax", "ova")
    )
    assert found == pytest.approx(reference.loss_of(loss, right, [3, 3], probabilities()), abs=2e-3)
    for matrix, before in zip(matrices, copies, strict=True):
        if matrix is not None:
            wanted = central_differences(lambda: reference.loss_of(loss, right, [3, 3], probabilities()), before)
            np.testing.assert_allclose((before - matrix[:, : before.shape[1]]) / 0.5, wanted, atol=1e-4)
            assert not matrix[:, before.shape[1] :].any()


def test_adagrad_has_one_sum_for_a_row(isa):
    kernel, (_, outputs), (_, before), probabilities = new_model(isa, "softmax", 9)
    sums = {"input_sums": np.ones(10, np.float32), "output_sums": np.ones(LABELS, np.float32)}
    kernel.train(LINE, SPAN, np.uint32([2]), np.array([[0, 1]]), 0.5, 1, **sums)
    gradient = central_differences(lambda: -np.log(probabilities()[2]), before)
    np.testing.assert_allclose(sums["output_sums"], 1 + (gradient**2).sum(axis=1), atol=1e-5)
    np.testing.assert_allclose(outputs[:, :9], before - 0.5 * gradient / sums["output_sums"][:, None] ** 0.5, atol=1e-5)


def test_dropout_keeps_the_mean_step(isa):
    featurizer, spans = new_featurizer(), SPAN.repeat(4000, 0)
    inputs, bias = padded_zeros(featurizer.rows, 2), np.zeros(16, np.float32)
    kernel = ClassifierKernel(isa, featurizer, inputs, 2, None, bias, 2, LOSSES["softmax"])
    kernel.train(LINE, spans, np.uint32([0]), spans.clip(max=1), 1e-6, 1, dropout=0.5)
    np.testing.assert_allclose(inputs[:, 0] / 2e-3, dense(featurizer, LINE.decode()), rtol=0.1)


@pytest.mark.parametrize(("loss", "dim"), SHAPES)
def test_the_best_labels(isa, loss, dim):
    kernel, _, _, probabilities = new_model(isa, loss, dim, padding=not dim)
    wanted, order = probabilities(), np.argsort(-probabilities())
    for topn in (1, 3, LABELS):
        best = kernel.predict(LINE, SPAN.repeat(40, 0), topn, 0)
        assert (best["row"] == order[:topn]).all() and np.allclose(best["weight"], wanted[order[:topn]], atol=2e-5)
    assert kernel.predict(LINE, SPAN, 3, wanted[order[1:3]].mean())["row"].tolist() == [[*order[:2], NO_ROW]]
