"""Which subjects a head can have together, as the treebank shows it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from fastvec.formats.conllu import Sentence
from fastvec.tasks.parser.projective import MARK

MOST_SUBJECT_LABELS = 32
STRAY_SHARE = 0.002  # A pair that is rarer than this among its labels' arcs is taken for a slip of the annotators.

Exclusions = dict[str, list[str]]  # for each label of a subject, those that its head cannot also have


def learn_exclusions(sentences: Iterable[Sentence]) -> Exclusions:
    alone, together = Counter[str](), Counter[tuple[str, ...]]()
    for sentence in sentences:
        by_head = defaultdict(list)
        for head, label in zip(sentence.heads, sentence.labels, strict=True):
            if is_subject(label):
                by_head[head].append(label)
        for labels in by_head.values():
            alone.update(labels)
            together.update(combinations(sorted(set(labels))[:MOST_SUBJECT_LABELS], 2))
            together.update((label, label) for label, times in Counter(labels).items() if times > 1)

    def never_meet(*pair: str) -> bool:
        return together[tuple(sorted(pair))] <= STRAY_SHARE * min(alone[label] for label in pair)

    subjects = [label for label, _ in alone.most_common(MOST_SUBJECT_LABELS)]
    return {label: [other for other in subjects if never_meet(label, other)] for label in subjects}


def is_subject(label: str) -> bool:
    """As Universal Dependencies and most other schemes name one."""
    relation = label.partition(MARK)[0].partition(":")[0].lower()
    return "subj" in relation or relation in ("sbj", "sb")


def exclusion_masks(labels: Sequence[str], exclusions: Mapping[str, list[str]]) -> NDArray[np.uint32]:
    """For each label, its own bit and the bits that it excludes, as fv_system has them."""
    bits = {label: 1 << place for place, label in enumerate(exclusions)}
    plain = (label.partition(MARK)[0] for label in labels)
    return np.array(
        [(bits.get(name, 0), sum(map(bits.__getitem__, exclusions.get(name, ())))) for name in plain], np.uint32
    )
