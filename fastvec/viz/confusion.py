"""A confusion matrix as a picture."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from fastvec.errors import InputError
from fastvec.viz.svg import MARGIN, drawable, svg_document, svg_text, text_width

MAX_LABELS = 100
_LONGEST_NAME = 40
_OTHERS = "(others)"


def confusion_svg(confusion: Mapping[Any, Mapping[Any, int]] | None) -> str:
    """Draws a row for each true label, shaded by the shares of its predictions. Past 100, the rarest are joined.

    Args:
        confusion: that of `Classifier.evaluate`.

    Returns:
        The text of an SVG file.

    Example:
        >>> fastvec.confusion_svg({"cat": {"cat": 9, "dog": 1}, "dog": {"dog": 4}})[:4]
        '<svg'
    """
    if not confusion:
        raise InputError("a confusion matrix needs one label for each text")
    totals = Counter({label: 0 for row in confusion.values() for label in row})
    totals.update({label: sum(row.values()) for label, row in confusion.items()})
    shown = sorted(
        (label for label, _ in totals.most_common(MAX_LABELS)), key=lambda label: (isinstance(label, str), label)
    )
    places = {label: place for place, label in enumerate(shown)}
    names = [str(label)[:_LONGEST_NAME] for label in shown] + [_OTHERS] * (len(totals) > len(shown))
    cells, row_totals = Counter[tuple[int, int]](), Counter[int]()
    for label, row in confusion.items():
        for predicted, count in row.items():
            cells[places.get(label, len(shown)), places.get(predicted, len(shown))] += count
            row_totals[places.get(label, len(shown))] += count

    size = max(9 * len(str(max(cells.values()))) + 10, 28)
    start = 3 * MARGIN + 8 * max(text_width(drawable(name)) for name in names)
    end, middle = start + size * len(names), start + size * len(names) // 2
    parts = [svg_text(middle, MARGIN + 4, "predicted", 'font-weight="bold"')]
    parts.append(svg_text(-middle, MARGIN + 4, "true", 'font-weight="bold" transform="rotate(-90)"'))
    for place, name in enumerate(names):
        centre = start + size * place + size // 2 + 5
        parts.append(svg_text(start - 6, centre, name, 'text-anchor="end"'))
        parts.append(svg_text(6 - start, centre, name, 'text-anchor="start" transform="rotate(-90)"'))
    for (true, predicted), count in cells.items():
        x, y, share = start + size * predicted, start + size * true, count / max(row_totals[true], 1)
        fill = f'fill="{"#1f5fa8" if true == predicted else "#c2410c"}" fill-opacity="{0.08 + 0.92 * share:.2f}"'
        parts.append(f'<rect x="{x}" y="{y}" width="{size}" height="{size}" {fill}/>')
        parts.append(svg_text(x + size // 2, y + size // 2 + 5, str(count), 'fill="white"' * (share > 0.6)))
    parts.append(
        f'<rect x="{start}" y="{start}" width="{end - start}" height="{end - start}" fill="none" stroke="grey"/>'
    )
    return svg_document(parts, end + MARGIN, end + MARGIN)
