"""`fastvec train`."""

import argparse
import os
from dataclasses import fields
from inspect import signature
from typing import Any

import fastvec
from fastvec.cli._arguments import FORMAT_HELP, Commands, add_command, add_raw_text
from fastvec.errors import OptionError

_CLASSES = {
    "Word2Vec": ("skipgram", "cbow", "ivlbl", "vlbl"),
    "GloVe": ("glove",),
    "CountModel": ("lsa", "hal", "coals", "hpca", "ppmi", "svd"),
    "LanguageModel": ("nnlm", "rnnlm", "hlbl"),
    "RankingModel": ("cw", "huang"),
}
MODELS = {model: name for name, models in _CLASSES.items() for model in models}
_NOT_OPTIONS = ("run", "corpus", "output", "format", "quiet")
_STARTS = ("vocab", "vectors", "freeze")  # arguments of fit, not of the constructor


def register(commands: Commands) -> None:
    parser = add_command(commands, "train", "train word vectors", "train corpus.txt.gz -o vectors.bin --dim 200", run)
    # The models own the defaults, so an option that was not given must stay absent.
    parser.argument_default = argparse.SUPPRESS
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="text files, folders, patterns or URLs, or - for standard input")
    add("-o", "--output", required=True, metavar="OUT", help=".bin, .vec (word2vec), .txt (GloVe) or .safetensors")
    add("--format", default=None, help=FORMAT_HELP)
    add("--model", choices=MODELS, help="(default: skipgram)")
    add("--dim", type=int, metavar="N", help="numbers in a vector (default: 100)")
    add("--window", type=int, metavar="N", help="farthest context word (default: 5; glove: 10; the others: their own)")
    add(
        "--epochs",
        type=int,
        metavar="N",
        help="passes over the corpus (default: 8; glove: 15; the networks: their own)",
    )
    add("--min-count", type=int, metavar="N", help="leave out rarer words (default: 5)")
    add("--max-vocab", type=int, metavar="N", help="keep only the most frequent words (default: 0, no limit)")
    add(
        "--rate",
        type=float,
        help="first learning rate (default: 0.05; skipgram and ivlbl: 0.03; the networks: their own)",
    )
    add(
        "--sample",
        type=float,
        help="thin out words above this share; not for glove, lsa or the language models "
        "(default: 2e-4, more for few words; ppmi: 1e-4)",
    )
    add("--vectors", metavar="FILE", help="start from these, and take their dimension; not for the count models")
    add("--threads", type=int, metavar="N", help="(default: -1, every core that the process may use)")
    add("--seed", type=int, metavar="N", help="with one thread, a seed repeats exactly (default: 1)")
    add("--encoding", help="of the corpus (default: utf-8)")
    add("--errors", help="for undecodable bytes: strict, replace, ignore or surrogateescape (default: strict)")
    add_raw_text(parser)
    add("--memory", metavar="SIZE", help="budget for counting and GloVe's cells; the rest goes to disk (default: 2G)")
    add("--temp-dir", metavar="DIR", help="folder of the temporary files (default: TMPDIR)")
    add("-q", "--quiet", action="store_true", default=False, help="show no progress")

    add = parser.add_argument_group("long runs and going on (word2vec, its log-bilinear kin and GloVe)").add_argument
    add("--checkpoint", metavar="DIR", help="save the run in this folder, also on Ctrl-C and SIGTERM")
    add("--checkpoint-every", type=float, metavar="SECONDS", help="(default: 300)")
    add("--resume", action="store_true", help="go on from the checkpoint, with the same corpus and options")
    add("--cluster", metavar="ADDRESS", help="a Dask scheduler, or local:N for new workers; not for ivlbl or vlbl")
    add("--continue", metavar="MODEL", help="train this .safetensors model further; its options become the defaults")
    add("--vocab", metavar="FILE", help="the only words to train, one on each line, with or without counts")
    add("--freeze", metavar="FILE", help="words whose vectors stay as they start")
    add("--freeze-all", action="store_true", help="freeze every word that has a vector to start from")

    add = parser.add_argument_group(
        "skipgram, cbow, ivlbl and vlbl (the first two options also cw and huang)"
    ).add_argument
    add("--negative", type=int, metavar="N", help="negative samples, or 0 for none (default: 5; cw and huang: 8)")
    add("--negative-power", type=float, metavar="X", help="of the counts by which negatives are drawn (default: 0.75)")
    add(
        "--hs", action="store_true", help="skipgram and cbow: add hierarchical softmax; with --negative 0, use it alone"
    )
    add("--fixed-window", action="store_true", help="always use the whole window (default: a random part of it)")

    add = parser.add_argument_group("the networks: nnlm, rnnlm, hlbl, cw and huang").add_argument
    add("--hidden", type=int, metavar="N", help="units of nnlm, cw and huang (default: 96; nnlm: 111)")

    add = parser.add_argument_group("GloVe and the count models").add_argument
    add(
        "--weighting",
        help="of a pair by its distance: harmonic, flat or ramp (default: harmonic; count models: their own)",
    )
    add("--left-only", action="store_true", help="count preceding words only")

    add = parser.add_argument_group("GloVe").add_argument
    add("--x-max", type=float, metavar="X", help="the count from which a cell has full weight (default: 10)")
    add("--alpha", type=float, help="power of the weight below that count (default: 0.75)")
    add("--clip", type=float, help="bound on each component of a gradient (default: 100)")
    add("--combine", help="which vectors to give: sum, word, context or joined (default: sum)")

    add = parser.add_argument_group("count models").add_argument
    add(
        "--contexts",
        type=int,
        metavar="N",
        help="frequent words kept as columns (default: coals: 14000; svd: 10000; hpca: by share; ppmi: all)",
    )
    add("--power", type=float, help="of the singular values that scale the vectors (default: 0.5; lsa: 1; hpca: 0)")
    add("--transform", help="of the counts for svd: plain, root or log (default: log)")


