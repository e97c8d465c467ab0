"""Opens a model file of any kind."""

from collections.abc import Callable
from typing import Any

from fastvec.cooccurrence.matrix import Cooccurrences
from fastvec.embeddings.count.model import CountModel
from fastvec.embeddings.glove.model import GloVe
from fastvec.embeddings.lm.language import LanguageModel
from fastvec.embeddings.lm.ranking import RankingModel
from fastvec.embeddings.word2vec.model import Word2Vec
from fastvec.errors import InputError
from fastvec.io.modelfile import ModelFile, read_model
from fastvec.io.read import FilePath
from fastvec.phrases import Phrases
from fastvec.tasks.constituency.model import Constituency
from fastvec.tasks.kb.model import KnowledgeBase
from fastvec.tasks.ner.model import NER
from fastvec.tasks.parser.model import Parser
from fastvec.tasks.relatedness.model import Relatedness
from fastvec.tasks.sentiment.model import Sentiment
from fastvec.training import checkpoint
from fastvec.vectors.alignment import Alignment
from fastvec.vectors.sentences import SentenceVectors
from fastvec.vectors.vectors import Vectors

_KINDS: dict[str, Callable[[ModelFile], object]] = {
    "vectors": Vectors._restore,
    "cooccurrences": Cooccurrences._restore,
    **{model._kind: model._restore for model in (Word2Vec, GloVe, CountModel, Parser, Sentiment, Relatedness)},
    **{model._kind: model._restore for model in (Constituency, NER, Phrases, Alignment, SentenceVectors)},
    **{model._kind: model._restore for model in (LanguageModel, RankingModel, KnowledgeBase)},
}


def load(path: FilePath) -> Any:
    """Returns the model, `Vectors` or `Cooccurrences` that was saved in a .safetensors file."""
    with read_model(path) as file:
        if file.kind == checkpoint.KIND:
            raise InputError(f"{path} is the checkpoint of a run, not a model; finish the run with --resume")
        if file.kind not in _KINDS:
            raise InputError(f"{path} holds a model of the unknown kind {file.kind!r}; upgrade fastvec to open it")
        return _KINDS[file.kind](file)
