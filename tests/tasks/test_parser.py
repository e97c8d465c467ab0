import gzip
import json
import pickle
import re
import subprocess
import sys
import unicodedata
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastvec
from fastvec._native.feedforward import FIRST_ID
from fastvec.formats.conllu import read_conllu, read_conllu_files
from fastvec.nn.trainer import Training
from fastvec.tasks.lexicon import Lexicon
from fastvec.tasks.parser import inputs
from fastvec.tasks.parser.abbreviations import Abbreviations
from fastvec.tasks.parser.lemmatizer import Lemmatizer
from fastvec.tasks.parser.presets import PARSERS
from fastvec.tasks.parser.tagger import FINE_TAG, SECOND_TAG, Tagger
from fastvec.text.segmentation import graphemes
from fastvec.training.progress import Progress
from tests.conftest import PARSER, STORED, command, run_process, saved_bytes
from tests.data import treebank
from tests.data.treebank import CLEAN
from tests.reference.attachment import official_scores

TEXT = "The cat doesn't sees the house oth river. The dog finds the old\nbird with the tree!"
QUICK = {"hidden": 32, "epochs": 8, "folds": 2}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank")
    for seed, (name, size) in enumerate({"train": 150, "dev": 30, "test": 50}.items()):
        (path / f"{name}.conllu").write_text(treebank.conllu(size, seed))
    return path


def fit(folder, vectors=None, **options):
    parser = fastvec.Parser(**{"threads": 1, **QUICK, **options})
    return parser.fit(folder / "train.conllu", folder / "dev.conllu", vectors=vectors, progress=False)


@pytest.fixture(scope="module")
def parser(folder):
    return fit(folder)


@pytest.fixture(scope="module")
def model(parser, folder):
    parser.save(folder / "model.safetensors")
    return folder / "model.safetensors"


def predicted(model, text, *options):
    done = run_process("parser", "predict", model, *options, input=text.encode())
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode()


@pytest.mark.parametrize("settings", [{}, {"raw": True}, {"keep_tags": True}, {"beam": 4}])
def test_the_language_is_learned_crossing_arcs_included(parser, folder, settings):
    assert set(parser.evaluate(folder / "test.conllu", **settings).values()) == {100}


def test_raw_text_gives_sentences_with_multiword_tokens(parser):
    first, second = parser.predict(TEXT)
    assert first.words == ["The", "cat", "does", "n't", "sees", "the", "house", "of", "the", "river", "."]
    assert str(first).startswith(f"# sent_id = 1\n# text = {TEXT[:41]}\n1\tThe\tthe\tDET\tDE\t_\t2\tdet\t_\t_\n")
    assert "\n8-9\toth\t_\t" in str(first)
    assert (second.heads, second.labels[-2]) == ([2, 3, 0, 6, 6, 3, 9, 9, 2, 3], "nmod:with")


def test_lemmas_and_features_replace_the_inputs_unless_kept(parser):
    (sentence,) = parser.predict(["The cat kicks the dog."])
    assert (sentence.lemmas[2], sentence.xpos[2]) == ("kick", "VE")
    assert (sentence.features[1], sentence.features[4]) == ({"Case": "Nom"}, {"Case": "Acc"})
    given = str(sentence).replace("\tkick\t", "\tKICK\t").replace("Nom", "Voc").replace("Case=Acc", "_")
    assert parser.predict(given)[0].rows == sentence.rows
    assert str(parser.predict(given, keep_tags=True)[0]) == str(sentence).replace("\tkick\t", "\tKICK\t").replace(
        "Nom", "Voc"
    )


def test_a_column_that_the_model_lacks_is_kept_but_earns_no_score(folder):
    stored = fastvec.load(PARSER)
    assert stored.predict(CLEAN)[0].lemmas == ["do", "not", "go", "."]
    assert stored.evaluate(folder / "test.conllu", keep_tags=True)["lemmas"] == 0


