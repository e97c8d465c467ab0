"""Putting off Ctrl-C and SIGTERM until the work can be saved."""

import signal
import threading
import time
from typing import Any, Self

# Wrappers such as `timeout` send a signal twice at once. Only a later one is a user who will not wait.
_PATIENCE_SECONDS = 2


class HeldSignals:
    """Within the block a signal is only noted. It has its usual effect at `deliver`, or at the end."""

    def __init__(self) -> None:
        self._handlers: dict[int, Any] = {}
        self._since = 0.0
        self.pending: int | None = None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) not in (None, signal.SIG_IGN):
                    self._handlers[number] = signal.signal(number, self._hold)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self.pending:
            signal.raise_signal(self.pending)

    def deliver(self) -> None:
        if number := self.pending:
            self.pending = None
            signal.signal(number, self._handlers[number])
            try:
                signal.raise_signal(number)
            finally:
                signal.signal(number, self._hold)

    def _hold(self, number: int, frame: object) -> None:
        if not self.pending:
            self.pending = number
            self._since = time.monotonic()
        elif time.monotonic() - self._since > _PATIENCE_SECONDS:
            self.deliver()
