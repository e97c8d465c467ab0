"""`fastvec vocab_count`: a stand-in for GloVe's tool."""

from types import SimpleNamespace

from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import integer
from fastvec.classic.text import OriginalText
from fastvec.classic.tool import VERBOSE, Flag, Tool
from fastvec.corpus.scan import count_corpus
from fastvec.corpus.vocabulary import Vocabulary
from fastvec.io.read import STDIN
from fastvec.io.write import standard_output
from fastvec.training.progress import Progress

_AS_SIGNED = bytes(byte ^ 0x80 for byte in range(256))


def run(flags: SimpleNamespace) -> None:
    most, progress = integer("max_vocab", flags.max_vocab, 0), Progress(flags.verbose > 0)
    with count_corpus(OriginalText([STDIN]).source(), usable_cores(), progress, spooled=False) as counted:
        entries = sorted(counted.vocabulary(flags.min_count).entries(), key=_original_rank)
    vocabulary = Vocabulary.of(entries[: most or None])
    with standard_output() as output:
        output.write(vocabulary.to_bytes())
    progress.note(f"Using vocabulary of size {len(vocabulary)}.")


def _original_rank(entry: tuple[str, int]) -> tuple[int, bytes]:
    """The original breaks ties by comparing C strings, whose characters are signed on x86."""
    return -entry[1], (entry[0].encode("utf-8", "surrogateescape") + b"\0").translate(_AS_SIGNED)


TOOL = Tool(
    "vocab_count",
    [
        Flag("min-count", int, 1, "leave out rarer words"),
        Flag("max-vocab", int, 0, "keep only this many of the most frequent words, or 0 for all"),
        VERBOSE,
    ],
    "-min-count 5 < corpus.txt > vocab.txt",
    run,
    filter=True,
)