def test_a_upos_has_the_summed_probability_of_its_fine_tags():
    scores = np.log([[0.3, 0.3, 0.4], [0.01, 0.02, 0.97]], dtype=np.float32)
    columns = Tagger(["NOUN", "VERB"], [0, 0, 1], SimpleNamespace(scores=lambda *_: scores)).columns(None, 1)
    assert (columns["tag"] - FIRST_ID).tolist() == [0, 1] and (columns[FINE_TAG] - FIRST_ID).tolist() == [0, 2]
    assert columns[SECOND_TAG].tolist() == [FIRST_ID + 1, 0]


def test_new_words_get_their_lemmas_by_edit_rules():
    stems = [first + vowel + "ch" for first in "blmrst" for vowel in "aeiou"]
    ways = [("ge{}t", "{}en", "VERB"), ("{}t", "{}en", "VERB"), ("{}en", "{}", "NOUN"), ("{}en", "{}en", "ADV")]
    rows = [["1", form.format(stem), lemma.format(stem), tag, "_", "_"] for stem in stems for form, lemma, tag in ways]
    rows += [["1", row[1].title(), *row[2:]] for row in rows[::3]] + [["1", "war", "sein", "VERB", "_", "_"]]
    lemmatizer = Lemmatizer.learn(rows, Training(1, Progress(False), np.random.default_rng(0)))
    words = {"gekocht VERB": "kochen", "Kocht VERB": "kochen", "kochen NOUN": "koch", "kochen ADV": "kochen"}
    words |= {"War VERB": "sein", "t VERB": "t", "x" * 500 + "t VERB": "x" * 500 + "t"}
    assert lemmatizer.lemmas([(form, (tag, "_", "_")) for form, tag in map(str.split, words)]) == list(words.values())


@pytest.mark.parametrize("beam", [1, 4])
def test_no_head_gets_a_second_subject(parser, beam):
    random = np.random.default_rng(0)
    for sentence in parser.predict(random.choice(["The", "cat", "dog", "sees", "with"], (200, 9)).tolist(), beam=beam):
        heads = [head for head, label in zip(sentence.heads, sentence.labels, strict=True) if label == "nsubj"]
        assert len(set(heads)) == len(heads)


MESSY = st.lists(
    st.sampled_from(
        ["The cat", "doesn't", "oth", ".", " ", "\n", "\r\n", "\r", "\t\xa0", "e\u0301", "\u0301", "新", "|\\s"]
    )
    | st.text(max_size=2),
    max_size=25,
).map("".join)


@given(MESSY, st.sampled_from(["text", "lines", "tokens"]), st.sampled_from(["", "\ufeff"]), st.integers(1, 9))
def test_offsets_point_into_the_text_and_the_conllu_rebuilds_it(parser, text, format, bom, size):
    text = f"{bom}\n A{text}"
    blocks = (text[start : start + size] for start in range(0, len(text), size))
    written = "".join(str(each) for batch in parser._predict_raw("", blocks, format, offsets=True) for each in batch)
    read = [sentence for batch in read_conllu("", [written]) for sentence in batch]
    assert "".join(sentence.original_text for sentence in read) == text
    for plain, sentence in zip(parser.predict(text, format=format), read, strict=True):
        assert [token[-2:] for token in plain.tokens] == [token[-2:] for token in sentence.tokens]
        for form, start, end in [
            (plain.text, plain.start, plain.end),
            *((t.form, t.start, t.end) for t in plain.tokens),
        ]:
            assert unicodedata.normalize("NFC", "".join(text[start:end].split())) == "".join(form.split())


def test_offsets_are_written_as_udpipe_writes_them(model):
    lines = predicted(model, " The cat\tsees.\r\n\r\nThe dog", "--offsets").splitlines()
    assert lines.count("# newpar") == 2
    assert [line.split("\t")[9] for line in lines if line[:1].isdigit()] == [
        r"SpacesBefore=\s|TokenRange=1:4",
        r"SpacesAfter=\t|TokenRange=5:8",
        "SpaceAfter=No|TokenRange=9:13",
        r"SpacesAfter=\r\n\r\n|TokenRange=13:14",
        "TokenRange=18:21",
        "SpaceAfter=No|TokenRange=22:25",
    ]


