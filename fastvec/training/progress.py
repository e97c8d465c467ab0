"""Progress: a bar if stderr is a terminal, and lines for the logger "fastvec"."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fastvec.io.terminal import printable
from fastvec.redaction import redact

_LOG = logging.getLogger("fastvec")


class _Console(logging.Handler):
    """Shows the progress that was asked for, unless the program's own handlers already do."""

    def emit(self, record: logging.LogRecord) -> None:
        streams = [getattr(each, "stream", False) for each in (*_LOG.handlers, *logging.root.handlers)]
        if sys.stderr and sys.stderr not in streams and sys.stdout not in streams:
            print(self.format(record), file=sys.stderr, flush=True)


_LOG.addHandler(_Console(logging.INFO))
_LOG.setLevel(_LOG.level or logging.INFO)


@dataclass
class Progress:
    """Lines are logged at the level INFO if they are `shown`, and otherwise at DEBUG."""

    shown: bool

    def note(self, message: str) -> None:
        _LOG.log(logging.INFO if self.shown else logging.DEBUG, "%s", printable(redact(message)))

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
