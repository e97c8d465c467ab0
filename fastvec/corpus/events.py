"""From a log of events to each group's items in order of time.

The events go to a temporary file in shards, by the hash of their group, and each shard is then sorted alone. Hashes
also order the groups and break ties in time. So the result follows neither the order of the log nor the items' ids.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import starts_of
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.threads import map_in_order
from fastvec.corpus.names import Keys, Names, hashes_of, spelled
from fastvec.corpus.times import are_dates, origin_of, parse_gap, parse_times, ticks_per_second
from fastvec.errors import InputError, OptionError, excerpt
from fastvec.io.decoding import Decoding
from fastvec.io.paths import list_files
from fastvec.io.scratch import ScratchFile
from fastvec.tables.frames import column_at, column_names, is_frame, is_missing
from fastvec.tables.reader import open_table
from fastvec.tables.rows import Schema, column_number, explained, is_filled, named_column, named_columns
from fastvec.training.resources import require_memory

_EVENT = np.dtype([("group", np.uint64), ("time", np.float64), ("item", np.int64)])
_LIST = re.compile(r"\[.*\]", re.DOTALL)
_SHARDS = 256
_MOST_HELD = 1 << 18  # events, before they are spilled; these are dealt to their shards in cache
_SORTING_BYTES = 4 * _EVENT.itemsize  # for each event


class Grouped(NamedTuple):
    """The values are the items' ids, or their places among the `keys`."""

    values: NDArray[np.int64]
    offsets: NDArray[np.int64]
    keys: Keys | None


class _Block(NamedTuple):
    """The columns of the group, the item and any time, as strings or as arrays."""

    name: str
    unit: str
    numbers: Sequence[int]
    columns: list[Any]

    def error(self, place: int, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.unit} {self.numbers[place]}: {problem}")