@pytest.mark.parametrize(
    "grapheme", ["👨\u200d👩\u200d👧", "👍🏽", "🇳🇴", "1\ufe0f\u20e3", "x\u0301", "क्षि", "\u1100\u1100\u1161"]
)
def test_no_cut_falls_inside_a_grapheme(parser, monkeypatch, grapheme):
    def cut_everywhere(characters, threads):
        return np.tile(np.float32([0, 0, 1]), (len(characters.ids), 1))

    monkeypatch.setattr(parser._fitted.tokenizer.token_segmenter, "scores", cut_everywhere)
    whole = unicodedata.normalize("NFC", grapheme)
    assert parser.predict([f"a{grapheme}{grapheme} b"])[0].words == ["a", whole, whole, "b"]


@pytest.mark.parametrize(
    ("text", "spaces"),
    [("新\n年", 0), ("新。\r\n年", 0), ("2024\n年", 0), ("ดี\nมาก", 0), ("新 \n年", 1), ("한\n글", 1), ("é\n年", 1)],
)
def test_a_line_end_in_a_script_without_spaces_is_no_space(parser, text, spaces):
    assert parser.predict([text])[0].text.count(" ") == spaces
    assert sum(token.space_after for each in parser.predict(text) for token in each.tokens) == spaces + 1


def test_a_long_run_of_flags_is_cut_in_pairs():
    flag = "\U0001f1f3\U0001f1f4"
    assert graphemes(f"a{flag * 200_000}{flag[0]}") == ["a", *[flag] * 200_000, flag[0]]


def test_abbreviations_that_the_treebank_lacks_end_no_sentence(parser):
    text = "Riv. Holt sees the dog in Hou. 3 of the river. The cat likes approx. the tree. "
    text += "The dog sees Chil. The cat sees."
    sentences = parser.predict(text)
    assert [sentence.words[-2] for sentence in sentences] == ["river", "tree", "Chil", "sees"]
    assert sentences[0].words[0] == "Riv."
    apart = Abbreviations.learn([["Dr", ".", "Who", "came", "."]] * 3, ["dr", "who", "came"])
    assert not apart.has_stop and apart.whole == ["who", "came"]


def test_parses_convert_to_a_spacy_doc(parser):
    pytest.importorskip("spacy")
    doc = fastvec.to_spacy(parser.predict(TEXT))
    assert next(doc.sents).text == "The cat doesn't sees the house of the river."
    assert [(word.lemma_, word.dep_) for word in doc if word.head == word] == [("see", "ROOT"), ("find", "ROOT")]
    assert (doc[12].head.text, doc[12].pos_, doc[12].tag_, str(doc[12].morph)) == ("finds", "NOUN", "NO", "Case=Nom")


def test_the_2014_model_is_as_published_and_learns(folder):
    preset, words = PARSERS["2014"], ["the", *treebank.NOUNS, *treebank.VERBS]
    assert (len(set(preset.features)), preset.architecture.hidden, preset.architecture.activation) == (
        48,
        (200,),
        "cube",
    )
    vectors = fastvec.Vectors(words, np.random.default_rng(0).normal(size=(len(words), 10)))
    published = fit(folder, vectors, model="2014", hidden=None, epochs=30, batch=100, threads=2)
    assert published._fitted.parser.stage.network.parameters["weights0"].shape == (18 * 10 + 30 * 50, 200)
    assert published.evaluate(folder / "test.conllu")["las"] > 98


