"""Progress: a bar if stderr is a terminal, and plain lines everywhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TextIO

from fastvec.io.terminal import printable
from fastvec.redaction import redact


@dataclass
class Progress:
    shown: bool
    log: TextIO | None = None  # where the lines go, if not to stderr

    def note(self, message: str) -> None:
        if self.shown and (log := self.log or sys.stderr):
            print(printable(redact(message)), file=log, flush=True)

    @contextmanager
    def bar(self, label: str, unit: str, total: int | None = None, done: int = 0) -> Iterator[Callable[[int], object]]:
        """Yields a function that advances the bar. The bar is erased at the end, to make way for a note."""
        if not (self.shown and sys.stderr and sys.stderr.isatty()):
            yield lambda amount: None
            return
        from tqdm import tqdm

        class Bar(tqdm):  # type: ignore[type-arg]
            monitor_interval = 0  # its monitor thread would outlive the training

        layout = "{l_bar}{bar}| {rate_fmt}, {remaining} left" if total else "{desc}: {n_fmt}{unit}, {rate_fmt}"
        with Bar(
            desc=label, total=total, initial=done, unit=f" {unit}", unit_scale=True, bar_format=layout, leave=False
        ) as bar:
            yield bar.update
