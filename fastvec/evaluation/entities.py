"""Entity scores, as conlleval gives them: an entity is right if both its span and its type are."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from fastvec.evaluation.metrics import match_scores
from fastvec.formats.bio import Span


def entity_scores(
    gold: Iterable[Sequence[Span]], found: Iterable[Sequence[Span]], missed: Iterable[str] = ()
) -> dict[str, Any]:
    """`f1`, `precision` and `recall` in percent, the entities `right`, `found` and `gold`, and the same by `types`.

    `missed` has the type of each further gold entity, which is no span of whole words in one sentence.
    """
    counts = {name: Counter[str]() for name in ("right", "found", "gold")}
    counts["gold"].update(missed)
    for wanted, own in zip(gold, found, strict=True):
        for counter, spans in zip(counts.values(), (set(wanted) & set(own), own, wanted), strict=True):
            counter.update(span.type for span in spans)

    def scores(*types: str) -> dict[str, Any]:
        totals = {name: sum(counter[each] for each in types) for name, counter in counts.items()}
        return match_scores(*totals.values()) | totals

    types = sorted(counts["found"] | counts["gold"])
    return scores(*types) | {"types": {each: scores(each) for each in types}}
