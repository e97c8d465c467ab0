"""`fastvec embed`."""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import chain

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Commands, add_command, add_vectors
from fastvec.errors import OptionError

# The weightings that each of these options serves.
_USES = {"fit": ("idf", "sif"), "tagger": ("pos", "learned"), "pairs": ("learned",)}


def register(commands: Commands) -> None:
    summary, example = "give the sentence on each line a vector", "embed vectors.bin sentences.txt --weighting sif"
    parser = add_command(commands, "embed", summary, example, partial(tasks.write, _rows, ("vectors", *_USES)))
    add_vectors(parser)
    add = tasks.with_streams(parser).add_argument
    add("--weighting", default="mean", help="sum, mean, idf, sif, pos (part of speech) or learned (default: mean)")
    add("--fit", metavar="FILE", help="sentences to fit idf or sif on (default: the input)")
    add(
        "--parser",
        "--tagger",
        dest="tagger",
        metavar="P",
        help="a model from `fastvec parser train`, for pos and learned",
    )
    add("--pairs", metavar="FILE", help="sentence pairs with scores from 1 to 5, for learned")


def _rows(arguments: argparse.Namespace) -> Iterator[bytes]:
    from fastvec._runtime.hardware import check_threads
    from fastvec.formats.examples import SizeLimit
    from fastvec.formats.sentence_pairs import load_pairs, load_sentences, read_sentences
    from fastvec.vectors.writers import number_lines

    if (arguments.output or "").lower().endswith((".npy", ".npz")):
        raise OptionError("output", "is written as text, which numpy.loadtxt reads; end its name in .tsv")
    model = fastvec.SentenceVectors(arguments.vectors, weighting=arguments.weighting)
    for name, weightings in _USES.items():
        if getattr(arguments, name) and model.weighting not in weightings:
            option = "parser or --tagger" if name == "tagger" else name
            raise OptionError(option, f"does not apply to the weighting {model.weighting}")
    if arguments.tagger:
        model.tagger = tagger = fastvec.Parser._load(arguments.tagger)
        tagger.threads = check_threads(arguments.threads)
    model.pairs = arguments.pairs and load_pairs(arguments.pairs, arguments.encoding, arguments.errors, scored=True)
    name, texts = tasks.input_of(arguments)
    if model.weighting in _USES["fit"] and not arguments.fit:
        whole = list(read_sentences(name, SizeLimit("fit on a part of it, with --fit").checked(name, texts)))
        model.fit(chain.from_iterable(whole))
        batches = iter(whole)
    else:
        model.fit(load_sentences(arguments.fit, arguments.encoding, arguments.errors) if arguments.fit else ())
        batches = read_sentences(name, texts)
    total = empty = 0
    for sentences in batches:
        yield number_lines(model.transform(sentences))
        blank = sentences.count("")
        total += len(sentences) - blank
        empty += model.empty_count - blank
    if empty:
        warnings.warn(f"{empty:,} of {total:,} sentences have no known word, and got zeros", stacklevel=1)
