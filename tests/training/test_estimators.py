"""scikit-learn's protocols, and the messages for calls in gensim's spelling."""

import subprocess
import sys

import numpy as np
import pytest

import fastvec
from tests.conftest import STORED
from tests.data.facts import facts

sklearn = pytest.importorskip("sklearn")
pandas = pytest.importorskip("pandas")

from sklearn.base import clone  # noqa: E402
from sklearn.linear_model import LogisticRegression  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.utils import estimator_checks  # noqa: E402

VECTORS = fastvec.Vectors(["cat", "dog"], [[1, 0], [0, 1]])
MODELS = [name for name in fastvec.__all__ if hasattr(getattr(fastvec, name), "fit")]


@pytest.fixture(scope="module")
def labelled(mixed_sentences):
    texts = pandas.Series([" ".join(line).upper() for line in mixed_sentences[:800]], index=range(5, 805))
    return texts, np.arange(800) % 8


@pytest.mark.parametrize("name", MODELS)
def test_every_model_is_cloned_with_its_options(name):
    model = getattr(fastvec, name)(*[VECTORS] * (name == "SentenceVectors"))
    changes = {"seed": 7} if "seed" in model.options() else {}
    copy = clone(model.set_params(**changes))
    assert (
        copy is not model and copy.get_params() == model.get_params() and changes.items() <= copy.get_params().items()
    )
    with pytest.raises(sklearn.exceptions.NotFittedError):
        sklearn.utils.validation.check_is_fitted(copy)
    with pytest.raises(fastvec.OptionError, match="absent is not an option"):
        copy.set_params(absent=1)


@pytest.mark.parametrize(
    "steps",
    [
        [fastvec.Word2Vec(dim=16, lowercase=True, epochs=5)],
        [fastvec.Phrases(lowercase=True), fastvec.GloVe(dim=16)],
        [fastvec.LanguageModel(dim=16, epochs=2)],
        [fastvec.SentenceVectors(fastvec.CountModel(dim=16))],
    ],
    ids=["word2vec", "phrases-glove", "lm", "counts"],
)
def test_a_pipeline_learns_from_raw_text(labelled, steps, capsys):
    texts, labels = labelled
    pipeline = make_pipeline(*map(clone, steps), LogisticRegression(C=100)).set_output(transform="pandas")
    assert pipeline.fit(texts[:600], labels[:600]).score(texts[600:], labels[600:]) > 0.9
    frame = pipeline[:-1].transform(texts[600:])
    assert list(frame) == list(pipeline[:-1].get_feature_names_out()) and frame.index.equals(texts[600:].index)
    assert not capsys.readouterr().err


def test_grid_searches(labelled):
    pipeline = make_pipeline(fastvec.SentenceVectors(fastvec.Word2Vec(epochs=5)), LogisticRegression())
    search = GridSearchCV(pipeline, {"sentencevectors__vectors__dim": [1, 16]}, cv=2).fit(*labelled)
    assert search.best_params_ == {"sentencevectors__vectors__dim": 16} and pipeline[0].vectors.dim == 100

    with pytest.raises(fastvec.OptionError, match="no effect"):
        fastvec.SentenceVectors(fastvec.load(STORED / "word2vec-v1.safetensors")).set_params(vectors__dim=2)

    def margin(model, triples):
        return np.mean(model.score(triples))

    search = GridSearchCV(fastvec.KnowledgeBase(epochs=2), {"dim": [2, 4]}, scoring=margin, cv=2, error_score="raise")
    assert search.fit([tuple(line.split()) for line in facts(60, 0).splitlines()]).best_estimator_.relations


def test_output_as_a_frame():
    texts = pandas.Series(["cat", None, "dog cat"], index=[7, 8, 9])
    embedder = fastvec.SentenceVectors(VECTORS)
    frame = clone(clone(embedder).set_output(transform="pandas")).fit_transform(texts.to_frame())
    assert list(frame.index) == [7, 8, 9] and frame.to_numpy().tolist() == [[1, 0], [0, 0], [0.5, 0.5]]
    pytest.importorskip("polars")
    with sklearn.config_context(transform_output="polars"):
        assert embedder.fit_transform(texts).columns == list(frame)


@pytest.mark.filterwarnings("ignore")
def test_sentence_vectors_pass_the_estimator_checks():
    embedder = fastvec.SentenceVectors(VECTORS)
    estimator_checks.check_estimator(embedder)
    # Of an estimator that takes text, scikit-learn runs few by itself. These are the others that need no matrix.
    names = "estimator_repr", "no_attributes_set_in_init", "get_params_invariance", "set_params", "valid_tag_types"
    for name in (*names, "mixin_order", "estimator_tags_renamed", "parameters_default_constructible"):
        getattr(estimator_checks, f"check_{name}")("SentenceVectors", embedder)


def test_scikit_learn_and_pandas_are_not_imported():
    code = "import fastvec, sys; fastvec.Word2Vec(dim=2, sample=0).fit_transform(['a b c'] * 50); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "pandas", "pyarrow"} & set(imported)


@pytest.mark.parametrize(
    ("call", "error", "ours"),
    [
        ("Word2Vec(vector_size=8)", TypeError, "use dim"),
        ("GloVe(workers=2)", fastvec.OptionError, "use threads"),
        ("Word2Vec([['a']], min_count=1)", TypeError, r"\.fit\(corpus\)"),
        ("Word2Vec(sentences=[['a']])", TypeError, r"\.fit\(corpus\)"),
        ("Phrases([['a']])", TypeError, "to fit"),
        ("Word2Vec(mincount=1)", TypeError, "did you mean min_count"),
        ("Word2Vec().wv", AttributeError, "model.vectors"),
        ("Word2Vec().fit([], total_examples=1)", TypeError, "leave it out"),
        ("Phrases()[['a']]", TypeError, "transform"),
        ("KeyedVectors", AttributeError, "fastvec.Vectors"),
        ("Vectors.load_word2vec_format", AttributeError, r"Vectors\.load\("),
        ("Vectors.load('v', binary=True)", TypeError, "leave it out"),
        ("Vectors(['a'], [[1]]).index_to_key", AttributeError, "keys"),
        ("Vectors(['a'], [[1]]).most_similar('a', restrict_vocab=1)", TypeError, "use limit"),
    ],
)
def test_a_call_in_the_spelling_of_gensim_gives_ours(call, error, ours):
    with pytest.raises(error, match=ours):
        eval(f"fastvec.{call}")
