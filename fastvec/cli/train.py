"""`fastvec train`."""

import argparse
import os
from dataclasses import replace
from inspect import signature
from typing import Any

import fastvec
from fastvec.cli._arguments import (
    FORMAT_HELP,
    Arguments,
    CommandParser,
    add_option,
    given,
    listing,
    note,
    note_lost_subwords,
)
from fastvec.cli._sequences import add_events, add_graph, corpus_of
from fastvec.errors import OptionError
from fastvec.io.paths import CHECKPOINT_FILES, list_files
from fastvec.io.write import check_output

_CLASSES = (fastvec.Word2Vec, fastvec.GloVe, fastvec.CountModel, fastvec.LanguageModel, fastvec.RankingModel)
_INPUTS = ("vocab", "vectors", "freeze")  # arguments of fit, not of the constructor


def _models_of(kind: Any) -> dict[str, str]:
    """Each one's explanation, by its name. A class without the option `model` is one model."""
    option = kind.options().get("model")
    return dict(option.values.choices) if option else {kind.kind: kind.__doc__.partition(".\n")[0]}


MODELS: dict[str, Any] = {model: kind for kind in _CLASSES for model in _models_of(kind)}
_OPTIONS = list(dict.fromkeys(name for kind in _CLASSES for name in kind.options() if name != "model"))


def declare(parser: CommandParser) -> None:
    parser.runs(run, "train corpus.txt.gz -o vectors.bin --dim 200")
    meanings = {model: _models_of(kind)[model] for model, kind in MODELS.items()}
    parser.description = f"{parser.description}\n\n{listing('models', meanings, 10)}"
    parser.usage = "fastvec train CORPUS [CORPUS ...] -o OUT [--model MODEL] [options]"
    add = parser.add_argument
    add(
        "corpus",
        nargs="+",
        metavar="CORPUS",
        help="texts, tables, archives, folders, patterns or URLs, or - for standard input",
    )
    add("-o", "--output", required=True, metavar="OUT", help=".bin, .vec (word2vec), .txt (GloVe) or .safetensors")
    add("--format", help=FORMAT_HELP)
    add(
        "--model",
        choices=MODELS,
        metavar="MODEL",
        default=argparse.SUPPRESS,
        help="one of the above (default: skipgram)",
    )
    parser.add_quiet()

    add_events(parser, "leave out this share at the end of each sequence, for `evaluate`")
    add_graph(parser)

    title = "starting from earlier work (word2vec's models and glove; --vectors also the neural networks)"
    add = parser.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument
    add("--vectors", metavar="FILE", help="start from these pretrained vectors, and take their dimension")
    add("--continue", metavar="MODEL", help="train this .safetensors model further; its options become the defaults")
    add("--vocab", metavar="FILE", help="the only words to train, one on each line, with or without counts")
    add("--freeze", metavar="FILE", help="words whose vectors stay as they start")
    add("--freeze-all", action="store_true", help="freeze every word that has a vector to start from")

    common = parser.add_argument_group("options of every model")
    particular = parser.add_argument_group("options of some models")
    for name in _OPTIONS:
        options = {model: kind.options()[name] for model, kind in MODELS.items() if name in kind.options()}
        options = {
            model: option for model, option in options.items() if model in option.by_model or not option.by_model
        }
        first = next(iter(options.values()))
        add_option(common if len(options) == len(MODELS) else particular, name, first, _help(options))


def _help(options: dict[str, fastvec.Option]) -> str:
    """Says to which models an option applies, and gives each one's default."""
    others = MODELS.keys() - options.keys()
    if len(others) < len(options):
        scope = f"; not for {', '.join(sorted(others))}" if others else ""
    else:
        scope = f"; for {', '.join(options)}"
    defaults = {model: option.by_model.get(model, option.default) for model, option in options.items()}
    first = next(iter(options.values()))
    shown = {model: options[model].note if default is None else default for model, default in defaults.items()}
    return replace(first, by_model=shown, note="" if first.note in shown.values() else first.note).describe() + scope


