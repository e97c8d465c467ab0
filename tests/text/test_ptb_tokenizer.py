"""Raw text is tokenized as a model's training data was."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec.tasks.ner import sentences
from fastvec.text.ptb_tokenizer import PTBTokenizer
from tests.conftest import STORED

CHARACTERS = "李 明 住 在 北 京 。 上 海"
CHINESE = "。 在 住 北京 李明 上海 大学 北京大学 生 学生 研究 研究生 生命"
FRENCH = ". l' la d' Il a -t-il -ce est visite aujourd'hui porte-avions"
ENGLISH = ". the 's n't do , o' O'Neill O'Hara o'clock"


@pytest.mark.parametrize(
    ("lexicon", "text", "words"),
    [
        (CHARACTERS, "王芳住在NY 3.5年……", "王 芳 住 在 N Y 3 . 5 年 … …"),
        (f"{CHARACTERS} NBA CEO 10 3.5", "王芳@USA住2.75年。", "王 芳 @ USA 住 2.75 年 。"),
        ("서 울 에 산 다 .", "부산에 산다.", "부 산 에 산 다 ."),
        ("서울에 산다 나는 너는 간다 .", "부산에 산다.", "부산에 산다 ."),
        (CHINESE, "王芳住在北京大学研究生命。", "王芳 住 在 北京大学 研究 生命 。"),
        (CHINESE, "李明在IBM住2.5年", "李明 在 IBM 住 2.5 年"),
        ("の に は を が で 東京 大学 行く", "東京大学に行く", "東京 大学 に 行く"),
        ("ฉัน อยู่ ที่ กรุงเทพ", "ฉันอยู่ที่กรุงเทพ", "ฉัน อยู่ ที่ กรุงเทพ"),
        (FRENCH, "L\u2019Italie, a-t-il d'abord aujourd'hui", "L' Italie , a -t-il d' abord aujourd'hui"),
        (FRENCH, "qu'est-ce jusqu'Oslo l'«Est» Saint-Malo", "qu' est -ce jusqu' Oslo l' « Est » Saint-Malo"),
        ("l\u2019 la .", "l'Italie", "l\u2019 Italie"),
        (". 'da 'ya 'nin Ankara", "İzmir'den Ankara'ya", "İzmir 'den Ankara 'ya"),
        (". Ankara'da Ankara'ya", "İzmir'da", "İzmir'da"),
        (ENGLISH, "O'Brien's Xi'an don't", "O'Brien 's Xi'an do n't"),
        (". don't Bob's", "Ann's won't we'll", "Ann's won't we'll"),
        (". ' - # s t", "Ann's #Rome-Oslo don't", "Ann ' s # Rome - Oslo don ' t"),
        (". col·legi", "il·lustre.", "il·lustre ."),
        ("the Rome. Oslo, Bonn. it. so, no!", "Lima, Peru.", "Lima, Peru."),
        (". او", "می\u200cرود. ❤\ufe0fRome", "می\u200cرود . ❤\ufe0f Rome"),
    ],
)
def test_the_lexicon_shows_how_to_tokenize(lexicon, text, words):
    assert [word.spelling for word in PTBTokenizer(lexicon.split()).cut(text)] == words.split()


@given(
    st.text(st.sampled_from("李明京ิกla1 .-'\u2019…—@\u0301\xa0\u2028"), max_size=30),
    st.sampled_from([CHARACTERS, CHINESE, FRENCH, ENGLISH, ". ' -", ""]),
)
def test_each_character_goes_to_one_word(text, lexicon):
    found = "".join(text[word.start : word.stop] for word in PTBTokenizer(lexicon.split()).cut(text))
    assert "".join(found.split()) == "".join(text.split())


def fit_ner(file, frames, people, places, cut):
    def rows(part, names):
        words = cut(names.get(part, part))
        tags = [f"B-{part}"] + [f"I-{part}"] * len(words) if part in names else ["O"] * len(words)
        return "".join(f"{word} {tag}\n" for word, tag in zip(words, tags, strict=False))

    passages = (
        "".join(rows(part, {"PER": person, "LOC": place}) for part in frame.split())
        for frame in frames
        for person in people
        for place in places
    )
    fastvec.NER(threads=1).fit(file("\n".join(passages), "train"), progress=False).save("m")
    return fastvec.load("m")


def entities(outcome):
    lines = list(map(json.loads, outcome.out.splitlines()))
    assert all(line["text"][e["start"] : e["end"]] == e["text"] for line in lines for e in line["entities"])
    return [[entity["text"] for entity in line["entities"]] for line in lines]


@pytest.mark.parametrize("cut", [list, str.split], ids=["characters", "words"])
def test_entities_are_found_in_text_without_spaces(piped, file, cut):
    fit_ner(file, ["PER 住 在 LOC 。"], ["李明", "王芳", "张伟"], ["北京", "上海", "广州"], cut)
    raw = file("李明住在北京。\n王芳住在上海。张伟住在广州。\n")
    assert entities(piped("ner", "predict", "m", raw)) == [["李明", "北京"], ["王芳", "上海", "张伟", "广州"]]
    wrapped = piped("ner", "predict", "m", file("李明住在北\n京。王芳\n住在上海。"), "--format", "text")
    assert entities(wrapped) == [["李明", "北京"], ["王芳", "上海"]]


def test_an_elided_article_is_not_part_of_an_entity(cli, file):
    model = fit_ner(file, ["PER visite l' LOC ."], ["Luc", "Anne"], ["Italie", "Espagne", "Inde"], str.split)
    assert [entity.text for entity in model.predict("Luc visite l\u2019Italie.")] == ["Luc", "Italie"]


def test_text_is_running_text(piped, file):
    model, wrapped = STORED / "ner-v2.safetensors", file("Bob\nJr flew to\r\nBaris. Mike\n \nJr flew to Dondon.\n")
    found = piped("ner", "predict", model, wrapped, "--format", "text")
    texts = [json.loads(line)["text"] for line in found.out.splitlines()]
    assert texts == ["Bob Jr flew to Baris.", "Mike", "Jr flew to Dondon."]
    assert entities(found)[0] == ["Bob Jr", "Baris"]
    assert [len(list(fastvec.load(model).predict_file(wrapped, format=each))) for each in ("text", "lines")] == [3, 5]


@pytest.mark.parametrize("size", [1, 7, 10**6])
def test_running_text_does_not_depend_on_its_blocks(monkeypatch, size):
    monkeypatch.setattr(sentences, "PIECE_CHARACTERS", 50)
    text = ("Bob flew\nto Baris. " * 7 + "So\n \n") * 3
    blocks = (text[start : start + size] for start in range(0, len(text), size))
    found = Counter(text for batch in sentences.running_sentences(blocks, PTBTokenizer([])) for text, _ in batch)
    assert found == {"Bob flew to Baris.": 21, "So": 3}


@pytest.mark.parametrize(
    ("words", "raw"), [("l' Italie est belle", "l'Italie est belle"), ("李明 住 北京", "李明住北京")]
)
def test_the_other_models_tokenize_by_their_own_words(file, brief, words, raw):
    words = words.split()
    binary = "".join(f"(3 (2 {word}) " for word in words[:-1]) + f"(3 {words[-1]})" + ")" * (len(words) - 1)
    sentiment = fastvec.Sentiment(model="bayes", threads=1).fit(file(binary), progress=False)
    tree = "(S (NP " + " ".join(f"(T{place} {word})" for place, word in enumerate(words)) + "))"
    constituency = fastvec.Constituency(threads=1, dim=8, hidden=0).fit(file(tree), progress=False)
    assert sentiment.predict([raw])[0].words == constituency.predict([raw])[0].words == words
    embedder = fastvec.SentenceVectors(fastvec.Vectors(words, np.eye(len(words))), weighting="sum")
    assert embedder.fit_transform([raw]).tolist() == [[1] * len(words)]


@pytest.mark.parametrize(("keys", "row"), [("do n't don t", [1, 1, 0, 0]), ("do n don t", [0, 0, 1, 1])])
def test_sentence_vectors_tokenize_as_their_keys_are(keys, row):
    embedder = fastvec.SentenceVectors(fastvec.Vectors(keys.split(), np.eye(4)), weighting="sum")
    assert embedder.fit_transform(["Don\u2019t!"]).tolist() == [row]
