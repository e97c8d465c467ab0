"""Words that a run cannot train, and words that reach min-count only over several runs."""

from collections import Counter

import numpy as np
import pytest

import fastvec
from fastvec._native.word2vec import HuffmanTree
from fastvec.corpus import encoded, rare_counts
from fastvec.corpus.rare_counts import RareCounts
from fastvec.corpus.scan import encode_corpus
from fastvec.corpus.sources import ReadOptions
from fastvec.embeddings.huffman import huffman_tree, pruned_tree
from fastvec.training.progress import Progress
from tests.conftest import topic_purity

MODELS = {
    "skipgram": lambda: fastvec.Word2Vec(dim=16, epochs=3, sample=0),
    "hs": lambda: fastvec.Word2Vec(dim=16, epochs=3, sample=0, model="cbow", hs=True, negative=0),
    "glove": lambda: fastvec.GloVe(dim=16),
}


@pytest.mark.parametrize("kind", MODELS)
def test_words_that_are_always_alone_are_reported_and_left_out(mixed_sentences, kind, tmp_path):
    lines = [*mixed_sentences, *[["often"]] * 900, *[["seldom"], ["t0w0"]] * 5]
    lines += [["beside_rare", f"rare{number}"] for number in range(5)]
    with pytest.warns(UserWarning, match="3 of 99 words never share a line with another.*'often'"):
        MODELS[kind]().fit(lines, progress=False).save(tmp_path / "model.safetensors")
    model = fastvec.load(tmp_path / "model.safetensors")
    assert len(model.vectors) == 96 and topic_purity(model.vectors) > 0.95
    assert model.update([*mixed_sentences, *[["often", "t0w0"]] * 5], progress=False).new_words == ["often"]
    topical = [word for word in model.vectors if word != "often"]
    assert topic_purity(fastvec.Vectors(topical, model.vectors[topical])) > 0.95


def test_a_listed_word_stays_with_a_warning(sentences):
    listed = ["t0w0", "t0w1", "alone"]
    with pytest.warns(UserWarning, match="never trained, so their vectors are random: 'alone'"):
        model = MODELS["skipgram"]().fit([*sentences, ["alone"]], vocab=listed, progress=False)
    assert model.vectors.keys == listed


@pytest.mark.parametrize("seed", range(20))
def test_a_pruned_tree_keeps_each_words_path_among_the_nodes_that_stay(seed):
    random = np.random.default_rng(seed)
    tree = huffman_tree(np.sort(random.integers(1, 100, 12))[::-1].copy())
    kept = random.permutation(12) < random.integers(2, 13)
    links, stays = pruned_tree(tree.links, kept)
    pruned = HuffmanTree.of_links(links)

    def path(tree, word, numbers):
        nodes = tree.nodes[tree.starts[word] : tree.starts[word + 1]]
        return [(numbers[node], int(tree.codes[word]) >> depth & 1) for depth, node in enumerate(nodes)]

    for new, old in enumerate(np.flatnonzero(kept)):
        expected = [step for step in path(tree, old, range(11)) if stays[step[0]]]
        assert path(pruned, new, np.flatnonzero(stays)) == expected


@pytest.mark.parametrize("piece", [1, 2, 3, 1000])
def test_line_statistics_do_not_depend_on_the_pieces(piece, monkeypatch):
    corpus = encode_corpus(ReadOptions().open([[5, 5, 5, 5], [6], [6, 5], [7]]), 1, 1, Progress(False), 1 << 20)
    monkeypatch.setattr(encoded, "PIECE_IDS", piece)
    assert (corpus.lines.lengths, corpus.lines.alone) == (Counter({4: 1, 2: 1, 1: 2}), {1, 2})


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("ids", [False, True])
def test_daily_counts_add_up_to_min_count(mixed_sentences, kind, ids, tmp_path):
    numbers = {}
    day = [*mixed_sentences, ["secret", "t0w0"], ["t0w1", "secret"]]
    day = [[numbers.setdefault(word, len(numbers)) if ids else word for word in line] for line in day]
    path = tmp_path / "model.safetensors"
    MODELS[kind]().fit(day, progress=False).save(path)
    assert b"secret" not in path.read_bytes()
    for expected in ([], [day[-1][1]], []):
        model = fastvec.load(path).update(day, epochs=1, progress=False)
        assert model.new_words == expected
        model.save(path)
    assert model.counts[model.vectors.index(day[-1][1])] == 8 and not len(model._fitted.vocabulary.rare.hashes)


def test_rare_words_that_are_no_longer_seen_make_room(monkeypatch):
    monkeypatch.setattr(rare_counts, "MOST_RARE_WORDS", 3)
    earlier = RareCounts.of(np.uint32([1, 2, 3, 4]), np.array([4, 1, 3, 2]))
    joined = RareCounts.of(np.uint32([9, 4]), np.array([1, 3])).joined(earlier, first=True)
    assert joined.get(np.uint32([1, 2, 3, 4, 9])).tolist() == [4, 0, 0, 3, 1]


@pytest.mark.parametrize("model_class", [fastvec.Word2Vec, fastvec.GloVe, fastvec.CountModel, fastvec.RankingModel])
def test_no_model_trains_on_padding(model_class):
    with pytest.raises(fastvec.InputError, match="padding"):
        model_class(dim=2).fit(np.tile([1, 2, 3, -1], (20, 1)), progress=False)


@pytest.mark.parametrize("kind", MODELS)
def test_a_day_with_nothing_to_train_still_counts(mixed_sentences, kind):
    model = MODELS[kind]().fit(mixed_sentences, progress=False)
    with pytest.warns(UserWarning, match="nothing was trained, but"):
        assert model.update([["new", "t0w0"]] * 3, progress=False).new_words == []
    assert model.update([["new", "t0w0"]] * 3, progress=False).new_words == ["new"]
