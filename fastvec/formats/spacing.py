"""The attributes in CoNLL-U's MISC that say where a token stood in its text, and what stood around it.

All but OriginalForm are spelled as UDPipe spells them.
"""

import re
from collections.abc import Mapping

NO_SPACE = "SpaceAfter=No"

_ESCAPES = {" ": "s", "\t": "t", "\r": "r", "\n": "n", "|": "p", "\\": "\\"}
_UNESCAPED = {letter: character for character, letter in _ESCAPES.items()}
_ESCAPE = re.compile(r"\\([strnp\\]|u[0-9A-Fa-f]{4}|U00(?:0[0-9A-Fa-f]|10)[0-9A-Fa-f]{4})")
_UNSAFE = re.compile(r"[\s|\\\ufeff]")
_UNSAFE_OR_UNICODE = re.compile(r"[^!-~]|[|\\]")  # CoNLL-U must be in NFC.
_RANGE = re.compile(r"(?:^|\|)TokenRange=([0-9]{1,18}):([0-9]{1,18})(?:\||$)")


def spacing_misc(form: str, start: int, original: str, before: str, after: str) -> str:
    """The MISC of a token that was spelled `original` in its text."""
    attributes = []
    if original != form and "".join(original.split()) == form.replace(" ", ""):
        attributes.append(f"SpacesInToken={_escaped(original, _UNSAFE)}")
    elif original != form:
        attributes.append(f"OriginalForm={_escaped(original, _UNSAFE_OR_UNICODE)}")
    if before:
        attributes.append(f"SpacesBefore={_escaped(before, _UNSAFE)}")
    if after not in ("", " "):
        attributes.append(f"SpacesAfter={_escaped(after, _UNSAFE)}")
    return "|".join([*attributes, f"TokenRange={start}:{start + len(original)}"])


def token_range(misc: str) -> tuple[int, int] | tuple[None, None]:
    found = "TokenRange" in misc and _RANGE.search(misc)
    return (int(found[1]), int(found[2])) if found else (None, None)


def original_text(form: str, misc: str) -> str:
    """A token with the spaces around it."""
    attributes: Mapping[str, str] = dict(each.partition("=")[::2] for each in misc.split("|"))
    spelled = attributes.get("OriginalForm") or attributes.get("SpacesInToken")
    after = attributes.get("SpacesAfter", "" if attributes.get("SpaceAfter") == "No" else " ")
    return (
        _unescaped(attributes.get("SpacesBefore", "")) + (_unescaped(spelled) if spelled else form) + _unescaped(after)
    )


def _escaped(text: str, unsafe: re.Pattern[str]) -> str:
    def escape(found: re.Match[str]) -> str:
        code = ord(found[0])
        return "\\" + (_ESCAPES.get(found[0]) or (f"u{code:04X}" if code <= 0xFFFF else f"U{code:08X}"))

    return unsafe.sub(escape, text)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: _UNESCAPED.get(found[1]) or chr(int(found[1][1:], 16)), text)
