"""A table of repeated measurements, as JSON and as Markdown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import mean, median
from typing import Any, Self

Cells = Mapping[str, float | str]


@dataclass
class Table:
    """A row with no cells is a missing peer. `speed` names the column that is compared with the first row's."""

    heading: str
    speed: str = ""
    digits: int = 1
    rows: dict[str, dict[str, list[float] | str]] = field(default_factory=dict)

    def add(self, row: str, cells: Cells) -> None:
        """One more run of the row."""
        held = self.rows.setdefault(row, {})
        for column, value in cells.items():
            held[column] = value if isinstance(value, str) else [*held.get(column, []), float(f"{value:.6g}")]

    def median(self, row: str, column: str) -> float:
        return float(median(self.rows[row][column]))

    def to_json(self) -> dict[str, Any]:
        def summary(runs: list[float] | str) -> object:
            if isinstance(runs, str):
                return runs
            return {"median": round(median(runs), 6), "low": min(runs), "high": max(runs), "runs": runs}

        rows = {name: {key: summary(runs) for key, runs in row.items()} or "missing" for name, row in self.rows.items()}
        return vars(self) | {"rows": rows}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        def cells(row: Any) -> dict[str, list[float] | str]:
            listed = {} if row == "missing" else row
            return {column: cell if isinstance(cell, str) else cell["runs"] for column, cell in listed.items()}

        return cls(**stored | {"rows": {name: cells(row) for name, row in stored["rows"].items()}})

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows.values() for column in row))
        if self.speed in columns:
            columns.insert(columns.index(self.speed) + 1, "Speed")
        lines = [[self.heading, *columns], ["---"] * (len(columns) + 1)]
        for name, row in self.rows.items():
            cells = [self._cell(name, column) for column in columns] if row else ["missing", *[""] * (len(columns) - 1)]
            lines.append([name, *cells])
        return "".join(f"| {' | '.join(line)} |\n".replace("  |", " |") for line in lines)

    def speed_of(self, row: str) -> float | None:
        first = next(iter(self.rows))
        if not self.rows[first] or self.speed not in self.rows[row]:
            return None
        return self.speed_over(row, first)

    def speed_over(self, row: str, other: str) -> float:
        ratio = self.median(row, self.speed) / self.median(other, self.speed)
        return ratio if self.speed.endswith("/s") else 1 / ratio

    def _cell(self, row: str, column: str) -> str:
        """A time or rate is a median with its range, a peak the highest, and any other figure a mean."""
        if column == "Speed" and self.speed:
            return f"{speed:.1f}×" if (speed := self.speed_of(row)) else ""
        runs = self.rows[row].get(column, "")
        if isinstance(runs, str):
            return runs
        if column.startswith("Peak MB"):
            return f"{max(runs):,.0f}"
        if column == "Seconds" or column.endswith((", s", "/s")):
            middle, low, high = (_three_figures(each) for each in (median(runs), min(runs), max(runs)))
            return middle if low == high else f"{middle} ({low} to {high})"
        return f"{mean(runs):,.{self.digits}f}" + "×" * (column == "Speed")


def _three_figures(number: float) -> str:
    return f"{number:,.{0 if number >= 100 else 1 if number >= 10 else 2}f}"
