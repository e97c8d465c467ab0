"""`fastvec shuffle`: a stand-in for GloVe's tool."""

from contextlib import closing
from types import SimpleNamespace

from fastvec._native.cooccurrence import CELL
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import MIN_MEMORY, integer
from fastvec.classic.tool import (
    SEED,
    VERBOSE,
    Flag,
    Tool,
    choose_seed,
    gigabytes,
    temporary_files_beside,
)
from fastvec.cooccurrence.glove_format import read_records, write_records
from fastvec.cooccurrence.shuffle import ShuffleBuckets
from fastvec.io.read import STDIN
from fastvec.io.write import standard_output
from fastvec.training.progress import Progress

STRIPES = 16


def run(flags: SimpleNamespace) -> None:
    memory, progress = gigabytes(flags.memory), Progress(flags.verbose > 0)
    if flags.array_size is not None:
        memory = max(integer("array_size", flags.array_size, 1) * CELL.itemsize, MIN_MEMORY)
    piles = ShuffleBuckets(STRIPES, memory, min(usable_cores(), 2), choose_seed(flags.seed, progress), at_random=True)
    with temporary_files_beside(flags.temp_file), closing(piles):
        piles.deal(read_records(STDIN))
        with standard_output() as output, closing(piles.shuffled()) as hands:
            for cells in hands:
                write_records(output, cells)
    progress.note(f"Shuffled {piles.size} records.")


TOOL = Tool(
    "shuffle",
    [
        Flag("memory", float, 2.0, "budget in gigabytes"),
        Flag("array-size", int, None, "the budget in records, in place of -memory"),
        Flag("temp-file", str, "temp_shuffle", "temporary files go in this name's folder"),
        SEED,
        VERBOSE,
    ],
    "-memory 4 < cooccurrence.bin > cooccurrence.shuf.bin",
    run,
    filter=True,
)
