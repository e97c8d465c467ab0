import gzip
import json
import math
import pickle
import random
from itertools import product

import numpy as np
import pytest

import fastvec
from benchmarks.peers.kneser_ney import KneserNey
from fastvec import InputError, LanguageModel, OptionError, TrainingError
from fastvec.embeddings.lm.unknown import SpellingModel
from tests.conftest import STORED, saved_bytes, topic_purity

MODELS = ["nnlm", "rnnlm", "hlbl"]


def agreeing(count, seed):
    """The last word follows from the first, two before it. Each line has three choices of four: 64 in four steps."""
    draw = random.Random(seed)
    return "".join(f"a{(first := draw.randrange(4))} b{draw.randrange(16)} c{first}\n" for _ in range(count))


def fit(corpus, name, **options):
    return LanguageModel(**{"model": name, "dim": 16, "threads": 1} | options).fit(corpus, progress=False)


@pytest.fixture(scope="module", params=MODELS)
def model(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("lm") / "text"
    path.write_text(agreeing(6000, 0))
    return fit(path, request.param, lowercase=True)


def test_perplexity_nears_that_of_the_source(model, file):
    scores = model.evaluate(file(text := agreeing(200, 1)))
    assert scores == {"perplexity": pytest.approx(64**0.25, rel=0.05), "words": 600, "lines": 200, "unknown": 0}
    assert math.exp(-sum(model.predict(text)) / 800) == pytest.approx(scores["perplexity"])


@pytest.mark.parametrize("start", ["", "a1", "A1 b2", "novel words", "a0 " * 300])
def test_every_distribution_sums_to_one(model, start):
    found = dict(model.next_words(start, None))
    assert sum(found.values()) == pytest.approx(1) and found.keys() == {*model.vectors, "</s>", "<unk>"}


def test_a_sentence_scores_the_product_of_its_words(model):
    steps = zip(["", "a1", "a1 b2", "a1 b2 novel"], ["a1", "b2", "<unk>", "</s>"], strict=True)
    wanted = sum(math.log(dict(model.next_words(start, None))[word]) for start, word in steps)
    others = ["a2 b3 c2", "", "a0 " * 20_000]
    assert model.predict([*others, "A1\tb2 <unk>", ["a1", "B2", "<UNK>"]])[3:] == pytest.approx([wanted] * 2, abs=1e-3)
    assert model.next_words("a3 b0", 1)[0][0] == "c3" and model.predict([]) == []


def test_a_model_survives_saving_and_pickling(model, tmp_path):
    model.save(tmp_path / "m.safetensors")
    for copy in (fastvec.load(tmp_path / "m.safetensors"), pickle.loads(pickle.dumps(model))):
        assert copy.predict("a1 b2 c1\nnovel") == model.predict("a1 b2 c1\nnovel")
    assert fastvec.Vectors.load(tmp_path / "m.safetensors").keys == model.vectors.keys


@pytest.mark.parametrize("name", MODELS)
def test_the_unknown_word_is_trained(name, file):
    text = "".join(f"rare{number} x\nknown y\n" for number in range(2000))
    model = fit(file(text), name)
    assert model.next_words("novel", 1)[0][0] == "x" and dict(model.next_words())["<unk>"] == pytest.approx(
        0.5, abs=0.1
    )
    assert model.evaluate(file("novel x\n"))["unknown"] == 1


def test_a_literal_unk_is_the_unknown_word():
    model = fit([["a", "<unk>", "b"]] * 500, "hlbl")
    assert model.vectors.keys == ["a", "b"] and dict(model.next_words("a novel"))["b"] > 0.9


def prose(count, seed):
    """Words of up to four syllables, with Zipf's frequencies, so that many are rare and some are new."""
    syllables = ["".join(pair) for pair in product(["b", "d", "k", "m", "st", "pr"], ["a", "e", "o", "an", "ir"])]
    ranks = np.random.default_rng(seed).zipf(1.2, (count, 8)).tolist()
    return [["".join(random.Random(rank).choices(syllables, k=2 + rank % 3)) for rank in line] for line in ranks]


def misspelled(word, draw):
    place, letter = draw.randrange(len(word) - 1), draw.choice("abdeikmnoprstxz")
    start, first, second, end = word[:place], word[place], word[place + 1], word[place + 2 :]
    changed = start + draw.choice([second, letter + second, first + letter + second, second + first]) + end
    return misspelled(word, draw) if changed == word else changed


@pytest.mark.parametrize("name", MODELS)
def test_a_real_sentence_beats_its_misspelling(name):
    model, draw = LanguageModel(model=name, threads=1).fit(prose(2500, 0), progress=False), random.Random(0)
    real = prose(400, 1)
    wrong = [[*words[:3], misspelled(words[3], draw), *words[4:]] for words in real]
    wins = np.greater(model.predict(real), model.predict(wrong))
    unknown = [words[3] not in model.vectors for words in real]
    assert wins.mean() > 0.9 and sum(unknown) > 50 and wins[unknown].mean() > 0.85
    assert model.predict([["xqzt"] * 8])[0] < min(model.predict(real))


def test_hlbl_does_not_overfit_a_small_corpus():
    train, test = prose(2500, 0), prose(400, 1)
    perplexities = [fit(train, name, dim=100).evaluate(test)["perplexity"] for name in ("hlbl", "nnlm")]
    assert perplexities[0] < 1.2 * perplexities[1]


def test_unknown_words_share_the_probability_of_unk(file, tmp_path):
    fit([["a", "b"]] * 50 + [["a", "seldom"]] * 4 + [["a", "once"]], "nnlm").save(tmp_path / "m.safetensors")
    assert b"seldom" not in (tmp_path / "m.safetensors").read_bytes()
    model = fastvec.load(tmp_path / "m.safetensors")
    whole, *parts = model.predict(["a <unk>", "a seldom", "a once", "a ab", "a " + "z" * 5000, "a \udcff"])
    assert parts[0] > parts[1] > parts[2] > parts[3] > -math.inf and np.logaddexp.reduce(parts) < whole
    assert model.evaluate(file("a xqzt\n"))["perplexity"] == pytest.approx(math.exp(-whole / 3))


def test_spellings_sum_to_one():
    model = SpellingModel(["a", "ab", "ba", "b", "abb", "aa"] + ["a" * size for size in range(3, 6)])
    words = ["".join(letters) for size in range(15) for letters in product("ab", repeat=size)]
    assert 0.5 < np.exp(model.log_probabilities(words)).sum() < 1


@pytest.mark.parametrize("options", [(), ("--tokenize", "--lowercase"), ("--max-vocab", 10)])
def test_marked_text_gives_the_same_as_unmarked(cli, piped, file, tmp_path, options):
    lines = [*agreeing(300, 0).splitlines(), "", "a1 <unk> c1"]
    results = []
    for pattern in ("{}\n", "<s> {} </s>\n", "{}\t</s>\n"):
        text = file("".join(map(pattern.format, lines)))
        cli("lm", "train", text, "--dev", text, "--dim", 8, "--threads", 1, "-o", "m", *options)
        outputs = [piped("lm", "predict", "m", text, *flags).out for flags in ((), ("--json",), ("--next", 3))]
        assert {len(output.splitlines()) for output in outputs} == {len(lines)}
        results.append([(tmp_path / "m").read_bytes(), cli("lm", "evaluate", "m", text).out, *outputs])
    assert results[0] == results[1] == results[2]


def test_markers_stay_whole_and_may_bound_several_sentences(file):
    model = fit([["<S>", "a,", "<UNK>", "</S>", "<s>", "b", "</s>"]] * 50, "nnlm", tokenize=True, lowercase=True)
    assert sorted(model.vectors.keys) == [",", "a", "b"]
    scores = model.evaluate(file("<s> a, <unk> </s> <s> b </s>\n"))
    assert (scores["words"], scores["lines"], scores["unknown"]) == (4, 2, 1)
    both, blank = model.predict(["<S> a, <unk> </s> <s> b </s>", "<s> </s>"])
    assert both == pytest.approx(-6 * math.log(scores["perplexity"])) and [blank] == model.predict([""])


def test_the_best_epoch_on_dev_is_kept(capsys):
    lines = np.random.default_rng(0).integers(300, size=(400, 6))
    model = LanguageModel(model="hlbl", dim=32, epochs=12, threads=1).fit(lines[:350], lines[350:])
    logged = [float(line.split()[-1]) for line in capsys.readouterr().err.splitlines() if "dev perplexity" in line]
    assert (
        model.evaluate(lines[350:])["perplexity"] == pytest.approx(min(logged), abs=0.06) and min(logged) < logged[-1]
    )


def test_a_corpus_without_unknown_words_still_trains_their_row(file):
    model = fit(file("".join(f"w{number % 400} x\n" for number in range(2000))), "rnnlm")
    assert model.next_words("novel", 1)[0][0] == "x" and dict(model.next_words("", None))["<unk>"] > 0.01


@pytest.mark.parametrize("name", [*MODELS, "cw", "huang", "vlbl", "ivlbl"])
def test_the_command_trains_vectors_that_know_the_topics(cli, corpus, name, tmp_path):
    ranks = name in ("cw", "huang")
    own, floor = (["--sample", 0, "--threads", 1], 0.8) if ranks else (["--threads", 2], 0.9)
    options = "--model", name, "--epochs", 8, "--dim", 16, *own
    assert "epoch 8/8: loss" in cli("train", corpus, "-o", "m.safetensors", *options).err
    assert topic_purity(fastvec.load("m.safetensors").vectors) > floor
    assert cli("train", corpus, "-o", "v.bin", *options, "--epochs", 1, "--rate", 1e6).failed_with("diverged")
    assert not (tmp_path / "v.bin").exists()


@pytest.mark.parametrize(("name", "dim"), [("cw", 100), ("cw", 16), ("huang", 100), ("huang", 16)])
def test_a_ranking_model_learns_a_small_corpus_at_its_defaults(name, dim, sentences):
    """Chance is a purity of 0.12, and word frequencies alone give a loss of 0.9."""
    model = fastvec.RankingModel(model=name, dim=dim, threads=1).fit(sentences[:200], progress=False)
    assert model.history[-1] < 0.2 and topic_purity(model.vectors) > 0.65


def test_a_ranking_model_that_ignores_the_context_is_an_error(cli, corpus, sentences, tmp_path):
    unrelated = np.random.default_rng(0).zipf(1.5, (4000, 10)) % 20
    for lines, options in [(unrelated, {"epochs": 1}), (sentences, {"rate": 1e-4, "epochs": 1})]:
        with pytest.raises(TrainingError, match=r"nothing was learned.*more text or epochs"):
            fastvec.RankingModel(dim=8, threads=1, **options).fit(lines, progress=False)
    failed = cli("train", corpus, "-o", "v.bin", "--model", "huang", "--dim", 8, "--epochs", 1, "--rate", 1e-4)
    assert failed.failed_with("nothing was learned") and not (tmp_path / "v.bin").exists()


def test_a_ranking_model_learns_a_corpus_that_is_sorted_by_topic(sentences):
    """Shuffling the start of such a corpus would change nothing."""
    model = fastvec.RankingModel(dim=8, epochs=1, threads=1).fit(sorted(sentences * 4), progress=False)
    assert model.history[-1] < 0.5


@pytest.mark.parametrize("name", ["hlbl", "huang"])
def test_one_thread_repeats_exactly_from_any_kind_of_corpus(name, file, sentences, text, tmp_path):
    kind = LanguageModel if name in MODELS else fastvec.RankingModel
    corpora = sentences, file(gzip.compress(text.replace("\n", "\r\n\r\n").encode()))
    first, second = (
        saved_bytes(kind(model=name, dim=4, epochs=2, threads=1).fit(each, progress=False), tmp_path)
        for each in corpora
    )
    assert first == second


def test_integer_ids_are_words_too():
    model = fit(np.tile([7, -3, 9], (2000, 1)), "nnlm")
    assert model.next_words([7], 1)[0][0] == -3 and model.evaluate([[7, -3, 9]])["perplexity"] < 1.1


def test_vlbl_goes_on_from_a_file(corpus, tmp_path):
    fastvec.Word2Vec(model="vlbl", dim=16, epochs=1).fit(corpus, progress=False).save(tmp_path / "m.safetensors")
    model = fastvec.load(tmp_path / "m.safetensors").update([["t0w0", "new"]] * 50, sample=0, progress=False)
    assert model.new_words == ["new"] and model.vectors.dim == 16


def test_the_lm_commands(cli, piped, file):
    train, dev = file(agreeing(3000, 0), "train"), file("a1 b2 c1\n\na1 b2 c2\n", "dev")
    fastvec.Vectors(["a1", "a2"], np.eye(2, 16)).save("v.bin")
    assert "dev perplexity" in cli("lm", "train", train, "--dev", dev, "--dim", 16, "--vectors", "v.bin", "-o", "m").err
    good, blank, bad = map(float, piped("lm", "predict", "m", dev).out.split())
    assert good > max(blank, bad)
    assert piped("lm", "predict", "m", file("a2 b1\n"), "--next", 2).out.startswith("c2\t0.9")
    assert json.loads(cli("lm", "evaluate", "m", dev, "--json").out)["perplexity"] == pytest.approx(
        math.exp(-(good + bad) / 8), rel=1e-3
    )
    assert cli("lm", "evaluate", "m", file("")).failed_with("empty")
    assert cli("lm", "evaluate", "m", file("OTHER")).failed_with("no word that the model knows")


def test_mistakes_are_explained():
    for options in ({"model": "rnnlm", "window": 3}, {"model": "hlbl", "hidden": 3}, {"model": "cw"}, {"dim": 5000}):
        with pytest.raises(OptionError):
            LanguageModel(**options)
    with pytest.raises(OptionError, match="hs"):
        fastvec.Word2Vec(model="vlbl", hs=True)
    with pytest.raises(TrainingError, match="not trained"):
        LanguageModel().predict("a")
    with pytest.raises(TrainingError, match="nothing was trained"):
        fastvec.RankingModel().fit([["a"], ["b"]] * 9, progress=False)
    with pytest.raises(InputError, match="sentence 1"):
        fastvec.load(STORED / "lm-v2.safetensors").predict([3])


def test_the_trigram_baseline_sums_to_one():
    text = np.append(0, np.append(np.random.default_rng(0).zipf(1.5, 3000) % 30, 0)).astype(np.uint32)
    model = KneserNey(text, 31)
    for context in ([0], [0, 1], [0, 1, 2], [0, 30, 30]):
        assert sum(np.exp(model.word_logs(np.uint32([*context, word]))[-1]) for word in range(31)) == pytest.approx(1)


def test_a_stored_model_does_not_prefer_junk():
    real, junk, whole = fastvec.load(STORED / "lm-v2.safetensors").predict(["a3 b0 c3", "a3 xq c3", "a3 <unk> c3"])
    assert junk < min(real, whole - 10)


def test_stored_models_keep_opening():
    assert fastvec.load(STORED / "lm-v2.safetensors").next_words("a3 b0", 1)[0][0] == "c3"
    assert fastvec.load(STORED / "ranking-v2.safetensors").vectors.dim == 4