def group_events(
    log: Any, fields: list[str], gap: Any, memory: int, decoding: Decoding, delimiter: str | None
) -> Grouped:
    pause, is_seconds = (np.inf, False) if gap is None else parse_gap(gap)
    if gap is not None and len(fields) < 3:
        raise OptionError("gap", "needs the column of the times (--order)")
    blocks = _frame_blocks(log, fields) if is_frame(log) else _file_blocks(log, fields, decoding, delimiter)
    encoder = _Encoder()
    with closing(ScratchFile()) as spill, closing(ScratchFile()) as values, closing(ScratchFile()) as offsets:
        bounds = np.array([_spill(spill, events) for events in encoder.runs(blocks, memory // _SORTING_BYTES)])
        if not spill.size:
            raise InputError("the log holds no event")
        pause *= ticks_per_second(encoder.earliest, encoder.latest) if is_seconds and not encoder.has_dates else 1
        sizes = np.diff(bounds).sum(axis=0) // _EVENT.itemsize
        largest = int(sizes.max()) * _SORTING_BYTES
        require_memory(largest, "sorting the largest group", "check the column of the groups")
        keys = encoder.items.keys() if len(encoder.items.table) else None
        items = None if keys is None else hashes_of(list(map(str, keys)))
        sort = partial(_sorted_shard, spill, bounds, items, pause)
        threads = min(usable_cores(), max(memory // (2 * largest), 1))
        with closing(map_in_order(sort, np.flatnonzero(sizes).tolist(), threads)) as shards:
            for ordered, starts in shards:
                offsets.append(starts + values.size // 8)
                values.append(ordered)
        mapped = (np.frombuffer(each.map(), np.int64) for each in (values, offsets))
        return Grouped(next(mapped), next(mapped), keys)


def _mixed(numbers: NDArray[Any]) -> NDArray[np.uint64]:
    """SplitMix64's last steps, which give no two numbers the same hash."""
    bits = numbers.astype(np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits


class _Encoder:
    """Turns blocks of cells into events."""

    def __init__(self) -> None:
        self.items = Names()
        self.has_dates: bool | None = None
        self.earliest, self.latest = np.inf, -np.inf
        self._count = self._origin = 0

    def runs(self, blocks: Iterator[_Block], most: int) -> Iterator[NDArray[np.void]]:
        held: list[NDArray[np.void]] = []
        with closing(map_in_order(self._events, blocks, 1)) as encoded:  # Meanwhile this thread reads and spills.
            for events in encoded:
                held.append(events)
                if sum(map(len, held)) >= min(most, _MOST_HELD):
                    yield np.concatenate(held)
                    held.clear()
        if held:
            yield np.concatenate(held)

    def _events(self, block: _Block) -> NDArray[np.void]:
        events = np.empty(len(block.numbers), _EVENT)
        groups, items = (_named(block, place, what) for place, what in enumerate(("group", "item")))
        if not self._count and isinstance(items, Sequence) and all(map(_LIST.fullmatch, islice(items, 100))):
            raise block.error(0, f"the item {excerpt(items[0])} is a list; give each event a row of its own")
        events["group"] = _mixed(hashes_of(groups) if isinstance(groups, Sequence) else groups)
        events["item"] = self.items.numbers_of(items) if isinstance(items, Sequence) else items
        events["time"] = self._times(block) if block.columns[2:] else self._count + np.arange(len(events))
        self._count += len(events)
        return events

    def _times(self, block: _Block) -> NDArray[np.float64]:
        cells = block.columns[2]
        if isinstance(cells, np.ndarray) and cells.dtype.kind == "m":
            cells = cells + np.datetime64(0, "s")
        if self.has_dates is None:
            self.has_dates, self._origin = are_dates(cells), origin_of(cells)
        if (times := parse_times(cells, self.has_dates, self._origin)) is None:
            bad = (
                at for at in range(len(cells)) if parse_times(cells[at : at + 1], self.has_dates, self._origin) is None
            )
            place = next(bad, 0)
            expected = "an ISO date such as 2024-01-31 09:30:00" + ("" if self.has_dates else ", or a number")
            if place and are_dates(cells[place:]) != self.has_dates:
                expected = f"{'an ISO date' if self.has_dates else 'a number'}, as the first is"
            raise block.error(place, f"the time {excerpt(str(cells[place]))} is not {expected}")
        self.earliest = min(self.earliest, times.min() + self._origin)
        self.latest = max(self.latest, times.max() + self._origin)
        return times


def _named(block: _Block, column: int, what: str) -> Sequence[str] | NDArray[np.integer]:
    cells = block.columns[column]
    if isinstance(cells, np.ndarray) and np.can_cast(cells.dtype, np.int64):
        return cells
    names = (
        cells if isinstance(cells, Sequence) else ["" if is_missing(cell) else spelled(cell) for cell in cells.tolist()]
    )
    if not is_filled(names):
        raise block.error(names.index(""), f"the {what} is empty")
    return names


def _spill(file: ScratchFile, events: NDArray[np.void]) -> NDArray[np.int64]:
    """Returns where each shard starts in the file."""
    shards = (events["group"] >> np.uint64(56)).astype(np.uint8)
    start = file.append(events.take(np.argsort(shards, kind="stable")))
    return start + _EVENT.itemsize * starts_of(np.bincount(shards, minlength=_SHARDS))


def _sorted_shard(
    file: ScratchFile, bounds: NDArray[np.int64], items: NDArray[np.uint64] | None, pause: float, shard: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The items in order, and where each sequence starts."""
    starts = starts_of((bounds[:, shard + 1] - bounds[:, shard]) // _EVENT.itemsize)
    events = np.empty(starts[-1], _EVENT)
    for run, offset in enumerate(bounds[:, shard].tolist()):
        file.read_into(offset, events[starts[run] : starts[run + 1]])
    keys = _ranks(events["group"]) * len(events) + _ranks(events["time"])
    order = np.argsort(keys)
    is_tied = np.diff(keys[order]) == 0
    places = np.flatnonzero(np.append(is_tied, False) | np.append(False, is_tied))
    tied = events[order[places]]
    ties = _mixed(tied["group"] + (tied["item"].astype(np.uint64) if items is None else items[tied["item"]]))
    order[places] = order[places][np.lexsort((ties, keys[order[places]]))]
    groups, times = events["group"][order], events["time"][order]
    is_first = np.append(True, (groups[1:] != groups[:-1]) | (np.diff(times) > pause))
    return events["item"][order], np.flatnonzero(is_first)


def _ranks(values: NDArray[Any]) -> NDArray[np.int64]:
    """Equal values have equal ranks. Three sorts that need not be stable are far faster than one `lexsort`."""
    order = np.argsort(values := np.ascontiguousarray(values))
    ordered, ranks = values[order], np.zeros(len(values), np.int64)
    ranks[order[1:]] = np.cumsum(ordered[1:] != ordered[:-1])
    return ranks


def _frame_blocks(frame: Any, fields: list[str]) -> Iterator[_Block]:
    places = _columns("the table", column_names(frame), fields)
    columns = [np.asarray(column_at(frame, place)) for place in places]
    for start in range(0, len(columns[0]), _MOST_HELD):
        parts = [column[start : start + _MOST_HELD] for column in columns]
        yield _Block("the table", "row", range(start + 1, start + 1 + len(parts[0])), parts)


def _file_blocks(paths: Any, fields: list[str], decoding: Decoding, delimiter: str | None) -> Iterator[_Block]:
    if not isinstance(paths, str | os.PathLike | list | tuple):
        raise InputError(f"expected a DataFrame or the files of a table, not a {type(paths).__name__}")
    by_number = all(map(column_number, fields))
    schema = Schema(lambda names: not by_number and any(named_columns(names, field) for field in fields))
    for path in list_files(paths if isinstance(paths, list | tuple) else [paths]):
        with open_table(path, schema, decoding, separator=delimiter) as table:
            if by_number:
                table.drop_unknown_header(table.peek(1))
            if top := table.header or table.first:
                wanted = _columns(table.where(top), [""] * table.width if by_number else top.fields, fields)
                blocks = table.columns(wanted, ", or name the separator with --delimiter")
                yield from (_Block(table.name, table.unit, *block) for block in blocks if block.numbers)


def _columns(where: str, names: list[str], fields: list[str]) -> list[int]:
    with explained(where):
        places = [named_column(names, field) for field in fields]
    if len(set(places)) < len(places):
        raise InputError(f"{where}: the group, the item and the order must be different columns")
    return places
