"""Parsed sentences as a spaCy `Doc`."""

from collections.abc import Iterable
from typing import Any

from fastvec.errors import InputError, needs_package
from fastvec.formats.conllu import FEATS, FORM, LEMMA, UPOS, XPOS, Sentence


def to_spacy(sentences: Iterable[Sentence] | Sentence, vocab: Any = None) -> Any:
    """Makes one spaCy `Doc` of parsed sentences, with their lemmas, tags, features and trees.

    Each word is a token of the `Doc`, so French "du" is "de" and "le". The root has spaCy's label, ROOT.

    Args:
        sentences: as a `Parser` gives them.
        vocab: the `Vocab` of a spaCy pipeline. By default it is that of spaCy's multilingual blank one.

    Returns:
        A `spacy.tokens.Doc`.

    Example:
        >>> sentences = fastvec.load("en.safetensors").predict("The cat sees the dog.")
        >>> fastvec.to_spacy(sentences)[1].head
        sees
    """
    with needs_package("spaCy", "spacy"):
        import spacy

    rows, heads, labels, spaces = list[list[str]](), list[int](), list[str](), list[bool]()
    for sentence in [sentences] if isinstance(sentences, Sentence) else sentences:
        if not isinstance(sentence, Sentence):
            raise InputError(f"expected the sentences of a Parser, not a {type(sentence).__name__}")
        words = sentence.words
        for place, (head, label) in enumerate(zip(sentence.heads, sentence.labels, strict=True), 1):
            heads.append(len(rows) + (head or place) - 1)
            labels.append(label if head else "ROOT")
        for token in sentence.tokens:
            parts = words[token.first : token.stop]
            spaces += ["".join(parts) != token.form] * (len(parts) - 1) + [token.space_after]
        rows += sentence.rows

    def column(number: int) -> list[str]:
        return ["" if row[number] == "_" else row[number] for row in rows]

    return spacy.tokens.Doc(
        spacy.blank("xx").vocab if vocab is None else vocab,
        words=[row[FORM] for row in rows],
        spaces=[*spaces[:-1], False] if rows else [],
        lemmas=column(LEMMA),
        pos=[tag if tag in spacy.parts_of_speech.IDS else "X" for tag in column(UPOS)],
        tags=column(XPOS),
        morphs=column(FEATS),
        heads=heads,
        deps=labels,
    )
