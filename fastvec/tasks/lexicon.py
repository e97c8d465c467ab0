"""From words and characters to the ids of their attributes."""

import unicodedata
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count, groupby
from typing import Any, Self

import numpy as np

from fastvec._native.feedforward import FIRST_ID, UNKNOWN_ID
from fastvec._runtime.arrays import starts_of
from fastvec.io.modelfile import ModelFile, State, pack_strings
from fastvec.tasks.token_table import TokenIds
from fastvec.text.tokenize import composed
from fastvec.vectors.pretrained import find_key

_CACHED_FORMS = 1 << 16
_DIGITS = str.maketrans("123456789’", "000000000'")  # noqa: RUF001
_SHAPES = {"Lu": "X", "Lt": "X", "Ll": "x", "Lo": "o", "Lm": "o", "Nd": "0", "Mn": "", "Mc": ""}


def _shape(form: str) -> str:
    """The runs of upper case, lower case, digits and each other character: "Xx-0" for "Covid-19"."""
    if form.isascii() and form.isalpha() and (len(form) == 1 or form[1:].islower()):
        return ("Xx" if len(form) > 1 else "X") if form[0].isupper() else "x"
    kinds = "".join(_SHAPES.get(unicodedata.category(character), character) for character in form[:40])
    return "".join("XX" if kind == "X" and len(list(run)) > 1 else kind for kind, run in groupby(kinds))[:6]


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
VECTOR = "vector"  # the column of pretrained vectors


def _fold(form: str) -> str:
    return form.lower().translate(_DIGITS)


def _cases(form: str) -> tuple[str, str]:
    return form, form.lower()


class Lexicon:
    """For each attribute, its known values by falling frequency. They have the ids from FIRST_ID on."""

    def __init__(self, values: Mapping[str, list[str]]) -> None:
        self.values = {name: values[name] for name in sorted(values, key=lambda name: (name == VECTOR, name))}
        ids = {name: dict(zip(known, count(FIRST_ID))) for name, known in self.values.items()}
        vectors = ids.pop(VECTOR, None)
        lookups = [(known.get, ATTRIBUTES[name]) for name, known in ids.items()]

        @lru_cache(_CACHED_FORMS)
        def row_of(form: str) -> bytes:
            form = composed(form)
            folded = _fold(form)
            row = [find(attribute(form, folded), UNKNOWN_ID) for find, attribute in lookups]
            if vectors is not None:
                key = find_key(vectors, form, spell=_cases)
                row.append(UNKNOWN_ID if key is None else vectors[key])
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

    def to_state(self, name: str = "words") -> State:
        arrays: dict[str, Any] = {}
        for attribute, values in self.values.items():
            arrays |= pack_strings(f"{name}.{attribute}", values)
        return State(arrays, {"lexicons": {name: list(self.values)}}, self.values["word"])

    @classmethod
    def from_state(cls, file: ModelFile, name: str = "words") -> Self:
        return cls({attribute: file.strings(f"{name}.{attribute}") for attribute in file.details["lexicons"][name]})

    def table_rows(self) -> dict[str, int]:
        """How many ids each attribute has."""
        return {name: FIRST_ID + len(known) for name, known in self.values.items()}

    def encode(self, sequences: Sequence[Sequence[str]]) -> TokenIds:
        ids = np.frombuffer(b"".join(map(self._row_of, chain.from_iterable(sequences))), np.uint32)
        starts = starts_of(list(map(len, sequences)))
        return TokenIds(ids.reshape(-1, len(self.values)).copy(), starts, list(self.values))
