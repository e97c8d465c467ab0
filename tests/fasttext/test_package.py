"""The stand-in for fastText's Python package."""

import numpy as np
import pytest

import fastvec
from fastvec import fasttext
from tests.data.labelled import label_lines

NGRAMS = {"dim": 10, "wordNgrams": 2, "minn": 2, "maxn": 3, "bucket": 500, "lr": 1, "epoch": 20, "verbose": 0}


@pytest.mark.parametrize("loss", ["softmax", "ova", "hs", "ns"])
def test_a_classifier_is_trained_saved_and_quantized(file, tmp_path, loss):
    lines = file(label_lines(300, prefix="#"))
    trained = fasttext.train_supervised(lines, loss=loss, label="#", **NGRAMS)
    trained.save_model(tmp_path / "m.bin")
    model = fasttext.load_model(tmp_path / "m.bin")
    labels, shares = model.predict("#bird the plum", k=2)
    assert labels[0] == "#fruit" and np.allclose(shares, trained.predict("the plum", k=2)[1], atol=1e-2)
    assert model.test(lines) == (300, 1, 1) and model.test(lines, 3)[1] >= 1 / 3 and model.loss == loss
    assert fastvec.load(tmp_path / "m.bin").top_labels(["the plum"], 2) == [list(zip(labels, shares, strict=True))]
    model.quantize(lines, qout=True, cutoff=300, retrain=True, qnorm=True, dsub=3, verbose=0)
    model.save_model(tmp_path / "m.ftz")
    small = fastvec.load(tmp_path / "m.ftz")
    small.save(tmp_path / "m.safetensors")
    assert fasttext.load_model(tmp_path / "m.ftz").test(lines) == (300, 1, 1) and model.is_quantized()
    assert fastvec.load(tmp_path / "m.safetensors").top_labels(["saw"]) == small.top_labels(["saw"])


def test_the_methods_of_a_classifier(file):
    lines = file(label_lines(300) + "__label__rare plum\n")
    model = fasttext.train_supervised(lines, minCountLabel=2, **NGRAMS)
    assert model.get_labels(True)[1].tolist() == [100] * 3 and model.get_label_id("__label__rare") == -1
    assert model.get_line("__label__tool a saw") == (["a", "saw", "</s>"], ["__label__tool"])
    ngrams, rows = model.get_subwords("of")
    assert ngrams == ["of", "<o", "<of", "of", "of>", "f>"] and rows[1] == model.get_subword_id("<o")
    np.testing.assert_allclose(model["of"], model.get_input_matrix()[rows].mean(axis=0), atol=1e-6)
    scores = model.get_output_matrix() @ model.get_sentence_vector("a saw")
    assert model.predict(["a saw"], -1)[1][0] == pytest.approx(
        np.sort(np.exp(scores) / np.exp(scores).sum())[::-1], abs=1e-4
    )
    assert model.test_label(lines)["__label__tool"] == {"precision": 1, "recall": 1, "f1score": 1}
    meter = model.get_meter(file("__label__tool saw\n__label__tool plum\n__label__bird crow\n", "test"), k=1)
    assert (meter.recall_at_precision(0.3), meter.precision_at_recall(0.5, "__label__tool")) == (2 / 3, 1)
    model.set_matrices(model.get_input_matrix(), -model.get_output_matrix())
    assert model.test(lines)[1] == 0
    with pytest.raises(ValueError, match="one line"):
        model.predict("a\nb")


@pytest.mark.parametrize("options", [{}, {"model": "cbow", "loss": "hs"}, {"maxn": 0}], ids=str)
def test_word_vectors(corpus, tmp_path, options):
    trained = fasttext.train_unsupervised(corpus, dim=16, bucket=5000, t=0.01, verbose=0, **options)
    trained.save_model(tmp_path / "m.bin")
    for model in (trained, fasttext.load_model(tmp_path / "m.bin")):
        assert [word[:2] for _, word in model.get_nearest_neighbors("t3w1", 3)] == ["t3"] * 3
        assert model.get_analogies("t3w1", "t3w2", "t5w2", 1)[0][1][:2] == "t5"
        assert model["t3w77"].any() == ("maxn" not in options) and "t3w77" not in model
        assert np.linalg.norm(model.get_sentence_vector("t1w1 t1w1")) == pytest.approx(1)


def test_the_language_identifier(shared_data):
    model = fastvec.load(shared_data / "fasttext/lid.176.ftz.gz")
    assert model.predict(["das ist ein Haus", "это дом"]).tolist() == ["__label__de", "__label__ru"]
