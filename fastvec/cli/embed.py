"""`fastvec embed`."""

import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import fastvec
from fastvec.cli import _task_commands as tasks
from fastvec.cli._arguments import Arguments, CommandParser, given
from fastvec.errors import OptionError
from fastvec.io.write import number_lines

# The weightings that each of these files serves.
_USES = {"fit": ("idf", "sif"), "parser": ("pos", "learned"), "pairs": ("learned",)}
_SCALE = "min_score", "max_score"


def declare(parser: CommandParser) -> None:
    parser.runs(partial(tasks.write, _rows, ("vectors", *_USES)), "embed vectors.bin sentences.txt --weighting sif")
    parser.add_vectors()
    parser.add_options(fastvec.SentenceVectors)
    add = tasks.with_streams(parser).add_argument
    add("--fit", metavar="FILE", help="sentences to fit idf or sif on (default: the input)")
    add("--parser", metavar="FILE", help=f"{tasks.PARSER}, for pos and learned")
    add("--pairs", metavar="FILE", help="sentence pairs with scores on any scale, for learned")


def _rows(arguments: Arguments) -> Iterator[bytes]:
    if (arguments.output or "").lower().endswith((".npy", ".npz")):
        raise OptionError("output", "is written as text, which numpy.loadtxt reads; end its name in .tsv")
    model = fastvec.SentenceVectors(arguments.vectors, **given(arguments, "weighting", *_SCALE))
    decoding = tasks.decoding(arguments)
    for name, weightings in _USES.items():
        if getattr(arguments, name) and model.weighting not in weightings:
            raise OptionError(name, f"does not apply to the weighting {model.weighting}")
    if model.weighting != "learned" and (ends := given(arguments, *_SCALE)):
        raise OptionError(next(iter(ends)), f"does not apply to the weighting {model.weighting}")
    if arguments.parser:
        model.tagger = tasks.load(fastvec.Parser, arguments, arguments.parser)
    elif model.weighting == "pos":
        raise OptionError("parser", "is needed for the weighting pos")
    if arguments.pairs:
        _set_pairs(model, arguments)
    if model.weighting in _USES["fit"] and not arguments.fit:
        batches: Iterable[Any] = list(fastvec.read_sentences(arguments.input, **decoding, whole=True))
        model.fit(chain.from_iterable(batches))
    else:
        model.fit(fastvec.load_sentences(arguments.fit, **decoding) if arguments.fit else ())
        batches = fastvec.read_sentences(arguments.input, **decoding)
    total = empty = 0
    for sentences in batches:
        yield number_lines(model.transform(sentences))
        blank = sentences.count("")
        total += len(sentences) - blank
        empty += model.empty_count - blank
    if empty:
        warnings.warn(f"{empty:,} of {total:,} sentences have no known word, and got zeros", stacklevel=1)


def _set_pairs(model: "fastvec.SentenceVectors", arguments: Arguments) -> None:
    """The scores are checked here, where their lines are known. A model that has its scale does not check again."""
    ends = given(arguments, *_SCALE)
    model.pairs = pairs = fastvec.load_pairs(arguments.pairs, **tasks.decoding(arguments), **ends)
    scores = {pair.score for pair in pairs}
    if len(scores) > 1:
        model.min_score = ends.get("min_score", min(scores))
        model.max_score = ends.get("max_score", max(scores))
