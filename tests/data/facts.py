"""Made-up triples of a knowledge base."""

import random

KINDS = ["oak", "trout", "iron", "lute"]


def facts(count, seed, labelled=False):
    """A name's last word gives its kind away. `_like` joins equal kinds, and `_after` each to the next."""
    draw, rows = random.Random(seed), []
    for _ in range(count):
        kind, shift = draw.randrange(4), draw.randrange(2)
        for label, wrong in [("\t1", 0), ("\t-1", draw.randrange(1, 4))] if labelled else [("", 0)]:
            head, tail = (f"__w{draw.randrange(12)}_{KINDS[each % 4]}_{seed}" for each in (kind, kind + shift + wrong))
            rows.append(f"{head}\t{['_like', '_after'][shift]}\t{tail}{label}\n")
    return "".join(rows)
