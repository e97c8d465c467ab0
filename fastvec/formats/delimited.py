"""What the readers of delimited rows share."""

import csv
import re
from collections.abc import Iterable


def csv_fields(line: str, delimiter: str, *, strict: bool = False) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=strict))


def find_column(names: Iterable[str], pattern: re.Pattern[str]) -> int | None:
    """The first column of a header whose name fits, in any case."""
    return next((index for index, name in enumerate(names) if pattern.fullmatch(name.lower())), None)


def parse_score(text: str) -> float | None:
    try:
        return float(text.replace(",", "."))  # no score runs into thousands, so a comma is a decimal mark
    except ValueError:
        return None
