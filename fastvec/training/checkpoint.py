"""The folder from which a stopped run goes on. Each file in it is replaced whole, so a kill leaves the former one.

The folder may be the user's own. So a file in it is replaced or removed only if the state file vouches for it, and
since the files hold the corpus, only their owner may read them.
"""

import errno
import json
import mmap
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from fastvec.errors import InputError, OptionError
from fastvec.io.modelfile import State, read_model, write_model
from fastvec.io.paths import CHECKPOINT_FILES
from fastvec.io.write import DRAFT_SUFFIX, PRIVATE, atomic_output
from fastvec.redaction import redact_url
from fastvec.training.progress import Progress

KIND = "checkpoint"
STATE, DATA, FINISHED = CHECKPOINT_FILES
LOCK = ".fastvec.lock"
# Former defaults with those of today, and the format versions that stored them. A run keeps the one it began with.
_CHANGED_DEFAULTS = {("epochs", 8, None): (2,), ("rate", 0.05, 0.1): (2,), ("min_count", 5, None): (2, 3)}
_START_AGAIN = "to start again, delete the folder or choose another"


class Checkpoint:
    """`options` must be equal on resuming, and so must `inputs`, which are hashes of what else the run was given."""

    def __init__(
        self, folder: str, interval: float, options: dict[str, Any], inputs: dict[str, str | None], progress: Progress
    ) -> None:
        self.folder = Path(folder)
        self._interval = interval
        self._progress = progress
        self._header: dict[str, Any] = {"options": options, "inputs": inputs, "corpus": None, "data": None}
        self._last_save = time.monotonic()
        self.saved: State | None = None

    @contextmanager
    def held(self, resume: bool) -> Iterator["Checkpoint"]:
        """Takes the folder for one run. It is marked at once, so even a run that never saved can be resumed."""
        if resume and not any((self.folder / name).exists() for name in (STATE, LOCK)):
            raise InputError(f"{self.folder} holds no checkpoint; to start a run, leave out --resume")
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
        with _locked(self.folder):
            for draft in self.folder.glob(f".checkpoint.*{DRAFT_SUFFIX}"):  # of a run that was killed
                shutil.rmtree(draft)
            header, saved = self._read() if os.path.lexists(self.folder / STATE) else (None, None)
            if resume and header:
                self._adopt(header, saved)
            elif saved and not (self.folder / FINISHED).exists():
                raise InputError(f"{self.folder} holds an unfinished run; to go on, pass --resume; {_START_AGAIN}")
            del saved
            if not self.saved:
                self._clear(header)
            yield self
            if not os.path.lexists(self.folder / FINISHED):
                (self.folder / FINISHED).touch(PRIVATE)

    @property
    def options(self) -> dict[str, Any]:
        """Those that the run began with."""
        return dict(self._header["options"])

    def bind_corpus(self, hashes: list[tuple[str, str]]) -> None:
        """Takes the name and hash of each file, and refuses any content but that which the run began with."""
        if self._header["corpus"] is None:
            self._header["corpus"] = hashes
            self._write(None)
        for then, now in zip_longest(self._header["corpus"], hashes):
            if not (then and now and then[1] == now[1]):
                what = f"{then[0]} is missing" if not now else f"{now[0]} {'differs' if then else 'is new'}"
                raise InputError(
                    f"the corpus has changed since the checkpoint in {self.folder}: {what}; {_START_AGAIN}"
                )

    def is_due(self, at_end: bool) -> bool:
        """A run that was long enough to be saved is saved at its end too, in case its output cannot be written."""
        return (at_end and self._header["data"] is not None) or time.monotonic() - self._last_save >= self._interval

    def save(self, state: State, data: Callable[[], Iterable[NDArray[Any]]]) -> None:
        """`data` gives what the run trains on. That never changes, so only the first save writes it."""
        if self._header["data"] is None:
            checksum = 0
            with atomic_output(self.folder / DATA, private=True) as file:
                for piece in data():
                    file.write(piece.view(np.uint8).data)
                    checksum = zlib.crc32(piece.view(np.uint8).data, checksum)
                # Noted before the file appears, so that no kill leaves one that nothing vouches for.
                self._header["data"] = checksum
                self._write(None)
        (self.folder / FINISHED).unlink(missing_ok=True)
        self._write(state)
        self._last_save = time.monotonic()

    def open_data(self) -> IO[bytes]:
        return open(self.folder / DATA, "rb")

    def map_data(self) -> mmap.mmap:
        with self.open_data() as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _write(self, state: State | None) -> None:
        keys, arrays, details = (state.keys, state.arrays, state.details) if state else ([], {}, None)
        header = self._header | {"state": details}
        checksum = _checksum(keys, arrays, header)
        write_model(self.folder / STATE, KIND, State(arrays, header | {"checksum": checksum}, keys), private=True)

    def _clear(self, earlier: dict[str, Any] | None) -> None:
        """Removes what the `earlier` run made, and refuses to go on if any other file has the name of one of its."""
        data = self.folder / DATA
        finished = self.folder / FINISHED
        if os.path.lexists(data) and not (earlier and data.is_file() and earlier["data"] == self._data_checksum()):
            raise _foreign(data)
        if os.path.lexists(finished) and not (earlier and finished.is_file() and not finished.stat().st_size):
            raise _foreign(finished)
        if earlier:  # so that a kill from here on leaves no run that looks unfinished
            self._header["data"] = earlier["data"]
            self._write(None)
        data.unlink(missing_ok=True)
        finished.unlink(missing_ok=True)
        self._header["data"] = None
        self._write(None)

    def _data_checksum(self) -> int:
        checksum = 0
        with self.open_data() as file:
            for block in iter(partial(file.read, 1 << 20), b""):
                checksum = zlib.crc32(block, checksum)
        return checksum

    def _read(self) -> tuple[dict[str, Any], State | None]:
        with read_model(self.folder / STATE) as file:
            if file.kind != KIND:
                raise InputError(f"{self.folder / STATE} holds {file.kind}, not a checkpoint")
            header = dict(file.details)
            keys = file.keys()
            arrays = {name: file.mapped(name) for name in file.names() if not name.startswith("key_")}
            if header.pop("checksum") != _checksum(keys, arrays, header):
                raise ValueError("its checksum is wrong")
        header.setdefault("began_in", file.version)
        details = header.pop("state")
        return header, details and State(arrays, details, keys)

    def _adopt(self, header: dict[str, Any], saved: State | None) -> None:
        since = f"since the checkpoint in {self.folder}"
        for name, then in header["options"].items():
            now = self._header["options"].get(name)
            if now != then and header["began_in"] not in _CHANGED_DEFAULTS.get((name, then, now), ()):
                raise OptionError(name, f"has changed {since}, from {then} to {now}; {_START_AGAIN}")
        for name, now in self._header["inputs"].items():
            if header["inputs"].get(name) != now:
                raise OptionError(name, f"has changed {since}; {_START_AGAIN}")
        self._header = dict(header)
        self.saved = saved
        if header["corpus"]:  # earlier releases left secrets in these names
            self._header["corpus"] = [(redact_url(name), digest) for name, digest in header["corpus"]]
        if not saved:
            self._progress.note(f"the run in {self.folder} had saved no training, so it starts from the beginning")
            return
        if self._data_checksum() != header["data"]:
            raise InputError(f"{self.folder / DATA} is truncated or damaged; {_START_AGAIN}")
        for name in (STATE, DATA):  # earlier releases let everyone read them
            with suppress(OSError):
                (self.folder / name).chmod(PRIVATE)


def _foreign(path: Path) -> InputError:
    return InputError(f"{path} is not part of a fastvec checkpoint, and is left as it is; choose another folder")


def _checksum(keys: Sequence[Any], arrays: Mapping[str, NDArray[Any]], header: dict[str, Any]) -> int:
    shapes = [[name, arrays[name].dtype.str, arrays[name].shape] for name in sorted(arrays)]
    checksum = zlib.crc32(json.dumps([keys, shapes, header]).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return checksum


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system lets go of the lock however the process ends. Where there are no locks, runs go without."""
    from filelock import FileLock, Timeout

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / LOCK, timeout=0, mode=PRIVATE))
        except Timeout:
            raise InputError(f"another run is using the checkpoint in {folder}") from None
        except NotImplementedError:
            pass
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
                raise
        yield
