import gzip
from xml.etree import ElementTree

import pytest

from fastvec import InputError, Sentence
from fastvec.formats import conllu
from fastvec.formats.conllu import looks_like_conllu, read_conllu_files
from fastvec.io import read as reading
from tests.data.treebank import CLEAN


@pytest.fixture
def read(tmp_path):
    def run(content):
        (tmp_path / "t.conllu").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_conllu_files(tmp_path / "t.conllu")

    return run


@pytest.mark.parametrize("block_bytes", [2, 1 << 19])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("\n\n", "\n \n\t\t\n").replace("go.\n", "go.\n\n"),
        CLEAN.replace("_\n", "_\t\n"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
    ids=["clean", "no-end", "windows", "blank-lines", "trailing-tabs", "gz"],
)
def test_files_as_people_save_them_are_written_back_clean(read, content, block_bytes, monkeypatch):
    monkeypatch.setattr(reading, "PROMPT_BLOCK_BYTES", block_bytes)
    sentences = read(content)
    assert "".join(map(str, sentences)) == CLEAN
    assert (sentences[0].text, sentences[0].heads, sentences[1].words) == ("Don't go.", [3, 3, 0, 3], ["#"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\tadvmod\t_", "\tadvmod", "line 4: expected 10 columns, found 9"),
        ("\t", " ", "line 2: .* with tabs, not spaces"),
        ("3\tpunct", "5\tpunct", "line 7: HEAD must be a number from 0 to 4, not '5'"),
        ("3\taux", "-1\taux", "line 3: HEAD"),
        ("3\taux", "_\taux", "line 3: HEAD"),
        ("VB\t_\t0", "VB\t_\t4", "line 5: the heads form a cycle"),
        ("3\tadvmod", "2\tadvmod", "line 4: the heads form a cycle"),
        ("3\tpunct", "0\tpunct", "line 7: a second word has HEAD 0"),
        ("\n\n1\t#", "\n1\t#", "line 8: .* blank line between sentences"),
        ("2\tn't", "7\tn't", "line 4: expected the ID 2, found '7'"),
        ("2\tn't", "2\t", "line 4: FORM is empty"),
        ("1-2", "1-5", "line 2: this range goes past"),
        ("1-2", "2-3", "line 2: the range 2-3"),
        ("PART", "_", "line 4: UPOS or DEPREL is missing"),
        (CLEAN, "# nothing\n", "is empty"),
    ],
)
def test_mistakes_are_named_with_file_and_line(read, old, new, message):
    with pytest.raises(InputError, match=f"t.conllu,? {message}"):
        read(CLEAN.replace(old, new))


def test_a_sentence_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(conllu, "MAX_WORDS", 3)
    with pytest.raises(InputError, match=r"line 3: .* limit of 3 words"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("misc", "text"),
    [("CorrectSpaceAfter=No", "Don't go ."), ("CorrectSpaceAfter=Yes|SpaceAfter=No", "Don't go.")],
)
def test_only_space_after_itself_takes_a_space_away(read, misc, text):
    assert read(CLEAN.replace("SpaceAfter=No", misc))[0].text == text


def test_conllu_is_told_from_prose():
    assert all(
        map(looks_like_conllu, [CLEAN, CLEAN.partition("\n")[2], "\n1 Go go VERB _ _ 0 root _ _\n", "1\tGo\t_\n"])
    )
    assert not any(map(looks_like_conllu, ["", "# A title\n\nSome prose.\n", "1 cup of flour\n", "1\tFirst item\n"]))


def tree(words, heads):
    return Sentence(
        [[str(k + 1), word, "_", "X", "_", "_", str(heads[k]), "dep", "_", "_"] for k, word in enumerate(words)]
    )


def test_a_tree_is_drawn_for_a_terminal():
    assert tree(["a", "猫", "c\x1b", "d"], [2, 3, 0, 3]).draw().splitlines() == [
        "  ┌─ 1  a      X  dep  2",
        "  ├─ 2  猫     X  dep  3",
        "──┼─ 3  c\\x1b  X  dep  0",
        "  └─ 4  d      X  dep  3",
    ]


def test_words_stay_text_in_a_picture():
    picture = ElementTree.fromstring(tree(["<script>", 'a&b"', "\x01"], [0, 1, 1]).to_svg())
    assert {"<script>", 'a&b"', "\\x01"} <= {element.text for element in picture}
    assert sum(element.tag.endswith("path") for element in picture) == 3


def test_a_picture_of_deeply_nested_arcs_stays_small():
    nested = tree(["w"] * 5000, [0] + [1] * 4999)
    assert len(nested.draw()) < 120 * 5000
