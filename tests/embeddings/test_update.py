"""Going on from a model, from vectors, or from a given vocabulary."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec import GloVe, InputError, OptionError, TrainingError, Vectors, Word2Vec
from fastvec._native.word2vec import HuffmanTree
from fastvec.corpus.word_lists import given_words
from fastvec.embeddings.huffman import grown_tree, huffman_tree
from tests.conftest import STORED, topic_purity

SMALL = {"dim": 16, "threads": 1}
MODELS = {
    "negative": lambda **more: Word2Vec(**SMALL | {"epochs": 3, "sample": 0} | more),
    "hs": lambda **more: Word2Vec(**SMALL | {"epochs": 3, "sample": 0, "hs": True, "negative": 0} | more),
    "cbow": lambda **more: Word2Vec(**SMALL | {"epochs": 3, "sample": 0, "hs": True, "model": "cbow"} | more),
    "glove": lambda **more: GloVe(**SMALL | {"epochs": 30} | more),
}
every_model = pytest.mark.parametrize("new_model", MODELS.values(), ids=MODELS)


def without(topics, sentences):
    return [[word for word in sentence if int(word[1]) not in topics] for sentence in sentences]


@every_model
def test_new_words_are_added_and_learnt(new_model, mixed_sentences, tmp_path, capsys):
    first, second = without([6, 7], mixed_sentences), without([0], mixed_sentences)
    new_model().fit(first).save(tmp_path / "m.safetensors")
    model = fastvec.load(tmp_path / "m.safetensors")
    before = model.vectors
    assert model.update(second) is model
    assert "added 24 new words to the model's 72" in capsys.readouterr().err
    assert sorted(model.new_words) == sorted(set(model.vectors) - set(before))
    assert len(model.history) == 2 * model.epochs
    assert dict(zip(model.vectors, model.counts, strict=True)) == Counter(w for s in first + second for w in s)
    assert (np.diff(model.counts) <= 0).all()
    assert topic_purity(model.vectors) > 0.9
    assert model.vectors["t0w3"].tolist() == before["t0w3"].tolist()
    assert model.vectors["t1w3"].tolist() != before["t1w3"].tolist()


def paths(tree):
    """Each word's nodes and branches from the root down."""
    spans = zip(tree.starts[:-1].tolist(), tree.starts[1:].tolist(), tree.codes.tolist(), strict=True)
    return [
        [(int(tree.nodes[at]), code >> at - start & 1) for at in range(start, stop)][::-1]
        for start, stop, code in spans
    ]


@given(st.lists(st.integers(0, 50), min_size=2, max_size=20), st.integers(0, 12), st.randoms())
def test_a_grown_tree_keeps_every_old_path(old_counts, added, random):
    old = huffman_tree(np.sort(old_counts)[::-1].copy())
    counts = np.sort([random.randrange(100) for _ in range(len(old_counts) + added)])[::-1].copy()
    rows = np.array(random.sample(range(len(counts)), len(old_counts)))
    tree, numbers = grown_tree(old.links, rows, counts)
    now, then = paths(tree), [[(numbers[node], branch) for node, branch in path] for path in paths(old)]
    assert all(now[row][: len(path)] == path for row, path in zip(rows, then, strict=True))
    assert sum(len(now[row]) for row in rows) == sum(map(len, then)) + bool(added)
    assert sum(2.0 ** -len(path) for path in now) == 1
    assert len(set(map(tuple, now))) == len(counts)


def test_node_weights_follow_their_nodes(sentences, tmp_path):
    model = MODELS["hs"]().fit(without([7], sentences), progress=False)
    old_loss = model.history[-1]
    model.update([*sentences[:4000:8] * 3, *[["x", "y", "z"]] * 5], epochs=1, progress=False)
    model.save(tmp_path / "m.safetensors")
    model = fastvec.load(tmp_path / "m.safetensors")
    assert model.update(without([7], sentences), rate=1e-6, progress=False).history[-1] < 1.3 * old_loss


def test_a_version_1_model_goes_on_with_its_own_tree(sentences):
    model = fastvec.load(STORED / "word2vec-v1.safetensors")
    model.update(sentences, epochs=1, rate=1e-6, progress=False)
    assert model.history[-1] == pytest.approx(model.history[-2], rel=0.05)


@pytest.mark.parametrize("links", [[0, 0, 0], [0, 2, 0], [0, 1, 2, 0, 3], [0, 1], []])
def test_links_that_are_no_tree_never_reach_c(links):
    with pytest.raises(ValueError, match="tree"):
        HuffmanTree.of_links(np.array(links, np.uint32))


