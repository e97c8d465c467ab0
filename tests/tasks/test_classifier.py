import gzip
import json
import pickle
import subprocess
import tracemalloc
from xml.etree import ElementTree

import numpy as np
import pytest

import fastvec
from fastvec import Classifier, InputError
from fastvec.tasks.classifier import examples as spool
from tests.conftest import STORED, command, saved_bytes
from tests.data.labelled import WORDS, examples, label_lines

TEXTS, LABELS = examples(300)
ROWS = list(zip(TEXTS, LABELS, strict=True))
MODEL = STORED / "classifier-v3.safetensors"


def fit(*data, arguments=None, **options):
    model = Classifier(**{"threads": 1, "buckets": 1 << 14} | options)
    return model.fit(*data or (TEXTS, LABELS), progress=False, **arguments or {})


@pytest.mark.parametrize(
    "options", [{}, {"dim": 2, "threads": 8}, {"loss": "ova"}, {"loss": "hs"}, {"max_n": 0}], ids=str
)
def test_it_learns_from_sorted_texts_and_is_stored(options, tmp_path):
    model = fit(**options)
    model.save(tmp_path / "m")
    for other in (fastvec.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert other.score(*examples(60, 1)) == 1 and (other.predict_proba(TEXTS) == model.predict_proba(TEXTS)).all()
    assert model.classes_[model.predict_proba(["A HERON!", ["saw"]]).argmax(axis=1)].tolist() == ["bird", "tool"]
    assert model.explain("the very Plum, of one")[0][0] == "Plum," and model.explain("saw crow", "bird")[0][0] == "crow"


def test_a_set_too_large_to_shuffle_whole_is_still_mixed(monkeypatch):
    monkeypatch.setattr(spool, "_MOST_RUNS", 40)
    assert fit(epochs=1).score(*examples(60, 1)) == 1


def as_csv(header="text,label\n", row="{0},{1}\n"):
    return header + "".join(row.format(*each, number) for number, each in enumerate(ROWS))


FILES = {
    "plain.csv": (as_csv(), {}),
    "excel.csv": ("\ufeffReviews\r\n\r\n" + as_csv("ID;Category;Text\r\n", '{2};{1};"{0}"\r\n') + ";;\r\n", {}),
    "bare.csv.gz": (gzip.compress(as_csv("", '"{1}","{0}"\n').encode()), {}),
    "bare.txt": (as_csv("", "{0}\t{1}\n"), {}),
    "named.tsv": (as_csv("n\tArt\tSatz\n", "{2}\t{1}\t{0}\n"), {"text_field": "satz", "label_field": "art"}),
    "numbered.csv": (as_csv("", "{2},{1},,{0}\n"), {"text_field": "3,4", "label_field": "2"}),
    "a.jsonl": (
        "".join(json.dumps({"a": {"b": text}, "label": label}) + "\n" for text, label in ROWS),
        {"text_field": "a.b"},
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_model(file, name):
    content, options = FILES[name]
    model = fit(file(content, name), **options)
    assert (model.predict_proba(TEXTS) == fit().predict_proba(TEXTS)).all()
    assert model.evaluate(file(content, name))["accuracy"] == 100
    assert model.predict(file(content, name))[:300].tolist() == LABELS


def test_small_differences_of_spelling(file):
    titled = "Report,\n,\n" + as_csv("", "{1},{0}\n") + "Tool,\n\xe9,x\ne\u0301,y\n"
    with pytest.warns(UserWarning) as warned:
        model = fit(file(titled, "t.csv"))
    said = " ".join(str(each.message) for each in warned)
    assert (
        "line 1: passed over as a title" in said and "1 of 303 texts are empty" in said and "'tool' and 'Tool'" in said
    )
    assert len(model.classes_) == 5 and model.top_labels(["a\xa0b\u202fc\u3000d"]) == model.top_labels(["a b c d"])


def test_frames_parquet_and_scikit_learn(tmp_path):
    frame = pytest.importorskip("pandas").DataFrame({"id": range(300), "text": TEXTS, "label": np.arange(300) // 100})
    frame.to_parquet(tmp_path / "t.parquet")
    assert saved_bytes(fit(frame), tmp_path) == saved_bytes(fit(tmp_path / "t.parquet"), tmp_path)
    assert fit(frame.text, frame.label).predict(frame).tolist() == frame.label.tolist()
    selection = pytest.importorskip("sklearn.model_selection")
    search = selection.GridSearchCV(
        Classifier(buckets=999, threads=1), {"word_ngrams": [1, 2]}, cv=2, scoring="neg_log_loss"
    )
    assert search.fit(frame.text, frame.label, progress=False).best_score_ > -0.3


def test_several_labels(file):
    texts = [
        f"{first} {second}" for first, second in zip(TEXTS, np.random.default_rng(0).permutation(TEXTS), strict=True)
    ]
    labels = [[label for label, words in WORDS.items() if {*words.split()} & {*text.split()}] for text in texts]
    table = file("text,tags\n" + "".join(f"{a},{'|'.join(b)}\n" for a, b in zip(texts, labels, strict=True)), "t.csv")
    for model in (fit(texts, labels), fit(table, label_separator="|")):
        assert list(map(set, model.predict(["the plum of one saw", "the crow of one crow"]))) == [
            {"fruit", "tool"},
            {"bird"},
        ]
        scores = model.evaluate(texts, labels)
        assert (
            scores["precision_at_1"] == 100 > scores["recall_at_1"]
            and scores["micro_f1"] > 95
            and not scores["confusion"]
        )


def test_pretrained_vectors_label_words_that_training_never_saw():
    keys = [*range(60), *" ".join(WORDS.values()).split(), "mango", "wrench", "gull"]
    vectors = fastvec.Vectors(map(str, keys), np.eye(3)[[0, 1, 2] * 20 + [0, 0, 0, 1, 1, 1, 2, 2, 2, 0, 1, 2]])
    model = fit(arguments={"vectors": vectors}, max_n=0)
    assert (
        model.predict(["Mango", "wrench", "gull"]).tolist() == list(WORDS) and model.explain("the gull")[0][0] == "gull"
    )


def test_a_development_set_stops_training(file):
    assert len(fit(*examples(1500)).history) < 20
    model = fit(arguments={"dev": file(label_lines(30, 1))}, epochs=500)
    assert len(model.history) < 100
    with pytest.raises(InputError, match="no label of the training set"):
        fit(arguments={"dev": (["a"], ["other"])})


def test_thousands_of_labels():
    texts, labels = [f"item{number} of k{number}" for number in range(5000)] * 2, list(range(5000)) * 2
    assert fit(texts, labels, dim=32, buckets=1 << 18, epochs=8, max_n=0).score(texts, labels) > 0.9


def test_the_scores():
    with pytest.warns(UserWarning, match="never saw the labels 'fish'"):
        scores = Classifier.load(MODEL).evaluate(["plum", "saw", "saw", "crow"], ["fruit", "tool", "fruit", "fish"])
    assert (scores["accuracy"], scores["macro_f1"]) == (50, pytest.approx(100 / 3))
    assert scores["labels"]["tool"] == {"f1": pytest.approx(200 / 3), "precision": 50, "recall": 100, "texts": 1}
    assert scores["confusion"] == {"fruit": {"fruit": 1, "tool": 1}, "tool": {"tool": 1}, "fish": {"bird": 1}}


def test_the_commands(cli, piped, file):
    trained = cli("classifier", "train", file("no label\n\n" + label_lines(90)), "-o", "m", "--buckets", 999)
    assert "line 1: left out, since it has no label" in trained.err
    lines = piped("classifier", "predict", "m", file("a plum\n\n__label__tool crow", "in"), "-n", 2, "--explain", 1).out
    rows = [line.split("\t") for line in lines.splitlines()]
    assert [row[::4] for row in rows] == [["__label__fruit", "plum"], [""], ["__label__bird", "crow"]]
    assert float(rows[0][1]) > 0.5 > float(rows[0][3])
    scored = cli("classifier", "evaluate", "m", file(as_csv() + "plum,<b>\n", "t.csv"), "--confusion", "c.svg")
    assert "accuracy\t99.67" in scored.out and "<b>" in "".join(ElementTree.parse("c.svg").getroot().itertext())


@pytest.mark.parametrize(
    ("name", "content", "start"),
    [
        (
            "t.csv",
            'text;prediction\n"a;\nplum";x\n;y\n',
            'text;prediction;prediction_;probability\n"a;\nplum";x;fruit;',
        ),
        ("one.csv", "text\n\nplum\n", "text,prediction,probability\n\nplum,fruit,"),
        ("t.jsonl", '{"n": [1], "text": "saw"}\n', '{"n": [1], "text": "saw", "prediction": {"label": "tool", '),
    ],
)
def test_a_table_keeps_its_columns(piped, file, name, content, start):
    found = piped("classifier", "predict", MODEL, file(content, name)).out
    assert found.startswith(start) and found.count("\n") == content.count("\n")


def test_a_program_gets_each_answer_before_it_asks_again():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command("classifier", "predict", MODEL), **pipes) as process:
        for text, label in ((b"plum\n", b"fruit"), (b"saw\n", b"tool")):
            process.stdin.write(text)
            assert process.stdout.readline().startswith(label)


def test_memory_does_not_grow_with_the_input(file):
    path, model = file(("the plum " * 100 + "\n") * 30_000), Classifier.load(MODEL).set_params(threads=2)
    tracemalloc.start()
    try:
        assert sum(len(batch.labels) for batch in model.predict_batches(path)) == 30_000
        assert tracemalloc.get_traced_memory()[1] < 12e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no labelled text"),
        ("just some text\nand more\n", "expected __label__ lines, or a table"),
        ("__label__a x\n__label__a y\n", "only the label '__label__a'"),
        ("__label__a\n__label__b\n", "the texts are empty"),
        (as_csv("Satz,Art\n"), "cannot tell the texts and labels among 'Satz', 'Art'"),
        (as_csv("text,a,b\n", "{0},{1},{2}\n"), "name it with --label-field"),
        (as_csv(row="{0},{2}\n"), "a label of its own"),
        (as_csv() + "a,b,c\n", "line 302: expected 2 columns"),
        ("text,label\nx,['a']\n", "printed list"),
        ('{"text": 1, "label": 2}\n', "line 1: a text must be a string"),
    ],
    ids=range(10),
)
def test_bad_input_is_explained(cli, file, content, message):
    assert cli("classifier", "train", file(content), "-o", "m").failed_with(message)


@pytest.mark.parametrize(("labels", "message"), [(["a"], "fewer than"), (np.eye(3)[:2], "zeros and ones")])
def test_bad_labels_are_explained(labels, message):
    with pytest.raises(ValueError, match=message):
        fit(["x", "y"], labels)


def test_a_development_set_may_follow_any_texts_that_have_their_labels(file):
    rows, held_out = ROWS[::10], ROWS[1::20]
    wanted = fit(*zip(*rows, strict=True), arguments={"dev": tuple(zip(*held_out, strict=True))}, epochs=2)

    def as_file(pairs):
        return file("".join(json.dumps({"text": a, "label": b}) + "\n" for a, b in pairs), str(len(pairs)))

    def as_tokens(pairs):
        return ([text.split(), label] for text, label in pairs)

    for form in (list, iter, as_tokens, as_file, lambda pairs: [str(as_file(pairs))]):
        model = fit(form(rows), form(held_out), epochs=2)
        assert (model.predict_proba(TEXTS) == wanted.predict_proba(TEXTS)).all()
        assert model.evaluate(form(held_out)) == wanted.evaluate(held_out)
    with pytest.raises(InputError, match="row 2: expected a text and its label"):
        fit([ROWS[0], "a text"])


def test_two_tokens_with_two_labels_are_not_taken_for_examples():
    model = fit([("red", "plum"), ("old", "saw")], [("ripe fruit", "food"), ("tool", "metal")], epochs=1)
    assert model.classes_.tolist() == ["food", "metal", "ripe fruit", "tool"]
    words = [("plum", "fruit"), ("saw", "tool")]
    assert fit(words, words, epochs=1).classes_.tolist() == ["fruit", "tool"]


@pytest.mark.parametrize("text", ["\ufeffplum\r\n\r\nsaw", "id,text\n1,plum\n,\n3,saw\n", '{"text": "plum"}\n', ""])
def test_a_string_is_read_as_the_content_of_a_file(file, text):
    model = fastvec.load(MODEL)
    assert model.top_labels(text) == model.top_labels(file(text))
    with pytest.warns(UserWarning, match="pass a Path"):
        assert len(model.predict(str(file(text)))) == 1
