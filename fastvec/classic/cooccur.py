"""`fastvec cooccur`: a stand-in for GloVe's tool."""

from contextlib import closing
from types import SimpleNamespace

from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import MAX_WINDOW, integer
from fastvec.classic.text import OriginalText
from fastvec.classic.tool import (
    VERBOSE,
    VOCAB_FILE,
    Flag,
    Tool,
    gigabytes,
    temporary_files_beside,
)
from fastvec.cooccurrence.counter import CellCounter, Window
from fastvec.cooccurrence.glove_format import write_records
from fastvec.corpus.scan import count_corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.errors import InputError
from fastvec.io.read import STDIN
from fastvec.io.write import standard_output
from fastvec.training.progress import Progress


def run(flags: SimpleNamespace) -> None:
    size, memory = integer("window_size", flags.window_size, 1, MAX_WINDOW), gigabytes(flags.memory)
    # Without symmetry the original puts the earlier word first, so a row counts the words after it.
    window = Window(size if flags.symmetric else 0, size, "harmonic" if flags.distance_weighting else "flat")
    vocabulary, progress = Vocabulary.read(flags.vocab_file), Progress(flags.verbose > 0)
    written = 0
    with temporary_files_beside(flags.overflow_file):
        with count_corpus(OriginalText([STDIN]).source(), usable_cores(), progress, memory) as counted:
            corpus = counted.encode(vocabulary)
        counter = CellCounter(corpus, window, memory, usable_cores())
        with standard_output() as output, closing(counter.cells(progress)) as blocks:
            for cells in blocks:
                write_records(output, cells)
                written += len(cells)
    if not written:
        raise InputError("no two words of the vocabulary co-occur in standard input; put each sentence on one line")
    progress.note(f"Wrote {written} records.")


TOOL = Tool(
    "cooccur",
    [
        VOCAB_FILE,
        Flag("window-size", int, 15, "farthest context word"),
        Flag("symmetric", int, 1, "0 counts a pair only as (earlier word, later word)"),
        Flag("distance-weighting", int, 1, "1 counts a pair at distance d as 1/d, 0 as 1"),
        Flag("memory", float, 3.0, "budget in gigabytes"),
        Flag("overflow-file", str, "overflow", "temporary files go in this name's folder"),
        Flag("max-product", int, None, "accepted, and has no effect: -memory sets all sizes"),
        Flag("overflow-length", int, None, "accepted, and has no effect"),
        VERBOSE,
    ],
    "-vocab-file vocab.txt -window-size 10 < corpus.txt > cooccurrence.bin",
    run,
    filter=True,
)
