"""gensim's names for what fastvec has. None is an alias: a call that uses one fails, and the message gives ours."""

from abc import ABCMeta
from collections.abc import Callable, Iterable
from functools import wraps
from inspect import signature
from typing import TYPE_CHECKING, NoReturn, ParamSpec, TypeVar

from fastvec.errors import UnknownOptionError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

CORPUS_TO_FIT = "pass the data to fit, as in model.fit(corpus)"

ARGUMENTS = {
    **dict.fromkeys(("vector_size", "size"), "use dim"),
    **dict.fromkeys(("sentences", "corpus_file", "corpus_iterable"), CORPUS_TO_FIT),
    **dict.fromkeys(("total_examples", "total_words"), "leave it out, since fit counts the corpus"),
    **dict.fromkeys(("min_alpha", "end_alpha"), "leave it out; the schedule follows from rate and epochs"),
    **dict.fromkeys(("alpha", "start_alpha"), "use rate"),
    **dict.fromkeys(("binary", "no_header", "write_header"), "leave it out; the file decides the format"),
    **dict.fromkeys(("batch_words", "sorted_vocab", "cbow_mean", "hashfxn", "null_word"), "leave it out"),
    "workers": "use threads",
    "mmap": "leave it out; a .safetensors file is always mapped",
    "epochs": "pass it to the constructor",
    "bucket": "use buckets",
    "iter": "use epochs",
    "sg": "use model='skipgram' or model='cbow'",
    "ns_exponent": "use negative_power",
    "shrink_windows": "use fixed_window, which is its opposite",
    "max_final_vocab": "use max_vocab",
    "max_vocab_size": "use memory, or max_vocab",
    "trim_rule": "use fit(corpus, vocab=words)",
    "compute_loss": "leave it out; history has each epoch's loss",
    "callbacks": "use fit(corpus, callback=function)",
    "restrict_vocab": "use limit",
    "case_insensitive": "use case_sensitive, which is its opposite",
}

ATTRIBUTES = {
    "FastText": "use fastvec.Word2Vec(subwords=True)",
    **dict.fromkeys(("load_facebook_model", "load_facebook_vectors"), "use Vectors.load(path)"),
    "KeyedVectors": "use fastvec.Vectors",
    **dict.fromkeys(("Phraser", "FrozenPhrases"), "use fastvec.Phrases"),
    **dict.fromkeys(("LineSentence", "PathLineSentences", "Text8Corpus"), "pass the path to fit"),
    **dict.fromkeys(("train", "build_vocab"), "use fit(corpus), or update(corpus) for more text"),
    **dict.fromkeys(("index_to_key", "index2word"), "use Vectors.keys"),
    **dict.fromkeys(("key_to_index", "get_index"), "use Vectors.index(key)"),
    **dict.fromkeys(("vocab", "has_index_for"), "use `key in vectors`, or Vectors.keys"),
    **dict.fromkeys(("get_vector", "word_vec"), "use vectors[key]"),
    **dict.fromkeys(("similar_by_word", "similar_by_key", "similar_by_vector"), "use Vectors.most_similar"),
    **dict.fromkeys(("evaluate_word_analogies", "evaluate_word_pairs"), "use fastvec.evaluate(vectors, path)"),
    **dict.fromkeys(("export_phrases", "phrasegrams"), "use Phrases.scores"),
    "wv": "use model.vectors",
    "vectors": "use Vectors.matrix",
    "vector_size": "use dim",
    "workers": "use threads",
    "alpha": "use rate",
    "build_vocab_from_freq": "use fit(corpus, vocab=counts)",
    "get_latest_training_loss": "use model.history",
    "get_vecattr": "use model.counts[vectors.index(key)]",
    "load_word2vec_format": "use Vectors.load(path)",
    "save_word2vec_format": "use Vectors.save(path), whose suffix names the format",
    "intersect_word2vec_format": "use fit(corpus, vectors=path)",
    "most_similar": "use model.vectors.most_similar",
    "most_similar_cosmul": "use Vectors.most_similar(..., multiplicative=True)",
    "doesnt_match": "use Vectors.odd_one_out",
    "distance": "use 1 - vectors.similarity(a, b)",
    "n_similarity": "use Vectors.similarity, which also takes lists",
    "get_mean_vector": "use fastvec.SentenceVectors",
    "get_normed_vectors": "divide Vectors.matrix by the lengths of its rows",
    "add_vectors": "make new Vectors(keys, matrix)",
    "freeze": "leave it out; fitted Phrases hold only their phrases",
}


def refuse_attribute(owner: str, name: str) -> NoReturn:
    remedy = f"; that is gensim's name: {ATTRIBUTES[name]}" if name in ATTRIBUTES else ""
    raise AttributeError(f"{owner} has no attribute {name!r}{remedy}")


def refuse_arguments(names: Iterable[str]) -> None:
    """Raises if any of these, which a function does not take, is gensim's."""
    for name in sorted(ARGUMENTS.keys() & names):
        raise UnknownOptionError(name, f"is gensim's name: {ARGUMENTS[name]}")


def explains_arguments(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For a function whose twin in gensim has other arguments."""
    own = signature(function).parameters.keys()

    @wraps(function)
    def checked(*arguments: Parameters.args, **named: Parameters.kwargs) -> Result:
        refuse_arguments(named.keys() - own)
        return function(*arguments, **named)

    return checked


class _ExplainsClassAttributes(ABCMeta):
    if not TYPE_CHECKING:  # A type checker would allow any attribute.

        def __getattr__(cls, name: str) -> NoReturn:
            refuse_attribute(f"type object {cls.__name__!r}", name)


class ExplainsAttributes(metaclass=_ExplainsClassAttributes):
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            refuse_attribute(f"{type(self).__name__!r} object", name)
