"""From words and characters to the ids of their attributes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, count, groupby, repeat
from operator import itemgetter
from struct import Struct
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
_PLAIN_WORD = re.compile("[A-Za-zß-öø-ÿ][a-zß-öø-ÿ]*")
_SHAPES = {"Lu": "X", "Lt": "X", "Ll": "x", "Lo": "o", "Lm": "o", "Nd": "0", "Mn": "", "Mc": ""}


def _shape(form: str) -> str:
    """The runs of upper case, lower case, digits and each other character: "Xx-0" for "Covid-19"."""
    if _PLAIN_WORD.fullmatch(form):
        return ("Xx" if len(form) > 1 else "X") if form[0].isupper() else "x"
    kinds = "".join(_SHAPES.get(unicodedata.category(character), character) for character in form[:40])
    return "".join("XX" if kind == "X" and len(list(run)) > 1 else kind for kind, run in groupby(kinds))[:6]


Attribute = Callable[[list[str], list[str]], Iterable[str]]


def _affix(part: slice) -> Attribute:
    return lambda forms, folded: map(itemgetter(part), folded)


def _ending(length: int) -> Attribute:
    return lambda forms, folded: (f"{_shape(form)} {word[-length:]}" for form, word in zip(forms, folded, strict=True))


# Each takes forms and their folded spellings. Stored models depend on these, so a change needs a new name.
ATTRIBUTES: dict[str, Attribute] = {
    "form": lambda forms, folded: forms,
    "word": lambda forms, folded: folded,
    **{f"suffix{length}": _affix(slice(-length, None)) for length in range(1, 7)},
    "prefix1": lambda forms, folded: map(itemgetter(slice(1)), forms),
    **{f"prefix{length}": _affix(slice(length)) for length in range(2, 7)},
    "shape": lambda forms, folded: map(_shape, forms),
    **{f"ending{length}": _ending(length) for length in range(1, 4)},
    "kind": lambda forms, folded: map(unicodedata.category, map(itemgetter(0), forms)),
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
        self._ids = {name: dict(zip(known, count(FIRST_ID))) for name, known in self.values.items()}
        self._vectors = self._ids.pop(VECTOR, None)
        self._cache: dict[str, bytes] = {}

    @classmethod
    def learn(cls, attributes: Iterable[str], forms: Iterable[str], vector_keys: list[str] | None = None) -> Self:
        counted = Counter(map(composed, forms))
        distinct, folded = list(counted), list(map(_fold, counted))
        values = {} if vector_keys is None else {VECTOR: vector_keys}
        for name in set(attributes) & ATTRIBUTES.keys():
            totals: Counter[str] = Counter()
            for value, times in zip(ATTRIBUTES[name](distinct, folded), counted.values(), strict=True):
                totals[value] += times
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
        # A full cache is replaced, and not cleared, since other threads may be reading it.
        cache = self._cache = self._cache if len(self._cache) < _CACHED_FORMS else {}
        if new := list(set(chain.from_iterable(sequences)).difference(cache)):
            cache.update(zip(new, self._rows(new), strict=True))
        ids = np.frombuffer(b"".join(map(cache.__getitem__, chain.from_iterable(sequences))), np.uint32)
        starts = starts_of(list(map(len, sequences)))
        return TokenIds(ids.reshape(-1, len(self.values)).copy(), starts, list(self.values))

    def _rows(self, forms: list[str]) -> Iterator[bytes]:
        """The ids of each form. They are found an attribute at a time, which keeps the loops out of Python."""
        forms = list(map(composed, forms))
        folded = list(map(_fold, forms))
        columns: list[Iterable[int]] = [
            map(ids.get, ATTRIBUTES[name](forms, folded), repeat(UNKNOWN_ID)) for name, ids in self._ids.items()
        ]
        if (vectors := self._vectors) is not None:
            keys = (find_key(vectors, form, spell=_cases) for form in forms)
            columns.append(UNKNOWN_ID if key is None else vectors[key] for key in keys)
        return map(Struct(f"{len(columns)}I").pack, *columns)