@every_model
@pytest.mark.parametrize("threads", [1, 4])
def test_frozen_words_stay_and_the_others_join_them(new_model, threads, mixed_sentences):
    whole = new_model().fit(mixed_sentences, progress=False).vectors
    known = [word for word in whole if word[3:] not in ("4", "5")]
    given = Vectors([*known, "stranger"], np.vstack([whole[known], np.ones(16)]))
    given.matrix[:, 0] = 0
    trained = (
        new_model(threads=threads, seed=2).fit(mixed_sentences, vectors=given, freeze=True, progress=False).vectors
    )
    np.testing.assert_array_equal(trained[known], given[known])
    assert "stranger" not in trained
    assert np.mean([trained.most_similar(f"t{topic}w4")[0][0][:2] == f"t{topic}" for topic in range(8)]) > 0.8


@pytest.mark.parametrize("combine", ["sum", "word", "context", "joined"])
def test_glove_gives_frozen_vectors_back_however_it_combines(combine, sentences):
    given = Vectors(["t0w0", "t0w1"], np.random.default_rng(0).normal(size=(2, 32 if combine == "joined" else 16)))
    model = MODELS["glove"](combine=combine, epochs=2).fit(sentences, vectors=given, freeze=["t0w0"], progress=False)
    assert model.vectors["t0w0"].tolist() == given["t0w0"].tolist()
    assert model.vectors["t0w1"].tolist() != given["t0w1"].tolist()
    assert model.update(sentences, progress=False).vectors["t0w0"].tolist() != given["t0w0"].tolist()


def test_glove_goes_on_from_a_matrix(mixed_sentences):
    model = MODELS["glove"]().fit(without([7], mixed_sentences), progress=False)
    model.update(fastvec.Cooccurrences.count(mixed_sentences, progress=False), progress=False)
    assert len(model.new_words) == 12
    assert topic_purity(model.vectors) > 0.9


def test_a_failed_update_leaves_the_model_as_it_was(sentences):
    model = MODELS["negative"]().fit(sentences, progress=False)
    described, matrix = repr(model), model.vectors.matrix.copy()
    for corpus, changes, error, message in [
        (sentences, {"rate": 50}, TrainingError, "diverged"),
        (sentences, {"epochs": 1, "dim": 8}, OptionError, "^dim cannot change from 16"),
        (sentences, {"hs": True}, OptionError, "^hs cannot change"),
        (sentences, {"size": 8}, OptionError, "^size is gensim.s name: use dim"),
        ([[1, 2]] * 9, {}, InputError, "trained on words, but this corpus holds integer ids"),
        ([["rare"]], {}, InputError, "holds no word"),
    ]:
        with pytest.raises(error, match=message):
            model.update(corpus, progress=False, **changes)
        assert (repr(model), model.vectors.matrix.tobytes()) == (described, matrix.tobytes())
    with pytest.raises(TrainingError, match="call fit"):
        Word2Vec().update(sentences)


def test_a_cap_never_drops_old_words(sentences):
    model = MODELS["negative"](max_vocab=20).fit(without([2, 3, 4, 5, 6, 7], sentences), progress=False)
    old = set(model.vectors)
    with pytest.warns(UserWarning, match="no room"):
        model.update(sentences, max_vocab=23, progress=False)
    assert (len(model.new_words), old <= set(model.vectors)) == (3, True)


@every_model
def test_a_fixed_vocabulary_is_kept_whole(new_model, sentences):
    words = ["t1w5", "t1w0", "once", *(f"absent{number}" for number in range(100))]
    with pytest.warns(UserWarning, match="not in the corpus, and so not trained: 'absent0'.* and 97 more"):
        model = new_model().fit([*sentences, ["once", "t1w0"]], vocab=words, progress=False)
    assert model.vectors.keys == ["t1w0", "t1w5", *words[2:]]
    assert model.counts[2:4].tolist() == [1, 0]


