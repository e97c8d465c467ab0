"""NER on what annotation tools export, and its pictures."""

import json
import re
from html.parser import HTMLParser
from types import SimpleNamespace

import pytest

import fastvec
from fastvec.formats.entities import AnnotatedText
from fastvec.tasks.ner.alignment import for_training
from tests.conftest import STORED

TEXT = "Mira Holt flew to Oslo."
SPANS = [(0, 9, "PER"), (18, 22, "LOC")]
FOUND = [("Mira Holt", "PER", 0, 9), ("Oslo", "LOC", 18, 22)]
WORDS, TAGS = ["Mira", "Holt", "flew", "to", "Oslo", "."], ["B-PER", "I-PER", "O", "O", "B-LOC", "O"]
OBJECTS = [{"start": start, "end": end, "label": kind} for start, end, kind in SPANS]
VALUES = [{"start": start, "end": end, "text": TEXT[start:end], "labels": [kind]} for start, end, kind in SPANS]
RESULTS = [*({"type": "labels", "value": value} for value in VALUES), {"type": "choices", "value": {"choices": ["a"]}}]
RECORDS = {
    "prodigy": {"text": TEXT, "tokens": [{"text": "Mira", "start": 0, "end": 4}], "spans": OBJECTS, "answer": "accept"},
    "doccano": {"id": 1, "text": TEXT, "label": SPANS, "Comments": []},
    "doccano relations": {
        "text": TEXT,
        "entities": [{"label": kind, "start_offset": start, "end_offset": end} for start, end, kind in SPANS],
    },
    "label studio": {
        "data": {"body": TEXT},
        "annotations": [{"result": RESULTS}, {"result": [], "was_cancelled": True}],
    },
    "label studio min": {"text": TEXT, "ner": VALUES},
    "label studio controls": {"text": TEXT, "label": VALUES[:1], "places": VALUES[1:]},
    "mentions": {"text": TEXT, "mentions": OBJECTS},
    "spacy doc": {"text": TEXT, "ents": OBJECTS, "sents": [{"start": 0, "end": 23}], "spans": {}},
    "spacy pair": [TEXT, {"entities": SPANS}],
    "spacy 2": {
        "paragraphs": [{"sentences": [{"tokens": [{"orth": a, "ner": b} for a, b in zip(WORDS, TAGS, strict=True)]}]}]
    },
    "hugging face": {"id": "0", "tokens": WORDS, "ner_tags": TAGS},
}


def fit(examples, **options):
    return fastvec.NER(threads=1, epochs=4, **options).fit(examples, progress=False)


def marked(text):
    """From brackets round each entity."""
    found = re.finditer(r"\[(.*?)\]", text, re.DOTALL)
    spans = [(each.start() - 2 * number, each.end() - 2 * number - 2, "X") for number, each in enumerate(found)]
    return re.sub(r"[][]", "", text), spans


@pytest.fixture(scope="module")
def model():
    return fit([(TEXT, SPANS)] * 8)


@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_every_export_holds_the_same_entities(model, file, record):
    lines, array = (
        file("\ufeff" + f"{json.dumps(record)}\r\n\r\n" * 2, "lines"),
        file(json.dumps([record], indent=1), "array"),
    )
    for given, gold in (([lines, array], 6), (iter([record]), 2)):
        scores = model.evaluate(given)
        assert (scores["f1"], scores["gold"]) == (100, gold)


def test_the_commands_train_on_spans_and_on_their_own_output(cli, piped, file):
    train = file(f"{json.dumps(RECORDS['prodigy'])}\n" * 8)
    assert "dev F1 100" in cli("ner", "train", train, "--dev", train, "-o", "m", "--epochs", 4, "--threads", 1).err
    output = file(piped("ner", "predict", "m", train).out, "output")
    assert fit(output).predict(TEXT) == FOUND


def test_numbered_tags_need_their_names(tmp_path):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    names = sorted(set(TAGS))
    table = arrow.Table.from_pylist([{"tokens": WORDS, "ner_tags": list(map(names.index, TAGS))}] * 8)
    parquet.write_table(table, path := tmp_path / "train.parquet")
    with pytest.raises(fastvec.InputError, match=r"row 1.*--tag-names"):
        fit(path)
    model = fit(path, tag_names=",".join(names))
    assert model.tag([WORDS]) == [TAGS] and model.evaluate(table)["f1"] == model.evaluate([(WORDS, TAGS)])["f1"] == 100

    class Dataset(list):
        features = {"ner_tags": SimpleNamespace(feature=SimpleNamespace(names=names))}  # noqa: RUF012

    assert fit(Dataset(table.to_pylist())).tag([WORDS]) == [TAGS]


@pytest.mark.parametrize(
    "text",
    [
        "[李明]住在[北京]，用[iPhone]。",  # noqa: RUF001
        "[김민수]는 [서울]에서 일한다.",
        "[สมชาย]อยู่ที่[กรุงเทพ]",
        "[Luc] visite l'[Italie] et l’[Inde].",  # noqa: RUF001
        "Dr. [Holt]'s [St. Louis]-based firm likes #[Oslo]/[Lima]. So does @[mira] in the [U.S.] now",
    ],
)
def test_training_text_is_cut_as_prediction_cuts_it(text, tmp_path):
    text, spans = marked(text)
    fit([(text, spans)] * 8).save(path := tmp_path / "m")
    assert [(start, end, kind) for _, kind, start, end in fastvec.load(path).predict(text)] == spans


