"""Keys with their vectors, usable without the model that trained them."""

import os
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np

from fastvec._runtime.gensim_names import explains_arguments
from fastvec._runtime.keys import RepeatedKeyError, are_ids, plain_keys, require_valid_keys
from fastvec._runtime.options import boolean, choice, integer
from fastvec.errors import InputError, OptionError, needs_package
from fastvec.io.modelfile import SUFFIX, ModelFile, State, Storable, is_model_file, read_model, write_model
from fastvec.io.read import FilePath, display_name, open_input
from fastvec.io.urls import is_url, local_path
from fastvec.text.normalize import Spelling
from fastvec.vectors.fasttext_file import START_BYTES, is_fasttext, read_fasttext, write_fasttext
from fastvec.vectors.fasttext_model import ComposedMatrix, FastTextModel
from fastvec.vectors.queries import QueryableMatrix
from fastvec.vectors.readers import read_vectors, without_repeats
from fastvec.vectors.stores import DTYPES, Store, first_rows, read_store, stored_arrays
from fastvec.vectors.subwords import Subwords
from fastvec.vectors.writers import check_vector_output, choose_format, write_projector, write_vectors


class Vectors(QueryableMatrix, Storable):
    """Keys with a vector each, and the queries on them.

    `keys[k]` names row k of the float32 `matrix`. Trained keys go by falling frequency. An integer is always a key,
    and never a row number. Vectors that have `subwords` compose one for any other word, in every query.

    Args:
        keys: distinct strings, or distinct integer ids.
        matrix: a row of finite numbers for each key.
        lowercase, tokenize: how the corpus was read. A query that is no key is then spelled in the same way.

    Example:
        >>> vectors = fastvec.Vectors(["cat", "dog"], [[1, 0], [3, 4]])
        >>> vectors["dog"].tolist(), "cow" in vectors, len(vectors)
        ([3.0, 4.0], False, 2)
    """

    kind: ClassVar[str] = "vectors"

    @explains_arguments
    def save(self, path: FilePath, *, format: str | None = None, dtype: Any = "float32") -> None:
        """Writes a vector file, whole or not at all. Only safetensors keeps ids as integers; the others spell them out.

        Args:
            path: the file, whose suffix names the format: .bin, .vec, .txt, .tsv or .safetensors. The first three may
                be followed by .gz, .bz2, .xz or .zst.
            format: overrides the suffix: "word2vec-binary", "word2vec-text", "glove-text", "projector",
                "safetensors" or "fasttext". Only the last two keep subwords.
            dtype: "float16" or "int8" makes a safetensors file a half or a quarter of the size.

        Example:
            >>> fastvec.Vectors.load("vectors.bin").save("vectors.vec.gz")
        """
        chosen = choose_format(path, format)
        dtype = choice("dtype", getattr(dtype, "__name__", str(dtype)), DTYPES)
        if dtype != "float32" and chosen != "safetensors":
            raise OptionError("dtype", f"must be float32 for {chosen}; for {dtype}, end the name in {SUFFIX}")
        self._require_finite()
        if chosen == "safetensors":
            write_model(path, self.kind, self.to_state(dtype))
        elif chosen == "fasttext":
            write_fasttext(path, FastTextModel.of_vectors(self.with_string_keys().keys, self._store, self.subwords))
        elif chosen == "projector":
            write_projector(path, self.with_string_keys().keys, self._store)
        else:
            write_vectors(path, self.with_string_keys().keys, self._store, chosen)

    @staticmethod
    def check_output(path: FilePath, *, format: str | None = None, inputs: Sequence[FilePath] = ()) -> str:
        """Fails now, before any long work, if `save` would fail or would replace an input.

        Args:
            path, format: as in `save`.
            inputs: the files, folders or patterns that must not be replaced.

        Returns:
            The name of the format that `save` would write.

        Example:
            >>> fastvec.Vectors.check_output("new.vec", inputs=["corpus.txt"])
            'word2vec-text'
        """
        return check_vector_output(path, format, inputs)

    @classmethod
    @explains_arguments
    def load(cls, path: FilePath, *, limit: int | None = None, ids: bool = False) -> Self:
        """Reads word2vec text or binary, GloVe text, fastText's .vec or .bin, the projector's .tsv or a model file.

        Args:
            path: a file or URL, or "-" for standard input. Its content decides the format and the compression.
            limit: read only this many first rows.
            ids: make integers of keys that spell them out. The rows </s> and <unk> are then left out.

        Returns:
            The vectors. A model file or fastText's is mapped, so processes share it.

        Raises:
            InputError: if the file holds no vectors or is damaged. The message names the line or row.

        Example:
            >>> fastvec.Vectors.load("vectors.bin", limit=100)
            <Vectors: 100 keys, dim 8>
        """
        vectors = cls._read(path, None if limit is None else integer("limit", limit, 1))
        if not ids or are_ids(vectors.keys):
            return vectors
        keys, rows = vectors._ids(f"{display_name(path)}: ids=True")
        return cls._of_finite(plain_keys(keys), vectors._store[rows])

    @classmethod
    def _read(cls, path: FilePath, limit: int | None) -> Self:
        name = display_name(path)
        with open_input(path) as stream:
            start = stream.read(START_BYTES)
            if is_fasttext(start):
                return cls._of_fasttext(name, read_fasttext(name, start, stream), limit)
            rows = None if is_model_file(start) else read_vectors(path, start, stream, limit)
        if rows is not None:
            try:
                return cls._of_finite(*rows)
            except RepeatedKeyError:
                return cls._of_finite(*without_repeats(name, *rows))
        if not (is_url(path) or os.path.isfile(local_path(path))):
            raise InputError(f"{name} is a model file, which cannot be read from a pipe")
        with read_model(path) as file:
            if file.kind == "checkpoint":
                raise InputError(f"{name} is the checkpoint of a run, not vectors; finish the run with --resume")
            if not file.has("vectors"):
                raise InputError(f"{name} holds {file.kind}, not vectors; open it with fastvec.load")
            return cls.from_state(file, limit)

    @classmethod
    def from_gensim(cls, keyed_vectors: Any, *, ids: bool = False) -> Self:
        """Copies gensim's vectors.

        Args:
            keyed_vectors: gensim's `KeyedVectors`, or a model that has them.
            ids: keep integer keys as integers. Otherwise they become strings.

        Returns:
            The same keys and vectors.

        Example:
            >>> from gensim.models import KeyedVectors  # doctest: +SKIP
            >>> vectors = fastvec.Vectors.from_gensim(KeyedVectors.load("vectors.kv"))  # doctest: +SKIP
        """
        source = getattr(keyed_vectors, "wv", keyed_vectors)
        if not hasattr(source, "index_to_key"):
            raise InputError(f"expected the KeyedVectors of gensim 4, not {type(source).__name__}")
        rows = [row for row, key in enumerate(source.index_to_key) if key is not None]  # None marks spare room
        keys = (source.index_to_key[row] for row in rows)
        return cls(keys if ids else map(str, keys), source.vectors[rows])

    def to_gensim(self) -> Any:
        """Copies the vectors for gensim, which must be installed.

        Returns:
            gensim's `KeyedVectors`.

        Example:
            >>> fastvec.Vectors.load("vectors.bin").to_gensim().vector_size  # doctest: +SKIP
            8
        """
        with needs_package("gensim", "gensim"):
            from gensim.models import KeyedVectors
        converted = KeyedVectors(self.dim)
        converted.index_to_key = list(self.keys)
        converted.key_to_index = dict(self._rows)
        converted.vectors = self.matrix.copy()
        converted.next_index = len(self)
        return converted

    @classmethod
    def _of_fasttext(cls, name: str, model: FastTextModel, limit: int | None) -> Self:
        """A classifier's labels are left out."""
        if not isinstance(model.inputs, np.ndarray) or not model.words:
            raise InputError(f"{name} is a quantized fastText model; run it with `classifier predict` or `fasttext`")
        keys = model.words if limit is None else model.words[:limit]
        vectors = cls._unchecked(keys, ComposedMatrix(model, len(keys)))
        vectors.subwords = model.rule and Subwords(model.rule, model.inputs[len(model.words) :])
        return vectors

    @classmethod
    def _of_finite(cls, keys: list[Any], store: Store) -> Self:
        """Spares a second pass over numbers that were checked as they were read."""
        require_valid_keys(keys)
        return cls._unchecked(keys, store)

    @classmethod
    def _unchecked(cls, keys: list[Any], store: Store) -> Self:
        vectors = cls.__new__(cls)
        vectors.keys = keys
        vectors._store = store
        vectors.subwords = None
        vectors.lowercase = vectors.tokenize = False
        return vectors

    def to_state(self, dtype: str = "float32") -> State:
        spelling = Spelling(self.lowercase, self.tokenize)
        details = {"options": spelling._asdict()} if any(spelling) else {}
        state = State(stored_arrays("vectors", self._store, dtype), details, self.keys)
        return state | self.subwords.to_state(dtype) if self.subwords else state

    @classmethod
    def from_state(cls, file: ModelFile, limit: int | None = None) -> Self:
        keys = file.keys()
        vectors = cls._of_finite(keys[:limit], first_rows(read_store(file, "vectors", len(keys)), limit))
        vectors._require_finite()
        for name in Spelling._fields:
            setattr(vectors, name, boolean(name, file.details.get("options", {}).get(name, False)))
        vectors.subwords = Subwords.from_state(file, vectors.dim)
        return vectors

    def with_string_keys(self) -> "Vectors":
        """Spells ids out as strings, so that they can be looked up from text.

        Returns:
            Vectors that share this `matrix`, or these themselves if their keys are strings.

        Example:
            >>> fastvec.Vectors([7, 3], np.eye(2)).with_string_keys().keys
            ['7', '3']
        """
        return self._of_finite(list(map(str, self.keys)), self._store) if are_ids(self.keys) else self
