"""Pictures of dependency trees. Heads count from 1, with 0 for the root."""

import numpy as np

from fastvec.viz.svg import MARGIN, Shapes, column_centres, drawable, svg_text, text_width

MAX_LEVELS = 40  # arcs nested deeper share the last level, which keeps a picture's size linear in its words

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_BOXES = np.array(list(" ╵╷│╴┘┐┤╶└┌├─┴┬┼"))
_LEVEL_HEIGHT = 24


def as_text(words: list[str], tags: list[str], heads: list[int], labels: list[str]) -> str:
    """A line for each word, with its arcs in box-drawing characters at the left."""
    arcs, depth = _arcs(heads)
    grid = np.zeros((len(words), 2 * depth), np.uint8)
    for head, word, level in arcs:
        top, bottom = sorted((head, word))
        column = 2 * (depth - level)
        grid[top:bottom, column] |= _DOWN
        grid[top + 1 : bottom + 1, column] |= _UP
        grid[[top, bottom], column] |= _RIGHT
        grid[[top, bottom], column + 1 :] |= _LEFT | _RIGHT
    grid[np.equal(heads, 0)] |= _LEFT | _RIGHT
    columns = [[str(number) for number in range(1, len(grid) + 1)], words, tags, labels]
    cells = zip(*(_aligned(list(map(drawable, column))) for column in columns), strict=True)
    rows = zip(_BOXES[grid].tolist(), cells, heads, strict=True)
    return "".join(f"{''.join(boxes)} {'  '.join(texts)}  {head}\n" for boxes, texts, head in rows)


def svg_shapes(words: list[str], tags: list[str], heads: list[int], labels: list[str], top: int) -> Shapes:
    """The words in a row below `top`, with their arcs above them."""
    centres, width = column_centres(words, tags, labels)
    arcs, depth = _arcs(heads)
    floor = top + MARGIN + depth * _LEVEL_HEIGHT
    roots = [(word, word, depth) for word, head in enumerate(heads) if not head]
    lines, texts = [], []
    for head, word, level in [*arcs, *roots]:
        end, y = centres[word], floor - level * _LEVEL_HEIGHT
        # Longer arcs leave nearer to their head's centre, so that they cross none of its shorter ones.
        start = centres[head] + (1 if word > head else -1) * (4 + 12 // level)
        path = f"M{end} {y}" if head == word else f"M{start} {floor}V{y}H{end}"
        lines.append(f'<path d="{path}V{floor}m-3 -6l3 6l3 -6" fill="none" stroke="#555"/>')
        middle = end if head == word else (start + end) // 2
        texts.append(svg_text(middle, y - 4, labels[word], 'font-size="11" fill="#1a5fb4"'))
    for x, form, tag in zip(centres, words, tags, strict=True):
        texts += svg_text(x, floor + 16, form), svg_text(x, floor + 32, tag, 'font-size="11" fill="#666"')
    return lines + texts, width, floor + 32 + MARGIN


def _arcs(heads: list[int]) -> tuple[list[tuple[int, int, int]], int]:
    """The head, dependent and level, from 1, of each arc between two words, and the level above them all.

    An arc lies above the shorter ones that it spans.
    """
    arcs = []
    gap_levels = np.zeros(len(heads), np.uint8)
    pairs = [(head - 1, word) for word, head in enumerate(heads) if head]
    for head, word in sorted(pairs, key=lambda pair: abs(pair[0] - pair[1])):
        gaps = gap_levels[min(head, word) : max(head, word)]
        gaps[:] = level = min(int(gaps.max()) + 1, MAX_LEVELS)
        arcs.append((head, word, level))
    return arcs, int(gap_levels.max(initial=0)) + 1


def _aligned(texts: list[str]) -> list[str]:
    widths = list(map(text_width, texts))
    widest = min(max(widths, default=0), 30)
    return [text + " " * (widest - width) for text, width in zip(texts, widths, strict=True)]
