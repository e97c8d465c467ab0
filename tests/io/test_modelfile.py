import json
import shutil

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

import fastvec
from fastvec._loading import storable_classes
from fastvec.io.modelfile import read_model
from tests.conftest import STORED, topic_purity
from tests.data import reviews, treebank
from tests.data.pairs import SENTENCES, scored_pairs


def test_every_kind_has_a_stored_file_that_opens():
    kinds = set()
    for path in STORED.glob("*.safetensors"):
        with read_model(path) as file:
            kinds.add(file.kind)
        fastvec.load(path)
    assert kinds == set(storable_classes())


def test_version_3_files_keep_their_scores():
    facts = [("Apple", "is", "firm"), ("apple", "is", "firm")]
    assert fastvec.load(STORED / "kb-v3.safetensors").score(facts) == pytest.approx([2.1399, -1.9354], abs=1e-3)
    assert fastvec.load(STORED / "lm-v3.safetensors").predict(["a b", "a rare", "a xq"]) == pytest.approx(
        [-0.8279, -5.4266, -37.7486], abs=1e-3
    )


def test_a_version_1_word2vec_file_opens():
    model = fastvec.load(STORED / "word2vec-v1.safetensors")
    assert (model.model, model.hs, model.vectors.matrix.shape, len(model.history)) == ("cbow", True, (96, 8), 5)
    assert topic_purity(model.vectors) > 0.98


@pytest.mark.parametrize(("name", "kind"), [("glove", fastvec.GloVe), ("counts", fastvec.CountModel)])
def test_other_version_1_models_open(name, kind):
    model = fastvec.load(STORED / f"{name}-v1.safetensors")
    assert (type(model), model.window, model.vectors.matrix.shape) == (kind, 3, (96, 8))
    assert topic_purity(model.vectors) > 0.9


