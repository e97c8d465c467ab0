"""One record of annotated entities, in the layouts of Prodigy, doccano, Label Studio, spaCy and Hugging Face.

A faulty record raises ValueError, and the caller adds its place.
"""

import numbers
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from fastvec.errors import excerpt
from fastvec.formats.bio import OUTSIDE, Entity
from fastvec.formats.entities import Entities
from fastvec.tables.records import shown
from fastvec.text.tokenize import MAX_WORDS

_TEXT_FIELDS = ("text", "data", "content", "sentence")
_WORD_FIELDS = ("tokens", "words")
_TAG_FIELDS = ("ner_tags", "ner", "tags", "labels")
_SPAN_FIELDS = ("ents", "entities", "spans")
# These may also hold the classes of a whole text.
_LABEL_FIELDS = ("label", "labels", "annotations", "annotation", "ner", "mentions")
_START_FIELDS = ("start", "start_offset", "start_char")
_END_FIELDS = ("end", "end_offset", "end_char")
_TYPE_FIELDS = ("label", "labels", "type", "entity", "entity_group")
_REFUSALS = ("reject", "ignore")
EXPECTED = 'expected a text with its "spans", or "tokens" with their "ner_tags"'


class Tags(NamedTuple):
    """Words with their tags, in a notation that only the whole file can show."""

    words: list[str]
    tags: list[str]


class Spans(NamedTuple):
    """Raw text with its entities, or with None if it has no field for them."""

    text: str
    entities: list[Entity] | None
    words: Sequence[str] | None = None


def examples_in(record: Any, tag_names: Sequence[str] | None, count: Callable[[str], None]) -> Iterator[Tags | Spans]:
    """`count` is told the reason for each annotation that is left out."""
    if isinstance(record, Entities):
        yield Spans(record.text, _entities(record.text, record, count), record.words)
    elif isinstance(record, Mapping):
        yield from _of_fields(_lowered(record), tag_names, count)
    elif isinstance(record, Sequence) and not isinstance(record, str) and len(record) == 2:
        given, answer = record
        if isinstance(given, str):
            spans = _spans(_lowered(answer), count) if isinstance(answer, Mapping) else answer
            yield Spans(given, _entities(given, spans, count))
        elif isinstance(answer, Entities):
            yield from examples_in(answer, tag_names, count)
        else:
            yield _tags(given, answer, tag_names)
    else:
        raise ValueError(f"{EXPECTED}, found {shown(record)}")


def input_in(record: Any) -> str | list[str]:
    """What there is to predict for: the words of a record that has tags or no text, and otherwise its text."""
    if not isinstance(record, Mapping):
        raise ValueError(f'expected an object with a "text" or "tokens", found {shown(record)}')
    fields = _lowered(record)
    words = _first(fields, _WORD_FIELDS)
    if words is not None and (_has_tags(fields) or _first(fields, _TEXT_FIELDS) is None):
        return _words(words)
    return _text(fields)


def _of_fields(
    fields: dict[str, Any], tag_names: Sequence[str] | None, count: Callable[[str], None]
) -> Iterator[Tags | Spans]:
    if fields.get("answer") in _REFUSALS:
        count("records left out because their answer is reject or ignore")
    elif "paragraphs" in fields:  # the training format of spaCy 2
        for paragraph in _objects(fields["paragraphs"]):
            for sentence in _objects(paragraph.get("sentences")):
                tokens = _objects(sentence.get("tokens"))
                yield _tags([each.get("orth") for each in tokens], [each.get("ner") for each in tokens], tag_names)
    elif isinstance(fields.get("data"), Mapping):
        yield from _of_label_studio(fields, count)
    elif _has_tags(fields):
        yield _tags(_first(fields, _WORD_FIELDS), _first(fields, _TAG_FIELDS), tag_names)
    else:
        text, spans = _text(fields), _spans(fields, count)
        yield Spans(text, None if spans is None else _entities(text, spans, count))