def test_pretrained_vectors_are_stored_and_stand_for_unseen_words(folder, tmp_path, brief):
    words = [*treebank.NOUNS, "zebra", *treebank.VERBS, "kicks"]
    fit(folder, fastvec.Vectors(words, np.eye(2)[[0] * 8 + [1] * 5])).save(tmp_path / "m.safetensors")
    pipeline = fastvec.load(tmp_path / "m.safetensors")._fitted
    zebra, cat, kicks, unknown = pipeline.lexicon.encode([["Zebra", "cat", "kicks", "qwerty"]])["vector"]
    for stage in (pipeline.tagger.stage, pipeline.parser.stage):
        table = stage.network.fixed["table.vector"]
        assert "vector" in stage.network.slots
        assert table[zebra].tolist() == table[cat].tolist() != table[kicks].tolist() != table[unknown].tolist()


def test_one_thread_and_one_seed_repeat(folder, tmp_path, brief):
    assert saved_bytes(fit(folder), tmp_path) == saved_bytes(fit(folder), tmp_path)


def test_loaded_and_pickled_models_parse_alike(parser, model):
    for other in (fastvec.load(model), pickle.loads(pickle.dumps(parser))):
        assert other.predict(TEXT + " Odd wörds") == parser.predict(TEXT + " Odd wörds")
        assert other.history == parser.history


@given(st.text(), st.sampled_from([1, 3]))
def test_any_text_gives_trees_and_loses_nothing(parser, text, beam):
    sentences = parser.predict(f"Start {text}", beam=beam)
    assert "".join("".join(sentence.text.split()) for sentence in sentences) == "".join(f"Start{text}".split())
    for sentence in sentences:
        assert [label == "root" for label in sentence.labels] == [head == 0 for head in sentence.heads]


@pytest.mark.parametrize("beam", [1, 4])
def test_a_sentence_of_ten_thousand_words(parser, beam):
    words = np.random.default_rng(0).choice(["the", "with", "cat", "sees", "新"], 10_000).tolist()
    assert [sentence.heads.count(0) for sentence in parser.predict([words, [], ["cat"]], beam=beam)] == [1, 0, 1]


@pytest.mark.parametrize("text", [TEXT + "\n \n", TEXT + " ", "x" * 70, "\n"])
def test_streamed_text_does_not_depend_on_its_blocks(parser, monkeypatch, text):
    monkeypatch.setattr(inputs, "PIECE_CHARACTERS", 200)

    def parsed(size):
        blocks = ((text * 9)[start : start + size] for start in range(0, 9 * len(text), size))
        return [sentence for batch in parser._predict_raw("", blocks, "text") for sentence in batch]

    assert parsed(1) == parsed(7) == parsed(10**6)
    assert "".join("".join(sentence.text.split()) for sentence in parsed(7)) == "".join(text.split()) * 9
    assert "cat" not in text or len(parsed(7)) == 18


def test_conllu_keeps_what_is_not_predicted(model):
    blank = CLEAN.replace("3\taux", "_\t_").replace("3\tpunct", "99\tx") + "# the end\n"
    without_empty_nodes = re.sub(r"(?m)^\d\.1\t.*\n", "", blank + "\n")
    for line, before in zip(predicted(model, blank).split("\n"), without_empty_nodes.split("\n"), strict=True):
        found, wanted = line.split("\t"), before.split("\t")
        if found[0].isdigit():
            assert found[6].isdigit()
            wanted[2:8] = found[2:8]
        assert found == wanted


ENHANCED = """\
# sent_id = a
# text = The cafe\u0301 sees
1|The|the|DET|_|_|2|det|2:det|_
2|cafe\u0301|cafe\u0301|NOUN|_|_|3|nsubj|3:nsubj|_
2.1|sees|see|VERB|_|_|_|_|3:conj|_
3|sees|see|VERB|_|_|0|root|0:root|_

""".replace("|", "\t")