def test_ready_made_counts_equal_counting(sentences, tmp_path):
    counted = MODELS["cbow"](sample=0.01).fit(sentences, progress=False)
    counts = dict(zip(counted.vectors, counted.counts, strict=True)) | {"rare": 4}
    (tmp_path / "counts.tsv").write_text("\ufeff" + "".join(f"{word}\t{count}\r\n" for word, count in counts.items()))
    for vocab in (counts, tmp_path / "counts.tsv"):
        given = MODELS["cbow"](sample=0.01).fit(sentences, vocab=vocab, progress=False)
        assert given.vectors.matrix.tobytes() == counted.vectors.matrix.tobytes()
    assert MODELS["cbow"]().fit(sentences, vocab={"t0w0": 7, "t0w1": 2**40}).counts.tolist() == [2**40, 7]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"freeze": ["t0w0"]}, "freeze needs vectors"),
        ({"vectors": Vectors(["t0w0"], [[1, 2]])}, "dim gives vectors of 16, but the given ones have 2"),
        ({"vectors": Vectors(["x"], np.ones((1, 16)))}, "hold no word"),
        ({"vectors": Vectors(["t0w0"], np.ones((1, 16))), "freeze": ["t0w1"]}, "freeze names no word"),
        ({"vocab": ["x", "y"]}, "holds no word of the vocabulary"),
        ({"vocab": []}, "holds no word of the vocabulary"),
        ({"vocab": ["t0w0", ""]}, "is empty"),
        ({"vocab": [["t0w0"]]}, "not lists"),
        ({"vocab": 7}, "a file or a list"),
        ({"vocab": {"t0w0": -1}}, "count of 't0w0'"),
        ({"vocab": {"t0w0": 2**62, "t0w1": 2**62}}, "add up"),
        ({"vocab": {"t0w0": 1}}, "min-count"),
    ],
)
def test_bad_starts_are_explained(arguments, message, sentences):
    with pytest.raises(fastvec.FastvecError, match=message):
        MODELS["negative"]().fit(sentences, progress=False, **arguments)


@pytest.mark.parametrize("model", ["cbow", "glove"])
def test_the_command_goes_on(cli, corpus, text, tmp_path, model):
    (tmp_path / "new.txt").write_text(text.replace("t7", "T8"))
    (tmp_path / "frozen.txt").write_text("t0w0\nt0w1 missing\n")
    assert cli("train", corpus, "-o", "m.safetensors", "--model", model, "--dim", 9, "--lowercase").status == 0
    first, update = Vectors.load("m.safetensors"), ("train", "new.txt", "--continue", "m.safetensors")
    done = cli(*update, "-o", "m.safetensors", "--epochs", 2, "--freeze", "frozen.txt")
    second = fastvec.load("m.safetensors")
    assert "added 12 new words" in done.err
    assert "warning: not frozen" in done.err
    assert ("t8w0" in second.vectors, second.epochs) == (True, 2)
    assert [(second.vectors[word] == first[word]).all() for word in ("t0w1", "t0w2")] == [True, False]

    first.save("first.vec")
    started = "train", "new.txt", "-o", "v.bin", "--model", model, "--vectors", "first.vec"
    assert "84 words are frozen" in cli(*started, "--freeze-all").err
    assert Vectors.load("v.bin")["t0w5"].tolist() == first["t0w5"].tolist()
    assert cli(*started, "--dim", 10).failed_with("--dim")
    assert cli(*update, "-o", "v.bin", "--dim", 10).failed_with("--dim cannot change")
    assert cli(*update, "-o", "v.bin", "--model", "lsa").failed_with("--model is lsa")
    assert cli(*update, "-o", "v.bin", "--vocab", "frozen.txt").failed_with("--vocab cannot be combined")
    assert cli("train", corpus, "-o", "v.bin", "--vocab", "frozen.txt").failed_with("frozen.txt, line 2")
    assert cli("train", corpus, "-o", "v.bin", "--continue", STORED / "vectors-v1.safetensors").failed_with("--vectors")


def test_a_file_with_counts_freezes_only_its_words_and_a_mask_is_refused(file):
    assert given_words("freeze", file("7 20\n8 15\n")) == ["7", "8"]
    with pytest.raises(fastvec.OptionError, match="mask"):
        given_words("freeze", [True, False])


def test_records_and_bare_matrices_are_refused(corpus):
    with pytest.raises(fastvec.InputError, match="record"):
        fastvec.Word2Vec().fit([{"text": "a b"}], progress=False)
    with pytest.raises(fastvec.OptionError, match="ndarray"):
        fastvec.Word2Vec().fit(corpus, vectors=np.eye(3))


def test_a_corpus_named_by_its_url_is_not_overwritten(cli, corpus):
    assert cli("train", f"file://{corpus}", "-o", corpus).failed_with("also an input")