@pytest.mark.parametrize(
    ("spans", "warning", "learned", "right"),
    [
        ([(0, 4, "LOC"), (0, 9, "PER")], "share a word", [(0, 2, "PER")], 1),
        ([(1, 8, "PER")], "widened", [(0, 2, "PER")], 0),
        ([(18, 27, "LOC")], "cross the end", [(4, 7, "LOC")], 0),
    ],
)
def test_spans_that_no_tags_can_spell_are_counted(model, spans, warning, learned, right):
    text = f"{TEXT} Yes"
    entities = [fastvec.Entity(text[start:end], kind, start, end) for start, end, kind in spans]
    with pytest.warns(UserWarning, match=f"{warning}.*: 2, the first in here"):
        assert for_training([AnnotatedText(text, entities, "here")] * 2, model._fitted.tokenizer)[0].spans == learned
    with pytest.warns(UserWarning, match="example 1"):
        scores = model.evaluate([(text, spans)])
    assert (scores["gold"], scores["right"]) == (len(spans), right)


def test_records_that_were_not_accepted_are_counted(model):
    several = {"data": {"text": TEXT}, "annotations": [{"result": RESULTS, "ground_truth": True}, {"result": []}]}
    records = [RECORDS["prodigy"] | {"answer": "reject"}, {"data": {"text": TEXT}, "annotations": []}, several]
    with pytest.warns(UserWarning) as caught:
        assert model.evaluate(records)["gold"] == 2
    assert [str(each.message)[-9:] for each in caught] == ["example 1", "example 2", "example 3"]


@pytest.mark.parametrize(
    ("record", "warning"),
    [
        ({"text": TEXT, "ents": OBJECTS[:1], "spans": {"sc": OBJECTS}}, "field 'spans'"),
        ({"text": TEXT, "label": SPANS[:1], "guesses": SPANS[1:]}, "field 'guesses'"),
        ({"text": TEXT, "spans": [OBJECTS[0], OBJECTS[1] | {"answer": "reject"}]}, "reject"),
        ({"text": TEXT, "label": [SPANS[0], (10, 14, "O")]}, "label is O"),
        ({"text": TEXT, "label": [(0, 9, "B-PER")]}, "like a tag"),
        (
            {
                "data": {"text": TEXT},
                "annotations": [{"result": [RESULTS[0], {"type": "taxonomy", "value": {"start": 18, "end": 22}}]}],
            },
            "taxonomy",
        ),
    ],
)
def test_doubtful_spans_are_counted(model, record, warning):
    with pytest.warns(UserWarning, match=f"{warning}.*: 1, the first in example 1"):
        assert model.evaluate([record])["gold"] == 1


def test_labels_are_types_in_any_normal_form_but_not_tags():
    assert fit([(TEXT, [(0, 9, "B-caf\xe9"), (18, 22, "B-cafe\u0301")])]).types == ["B-caf\xe9"]
    with pytest.raises(fastvec.InputError, match=r"example 1.*tags of words"):
        fit([(TEXT, [(0, 4, "B-PER"), (5, 9, "I-PER")])])


def test_spaces_and_utf16_offsets_are_mended(model):
    record = {"text": f"😀😀 {TEXT}", "spans": [{"start": 22, "end": 27, "text": " Oslo", "label": "LOC"}]}
    assert model.evaluate([record])["right"] == 1


@pytest.mark.parametrize(
    ("record", "phrase"),
    [
        ({"text": "ab", "label": [[0, 3, "X"]]}, "outside"),
        ({"text": "ab", "label": [[-1, 2, "X"]]}, "outside"),
        ({"text": "ab", "label": [[2, 1, "X"]]}, "no text"),
        ({"text": "ab", "label": [[0, 1.5, "X"]]}, "whole number"),
        ({"text": "ab", "spans": [{"start": 0, "end": 2}]}, "no label"),
        ({"text": "ab", "spans": [{"start": 0, "end": 1, "label": "X", "text": "ab"}]}, "calls itself"),
        ({"text": "ab", "entities": ["ab"]}, "expected a span"),
        ({"text": "a\ud83d", "spans": []}, "half of a character"),
        ({"body": "ab"}, "body"),
        ({"tokens": ["a"], "ner_tags": ["O", "O"]}, "as many tags"),
        ({"tokens": ["a"], "ner_tags": ["?"]}, "scheme"),
        (7, "expected a text"),
    ],
)
def test_a_bad_record_is_explained(file, record, phrase):
    with pytest.raises(fastvec.InputError, match=f"corpus.*line 2.*{phrase}"):
        fit(file(f"{json.dumps(RECORDS['doccano'])}\n{json.dumps(record)}\n"))


def test_a_page_keeps_text_and_types_as_text(piped, file):
    class Page(HTMLParser):
        tags, text = (), ""

        def handle_starttag(self, tag, attributes):
            self.tags += (tag,)

        def handle_data(self, data):
            self.text += data

    text, kind = "<script>a</script> &amp; \u202eb", '"><img src=x>'
    page = Page()
    page.feed(fastvec.Entities(text, [fastvec.Entity("<script>", kind, 0, 8)])._repr_html_())
    assert page.tags == ("p", "mark", "bdi") and page.text == f"<script>\xa0{kind}a</script> &amp; \\u202eb\n"
    stored, line = STORED / "ner-v2.safetensors", "Bob Jr flew to Baris."
    drawn = piped("ner", "predict", stored, file(f"{line}\n\n"), "--draw", "html").out
    assert drawn == fastvec.to_html(fastvec.load(stored).predict(line))
    assert len(set(re.findall(r"background:(#\w+)", drawn))) == 2
    with pytest.raises(fastvec.InputError, match="overlaps"):
        fastvec.to_html(fastvec.Entities("ab", [fastvec.Entity("ab", "X", 0, 2)] * 2))