def run(arguments: Arguments) -> None:
    chosen = given(arguments, "model", "continue", "freeze_all", *_INPUTS, *_OPTIONS)
    # A cluster's workers may see files that this machine does not.
    files = arguments.corpus if "cluster" in chosen else list_files(arguments.corpus)
    inputs = [*files, *given(arguments, *_INPUTS).values()]
    format = fastvec.Vectors.check_output(arguments.output, format=arguments.format, inputs=inputs)
    if format != "safetensors" and "continue" in chosen:  # a model may take its own place, but vectors may not
        check_output(arguments.output, [chosen["continue"]])
    for name in CHECKPOINT_FILES if "checkpoint" in chosen else ():
        if os.path.realpath(arguments.output) == os.path.realpath(os.path.join(chosen["checkpoint"], name)):
            raise OptionError("output", "names a file of the checkpoint; choose another")
    if "checkpoint_every" in chosen and "checkpoint" not in chosen:
        raise OptionError("checkpoint_every", "needs the folder of a checkpoint (--checkpoint)")
    if chosen.pop("freeze_all", False) and chosen.setdefault("freeze", True) is not True:
        raise OptionError("freeze_all", "cannot be combined with --freeze")
    if (corpus := corpus_of(files, arguments)) is not files:
        note(arguments, f"read {corpus}")
        chosen.pop("delimiter", None)
    model = (_update if "continue" in chosen else _fit)(corpus, chosen, not arguments.quiet)
    (model if format == "safetensors" else model.vectors).save(arguments.output, format=format)
    note(arguments, f"saved {len(model.vectors):,} vectors in {arguments.output} ({format})")
    note_lost_subwords(arguments, model.vectors, format)


def _fit(corpus: Any, chosen: dict[str, Any], progress: bool) -> Any:
    kind = MODELS[chosen.setdefault("model", "skipgram")]
    inputs = {name: chosen.pop(name) for name in _INPUTS if name in chosen and name in signature(kind.fit).parameters}
    options = _options_of(kind, chosen["model"], chosen)
    if "vectors" in inputs:
        inputs["vectors"] = fastvec.Vectors.load(inputs["vectors"])
        options.setdefault("dim", inputs["vectors"].dim // (2 if options.get("combine") == "joined" else 1))
    return kind(**options).fit(corpus, **inputs, progress=progress)


def _update(corpus: Any, chosen: dict[str, Any], progress: bool) -> Any:
    path = chosen.pop("continue")
    model = fastvec.load(path)
    if not hasattr(model, "update"):
        has_vectors = isinstance(model, (fastvec.Vectors, *_CLASSES))
        remedy = "; to start from vectors, pass --vectors" if has_vectors else ""
        raise OptionError(
            "continue", f"needs a word2vec or GloVe model, but {path} holds {type(model).__name__}{remedy}"
        )
    name = getattr(model, "model", model.kind)
    if MODELS[chosen.get("model", name)] is not type(model):
        raise OptionError("model", f"is {chosen['model']}, but {path} holds {name}")
    for option in chosen.keys() & {"vocab", "vectors"}:
        raise OptionError(option, "cannot be combined with --continue")
    freeze = chosen.pop("freeze", False)
    options = {"threads": -1} | _options_of(type(model), name, chosen)  # the model may come from another machine
    return model.update(corpus, freeze=freeze, progress=progress, **options)


def _options_of(kind: Any, model: str, chosen: dict[str, Any]) -> dict[str, Any]:
    for name in chosen:
        if name not in kind.options() and name != "model":
            remedy = "; its learning rate is --rate" if name == "alpha" and "rate" in kind.options() else ""
            raise OptionError(name, f"does not apply to the model {model}{remedy}")
    return {name: value for name, value in chosen.items() if name in kind.options()}
