import gzip

import numpy as np
import pytest
from scipy import stats

from fastvec import InputError, Vectors, evaluate
from fastvec.evaluation.metrics import spearman
from fastvec.formats.word_benchmarks import read_word_set

VECTORS = Vectors(
    ["man", "woman", "King", "apple", "king", "queen", "QUEEN"],
    [[1, 0, 0], [1, 1, 0], [1, 0, 1], [-1, 0, 0], [0.4, 0.7, 0.7], [1, 1, 0.9], [1, 1, 1]],
)
QUESTIONS = ": royal\nman king woman queen\nman duke woman duchess\n: fruit\nman king woman apple\n"
PAIRS = "man\twoman\t7.5\nman\tqueen\t5\nman\tapple\t0\nman\tduke\t1\n"


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "set").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "set"

    return write


def test_analogies_ignore_case_and_pass_over_the_question_words(file):
    result = evaluate(VECTORS, file(QUESTIONS))
    assert (result["accuracy"], result["covered"], result["total"], result["limit"]) == (50, 2, 3, 7)
    assert result["sections"]["royal"] == {"accuracy": 100, "covered": 1, "total": 2}
    assert evaluate(VECTORS, file(QUESTIONS.upper()), case_sensitive=True)["accuracy"] is None


@pytest.mark.parametrize(("mass", "other"), [("Masse", "Maße"), ("Polish", "polish"), ("caf\u00e9", "CAF\u00c9")])
def test_an_exact_spelling_wins(file, mass, other):
    vectors = Vectors([other, mass, "length", "weight"], [[1, 0], [0, 1], [1, 0.1], [0.1, 1]])
    pairs = file(f"{mass} WEIGHT 9\n{mass} length 2\n{other} {mass} 1\n")
    assert evaluate(vectors, pairs)["spearman"] == pytest.approx(1)
    assert evaluate(vectors, file(f"length {other} weight {mass}\nweight {mass} length {other}\n"))["accuracy"] == 100


def test_only_another_case_stands_in_for_a_word(file):
    vectors = Vectors(["Maße", "izmir", "cafe\u0301", "x"], np.eye(4))
    words = ["maße", "MASSE", "\u0130zmir", "Caf\u00e9", "Masse"]
    assert [evaluate(vectors, file(f"{word} x 1\n"))["covered"] for word in words] == [1, 1, 1, 1, 0]


def test_a_word_that_only_folds_alike_is_a_wrong_answer(file):
    vectors = Vectors(["a", "b", "c", "Maße", "Masse"], [[1, 0], [1, 0], [0, 1], [0, 1], [1, 1]])
    assert evaluate(vectors, file("a b c Masse\n"))["accuracy"] == 0


def test_the_limit_applies_to_questions_and_answers(file):
    result = evaluate(VECTORS, file(QUESTIONS), limit=4)
    assert (result["accuracy"], result["covered"], result["limit"]) == (100, 1, 4)


@pytest.mark.parametrize(
    "content",
    [
        PAIRS,
        "\ufeff" + PAIRS.replace("\n", "\r\n"),
        "# a comment\n\n" + PAIRS.replace("\t", "  ").title(),
        "Word 1,Word 2,Human (mean)\n" + PAIRS.replace("\t", ",") + ",,\n",
        "".join('"' + line.replace("\t", '";"') + '"\n' for line in PAIRS.splitlines()),
        "word1\tword2\tSimLex999\tPOS\n" + PAIRS.replace("\n", "\tN\n"),
        gzip.compress(PAIRS.encode(), mtime=0),
        PAIRS.replace("\t", ";").replace(".", ","),
    ],
    ids=["plain", "windows", "spaces", "csv", "quoted", "more-columns", "gz", "decimal-comma"],
)
def test_pairs_as_people_save_them(file, content):
    result = evaluate(VECTORS, file(content))
    assert (result["task"], result["coverage"], result["spearman"]) == ("similarity", 75, pytest.approx(1))
    assert result["pearson"] == pytest.approx(np.corrcoef([7.5, 5, 0], [0.5**0.5, 2.81**-0.5, -1])[0, 1])


