import gzip
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec.evaluation.entities import entity_scores
from fastvec.formats.bio import SCHEMES, Span, spans_of, tags_of
from fastvec.text.ptb_tokenizer import PTBTokenizer
from tests.conftest import STORED
from tests.data import names

TEXT = "“is…” Bob Jr flew to Baris. We like Dondon and Mike Jr’s dog!"  # noqa: RUF001
FOUND = [("Bob Jr", "PER", 6, 12), ("Baris", "LOC", 21, 26), ("Dondon", "LOC", 36, 42), ("Mike Jr", "PER", 47, 54)]
SENTENCES = 60
LAYOUTS = {
    "tabs": {"row": "{word}\t{tag}\t"},
    "conll2003": {"row": "{word} NN I-NP {tag}", "before": "-DOCSTART- -X- O O\n\n", "scheme": "IOB1"},
    "numbered": {"row": "{n}\t{word}\t{tag}\t-\t-", "before": "# text = a O\n#note\n", "scheme": "BIOES"},
    "aligned": {"row": "  {word:12}  {tag}", "before": "# a comment\n \n", "scheme": "BILOU"},
    "bmes": {"row": "{word} {tag}", "scheme": "BMES"},
    "conllu": {"row": "{n}\t{word}\t_\tX\t_\t_\t0\tdep\t_\tA=b|NE={tag}", "before": "1-2\tab" + "\t_" * 8 + "\n"},
}


def fit(path, **options):
    inputs = {name: options.pop(name, None) for name in ("vectors", "parser")}
    return fastvec.NER(threads=1, **{"epochs": 5} | options).fit(path, **inputs, progress=False)


def weights(model):
    return model._fitted.network.parameters.flat.tobytes()


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("names")
    (folder / "train").write_text(names.columns(SENTENCES, 0))
    fit(folder / "train").save(folder / "model")
    return folder / "model"


@given(st.lists(st.sampled_from(["O", "B-X", "I-X", "E-X", "S-X", "B-Y", "I-Y"])), st.sampled_from(list(SCHEMES)))
def test_every_scheme_spells_the_same_entities(tags, scheme):
    assert spans_of(tags_of(spans_of(tags), len(tags), scheme)) == spans_of(tags)


def test_scores_follow_conlleval():
    gold, found = (
        spans_of(["I-A", "I-A", "B-A", "I-B", "O", "I-A"]),
        spans_of(["B-A", "I-A", "I-A", "B-B", "B-C", "I-A"]),
    )
    assert gold == [Span(0, 2, "A"), Span(2, 3, "A"), Span(3, 4, "B"), Span(5, 6, "A")]
    scores = entity_scores([gold], [found])
    assert (scores["f1"], scores["right"], scores["found"]) == (50, 2, 4)
    assert [scores["types"][kind]["f1"] for kind in "ABC"] == [40, 100, 0]


@given(st.text(st.sampled_from("ab1 .-/\\'\"“…—@#:\u0301\xa0"), max_size=30), st.sampled_from(["", "-/"]))
def test_words_cover_the_text_in_order(text, split_chars):
    words = list(PTBTokenizer({"a."}, split_chars).cut(text))
    assert {place for word in words for place in range(word.start, word.stop)} >= {
        k for k, c in enumerate(text) if not c.isspace()
    }
    assert words == sorted(words, key=lambda word: word.start)


def test_raw_text_gives_entities_with_offsets(piped, stored, file):
    model = fastvec.load(stored)
    assert model.predict(TEXT) == FOUND and model.predict(["", TEXT]) == [[], FOUND]
    assert model.predict(f"\r\n{TEXT}")[0].start == 8
    lines = [json.loads(line) for line in piped("ner", "predict", stored, file(f"{TEXT}\n\nnobody\n")).out.splitlines()]
    assert [[tuple(each.values()) for each in line["entities"]] for line in lines] == [FOUND, [], []]
    assert model.tag([["Bob", "Jr", "flew"], []]) == [["B-PER", "I-PER", "O"], []]


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_model_and_is_written_back(piped, stored, file, layout):
    text = names.columns(SENTENCES, 0, **layout)
    model = fit(file(gzip.compress(("\ufeff" + text.replace("\n", "\r\n")).encode())))
    assert weights(model) == weights(fastvec.load(stored))
    model.save("m")
    for tag in ("{tag}", "O", "_"):
        blanked = names.columns(SENTENCES, 0, **layout | {"row": layout["row"].replace("{tag}", tag)})
        assert piped("ner", "predict", "m", file(blanked)).out == text


