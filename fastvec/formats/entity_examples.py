"""Reading examples of named entities: from column files, JSON and Parquet, or from memory."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from fastvec.errors import InputError, excerpt
from fastvec.formats import conll
from fastvec.formats.bio import OUTSIDE, SCHEMES, USUAL, notation_of, spans_of, split_tag
from fastvec.formats.entities import AnnotatedText, TaggedWords
from fastvec.formats.entity_records import EXPECTED, Spans, Tags, examples_in
from fastvec.io.archives import Member
from fastvec.io.decoding import Decoding
from fastvec.io.paths import list_files
from fastvec.io.read import FilePath, SizeLimit, member_text, open_member, with_line_feeds
from fastvec.tables.frames import column_at, column_names, column_values, is_frame
from fastvec.tables.parquet import open_parquet
from fastvec.tables.reader import is_json, is_parquet
from fastvec.tables.records import json_records, shown

Source = FilePath | Iterable[Any]

_PAIR_START = re.compile(r'\s*(\[\s*)?\[\s*"(?:[^"\\\n]|\\.)*+"\s*,\s*[\[{]')  # a text and its entities
_PREFIXED = re.compile(r"[BI][-_](.+)")


@dataclass
class WarningCounts:
    """Counts what a rule changed or left out, and keeps the first place of each kind."""

    counts: Counter[str] = field(default_factory=Counter)
    firsts: dict[str, str] = field(default_factory=dict)

    def add(self, where: str, what: str) -> None:
        self.counts[what] += 1
        self.firsts.setdefault(what, where)

    def warn(self) -> None:
        for what, count in self.counts.items():
            warnings.warn(f"{what}: {count:,}, the first in {self.firsts[what]}", stacklevel=2)


@dataclass
class EntityExamples:
    """The examples of one set. Its name, notation and layout are those of its first file."""

    name: str
    items: list[TaggedWords | AnnotatedText]
    notation: str = USUAL
    layout: conll.ColumnLayout = field(default=conll.ColumnLayout(2, 0, 1, None))


@dataclass
class ExampleReader:
    """Reads one set of examples. `tag_names` are those of tags that are numbers."""

    columns: conll.ColumnSpec
    tag_names: Sequence[str] | None
    decoding: Decoding
    _limit: SizeLimit = field(default_factory=SizeLimit)

    def read(self, given: Source) -> EntityExamples:
        items = _items(given)
        if items and all(isinstance(each, str | os.PathLike) for each in items):
            parts = list(map(self._of_file, list_files(items)))
        else:
            records = ((f"example {number}", each) for number, each in enumerate(items, 1))
            parts = [self._of_records("the input", records, self.tag_names or _class_names(given))]
        first = parts[0]
        return EntityExamples(first.name, [each for part in parts for each in part.items], first.notation, first.layout)

    def _of_file(self, path: FilePath) -> EntityExamples:
        with open_member(path) as member:
            name = member.name
            if is_parquet(member):
                return self._of_records(name, self._parquet_records(member), self.tag_names)
            texts = with_line_feeds(member_text(member, self.decoding, promptly=True))
            sample, texts = conll.sample_of(self._limit.checked(name, texts))  # type: ignore[assignment]
            if is_json(member.suffix, sample) or _PAIR_START.match(sample):
                records = ((f"{name}, line {line}", record) for line, record in json_records(name, texts))
                return self._of_records(name, _told_apart(records), self.tag_names)
            batches = conll.read_columns(name, sample, texts, self.columns)
            return _of_columns(name, [each for each in chain.from_iterable(batches) if each.rows])

    def _parquet_records(self, member: Member) -> Iterator[tuple[str, Any]]:
        with open_parquet(member) as file:
            self._limit.add(member.name, 0, len(file))
            rows = (row for columns in file.batches(file.columns) for row in zip(*columns, strict=True))
            for number, row in enumerate(rows, 1):
                self._limit.add(member.name, len(str(row)), 0)
                yield f"{member.name}, row {number}", dict(zip(file.columns, row, strict=True))

    def _of_records(
        self, name: str, records: Iterable[tuple[str, Any]], tag_names: Sequence[str] | None
    ) -> EntityExamples:
        if self.columns.pos:
            raise InputError(f"{name} is no column file, which pos_column (--pos-column) needs; use --parser instead")
        found: list[tuple[str, Tags | Spans]] = []
        counts = WarningCounts()
        for where, record in records:
            try:
                found += [(where, each) for each in examples_in(record, tag_names, partial(counts.add, where))]
            except ValueError as error:
                raise InputError(f"{where}: {error}") from None
        _check_labels(found, counts)
        counts.warn()
        if not found:
            raise InputError(f"{name} is empty: it holds no annotated examples")
        if all(isinstance(each, Spans) and each.entities is None for _, each in found):
            raise InputError(f"{found[0][0]}: {EXPECTED}, but no text has any")
        notation = notation_of(tag for _, each in found if isinstance(each, Tags) for tag in each.tags)
        items = [
            _tagged(*each, notation, partial(_word_error, where))
            if isinstance(each, Tags)
            else AnnotatedText(each.text, each.entities or [], where, each.words)
            for where, each in found
        ]
        return EntityExamples(name, items, notation)


def _check_labels(found: Iterable[tuple[str, Tags | Spans]], counts: WarningCounts) -> None:
    """A type may start as a tag does, as B-cell, so only two prefixes on one type prove that the labels are tags."""
    labels: dict[str, str] = {}
    remedy = "give one span for each entity, with a label such as LOC"
    for where, each in found:
        for entity in each.entities or () if isinstance(each, Spans) else ():
            if not (parts := _PREFIXED.fullmatch(label := entity.type)):
                continue
            if (other := labels.setdefault(parts[1], label))[0] != label[0]:
                raise InputError(f"{where}: {excerpt(other)} and {excerpt(label)} are tags of words; {remedy}")
            if label.isupper():
                counts.add(where, "spans whose label looks like a tag, such as B-LOC, but is kept whole as a type")


def _items(given: Any) -> list[Any]:
    """Paths or records."""
    if isinstance(given, str | os.PathLike):
        return [given]
    if isinstance(given, Mapping) or (not isinstance(given, Iterable) and not is_frame(given)):
        raise InputError(f"expected a path, or a list of paths or of examples, found {shown(given)}")
    if not is_frame(given):
        return list(given)
    names = column_names(given)
    columns = (column_values(column_at(given, place)) for place in range(len(names)))
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _class_names(dataset: Any) -> Sequence[str] | None:
    """A Hugging Face `Dataset` knows the names of its tags."""
    features = getattr(dataset, "features", None)
    tags = features.get("ner_tags") if isinstance(features, Mapping) else None
    return getattr(getattr(tags, "feature", None), "names", None)


def _told_apart(records: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """An array may have all its records on one line."""
    before = ""
    for number, (where, record) in enumerate(records, 1):
        yield f"{where}, record {number}" if where == before else where, record
        before = where


def _of_columns(name: str, sentences: list[conll.ConllSentence]) -> EntityExamples:
    if not sentences:
        raise InputError(f"{name} is empty: it holds no words")
    layout = sentences[0].layout
    tags = [each.tags() for each in sentences]
    if layout.attribute and set(chain.from_iterable(tags)) == {OUTSIDE}:
        raise InputError(f"{name} is CoNLL-U with no entities; its MISC column needs tags such as name=B-PER")
    notation = notation_of(chain.from_iterable(tags))
    items: list[TaggedWords | AnnotatedText] = []
    for sentence, own in zip(sentences, tags, strict=True):
        tagged = _tagged(sentence.words, own, notation, sentence.error)
        items.append(tagged if layout.pos is None else tagged._replace(pos=sentence.column(layout.pos)))
    return EntityExamples(name, items, notation, layout)


def _tagged(words: list[str], tags: list[str], notation: str, error: Callable[[int, str], InputError]) -> TaggedWords:
    prefixes = []
    for place, tag in enumerate(tags):
        if not (parts := split_tag(tag, notation)):
            problem = f"the tag {excerpt(tag)} is in no known scheme ({', '.join(SCHEMES)})"
            raise error(place, f"{problem}; write every tag as O or in the way of {notation}")
        prefixes.append(parts[0])
    return TaggedWords(words, spans_of(tags, notation), "".join(prefixes))


def _word_error(where: str, place: int, problem: str) -> InputError:
    return InputError(f"{where}, word {place + 1}: {problem}")
