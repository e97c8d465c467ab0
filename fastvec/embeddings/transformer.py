"""A word-vector model as a step of a scikit-learn pipeline."""

import os
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from fastvec._runtime.keys import index_keys
from fastvec.corpus.blocks import as_list
from fastvec.corpus.in_memory import documents_of
from fastvec.embeddings.base import EmbeddingModel
from fastvec.errors import InputError
from fastvec.tables.frames import reusable
from fastvec.text.normalize import normalized_words
from fastvec.training.estimator import MatrixTransformer
from fastvec.vectors.sentence_weights import Tokens


class EmbeddingTransformer(MatrixTransformer, EmbeddingModel):
    """Turns a sentence into the mean of its words' vectors. `SentenceVectors` has other weightings."""

    def transform(self, sentences: Iterable[Any]) -> Any:
        """Gives each sentence the mean of its words' vectors.

        Args:
            sentences: strings, which are split as the corpus was, or lists of tokens or of ids.

        Returns:
            A float32 row for each, which is zero if none of its words has a vector.

        Example:
            >>> fastvec.load("model.safetensors").transform(["paris rome", "xyzzy"]).any(axis=1).tolist()
            [True, False]
        """
        vectors = self.vectors
        documents = enumerate(documents_of(_in_memory(sentences), self.text_field), 1)
        listed = [self._words(*each) for each in documents]
        rows = index_keys(list(filter(vectors.has_vector, dict.fromkeys(chain.from_iterable(listed)))))
        tokens = Tokens.of([[rows.get(word, -1) for word in words] for words in listed])
        lengths = np.diff(tokens.starts)
        return self._as_output(tokens.sums(1 / lengths.repeat(lengths), vectors[list(rows)]), sentences)

    def fit_transform(self, sentences: Iterable[Any], y: object = None, **arguments: Any) -> Any:
        """Trains on the sentences, and gives each its vector. This is what a `Pipeline` calls.

        Args:
            sentences: as for `transform`.
            y: ignored.
            arguments: further ones for `fit`. No progress is shown unless they ask for it.

        Returns:
            A row for each sentence.

        Example:
            >>> fastvec.Word2Vec(dim=8).fit_transform(open("corpus.txt")).shape
            (530, 8)
        """
        listed = reusable(_in_memory(sentences))
        self.fit(documents_of(listed, self.text_field), **{"progress": False} | arguments)  # type: ignore[attr-defined]
        return self.transform(listed)

    def _words(self, number: int, document: Any) -> list[Any]:
        if isinstance(document, str):
            return normalized_words(document, self.lowercase, self.tokenize)
        tokens = as_list(document.compressed() if hasattr(document, "compressed") else document, number)
        return normalized_words(" ".join(tokens), self.lowercase, True) if self.tokenize else tokens

    def _output_dim(self) -> int:
        return self.vectors.dim


def _in_memory(sentences: Any) -> Any:
    if isinstance(sentences, str | os.PathLike):
        raise InputError("pass a list or column of sentences, not one string or a path")
    return sentences
