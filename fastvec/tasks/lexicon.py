"""From words and characters to the ids of their attributes."""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count, groupby
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._native.feedforward import FIRST_ID, UNKNOWN_ID
from fastvec._runtime.arrays import starts_of
from fastvec.io.modelfile import ModelFile, pack_strings
from fastvec.tasks.token_table import TokenIds
from fastvec.text.tokenize import composed

_CACHED_FORMS = 1 << 16
_DIGITS = str.maketrans("123456789’", "000000000'")  # noqa: RUF001
_SHAPES = {"Lu": "X", "Lt": "X", "Ll": "x", "Lo": "o", "Lm": "o", "Nd": "0", "Mn": "", "Mc": ""}


def _shape(form: str) -> str:
    """The runs of upper case, lower case, digits and each other character: "Xx-0" for "Covid-19"."""
    if form.isascii() and form.isalpha() and (len(form) == 1 or form[1:].islower()):
        return ("X" if form[0].isupper() else "x") + "x" * (len(form) > 1 and form[0].isupper())
    kinds = "".join(_SHAPES.get(unicodedata.category(character), character) for character in form[:40])
    return "".join(kind * (1 + (kind == "X" and len(list(run)) > 1)) for kind, run in groupby(kinds))[:6]


# Each takes a form and its folded spelling. Stored models depend on these, so a change needs a new name.
ATTRIBUTES: dict[str, Callable[[str, str], str]] = {
    "form": lambda form, folded: form,
    "word": lambda form, folded: folded,
    "suffix1": lambda form, folded: folded[-1:],
    "suffix2": lambda form, folded: folded[-2:],
    "suffix3": lambda form, folded: folded[-3:],
    "suffix4": lambda form, folded: folded[-4:],
    "suffix5": lambda form, folded: folded[-5:],
    "suffix6": lambda form, folded: folded[-6:],
    "prefix1": lambda form, folded: form[:1],
    "prefix2": lambda form, folded: folded[:2],
    "prefix3": lambda form, folded: folded[:3],
    "prefix4": lambda form, folded: folded[:4],
    "prefix5": lambda form, folded: folded[:5],
    "prefix6": lambda form, folded: folded[:6],
    "shape": lambda form, folded: _shape(form),
    "ending1": lambda form, folded: f"{_shape(form)} {folded[-1:]}",
    "ending2": lambda form, folded: f"{_shape(form)} {folded[-2:]}",
    "ending3": lambda form, folded: f"{_shape(form)} {folded[-3:]}",
    "kind": lambda form, folded: unicodedata.category(form[0]),
}
# The column of pretrained vectors, whose keys are tried as they are and then in lower case.
VECTOR = "vector"


def _fold(form: str) -> str:
    return form.lower().translate(_DIGITS)


class Lexicon:
    """For each attribute, its known values by falling frequency. They have the ids from FIRST_ID on."""

    def __init__(self, values: Mapping[str, list[str]]) -> None:
        self.values = {name: values[name] for name in sorted(values, key=lambda name: (name == VECTOR, name))}
        ids = {name: dict(zip(known, count(FIRST_ID))) for name, known in self.values.items()}
        vectors = ids.pop(VECTOR, None)
        lookups = [(known.get, ATTRIBUTES[name]) for name, known in ids.items()]

        @lru_cache(_CACHED_FORMS)
        def row_of(form: str) -> bytes:
            folded = _fold(form := composed(form))
            row = [find(attribute(form, folded), UNKNOWN_ID) for find, attribute in lookups]
            if vectors is not None:
                row.append(vectors.get(form) or vectors.get(form.lower(), UNKNOWN_ID))
            return array("I", row).tobytes()

        self._row_of = row_of

    @classmethod
    def learn(cls, attributes: Iterable[str], forms: Iterable[str], vector_keys: list[str] | None = None) -> Self:
        counted = [(form, _fold(form), times) for form, times in Counter(map(composed, forms)).items()]
        values = {} if vector_keys is None else {VECTOR: vector_keys}
        for name in set(attributes) & ATTRIBUTES.keys():
            totals: Counter[str] = Counter()
            for form, folded, times in counted:
                totals[ATTRIBUTES[name](form, folded)] += times
            values[name] = [value for value, _ in totals.most_common()]
        return cls(values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.values,)

    def to_state(self, name: str) -> dict[str, NDArray[Any]]:
        packed = (pack_strings(f"{name}.{attribute}", values) for attribute, values in self.values.items())
        return {part: array for arrays in packed for part, array in arrays.items()}

    @classmethod
    def from_state(cls, file: ModelFile, name: str) -> Self:
        return cls({attribute: file.strings(f"{name}.{attribute}") for attribute in file.details["lexicons"][name]})

    def table_rows(self) -> dict[str, int]:
        return {name: FIRST_ID + len(known) for name, known in self.values.items()}

    def encode(self, sequences: Sequence[Sequence[str]]) -> TokenIds:
        ids = np.frombuffer(b"".join(map(self._row_of, chain.from_iterable(sequences))), np.uint32)
        starts = starts_of(list(map(len, sequences)))
        return TokenIds(ids.reshape(-1, len(self.values)).copy(), starts, list(self.values))
