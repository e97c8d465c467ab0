"""Precision, recall and F1."""


def match_scores(matched: int, found: int, gold: int) -> dict[str, float]:
    """In percent, and 0 where there is nothing to count."""
    f1 = 200 * matched / max(found + gold, 1)
    return {"f1": f1, "precision": 100 * matched / max(found, 1), "recall": 100 * matched / max(gold, 1)}