def _of_label_studio(task: dict[str, Any], count: Callable[[str], None]) -> Iterator[Spans]:
    done = [
        each for each in _objects(_first(task, ("annotations", "completions")) or []) if not each.get("was_cancelled")
    ]
    if not done:
        count("tasks left out because nobody annotated them")
        return
    if len(done) > 1:
        count("tasks with several annotations, of which only the ground truth or else the last is used")
    chosen = max(reversed(done), key=lambda each: bool(each.get("ground_truth")))
    spans = []
    for result in _objects(chosen.get("result")):
        value = result.get("value")
        if result.get("type", "labels") == "labels":
            spans.append(value)
        elif isinstance(value, Mapping) and "start" in value:  # A relation or a class of the whole text has none.
            count(f"spans left out because their type is {shown(result['type'])}, not 'labels'")
    text = _text(task)
    yield Spans(text, _entities(text, spans, count))


def _lowered(record: Mapping[Any, Any]) -> dict[str, Any]:
    if doubled := getattr(record, "names", None):
        raise ValueError(f"the field {excerpt(min(doubled))} appears twice; rename one")
    return {str(name).strip().lower(): value for name, value in record.items()}


def _first(fields: Mapping[str, Any], names: Iterable[str]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _objects(value: Any) -> list[Any]:
    if not _is_list(value) or not all(isinstance(each, Mapping) for each in value):
        raise ValueError(f"expected a list of objects, found {shown(value)}")
    return list(value)


def _has_tags(fields: Mapping[str, Any]) -> bool:
    words, tags = _first(fields, _WORD_FIELDS), _first(fields, _TAG_FIELDS)
    return _is_list(words) and _is_list(tags) and all(isinstance(word, str) for word in words) and not _are_spans(tags)


def _text(fields: Mapping[str, Any]) -> str:
    if isinstance(data := fields.get("data"), Mapping):  # Label Studio's projects name the field themselves.
        texts = [value for value in data.values() if isinstance(value, str)]
        return texts[0] if len(texts) == 1 else _text(_lowered(data))
    if not isinstance(text := _first(fields, _TEXT_FIELDS), str):
        raise ValueError(f"{EXPECTED}, found {shown(fields)}")
    return _encodable(text)


def _encodable(text: str) -> str:
    try:
        text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise ValueError(f"{text[error.start]!r} is half of a character; the text may have been cut there") from None
    return text


def _words(given: Any) -> list[str]:
    if not _is_list(given) or not all(isinstance(word, str) for word in given):
        raise ValueError(f"expected a list of words that are all strings, found {shown(given)}")
    if len(given) > MAX_WORDS:
        raise ValueError(f"this sentence is past the limit of {MAX_WORDS:,} words")
    return [_encodable(str(word)) or " " for word in given]


def _tags(given: Any, tags: Any, names: Sequence[str] | None) -> Tags:
    words = _words(given)
    if not _is_list(tags) or len(tags) != len(words):
        raise ValueError(f"{len(words)} words need as many tags, not {len(tags) if _is_list(tags) else shown(tags)}")
    return Tags(words, [_tag_name(tag, names) for tag in tags])


def _tag_name(tag: Any, names: Sequence[str] | None) -> str:
    if isinstance(tag, str):
        return _encodable(tag.strip())
    if not isinstance(tag, numbers.Integral):
        raise ValueError(f"expected a tag such as B-PER or its number, found {shown(tag)}")
    if not 0 <= int(tag) < len(names or ()):
        remedy = "list all the names in order with tag_names (--tag-names O,B-PER,I-PER)"
        raise ValueError(f"the tag {tag} is a number that has no name; {remedy}")
    return (names or ())[int(tag)]


def _are_spans(value: Any) -> bool:
    return _is_list(value) and any(isinstance(each, Mapping) or _is_list(each) for each in value)


def _spans(fields: Mapping[str, Any], count: Callable[[str], None]) -> Any:
    """The spans, or None if there is no field for them. Those of other fields may be no entities, so are counted."""
    spans = _named_spans(fields)
    if isinstance(spans, str):
        return spans
    found = [] if spans is None else list(spans)
    others = [
        (name, span)
        for name, value in fields.items()
        if value is not spans and name not in _WORD_FIELDS
        for group in (value.values() if isinstance(value, Mapping) else [value])
        if _is_list(group)
        for span in group
        if _is_span(span)
    ]
    taken = set(map(str, found)) if others else set()
    is_label_studio = all(map(_is_of_control, found))
    for name, span in others:
        if str(span) in taken:
            continue
        if is_label_studio and _is_of_control(span):
            found.append(span)
        else:
            count(f"spans left out because their field {excerpt(name)} is not the one that holds the entities")
    return found or spans


def _named_spans(fields: Mapping[str, Any]) -> list[Any] | str | None:
    """What the first known field with spans holds."""
    for name in (*_SPAN_FIELDS, *_LABEL_FIELDS):
        value: Any = fields.get(name)
        if _are_spans(value) or (name in _SPAN_FIELDS and (isinstance(value, str) or _is_list(value)) and len(value)):
            return value if isinstance(value, str | list) else list(value)
    # spaCy has named groups of spans.
    groups = fields["spans"].values() if isinstance(fields.get("spans"), Mapping) else ()
    if spans := [span for group in groups for span in _objects(group)]:
        return spans
    lists = (fields.get(name) for name in (*_SPAN_FIELDS, *_LABEL_FIELDS))
    return [] if any(_is_list(value) and not len(value) for value in lists) else None  # type: ignore[arg-type]


def _is_span(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(_first(value, names) is not None for names in (_START_FIELDS, (*_TYPE_FIELDS, "taxonomy")))
    return _is_list(value) and len(value) == 3 and isinstance(value[0], numbers.Real) and isinstance(value[2], str)


def _is_of_control(span: Any) -> bool:
    """Label Studio's short export has a field for each control, under the name that the project gave it."""
    return isinstance(span, Mapping) and {"start", "labels"} <= span.keys()


def _entities(text: str, spans: Any, count: Callable[[str], None]) -> list[Entity]:
    if not _is_list(spans):
        raise ValueError(f"expected a list of spans, found {shown(spans)}")
    entities = []
    for span in spans:
        if isinstance(span, Mapping) and span.get("answer") in _REFUSALS:
            count("spans left out because their answer is reject or ignore")
            continue
        for entity in _of_span(text, span):
            if entity.type == OUTSIDE:
                count("spans left out because their label is O, which marks no entity")
            else:
                entities.append(entity)
    return entities


def _of_span(text: str, span: Any) -> Iterator[Entity]:
    """A span of Label Studio's may have several types."""
    quoted: Any = None
    types: Any
    if isinstance(span, Entity):
        quoted, types, start, end = span
    elif isinstance(span, Mapping):
        fields = _lowered(span)
        start, end, types = (_first(fields, names) for names in (_START_FIELDS, _END_FIELDS, _TYPE_FIELDS))
        quoted = fields.get("text")
    elif _is_list(span) and len(span) == 3:
        start, end, types = span
    else:
        raise ValueError(f"expected a span with a start, an end and a label, found {shown(span)}")
    start, end = _placed(text, _offset("start", start), _offset("end", end), quoted)
    for kind in (list(types) or [None]) if _is_list(types) else [types]:
        if not isinstance(kind, str | numbers.Integral) or not str(kind).strip():
            raise ValueError(f"the span {excerpt(text[start:end])} has no label")
        yield Entity(text[start:end], _encodable(" ".join(str(kind).split())), start, end)


def _offset(name: str, given: Any) -> int:
    if isinstance(given, bool) or not str(given).removesuffix(".0").removeprefix("-").isdecimal():
        raise ValueError(f"a span's {name} must be a whole number, found {'none' if given is None else shown(given)}")
    return int(str(given).removesuffix(".0"))


def _placed(text: str, start: int, end: int, quoted: Any) -> tuple[int, int]:
    """The offsets without the spaces at their ends. A span that quotes its text must agree with them."""
    span = f"the span from {start} to {end}"
    if isinstance(quoted, str) and quoted and _letters(text[start:end]) != _letters(quoted):
        # Tools that run in a browser may count UTF-16 units, of which an emoji has two.
        units = text.encode("utf-16-le", "surrogatepass")
        first, stop = (len(units[: 2 * offset].decode("utf-16-le", "replace")) for offset in (start, end))
        if _letters(text[first:stop]) != _letters(quoted):
            raise ValueError(
                f"{span} is {excerpt(text[start:end])}, but calls itself {excerpt(quoted)}; mend its offsets"
            )
        start, end = first, stop
    if start < 0 or end > len(text):
        raise ValueError(f"{span} is outside the text's {len(text)} characters; offsets count characters, from 0")
    if not (own := text[start:end]).strip() or end < 0:
        raise ValueError(f"{span} holds no text; its end must be the offset after its last character")
    return end - len(own.lstrip()), start + len(own.rstrip())


def _letters(text: str) -> str:
    """A quotation may spell its line ends with a backslash."""
    return "".join(text.replace("\\n", "").split())
