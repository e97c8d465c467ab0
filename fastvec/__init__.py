"""fastvec: fast word vectors on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fastvec._loading import load
    from fastvec.cooccurrence.matrix import Cooccurrences
    from fastvec.corpus.id_sequences import Sequences
    from fastvec.embeddings.count.model import CountModel
    from fastvec.embeddings.glove.model import GloVe
    from fastvec.embeddings.lm.language import LanguageModel
    from fastvec.embeddings.lm.ranking import RankingModel
    from fastvec.embeddings.word2vec.model import Word2Vec
    from fastvec.errors import (
        ClusterError,
        FastvecError,
        InputError,
        MissingPackageError,
        OptionError,
        TrainingError,
        UnknownWordError,
    )
    from fastvec.evaluation.words import evaluate
    from fastvec.formats.bio import Entity
    from fastvec.formats.sentence import Sentence
    from fastvec.phrases import Phrases
    from fastvec.tasks.constituency.model import Constituency
    from fastvec.tasks.constituency.parse import Parse
    from fastvec.tasks.kb.model import KnowledgeBase
    from fastvec.tasks.ner.model import NER
    from fastvec.tasks.parser.model import Parser
    from fastvec.tasks.relatedness.model import Relatedness
    from fastvec.tasks.sentiment.model import Sentiment
    from fastvec.tasks.sentiment.result import SentimentResult
    from fastvec.vectors.alignment import Alignment
    from fastvec.vectors.plotting import plot
    from fastvec.vectors.sentences import SentenceVectors
    from fastvec.vectors.vectors import Vectors

__version__ = "0.1.0"
__all__ = [
    "NER",
    "Alignment",
    "ClusterError",
    "Constituency",
    "Cooccurrences",
    "CountModel",
    "Entity",
    "FastvecError",
    "GloVe",
    "InputError",
    "KnowledgeBase",
    "LanguageModel",
    "MissingPackageError",
    "OptionError",
    "Parse",
    "Parser",
    "Phrases",
    "RankingModel",
    "Relatedness",
    "Sentence",
    "SentenceVectors",
    "Sentiment",
    "Sequences",
    "TrainingError",
    "UnknownWordError",
    "Vectors",
    "SentimentResult",
    "Word2Vec",
    "evaluate",
    "load",
    "plot",
]

# Imported on first use, so that `fastvec --help` does not wait for NumPy.
_HOMES = {
    "Alignment": "vectors.alignment",
    "Constituency": "tasks.constituency.model",
    "Cooccurrences": "cooccurrence.matrix",
    "CountModel": "embeddings.count.model",
    "Entity": "formats.bio",
    "GloVe": "embeddings.glove.model",
    "KnowledgeBase": "tasks.kb.model",
    "LanguageModel": "embeddings.lm.language",
    "NER": "tasks.ner.model",
    "Parse": "tasks.constituency.parse",
    "Parser": "tasks.parser.model",
    "Phrases": "phrases",
    "RankingModel": "embeddings.lm.ranking",
    "Relatedness": "tasks.relatedness.model",
    "Sentence": "formats.sentence",
    "SentenceVectors": "vectors.sentences",
    "Sentiment": "tasks.sentiment.model",
    "Sequences": "corpus.id_sequences",
    "Vectors": "vectors.vectors",
    "SentimentResult": "tasks.sentiment.result",
    "Word2Vec": "embeddings.word2vec.model",
    "evaluate": "evaluation.words",
    "load": "_loading",
    "plot": "vectors.plotting",
} | {name: "errors" for name in __all__ if name.endswith("Error")}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'fastvec' has no attribute {name!r}")
        return getattr(import_module(f"fastvec.{_HOMES[name]}"), name)
