"""The trees that a model trains on or is scored against, from files or from memory."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from fastvec.errors import InputError, excerpt
from fastvec.formats.examples import read_examples
from fastvec.formats.trees import Tree, TreeResult, bracketed, read_trees
from fastvec.io.read import FilePath, SizeLimit

Treebank = FilePath | Iterable[FilePath | TreeResult | tuple[Any, ...] | list[Any]]


def read_treebank(source: Treebank, encoding: str, errors: str, name: str = "the input") -> list[Tree]:
    """The first item says whether these are paths or trees. Messages call trees in memory by `name`."""
    limit = SizeLimit(brackets=True)
    if isinstance(source, str | os.PathLike):
        if isinstance(source, str) and source.strip() and not _is_path(source):
            raise InputError(f"{name} is a string, which must be a path; pass bracketed trees in a list")
        return read_examples(source, read_trees, "trees", encoding, errors, limit)
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping) or hasattr(source, "label"):
        raise InputError(f"{name} must be a path, or a list of paths or trees, not a {type(source).__name__}")
    rest: Iterator[Any] = iter(source)
    first = list(islice(rest, 1))
    if first and _is_path(first[0]):
        return read_examples(list(_paths(name, chain(first, rest))), read_trees, "trees", encoding, errors, limit)
    trees: list[Tree] = []
    for number, item in enumerate(chain(first, rest), 1):
        origin = f"item {number:,} of {name}"
        if isinstance(item, os.PathLike):
            raise InputError(f"{origin} is a path among trees; pass only paths or only trees")
        text = bracketed(item, origin)
        limit.add(name, len(text), 1, text.count("("))
        trees += chain.from_iterable(read_trees(origin, [text]))
    if not trees:
        raise InputError(f"{name} is empty: it holds no trees or files")
    return trees


def _is_path(item: object) -> bool:
    """A string is a tree if it is blank or starts with a bracket, unless a file has that name."""
    if isinstance(item, str):
        return item.lstrip("\ufeff \t\r\n")[:1] not in ("", "(") or os.path.exists(item)
    return isinstance(item, os.PathLike)


def _paths(name: str, items: Iterable[Any]) -> Iterator[FilePath]:
    for number, item in enumerate(items, 1):
        if not _is_path(item):
            problem = f"item {number:,} of {name}, {excerpt(str(item))}, is not a path, but the first is taken for one"
            raise InputError(f"{problem}; pass only paths or only trees")
        yield item
