"""`fastvec train`."""

import argparse
from dataclasses import fields
from typing import Any

import fastvec
from fastvec._runtime.errors import OptionError
from fastvec.cli.arguments import FORMAT_HELP, Commands, add_command

MODELS = {"skipgram": "Word2Vec", "cbow": "Word2Vec", "glove": "GloVe"} | dict.fromkeys(
    ("lsa", "hal", "coals", "hpca", "ppmi", "svd"), "CountModel"
)
_NOT_OPTIONS = ("run", "corpus", "output", "format", "quiet")


def register(commands: Commands) -> None:
    parser = add_command(commands, "train", "train word vectors", "train corpus.txt.gz -o vectors.bin --dim 200", run)
    # The models own the defaults, so an option that was not given must stay absent.
    parser.argument_default = argparse.SUPPRESS
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="text files, folders or patterns, or - for standard input")
    add("-o", "--output", required=True, metavar="OUT", help=".bin, .vec (word2vec), .txt (GloVe) or .safetensors")
    add("--format", default=None, help=FORMAT_HELP)
    add("--model", choices=MODELS, default="skipgram", help="(default: skipgram)")
    add("--dim", type=int, metavar="N", help="numbers in a vector (default: 100)")
    add(
        "--window", type=int, metavar="N", help="farthest context word (default: 5; glove: 10; count models: their own)"
    )
    add("--epochs", type=int, metavar="N", help="passes over the corpus (default: 8; glove: 15)")
    add("--min-count", type=int, metavar="N", help="leave out rarer words (default: 5)")
    add("--rate", type=float, help="first learning rate (default: 0.03 for skipgram, otherwise 0.05)")
    add("--sample", type=float, help="thin out words above this share; not for glove (default: 2e-4; ppmi: 1e-4)")
    add("--threads", type=int, metavar="N", help="(default: -1, every core that the process may use)")
    add("--seed", type=int, metavar="N", help="with one thread, a seed repeats exactly (default: 1)")
    add("--encoding", help="of the corpus (default: utf-8)")
    add("--errors", help="for undecodable bytes: strict, replace, ignore or surrogateescape (default: strict)")
    add("-q", "--quiet", action="store_true", default=False, help="show no progress")

    add = parser.add_argument_group("skip-gram and CBOW").add_argument
    add("--negative", type=int, metavar="N", help="negative samples, or 0 for none (default: 5)")
    add("--hs", action="store_true", help="add hierarchical softmax; with --negative 0, use it alone")

    add = parser.add_argument_group("GloVe and the count models").add_argument
    add(
        "--weighting",
        help="of a pair by its distance: harmonic, flat or ramp (default: harmonic; count models: their own)",
    )
    add("--left-only", action="store_true", help="count preceding words only")
    add(
        "--memory",
        metavar="SIZE",
        help="budget for counting and for GloVe's cells; the rest goes to disk (default: 2G)",
    )

    add = parser.add_argument_group("GloVe").add_argument
    add("--x-max", type=float, metavar="X", help="the count from which a cell has full weight (default: 10)")
    add("--alpha", type=float, help="power of the weight below that count (default: 0.75)")
    add("--clip", type=float, help="bound on each component of a gradient (default: 100)")
    add("--combine", help="which vectors to give: sum, word, context or joined (default: sum)")

    add = parser.add_argument_group("count models").add_argument
    add("--contexts", type=int, metavar="N", help="most frequent words kept as columns (default: the model's own)")
    add("--power", type=float, help="of the singular values that scale the vectors (default: the model's own)")
    add("--transform", help="of the counts for svd: plain, root or log (default: log)")


def run(arguments: argparse.Namespace) -> None:
    from fastvec._runtime.progress import Progress
    from fastvec.corpus.sources import list_files
    from fastvec.vectors.writers import check_vector_output

    model = _build_model({name: value for name, value in vars(arguments).items() if name not in _NOT_OPTIONS})
    files = list_files(arguments.corpus)
    format = check_vector_output(arguments.output, arguments.format, files)
    model.fit(files, progress=not arguments.quiet)
    if format == "safetensors":
        model._write(arguments.output)
    else:
        model.vectors.save(arguments.output, format=format)
    Progress(not arguments.quiet).note(f"saved {len(model.vectors):,} vectors in {arguments.output} ({format})")


def _build_model(options: dict[str, Any]) -> Any:
    model_class = getattr(fastvec, MODELS[options["model"]])
    known = {option.name for option in fields(model_class)}
    for name in options:
        if name not in known and name != "model":
            raise OptionError(name, f"does not apply to the model {options['model']}")
    return model_class(**{name: value for name, value in options.items() if name in known})