@pytest.mark.parametrize(
    ("tags", "kind"),
    [("B I O", "ENTITY"), ("PER PER O", "PER"), ("B_PER I_PER O", "PER"), ("PER-B PER-E O", "PER"), ("A_B A_I O", "A")],
)
def test_tags_are_written_back_in_their_own_notation(piped, file, tags, kind):
    text = "Mira {}\nHolt {}\nslept {}\n\n".format(*tags.split()) * 10
    model = fit(file(text))
    model.save("m")
    assert model.predict("Mira Holt slept") == [("Mira Holt", kind, 0, 9)] and model.evaluate(file(text))["f1"] == 100
    assert piped("ner", "predict", "m", file(text, "again.conll")).out == text


@pytest.mark.parametrize("row", ["\tO", "  O", " \tO"])
def test_a_blank_word_keeps_its_row(piped, file, row):
    text = f"Mira\tB-PER\n{row}\nslept\tO\n\n" * 10
    fit(file(text)).save("m")
    assert piped("ner", "predict", "m", file(text.replace("B-PER", "O"))).out == text


def test_conllu_may_name_only_the_words_of_entities(piped, file):
    text = "1\tMira\t_\tX\t_\t_\t0\troot\t_\t{}\n2\tslept\t_\tX\t_\t_\t1\tdep\t_\t{}\n\n" * 10
    fit(file(text.format(*["name=B-PER", "SpaceAfter=No"] * 10))).save("m")
    found = piped("ner", "predict", "m", file(text.format(*["_", "SpaceAfter=No"] * 10))).out
    assert found == text.format(*["name=B-PER", "SpaceAfter=No|name=O"] * 10)


def test_a_list_gives_a_result_for_each_text_or_list_of_words(stored):
    model = fastvec.load(stored)
    found = pickle.loads(pickle.dumps(model.predict([["Bob", "Jr", "flew"], "", [], TEXT])))
    assert found == [[("Bob Jr", "PER", 0, 6)], [], [], FOUND]
    assert [each.text for each in found] == ["Bob Jr flew", "", "", TEXT] and model.evaluate(found)["f1"] == 100
    assert model.predict("\ufeffBob Jr flew") == [("Bob Jr", "PER", 1, 7)]
    assert model.predict("Bob\nJr\n\nflew\n", format="columns") == [[("Bob Jr", "PER", 0, 6)], []]


def test_a_file_of_words_alone_gets_a_column_of_tags(piped, stored, file):
    assert piped("ner", "predict", stored, file(names.columns(20, 1, row="{word}"))).out == names.columns(
        20, 1, row="{word}\t{tag}"
    )


@pytest.mark.parametrize(
    "text",
    [
        "Bob sent an e-mail\n",
        "Take the I-95\nand the I-80\n",
        "para o Rio\nviu o Porto\n",
        "1\tBob flew\n2\tMike flew\n",
    ],
)
def test_short_prose_is_not_taken_for_columns(piped, stored, file, text):
    assert [
        json.loads(line)["text"] for line in piped("ner", "predict", stored, file(text)).out.splitlines()
    ] == text.splitlines()


def test_initials_and_addresses_stay_whole():
    text = "Ask John F. Kennedy at jfk@example.org or @jfk"
    assert [word.spelling for word in PTBTokenizer(set()).cut(text)] == text.split()


def test_the_commands_train_and_score(cli, file):
    train, test = (
        file(names.columns(SENTENCES, 0), "train"),
        file(names.columns(50, 1).replace("B-LOC", "b-loc"), "test"),
    )
    assert "dev F1" in cli("ner", "train", train, "--dev", test, "-o", "m", "--epochs", 5, "--threads", 1).err
    scores = json.loads(cli("ner", "evaluate", "m", test, "--json").out)
    assert scores["f1"] == 100 and list(scores["types"]) == ["LOC", "PER"]
    assert cli("ner", "evaluate", "m", test).out.splitlines()[-1].startswith("all\t100.00")


