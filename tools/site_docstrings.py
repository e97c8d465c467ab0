"""A Griffe extension for the API reference, which otherwise reads the source and runs none of it."""

import inspect
from typing import Any

import griffe

import fastvec


class RuntimeDocstrings(griffe.Extension):
    def on_class(self, *, cls: griffe.Class, **_: Any) -> None:
        """A model's options join its docstring only when the class is defined."""
        public = getattr(fastvec, cls.name) if cls.name in fastvec.__all__ else None
        if cls.docstring and public and public.__module__ == cls.module.path:
            cls.docstring.value = inspect.cleandoc(public.__doc__)
        _mark_examples(cls)

    def on_function(self, *, func: griffe.Function, **_: Any) -> None:
        _mark_examples(func)


def _mark_examples(member: griffe.Object) -> None:
    """Griffe reads a section as code only if its heading is in the plural."""
    if member.docstring:
        member.docstring.value = member.docstring.value.replace("\nExample:\n", "\nExamples:\n")
