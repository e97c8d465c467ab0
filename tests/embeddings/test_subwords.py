from collections import defaultdict

import numpy as np
import pytest

import fastvec
from fastvec import OptionError, Word2Vec
from fastvec.embeddings.word2vec.ngram_index import NgramIndex
from fastvec.vectors.subwords import NgramRule
from tests.conftest import saved_bytes, topic_purity
from tests.reference.subwords import ngram_buckets


def fit(corpus, *, arguments=None, **options):
    model = Word2Vec(**{"dim": 16, "threads": 1, "subwords": True} | options)
    return model.fit(corpus, progress=False, **arguments or {})


def test_the_index_groups_the_buckets_that_have_the_same_words():
    words, rule = ["walk", "walks", "talks", "banana", "x", "</s>", "aaaaa"], NgramRule(3, 4, 101)
    index, owners = NgramIndex.of(words, rule), defaultdict(list)
    for row, word in enumerate(words):
        for bucket in ngram_buckets(word, *rule) if word != "</s>" else ():
            owners[bucket].append(row)
    group_of = dict(zip(index.used.tolist(), index.groups.tolist(), strict=True))
    assert len({(group, tuple(owners[bucket])) for bucket, group in group_of.items()}) == len(set(group_of.values()))
    assert len(set(group_of.values())) == len(set(map(tuple, owners.values()))) < len(owners) == len(group_of)
    for row in range(len(words)):
        own = slice(*index.starts[row : row + 2].tolist())
        groups = [
            *index.linked[own].repeat(index.repeats[own].astype(int)),
            *[index.shared_groups + row] * index.alone[row],
        ]
        assert groups == sorted(group_of[bucket] for bucket, rows in owners.items() for each in rows if each == row)


@pytest.mark.parametrize("options", [{}, {"model": "cbow"}, {"hs": True, "negative": 0}, {"threads": 16}], ids=str)
def test_unknown_words_lie_with_their_topic(sentences, options, tmp_path):
    fit(sentences, **options).save(tmp_path / "m.safetensors")
    vectors = fastvec.load(tmp_path / "m.safetensors").vectors
    assert topic_purity(vectors) > 0.95
    assert all(vectors.most_similar(f"t{topic}w77")[0][0][:2] == f"t{topic}" for topic in range(8))


def test_a_rare_word_learns_from_its_relatives(sentences):
    """Its own contexts say nothing of its topic."""
    stems = "river", "cloud", "stone", "bread", "knife", "horse", "wheat", "glass"
    lines = [[f"{stems[int(word[1])]}{word[3:]}" for word in line] for line in sentences]
    lines += [[f"{stem}s", "some", "thing"] for stem in stems] * 5

    def right(vectors):
        return sum(max(stems, key=lambda each: vectors.similarity(f"{stem}s", f"{each}1")) == stem for stem in stems)

    assert right(fit(lines).vectors) == 8 > 5 > right(fit(lines, subwords=False).vectors)


def test_a_resumed_run_is_the_same(sentences, stop_after, folder, tmp_path):
    whole = saved_bytes(fit(sentences, epochs=2), tmp_path)
    stop_after(50, lambda **options: fit(sentences, epochs=2, **options))
    with pytest.raises(OptionError, match="subwords has changed"):
        fit(sentences, epochs=2, checkpoint=folder, resume=True, subwords=False)
    assert saved_bytes(fit(sentences, epochs=2, checkpoint=folder, resume=True), tmp_path) == whole
    assert saved_bytes(fit(sentences, epochs=2, arguments={"callback": lambda model: model.vectors}), tmp_path) == whole


@pytest.mark.parametrize("had_subwords", [True, False])
def test_an_update_with_frozen_words(sentences, had_subwords):
    model = fit(sentences, subwords=had_subwords)
    before = model.vectors
    more = [[*line, f"new{line[0][1]}word"] for line in sentences[:1000]]
    after = model.update(more, freeze=True, subwords=True, progress=False).vectors
    assert (after[before.keys] == before.matrix).all() and len(model.new_words) == 8
    assert [after.most_similar(word)[0][0] for word in ("new3words", "new5wor")] == ["new3word", "new5word"]


def test_updates_do_not_smooth_again_and_again(sentences, tmp_path):
    fit(sentences, epochs=2).save(tmp_path / "m.safetensors")
    model, plain = fastvec.load(tmp_path / "m.safetensors"), fit(sentences, epochs=2, subwords=False)
    for each in (model, plain):
        each.update(sentences[:500], progress=False)
    assert (model.to_state().arrays["unsmoothed"] == plain.vectors.matrix).all()


def test_pretrained_vectors_are_not_smoothed(sentences):
    given = fit(sentences, subwords=False).vectors
    vectors = fit(sentences, arguments={"vectors": given, "freeze": given.keys[:20]}).vectors
    assert (vectors[given.keys[:20]] == given.matrix[:20]).all() and vectors.most_similar("t3w77")[0][0][:2] == "t3"


def test_odd_vocabularies():
    assert not fit([["a", "b"]] * 50, sample=0, min_n=5).vectors["cd"].any()
    assert fit([["x" * 2**20, "br\udce9ken"]] * 5, sample=0, epochs=30).vectors["br\udce9kens"].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subwords": False, "max_n": 5}, "max_n needs subwords"),
        ({"min_n": 7}, "min_n must be at most"),
        ({"model": "vlbl"}, "does not apply to the model"),
        ({}, "integer ids"),
    ],
)
def test_what_does_not_go_with_subwords(options, message):
    with pytest.raises(OptionError, match=message):
        fit(np.arange(100).reshape(10, 10) % 5, **options)