def test_vectors_tell_apart_words_that_training_never_saw(file):
    words, random = [f"w{a}{b}" for a in "abcdefghij" for b in "abcdefghijklmnopqrst"], np.random.default_rng(0)
    random.shuffle(words)
    vectors = fastvec.Vectors(words, 50 * (np.tile(np.eye(2, 5), (100, 1)) + random.normal(0, 0.1, (200, 5))))

    def text(own):
        return "".join(f"see O\n{word.title()} B-{'AB'[number % 2]}\n\n" for number, word in enumerate(own))

    train, test = file(text(words[:140]), "train"), file(text(words[140:]), "test")
    model = pickle.loads(pickle.dumps(fit(train, vectors=vectors)))
    assert fit(train).evaluate(test)["f1"] < 70 and model.evaluate(test)["f1"] > 95


def test_classes_tell_apart_what_no_plane_through_the_vectors_does(tmp_path):
    """The types lie on alternate corners of a square, and training never saw the spellings that are scored."""
    random = np.random.default_rng(0)
    words = list(map("".join, random.choice(list("bcdfgklmpqrvwxz"), (1200, 8))))
    corners = np.tile([[1, 0], [0, 1], [-1, 0], [0, -1]], (300, 1))
    examples = [(["see", word.title()], ["O", f"B-{'AB'[number % 2]}"]) for number, word in enumerate(words)]
    fit(examples[:200], vectors=fastvec.Vectors(words, corners)).save(tmp_path / "m")
    assert fastvec.load(tmp_path / "m").evaluate(examples[200:])["f1"] > 95


def test_the_order_of_the_vectors_tells_rare_words_from_frequent_ones():
    words = list(map("".join, np.random.default_rng(0).choice(list("bcdfgklmpqrvwxz"), (960, 8))))
    examples = [([word.title()], ["B-X" if number >= 448 else "O"]) for number, word in enumerate(words)]
    model = fit(examples[::2], vectors=fastvec.Vectors(words, np.ones((960, 2))))
    assert model.evaluate(examples[1::2])["f1"] > 95


def test_parts_of_speech_come_from_a_column_or_a_parser(cli, file):
    train = file("a N B-X\n\na V O\n\n" * 50)
    model = fit(train, pos_column=2)
    assert model.evaluate(train)["f1"] == 100 > fit(train).evaluate(train)["f1"]
    with pytest.raises(fastvec.InputError, match="--parser"):
        model.predict("a")
    fit(file(names.columns(SENTENCES, 0)), parser=STORED / "parser-v1.safetensors").save("m")
    assert fastvec.load("m").predict(TEXT) == FOUND and ["pos:0"] in fastvec.load("m")._fitted.features.tables


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("a O\nb B-X\nc\nd O\n", ["line 3", "ragged"]),
        ("a b O\nb B-X\nc O\nd O\n", ["line 1", "ragged"]),
        ("a O\n#b\nc B-X\n", ["line 2", "ragged"]),
        ("a B-X\n\nb PER\nc O\n", ["line 3", "'PER'", "scheme"]),
        ("#b\na O\nc B-X\n", ["line 1", "ragged"]),
        ("#b B_X\na O\nc B-X\n", ["line 1", "'B_X'"]),
        ("a NN\nb VB\n", ["line 1", "scheme"]),
        ("a X\nb X\nc X\nd O\ne B-X\n", ["line 5", "'B-X'"]),
        ("word tag\na O\nb X\n", ["line 1", "'tag'"]),
        ("1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n", ["CoNLL-U", "name=B-PER"]),
        ("word tag\na O\nb B-X\n", ["line 1", "'tag'"]),
        ("a\nb\n", ["line 1", "no column of tags"]),
        ("a B-X B-Y\nb O O\n", ["columns 2 and 3", "--tag-column"]),
        ("a O\n", ["0 types"]),
        ("\n# nothing = here\n", ["empty"]),
    ],
)
def test_bad_files_are_explained(cli, file, text, phrases):
    assert cli("ner", "train", file(text), "-o", "m").failed_with("corpus", *phrases)


def test_a_column_can_be_named(file):
    assert fit(file("B-X a B-Y\nO b O\n"), word_column=2, tag_column=1).types == ["X"]


@pytest.mark.parametrize("name", ["ner-v2", "ner-v3"])
def test_a_stored_model_keeps_opening(name):
    assert fastvec.load(STORED / f"{name}.safetensors").predict(TEXT) == FOUND