def test_analogies_as_a_table(file):
    result = evaluate(VECTORS, file(",type,word1,word2,word3,target\n0,NN,man,king,woman,queen\n"))
    assert result["sections"] == {"NN": {"accuracy": 100, "covered": 1, "total": 1}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("# nothing\n", "holds no"),
        ("a b\n", "line 1: expected four words"),
        ("a b high\n", "line 1: expected two words and a rating"),
        ("a b 1\nc d nan\n", "line 2"),
        ("a b c d\ne f g\n", "line 2: expected 4 columns"),
        ("a,n,b,n,x,7.5\n", "line 1.*header"),
    ],
)
def test_bad_sets_are_explained(file, content, message):
    with pytest.raises(InputError, match=message):
        evaluate(VECTORS, file(content))


def test_spearman_with_ties_equals_scipy():
    first, second = np.random.default_rng(0).integers(6, size=(2, 50)).astype(float)
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)


def test_scores_equal_gensim(file):
    models, random = pytest.importorskip("gensim.models"), np.random.default_rng(0)
    vectors = Vectors([f"w{k}" for k in range(14)], random.normal(size=(14, 4)))
    peer = models.KeyedVectors(4)
    peer.add_vectors(vectors.keys, vectors.matrix)
    path = file(": all\n" + "".join(" ".join(random.permutation(vectors.keys)[:4]) + "\n" for _ in range(500)))
    accuracy, _ = peer.evaluate_word_analogies(str(path), restrict_vocab=12)
    assert evaluate(vectors, path, limit=12)["accuracy"] == pytest.approx(100 * accuracy)


def test_every_public_set_is_read_whole(shared_data):
    sizes = sorted(len(read_word_set(path).rows) for path in (shared_data / "wordeval").iterdir())
    assert sizes == [353, 999, 2034, 3000, 8000, 19544]


def test_the_rating_column_is_never_guessed(tmp_path):
    path = tmp_path / "pairs"
    for header in ("similarity_sd,similarity", "human,score"):
        path.write_text(f"word1,word2,{header}\na,b,1,2\n")
        assert read_word_set(path).ratings == [2]
    path.write_text("word1,word2,human1,human2\na,b,1,2\n")
    with pytest.raises(InputError, match="line 1: several columns"):
        read_word_set(path)


@pytest.mark.parametrize(
    "content",
    [
        "Word1,Word2,1,2,Average Score\nman,woman,1,9,8\nman,apple,5,5,1\n",
        ",word1,word2,similarity\n0,man,woman,8\n1,man,apple,1\n2,,,\n",
        "0,man,woman,8\n1,man,apple,1\n",
        "man\twoman\tV\t8\tNONE\nman\tapple\tV\t1\tNONE\n",
        "man\twoman\t8.0\t7\t9\nman\tapple\t1.0\t0\t2\t1\n",
        "man woman 7 9 8\nman apple 0 2 1\n",
        "Word pairs of 2024\n\nWord 1;Word 2;Rating\nman;woman;8,0\nman;apple;1,0\n",
        "a b score\nman woman 8,0\nman apple 1,0\n",
        '[{"word1": "man", "word2": "woman", "score": 8}, {"word2": "apple", "word1": "man", "score": 1}]',
    ],
    ids=["multilingual", "pandas", "numbered", "simverb", "rare-words", "raters", "title", "names", "json"],
)
def test_the_published_layouts(file, content):
    found = read_word_set(file(content))
    assert (found.rows, found.ratings) == ([["man", "woman"], ["man", "apple"]], [8, 1])


def test_an_ambiguous_rating_names_the_option(file):
    path = file("man woman 8 0.1\nman apple 1 0.9\n")
    with pytest.raises(InputError, match="--score-field"):
        read_word_set(path)
    assert read_word_set(path, "4").ratings == [0.1, 0.9]
    assert read_word_set(file("x,y,sd,Grade\na,b,1,2\n"), "grade").ratings == [2]


def test_parts_of_speech_are_dropped_unless_the_keys_have_them(file):
    path = file("man-n woman-n 9\nman-n apple-n 1\n")
    tagged = Vectors(["man", "man-n", "woman-n", "apple-n"], [[1, 1], [1, 0], [0, 1], [1, 0]])
    assert [round(evaluate(each, path)["spearman"]) for each in (VECTORS, tagged)] == [1, -1]


def test_pairs_in_one_relation_make_questions(file):
    path = file("man\tking\nwoman\tempress/queen\nduke\tprince\n")
    assert len(read_word_set(path).rows) == 6
    result = evaluate(VECTORS, path)
    assert (result["task"], result["covered"], result["correct"]) == ("analogy", 1, 1)
