"""Stanford GloVe's co-occurrence files: 16-byte records of two ids from 1 and a float64 count."""

from typing import IO

import numpy as np

from fastvec._native.cooccurrence import CELL
from fastvec.cooccurrence.counter import Cells, CellStream, first_bad_count
from fastvec.errors import InputError
from fastvec.io.read import FilePath, display_name, open_input

MAX_ID = 2**31 - 1
_BLOCK_CELLS = 1 << 15


def read_records(path: FilePath, words: int = MAX_ID) -> CellStream:
    """The cells of a file, checked, and with ids from 0."""
    name = display_name(path)
    done = 0
    with open_input(path) as stream:
        while block := stream.read(_BLOCK_CELLS * CELL.itemsize):
            whole, extra = divmod(len(block), CELL.itemsize)
            if extra:
                last = done + whole + 1
                raise InputError(f"{name} is truncated or not a record file: it ends inside record {last:,}")
            cells = np.frombuffer(bytearray(block), CELL)
            for ids in (cells["row"], cells["column"]):
                ids -= 1  # An id of 0 wraps round, and so fails the same test.
                if ids.max() >= words:
                    at = int(np.argmax(ids >= words))
                    found = int((ids[at : at + 1] + 1).view(np.int32)[0])
                    problem = f"id {found} is outside the vocabulary, 1 to {words:,}"
                    raise InputError(f"{name}, record {done + at + 1:,}: {problem}")
            if (bad := first_bad_count(cells["count"])) is not None:
                problem = f"the count {cells['count'][bad]} is negative or not finite"
                raise InputError(f"{name}, record {done + bad + 1:,}: {problem}")
            yield cells
            done += whole
    if not done:
        raise InputError(f"{name} is empty: it holds no co-occurrence records")


def write_records(file: IO[bytes], cells: Cells) -> None:
    """Writes the cells. That uses them up, since their ids are changed in place."""
    cells["row"] += 1
    cells["column"] += 1
    file.write(cells.view(np.uint8).data)
