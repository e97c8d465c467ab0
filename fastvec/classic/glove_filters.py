"""Stand-ins for GloVe's filters, which prepare its training: `vocab_count`, `cooccur` and `shuffle`."""

import os
from contextlib import AbstractContextManager, closing
from types import SimpleNamespace

from fastvec._native.cooccurrence import CELL
from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import MAX_WINDOW, MIN_MEMORY, integer
from fastvec.classic.text import OriginalText
from fastvec.classic.tool import SEED, VERBOSE, VOCAB_FILE, Flag, Tool, choose_seed, gigabytes
from fastvec.cooccurrence.counter import CellCounter, Window
from fastvec.cooccurrence.glove_format import read_records, write_records
from fastvec.cooccurrence.shuffle import ShuffleBuckets
from fastvec.corpus.scan import count_corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.errors import InputError
from fastvec.io.read import STDIN
from fastvec.io.scratch import scratch_in
from fastvec.io.write import standard_output
from fastvec.training.progress import Progress

_AS_SIGNED = bytes(byte ^ 0x80 for byte in range(256))
_SHUFFLE_STRIPES = 16


def _temporary_files_beside(name: str) -> AbstractContextManager[None]:
    """Pipelines name the originals' temporary files in order to put them on a disk with room."""
    return scratch_in(os.path.dirname(os.path.abspath(name)))


def _vocab_count(flags: SimpleNamespace) -> None:
    most = integer("max_vocab", flags.max_vocab, 0)
    progress = Progress(flags.verbose > 0)
    with count_corpus(OriginalText([STDIN]).source(), usable_cores(), progress, spooled=False) as counted:
        entries = sorted(counted.vocabulary(flags.min_count).entries(), key=_original_rank)
    vocabulary = Vocabulary.of(entries[: most or None])
    with standard_output() as output:
        output.write(vocabulary.to_bytes())
    progress.note(f"Using vocabulary of size {len(vocabulary)}.")


def _original_rank(entry: tuple[str, int]) -> tuple[int, bytes]:
    """The original breaks ties by comparing C strings, whose characters are signed on x86."""
    return -entry[1], (entry[0].encode("utf-8", "surrogateescape") + b"\0").translate(_AS_SIGNED)


VOCAB_COUNT = Tool(
    "vocab_count",
    [
        Flag("min-count", int, 1, "leave out rarer words"),
        Flag("max-vocab", int, 0, "keep only this many of the most frequent words, or 0 for all"),
        VERBOSE,
    ],
    "-min-count 5 < corpus.txt > vocab.txt",
    _vocab_count,
    filter=True,
)


def _cooccur(flags: SimpleNamespace) -> None:
    size = integer("window_size", flags.window_size, 1, MAX_WINDOW)
    memory = gigabytes(flags.memory)
    # Without symmetry the original puts the earlier word first, so a row counts the words after it.
    window = Window(size if flags.symmetric else 0, size, "harmonic" if flags.distance_weighting else "flat")
    vocabulary = Vocabulary.read(flags.vocab_file)
    progress = Progress(flags.verbose > 0)
    written = 0
    with _temporary_files_beside(flags.overflow_file):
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


COOCCUR = Tool(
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
    _cooccur,
    filter=True,
)


def _shuffle(flags: SimpleNamespace) -> None:
    memory = gigabytes(flags.memory)
    progress = Progress(flags.verbose > 0)
    if flags.array_size is not None:
        memory = max(integer("array_size", flags.array_size, 1) * CELL.itemsize, MIN_MEMORY)
    seed = choose_seed(flags.seed, progress)
    buckets = ShuffleBuckets(_SHUFFLE_STRIPES, memory, min(usable_cores(), 2), seed, at_random=True)
    with _temporary_files_beside(flags.temp_file), closing(buckets):
        buckets.deal(read_records(STDIN))
        with standard_output() as output, closing(buckets.shuffled()) as chunks:
            for cells in chunks:
                write_records(output, cells)
    progress.note(f"Shuffled {buckets.size} records.")


SHUFFLE = Tool(
    "shuffle",
    [
        Flag("memory", float, 2.0, "budget in gigabytes"),
        Flag("array-size", int, None, "the budget in records, in place of -memory"),
        Flag("temp-file", str, "temp_shuffle", "temporary files go in this name's folder"),
        SEED,
        VERBOSE,
    ],
    "-memory 4 < cooccurrence.bin > cooccurrence.shuf.bin",
    _shuffle,
    filter=True,
)