def run(arguments: argparse.Namespace) -> None:
    from fastvec.io.paths import CHECKPOINT_FILES, list_files
    from fastvec.io.write import check_output
    from fastvec.training.progress import Progress
    from fastvec.vectors.writers import check_vector_output

    given = {name: value for name, value in vars(arguments).items() if name not in _NOT_OPTIONS}
    # A cluster's workers may see files that this machine does not.
    files = arguments.corpus if "cluster" in given else list_files(arguments.corpus)
    inputs = [*files, *filter(None, map(given.get, _STARTS))]
    format = check_vector_output(arguments.output, arguments.format, inputs)
    if format != "safetensors" and "continue" in given:  # a model may take its own place, but vectors may not
        check_output(arguments.output, [given["continue"]])
    for name in CHECKPOINT_FILES if "checkpoint" in given else ():
        if os.path.realpath(arguments.output) == os.path.realpath(os.path.join(given["checkpoint"], name)):
            raise OptionError("output", "names a file of the checkpoint; choose another")
    if "checkpoint_every" in given and "checkpoint" not in given:
        raise OptionError("checkpoint_every", "needs the folder of a checkpoint (--checkpoint)")
    if given.pop("freeze_all", False) and given.setdefault("freeze", True) is not True:
        raise OptionError("freeze_all", "cannot be combined with --freeze")
    model = (_update if "continue" in given else _fit)(files, given, not arguments.quiet)
    if format == "safetensors":
        model._write(arguments.output)
    else:
        model.vectors.save(arguments.output, format=format)
    Progress(not arguments.quiet).note(f"saved {len(model.vectors):,} vectors in {arguments.output} ({format})")


def _fit(files: list[str], given: dict[str, Any], progress: bool) -> Any:
    model_class = getattr(fastvec, MODELS[given.setdefault("model", "skipgram")])
    starts = {
        name: given.pop(name) for name in _STARTS if name in given and name in signature(model_class.fit).parameters
    }
    options = _options_of(model_class, given["model"], given)
    if "vectors" in starts:
        starts["vectors"] = fastvec.Vectors.load(starts["vectors"])
        options.setdefault("dim", starts["vectors"].dim // (2 if options.get("combine") == "joined" else 1))
    return model_class(**options).fit(files, **starts, progress=progress)


def _update(files: list[str], given: dict[str, Any], progress: bool) -> Any:
    path = given.pop("continue")
    model = fastvec.load(path)
    if not hasattr(model, "update"):
        remedy = "; to start from vectors, pass --vectors" * (
            isinstance(model, fastvec.Vectors) or hasattr(model, "counts")
        )
        raise OptionError(
            "continue", f"needs a word2vec or GloVe model, but {path} holds {type(model).__name__}{remedy}"
        )
    name = getattr(model, "model", model._kind)
    if MODELS[given.get("model", name)] != type(model).__name__:
        raise OptionError("model", f"is {given['model']}, but {path} holds {name}")
    for option in given.keys() & {"vocab", "vectors"}:
        raise OptionError(option, "cannot be combined with --continue")
    freeze = given.pop("freeze", False)
    options = {"threads": -1} | _options_of(type(model), name, given)
    return model.update(files, freeze=freeze, progress=progress, **options)


def _options_of(model_class: Any, model: str, given: dict[str, Any]) -> dict[str, Any]:
    known = {option.name for option in fields(model_class)}
    for name in given:
        if name not in known and name != "model":
            raise OptionError(name, f"does not apply to the model {model}")
    return {name: value for name, value in given.items() if name in known}
