"""Parquet files, which pyarrow reads a batch of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from fastvec.errors import InputError, needs_package
from fastvec.io.archives import Member, seekable

_BATCH_BYTES = 1 << 20
_MOST_BATCH_ROWS = 1 << 13


@dataclass
class Parquet:
    """An open file."""

    name: str
    _file: Any

    def __len__(self) -> int:
        return int(self._file.metadata.num_rows)

    @property
    def columns(self) -> list[str]:
        return list(self._file.schema_arrow.names)

    def batches(self, columns: list[str]) -> Iterator[list[list[Any]]]:
        """For each batch of rows, the values of these columns."""
        row = 1
        for group in range(self._file.num_row_groups):
            facts = self._file.metadata.row_group(group)
            rows = min(max(_BATCH_BYTES * facts.num_rows // max(facts.total_byte_size, 1), 1), _MOST_BATCH_ROWS)
            batches = self._file.iter_batches(rows, [group], columns, use_threads=False)
            while True:
                with _damage_reported(f"{self.name}, row {row} or later"):
                    if (batch := next(batches, None)) is None:
                        break
                    values = [batch.column(name).to_pylist() for name in columns]
                yield values
                row += batch.num_rows


@contextmanager
def open_parquet(member: Member) -> Iterator[Parquet]:
    with needs_package(f"{member.name} is a Parquet file, but pyarrow", "pyarrow"):
        from pyarrow import default_memory_pool, parquet
    with seekable(member) as stream:
        with _damage_reported(member.name):
            # With a buffer, pages are read as they are needed, and not a whole column at once.
            file = parquet.ParquetFile(
                stream, buffer_size=_BATCH_BYTES, pre_buffer=False, page_checksum_verification=True
            )
        yield Parquet(member.name, file)
    del file
    default_memory_pool().release_unused()


@contextmanager
def _damage_reported(where: str) -> Iterator[None]:
    from pyarrow import ArrowException

    try:
        yield
    except InputError:
        raise
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{where}: the Parquet file is truncated or damaged: {' '.join(str(error).split())}") from None
