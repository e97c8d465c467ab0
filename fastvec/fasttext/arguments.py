"""fastText's options, under its own names and with its defaults."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from fastvec._runtime.hardware import usable_cores
from fastvec._runtime.options import MAX_DIM, MAX_EPOCHS, MAX_WINDOW, choice, integer, positive_float
from fastvec.errors import OptionError, UnknownOptionError
from fastvec.tasks.classifier.optimizer import Optimizer
from fastvec.training.progress import Progress
from fastvec.vectors.fasttext_model import LOSSES, MODELS, FastTextOptions
from fastvec.vectors.subwords import MAX_BUCKETS, MAX_N

# In the order of the package's positional arguments.
DEFAULTS: dict[str, Any] = {
    **{"input": "", "model": "skipgram", "lr": 0.05, "dim": 100, "ws": 5, "epoch": 5, "minCount": 5},
    **{"minCountLabel": 0, "minn": 3, "maxn": 6, "neg": 5, "wordNgrams": 1, "loss": "ns", "bucket": 2_000_000},
    **{"thread": 12, "lrUpdateRate": 100, "t": 1e-4, "label": "__label__", "verbose": 2, "pretrainedVectors": ""},
    **{"seed": 0, "autotuneValidationFile": "", "autotuneMetric": "f1", "autotunePredictions": 1},
    **{"autotuneDuration": 300, "autotuneModelSize": ""},
}
SUPERVISED = DEFAULTS | {"model": "supervised", "lr": 0.1, "minCount": 1, "minn": 0, "maxn": 0, "loss": "softmax"}
# Each field of the file by its option's name.
STORED = dict(
    zip(
        FastTextOptions._fields,
        "dim ws epoch minCount neg wordNgrams loss model bucket minn maxn lrUpdateRate t".split(),  # noqa: SIM905
        strict=True,
    )
)

_OTHER_SPELLINGS = {
    "min_count": "minCount",
    "word_ngrams": "wordNgrams",
    "lr_update_rate": "lrUpdateRate",
    "label_prefix": "label",
    "pretrained_vectors": "pretrainedVectors",
}
_RANGES = {"dim": (1, MAX_DIM), "ws": (1, MAX_WINDOW), "epoch": (1, MAX_EPOCHS), "neg": (0, 1000)}
_RANGES |= dict.fromkeys(("minn", "maxn", "wordNgrams"), (0, MAX_N)) | {"seed": (-(2**31), 2**31)}


def checked_arguments(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> SimpleNamespace:
    values = dict(defaults)
    for spelled, value in given.items():
        if (name := _OTHER_SPELLINGS.get(spelled, spelled)) not in defaults:
            raise UnknownOptionError(spelled, "is not an option of fastText")
        if isinstance(defaults[name], int):
            value = integer(name, value, *_RANGES.get(name, (0, MAX_BUCKETS)))
        values[name] = positive_float(name, value, zero=name == "t") if isinstance(defaults[name], float) else value
    arguments = SimpleNamespace(**values)
    arguments.loss = choice("loss", {"one-vs-all": "ova"}.get(arguments.loss, arguments.loss), LOSSES)
    if arguments.autotuneValidationFile:
        remedy = "`fastvec classifier train --dev`, or fastvec.Classifier, needs no tuning"
        raise OptionError("autotuneValidationFile", f"is refused, since fastvec does not autotune; {remedy}")
    if not arguments.input:
        raise OptionError("input", "must name the training file")
    if not isinstance(arguments.label, str) or not arguments.label:
        raise OptionError("label", "must be the prefix of the labels")
    if arguments.wordNgrams <= 1 and not arguments.maxn:
        arguments.bucket = 0
    elif not arguments.bucket:
        raise OptionError("bucket", "must be above 0 for n-grams")
    return arguments


def stored_options(arguments: SimpleNamespace) -> FastTextOptions:
    values = vars(arguments) | {"loss": LOSSES[arguments.loss], "model": MODELS[arguments.model]}
    return FastTextOptions(**{field: values[name] for field, name in STORED.items()})


def arguments_of(options: FastTextOptions) -> dict[str, Any]:
    """What a file says, and the defaults for the rest."""
    values = {name: getattr(options, field) for field, name in STORED.items()}
    for name, numbers in (("loss", LOSSES), ("model", MODELS)):
        values[name] = next(each for each, number in numbers.items() if number == values[name])
    return DEFAULTS | values


def optimizer_of(arguments: Any) -> Optimizer:
    """More threads than cores would only take turns."""
    threads = min(max(arguments.thread, 1), usable_cores())
    return Optimizer(arguments.lr, threads, arguments.seed % 2**32, Progress(arguments.verbose > 0))