def test_a_version_2_model_with_ids_and_a_grown_tree_opens(sentences):
    model = fastvec.load(STORED / "word2vec-v2.safetensors")
    assert (sorted(model.vectors)[-1], model.fixed_window, model.negative_power) == (711, True, 0.5)
    assert np.mean([model.vectors.most_similar(id)[0][0] // 100 == id // 100 for id in model.vectors]) > 0.98
    model.update([[100 * int(word[1]) + int(word[3:]) for word in line] for line in sentences], rate=1e-6, epochs=1)
    assert model.history[-1] == pytest.approx(model.history[-2], rel=0.1)


@pytest.mark.parametrize(
    ("name", "last_loss"),
    [
        ("word2vec-checkpoint-v2", 1.54333),
        ("glove-checkpoint-v2", 0.25863),
        ("word2vec-checkpoint-v3", 1.69699),
        ("glove-checkpoint-v3", 0.23423),
    ],
)
def test_a_stored_checkpoint_ends_as_its_own_release_would_have_ended_it(name, last_loss, tmp_path):
    folder = shutil.copytree(STORED / name, tmp_path / "checkpoint")
    lines = [[f"w{line % 3}{(line * place) % 5}" for place in range(8)] for line in range(400)]
    model_class = fastvec.GloVe if name.startswith("glove") else fastvec.Word2Vec
    with safe_open(folder / "checkpoint.safetensors", "numpy") as file:
        position = json.loads(file.metadata()["fastvec"])["state"]["position"]
    history = model_class(dim=4, epochs=6, threads=1, checkpoint=folder, resume=True).fit(lines).history
    assert (len(history), history[: len(position["losses"])]) == (6, position["losses"])
    assert history[-1] == pytest.approx(last_loss, rel=1e-3)


def test_a_version_2_run_of_the_default_epochs_resumes_with_no_option(tmp_path):
    folder = shutil.copytree(STORED / "word2vec-default-checkpoint-v2", tmp_path / "checkpoint")
    lines = [[f"w{line % 3}{(line * place) % 5}" for place in range(8)] for line in range(400)]
    history = fastvec.Word2Vec(dim=4, threads=1, checkpoint=folder, resume=True).fit(lines).history
    assert (len(history), history[-1]) == (8, pytest.approx(1.55006, rel=1e-3))


def test_a_version_3_word2vec_file_keeps_its_mean_and_rare_counts(sentences):
    model = fastvec.load(STORED / "word2vec-v3.safetensors")
    model.update([*sentences, *[["rare", "t0w0"]] * 2], rate=1e-6, epochs=1)
    assert model.new_words == ["rare"] and model.history[-1] == pytest.approx(model.history[-2], rel=0.1)


def test_version_1_sentence_models_open(tmp_path):
    (tmp_path / "trees").write_text(reviews.trees(100, 2))
    (tmp_path / "conllu").write_text(treebank.conllu(50, 2))
    assert fastvec.load(STORED / "parser-v1.safetensors").evaluate(tmp_path / "conllu", raw=True)["las"] > 99
    assert fastvec.load(STORED / "sentiment-v1.safetensors").evaluate(tmp_path / "trees")["own_root_fine"] > 99
    assert fastvec.load(STORED / "relatedness-v1.safetensors").evaluate(scored_pairs(200, 2))["pearson"] > 0.95


@pytest.mark.parametrize("name", ["parser-v3", "parser-fine-tags-v3"])
def test_a_version_3_parser_gives_every_column(name):
    (sentence,) = fastvec.load(STORED / f"{name}.safetensors").predict("The cat sees the zebras.")
    assert sentence.rows[4] == ["5", "zebras", "zebra", "NOUN", "NO", "Case=Acc", "3", "obj", "_", "SpaceAfter=No"]


def test_version_1_vectors_and_their_companions_open():
    vectors = fastvec.load(STORED / "vectors-v1.safetensors")
    assert (vectors.keys, vectors.matrix.tolist()) == (["a", "b c", "\udcff"], [[1, 2], [3, 4], [5, 6]])
    assert list(fastvec.load(STORED / "phrases-v1.safetensors").transform([["new", "york"]])) == [["new_york"]]
    assert fastvec.load(STORED / "alignment-v1.safetensors").translate("s25")[0][0] == ("t25", pytest.approx(1, 1e-5))
    sif = fastvec.load(STORED / "sentence-vectors-v1.safetensors")
    again = fastvec.SentenceVectors(sif.vectors, weighting="sif").fit_transform(SENTENCES)
    np.testing.assert_allclose(sif.transform(SENTENCES), again, atol=1e-7)


def test_a_version_1_matrix_opens(sentences):
    stored = fastvec.load(STORED / "cooccurrences-v1.safetensors")
    counted = fastvec.Cooccurrences.count(sentences, window=3, progress=False)
    assert stored.keys == counted.keys
    np.testing.assert_allclose(stored.matrix.toarray(), counted.matrix.toarray())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda arrays, header: header.update(version=99), "version 99; upgrade"),
        (lambda arrays, header: header.update(kind="novel"), "unknown kind 'novel'"),
        (lambda arrays, header: header.pop("options"), "damaged"),
        (lambda arrays, header: header["options"].update(window=0), "damaged: window"),
        (lambda arrays, header: arrays.pop("nodes"), "damaged"),
        (lambda arrays, header: arrays.update(outputs=arrays["outputs"][1:]), "outputs has the wrong"),
        (lambda arrays, header: arrays.update(vectors=arrays["vectors"] * np.nan), "not finite"),
        (lambda arrays, header: arrays.update(counts=-arrays["counts"]), "count is negative"),
        (lambda arrays, header: header.update(version=2), "damaged"),
        (lambda arrays, header: (header.update(version=2), arrays.update(tree=np.zeros(191, "u4"))), "no tree"),
        (lambda arrays, header: arrays.update(key_ends=arrays["key_ends"] + 1), "keys do not match"),
    ],
)
def test_damage_is_reported(tmp_path, damage, message):
    source, path = STORED / "word2vec-v1.safetensors", tmp_path / "model.safetensors"
    with safe_open(source, "numpy") as file:
        arrays, header = load_file(source), json.loads(file.metadata()["fastvec"])
    damage(arrays, header)
    save_file(arrays, path, {"fastvec": json.dumps(header)})
    with pytest.raises(fastvec.InputError, match=message):
        fastvec.load(path)


def test_other_files_are_told_apart(tmp_path):
    path = tmp_path / "model.safetensors"
    path.write_bytes((STORED / "word2vec-v1.safetensors").read_bytes()[:-10])
    with pytest.raises(fastvec.InputError, match="truncated"):
        fastvec.load(path)
    path.write_text("1 2\nword 1 2\n")
    with pytest.raises(fastvec.InputError, match="not a fastvec model"):
        fastvec.load(path)
    save_file({"weight": np.zeros(3)}, path)
    with pytest.raises(fastvec.InputError, match="did not write it"):
        fastvec.load(path)