def test_the_output_is_valid_whatever_the_input_has(parser, file):
    pytest.importorskip("udtools")
    raw = "The cafe\u0301 sees \u1112\u1161\u11ab \u2028 \u212b\xa0 \u0301!\n\x85\n"
    inputs = {"conllu": ENHANCED, "text": raw, "lines": raw, "tokens": raw}
    outputs = ["".join(map(str, parser.predict_file(file(text), format=format))) for format, text in inputs.items()]
    outputs.append("".join(map(str, parser.predict(f" {raw}\r\n\r\n新\n年 a|\\\n", offsets=True))))
    text = "".join(output.replace("sent_id = ", f"sent_id = {number}-") for number, output in enumerate(outputs))
    validator = [sys.executable, "-c", "from udtools.cli import main; main()", "--lang", "ud", "--level", "2"]
    done = subprocess.run([*validator, file(text)], capture_output=True, text=True, timeout=60, check=False)
    assert "*** PASSED ***" in done.stderr, done.stderr
    assert {line.split("\t")[8] for line in text.split("\n") if line[:1].isdigit()} == {"_"}


def test_gold_text_that_is_not_composed_is_scored_and_left_as_it_is(parser, file):
    gold = read_conllu_files(file(ENHANCED))
    composed = read_conllu_files(file(unicodedata.normalize("NFC", ENHANCED)))
    for raw in (False, True):
        assert parser.evaluate(gold, raw=raw) == parser.evaluate(composed, raw=raw)
    assert str(gold[0]) == ENHANCED


@pytest.mark.parametrize("with_text", [False, True])
def test_a_treebank_without_space_after_still_teaches_the_tokenizer(file, with_text):
    sentences = read_conllu_files(file(treebank.conllu(100, 0)))
    for sentence in sentences:
        sentence.other_lines[0] = [f"# text = {sentence.text}"] * with_text + [
            line for line in sentence.other_lines.get(0, ()) if not line.startswith("#")
        ]
    unspaced = file("".join(map(str, sentences)).replace("SpaceAfter=No", "_"))
    model = fastvec.Parser(threads=1, hidden=16, epochs=1, folds=0).fit(unspaced, progress=False)
    assert model.predict("The cat sees the dog.")[0].words[-2:] == ["dog", "."]


def test_tags_are_the_taggers_unless_kept(parser):
    text = treebank.conllu(1, 0).replace("DET", "ADJ", 1).replace("VERB", "_").replace("PUNCT", "STOP")
    own = parser.predict(text)[0].tags
    with pytest.warns(UserWarning, match="does not know the tag 'STOP'"):
        assert parser.predict(text, keep_tags=True)[0].tags == ["ADJ", *own[1:-1], "STOP"]
    assert (own[0], own[-1]) == ("DET", "PUNCT")


def test_lines_are_sentences_in_the_line_formats(model):
    def words(format):
        parses = predicted(model, "The cat sees. The dog\r\n\r\nThe\ttree!", "--format", format).split("\n\n")[:-1]
        return [" ".join(line.split("\t")[1] for line in parse.splitlines()[2:]) for parse in parses]

    assert words("tokens") == ["The cat sees. The dog", "The tree!"]
    assert words("lines") == ["The cat sees . The dog", "The tree !"]


def test_empty_input_gives_empty_output(parser, model):
    assert (predicted(model, ""), predicted(model, " \n", "--format", "conllu"), parser.predict([])) == ("", "", [])


