"""Opening and describing a file of any kind."""

from typing import Any

import fastvec
from fastvec.errors import InputError
from fastvec.io.modelfile import Storable, is_model_path, read_model
from fastvec.io.read import FilePath, display_name
from fastvec.training import checkpoint
from fastvec.vectors.fasttext_file import is_fasttext_path, load_fasttext
from fastvec.vectors.vectors import Vectors


def storable_classes() -> dict[str, type[Storable]]:
    """The public classes that have a model file, by its kind."""
    public = (getattr(fastvec, name) for name in fastvec.__all__)
    return {each.kind: each for each in public if isinstance(each, type) and issubclass(each, Storable)}


def load(path: FilePath) -> Any:
    """Opens a model file of any kind.

    Args:
        path: a .safetensors file that a `save` method or a command wrote, or its URL. Or fastText's .bin or .ftz.

    Returns:
        The model, `Vectors` or `Cooccurrences` that it holds.

    Example:
        >>> fastvec.load("model.safetensors").dim
        8
    """
    if not is_model_path(path) and is_fasttext_path(path):
        model = load_fasttext(path)
        if model.is_supervised:
            return fastvec.Classifier._of_fasttext(display_name(path), model)
        return Vectors._of_fasttext(display_name(path), model, None)
    with read_model(path) as file:
        name = display_name(path)
        classes = storable_classes()
        if file.kind == checkpoint.KIND:
            raise InputError(f"{name} is the checkpoint of a run, not a model; finish the run with --resume")
        if file.kind not in classes:
            raise InputError(f"{name} holds a model of the unknown kind {file.kind!r}; upgrade fastvec to open it")
        return classes[file.kind].from_state(file)


def describe(path: FilePath) -> dict[str, Any]:
    """Says what a vector file or a model file holds.

    Args:
        path: a file or URL.

    Returns:
        Its `kind`, its number of `words` and the `first` ten, and where it has them its `dim`, `subwords`,
        `format_version`, `options` and loss `history`.

    Example:
        >>> fastvec.describe("model.safetensors")["kind"]
        'word2vec'
    """
    if not is_model_path(path):
        if is_fasttext_path(path) and (model := load_fasttext(path)).is_supervised:
            sizes = {"words": len(model.words), "labels": len(model.labels), "dim": model.options.dim}
            return {"kind": "classifier", **sizes, "first": model.words[:10]}
        vectors = Vectors.load(path)
        return {"kind": "vectors", "words": len(vectors), **_facts_of(vectors), "first": vectors.keys[:10]}
    with read_model(path) as file:
        keys = file.keys()
        dim = _facts_of(Vectors.from_state(file)) if file.has("vectors") else {}
        facts = {"kind": file.kind, "words": len(keys), **dim, "first": keys[:10], "format_version": file.version}
        return facts | {name: file.details[name] for name in ("options", "history") if name in file.details}


def _facts_of(vectors: Vectors) -> dict[str, Any]:
    return {"dim": vectors.dim} | ({"subwords": vectors.subwords.rule._asdict()} if vectors.subwords else {})