def test_a_pipe_is_answered_before_it_closes(model):
    with subprocess.Popen(
        command("parser", "predict", model), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write(b"The cat sees the dog.\n\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"# sent_id = 1\n"
        process.communicate(timeout=60)


def test_drawings(model):
    assert "─ 5   sees   VERB   root    0\n" in predicted(model, TEXT, "--draw", "text")
    picture = ElementTree.fromstring(predicted(model, TEXT, "--draw", "svg"))
    assert sum(element.tag.endswith("path") for element in picture) == 21


def test_the_commands(cli, folder):
    trained = cli("parser", "train", folder / "train.conllu", "-o", "m", "--hidden", 32, "--epochs", 8, "--folds", 0)
    assert "parser epoch 8/8: loss" in trained.err
    scores = cli("parser", "evaluate", "m", folder / "test.conllu").out
    assert scores == "".join(f"{name}\t100.00\n" for name in ("UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS"))
    assert cli("parser", "predict", "m", folder / "test.conllu", "-o", "out.conllu") == (0, "", "")
    assert json.loads(cli("parser", "evaluate", "out.conllu", folder / "test.conllu", "--json").out)["las"] == 100
    assert cli("info", "m").out.startswith("kind: parser\n")


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["predict", "MODEL", "bad.conllu", "-o", "out"], "bad.conllu, line 4: expected 10 columns"),
        (["predict", "MODEL", "prose.txt", "-o", "out", "--keep-tags"], "--keep-tags needs CoNLL-U"),
        (["predict", "MODEL", "prose.txt", "-o", "out", "--beam", 0], "--beam must be at least 1"),
        (["predict", "MODEL", "prose.txt", "-o", "out", "--format", "xml"], "--format must be one of"),
        (["predict", "MODEL", "good.conllu", "-o", "out", "--offsets"], "--offsets needs text"),
        (["predict", "prose.txt", "-o", "out"], "not a fastvec model"),
        (["predict", STORED / "glove-v1.safetensors", "-o", "out"], "holds glove, not a parser"),
        (["evaluate", "MODEL", "prose.txt"], "prose.txt, line 1"),
        (["evaluate", "good.conllu", "good.conllu", "--raw"], "--raw needs a model"),
        (["train", "bad.conllu", "-o", "out"], "bad.conllu, line 4"),
        (["train", "good.conllu", "--dev", "absent", "-o", "out"], "absent: No such file"),
        (["train", "good.conllu", "-o", "good.conllu"], "also an input"),
        (["train", "good.conllu", "-o", "out", "--folds", 1], "--folds must be at least 2"),
        (["train", "good.conllu", "-o", "out", "--rate", 1e30, "--epochs", 5], "diverged"),
        (["train", "good.conllu", "-o", "out", "--rate", 1e4, "--epochs", 5], "diverged"),
    ],
)
def test_a_failure_is_one_error_and_no_output(cli, model, brief, arguments, phrase):
    Path("good.conllu").write_text(treebank.conllu(20, 0))
    Path("bad.conllu").write_text(CLEAN.replace("\tadvmod", ""))
    Path("prose.txt").write_text(TEXT)
    assert cli("parser", *(model if argument == "MODEL" else argument for argument in arguments)).failed_with(phrase)
    assert len(list(Path().iterdir())) == 3


@pytest.mark.parametrize("sentences", [[1], [["a", ""]], [["a\tb"]], [[1]]])
def test_python_input_that_is_not_words_is_refused(parser, sentences):
    with pytest.raises(fastvec.InputError, match="sentence 1"):
        parser.predict(sentences)


def test_a_small_real_treebank_scores_as_the_official_scorer_says(shared_data):
    train, dev = (shared_data / f"ud/fr_sequoia-ud-{part}.conllu.gz" for part in ("train", "dev"))
    parser = fastvec.Parser(epochs=8, folds=2).fit(read_conllu_files(train)[::7], progress=False)
    scores, parsed = parser.evaluate(dev, raw=True), parser.predict(" ".join(s.text for s in read_conllu_files(dev)))
    assert scores == official_scores(gzip.decompress(dev.read_bytes()).decode(), "".join(map(str, parsed)))
    assert scores["las"] > 60 and scores["lemmas"] > 88 and scores["ufeats"] > 80


def test_decomposed_accents_are_looked_up_composed():
    lexicon = Lexicon.learn(["form", "suffix2"], ["caf\xe9"])
    assert lexicon.encode([["caf\xe9", "cafe\u0301"]]).ids.tolist() == [[FIRST_ID] * 2] * 2
