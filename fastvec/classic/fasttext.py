"""`fastvec fasttext`: a stand-in for fastText's program."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from math import isfinite
from typing import Any, NamedTuple

from fastvec._runtime.arrays import row_blocks
from fastvec._runtime.hardware import usable_cores
from fastvec.errors import FastvecError, OptionError
from fastvec.fasttext import FastText, load_model, tokenize, train_supervised, train_unsupervised
from fastvec.fasttext.arguments import DEFAULTS, STORED, SUPERVISED, arguments_of
from fastvec.formats.label_lines import line_chunks
from fastvec.io.read import STDIN, display_name, stream_text
from fastvec.io.write import check_outputs, standard_output
from fastvec.tasks.classifier.network import is_pipe, map_batches, ranked_pairs
from fastvec.vectors.search import Matrix
from fastvec.vectors.stores import expanded
from fastvec.vectors.writers import write_vectors

Output = Iterable[str]

_QUANTIZING = {"cutoff": 0, "retrain": False, "qnorm": False, "qout": False, "dsub": 2}
_AUTOTUNING = {
    "autotune-validation": "autotuneValidationFile",
    "autotune-metric": "autotuneMetric",
    "autotune-predictions": "autotunePredictions",
    "autotune-duration": "autotuneDuration",
    "autotune-modelsize": "autotuneModelSize",
}
_FLAGS = {name: default for name, default in DEFAULTS.items() if name not in ("model", *_AUTOTUNING.values())}
_FLAGS |= (
    {"output": "", "saveOutput": False} | _QUANTIZING | {flag: DEFAULTS[name] for flag, name in _AUTOTUNING.items()}
)
_DUMPED_NAMES = {"ova": "one-vs-all", "skipgram": "sg", "supervised": "sup"}


def _parse_flags(words: list[str]) -> dict[str, Any]:
    """The last of a repeated flag wins."""
    given: dict[str, Any] = {}
    rest = iter(words)
    for word in rest:
        if not word.startswith("-") or (name := word[1:]) not in _FLAGS:
            raise FastvecError(f"{display_name(word)} is not a flag of fastText; see `fastvec fasttext -h`")
        kind = type(_FLAGS[name])
        if (value := True if kind is bool else next(rest, None)) is None:
            raise OptionError(name, "needs a value")
        try:
            given[_AUTOTUNING.get(name, name)] = kind(value)
        except ValueError:
            raise OptionError(name, f"must be a {'whole ' * (kind is int)}number, not {value!r}") from None
    for name in ("input", "output"):
        if not given.get(name):
            raise OptionError(name, "is required")
    return given


def _train(kind: str, words: list[str]) -> Output:
    flags = _parse_flags(words)
    paths = [flags["output"] + suffix for suffix in (".bin", ".vec", ".output")[: 2 + ("saveOutput" in flags)]]
    check_outputs(paths, list(filter(None, (flags["input"], flags.get("pretrainedVectors")))))
    options = {name: value for name, value in flags.items() if name in DEFAULTS}
    model = (train_supervised if kind == "supervised" else train_unsupervised)(model=kind, **options)
    model.save_model(paths[0])
    write_vectors(paths[1], model.words, model._vectors._store, "word2vec-text", six_decimals=True, ending=b" \n")
    for path in paths[2:]:
        write_vectors(path, model.labels, model.get_output_matrix(), "word2vec-text", six_decimals=True, ending=b" \n")
    return ()


def _quantize(words: list[str]) -> Output:
    flags = _parse_flags(words)
    source, target = flags["output"] + ".bin", flags["output"] + ".ftz"
    check_outputs([target], [source, flags["input"]])
    model = load_model(source)
    names = "input", "epoch", "lr", "thread", "verbose", *_QUANTIZING
    model.quantize(**{name: flags.get(name, _FLAGS[name]) for name in names})
    model.save_model(target)
    return ()


def _test(by_label: bool, model: FastText, path: str, k: int = 1, threshold: float = 0) -> Output:
    meter = model._meter(path, k, threshold)
    for label, scores in meter.by_label().items() if by_label else ():
        shown = [
            f"{scores[name]:.6f}" if isfinite(scores[name]) else "--------"
            for name in ("f1score", "precision", "recall")
        ]
        yield "F1-Score : {}  Precision : {}  Recall : {}   {}\n".format(*shown, label)
    lines, precision, recall = meter.totals()
    digits = ".3f" if by_label else ".3g"
    yield f"N\t{lines}\nP@{k}\t{precision:{digits}}\nR@{k}\t{recall:{digits}}\n"


def _predict(with_probabilities: bool, model: FastText, path: str, k: int = 1, threshold: float = 0) -> Output:
    def lines_of(chunk: tuple[int, bytes], threads: int) -> str:
        found = ranked_pairs(model.labels, model._rank(chunk[1], k, threshold, threads))
        if with_probabilities:
            return "".join(
                [" ".join([f"{label} {probability:g}" for label, probability in pairs]) + "\n" for pairs in found]
            )
        return "".join([" ".join([label for label, _ in pairs]) + "\n" for pairs in found])

    model._rank(b"", k, threshold, 1)  # This checks the model, and makes its kernel before the threads start.
    return map_batches(lines_of, _chunks(path), usable_cores(), promptly=is_pipe(path))


def _print_word_vectors(model: FastText) -> Output:
    for lines in _line_batches():
        words = tokenize(" ".join(lines))
        for block in row_blocks(len(words), 32 * model.get_dimension()):
            yield _vector_lines(words[block], model.get_word_vectors(words[block]))


def _print_sentence_vectors(model: FastText) -> Output:
    return ("".join(f"{_numbers(model.get_sentence_vector(line))} \n" for line in lines) for lines in _line_batches())


def _print_ngrams(model: FastText, word: str) -> Output:
    ngrams, rows = model.get_subwords(word)
    return [_vector_lines(ngrams, model._model.inputs[rows])]


def _answer(prompt: str, size: int, nearest: Callable[..., list[tuple[float, str]]], k: int) -> Output:
    yield prompt
    words = chain.from_iterable(tokenize(" ".join(lines)) for lines in _line_batches())
    for query in zip(*[words] * size, strict=False):
        yield "".join(f"{word} {cosine:g}\n" for cosine, word in nearest(*query, k)) + prompt


def _nn(model: FastText, k: int = 10) -> Output:
    return _answer("Query word? ", 1, model.get_nearest_neighbors, k)


def _analogies(model: FastText, k: int = 10) -> Output:
    yield f"Loading model {model._name}\n"
    yield from _answer("Query triplet (A - B + C)? ", 3, model.get_analogies, k)


def _dump(model: FastText, part: str) -> Output:
    stored = model._model
    if part == "args":
        values = arguments_of(stored.options) | {"t": f"{stored.options.sample:g}"}
        yield "".join(f"{name} {_DUMPED_NAMES.get(values[name], values[name])}\n" for name in STORED.values())
    elif part == "dict":
        kinds = ["word"] * len(stored.words) + ["label"] * len(stored.labels)
        yield f"{len(kinds)}\n" + "".join(map("{} {} {}\n".format, stored.words + stored.labels, stored.counts, kinds))
    elif part in ("input", "output"):
        matrix = expanded(stored.inputs if part == "input" else stored.outputs)
        yield "{} {}\n".format(*matrix.shape)
        yield from ("".join(f"{_numbers(row, 6)}\n" for row in matrix[block]) for block in row_blocks(*matrix.shape))
    else:
        raise FastvecError(f"cannot dump {part!r}; choose args, dict, input or output")


def _chunks(path: str) -> Iterator[tuple[int, bytes]]:
    return line_chunks(display_name(path), stream_text(path, errors="surrogateescape"))


def _line_batches() -> Iterator[list[str]]:
    return (chunk.decode("utf-8", "surrogateescape").removesuffix("\n").split("\n") for _, chunk in _chunks(STDIN))


def _numbers(vector: Matrix, digits: int = 5) -> str:
    return " ".join([f"%.{digits}g"] * len(vector)) % tuple(vector.tolist())


def _vector_lines(words: list[str], vectors: Matrix) -> str:
    return "".join(f"{word} {_numbers(vector)} \n" for word, vector in zip(words, vectors, strict=True))


class _Command(NamedTuple):
    """`usage` names the arguments after the model, with the optional ones in brackets. Flags have none."""

    summary: str
    run: Callable[..., Output]
    usage: str | None = None


_SCORED = "FILE [K] [THRESHOLD]"
_COMMANDS = {
    "supervised": _Command("train a classifier", partial(_train, "supervised")),
    "skipgram": _Command("train word vectors", partial(_train, "skipgram")),
    "cbow": _Command("train word vectors", partial(_train, "cbow")),
    "quantize": _Command("write OUTPUT.bin as a smaller OUTPUT.ftz", _quantize),
    "test": _Command("give precision and recall at K", partial(_test, False), _SCORED),
    "test-label": _Command("give those for each label too", partial(_test, True), _SCORED),
    "predict": _Command("give each line's labels", partial(_predict, False), _SCORED),
    "predict-prob": _Command("give those with probabilities", partial(_predict, True), _SCORED),
    "print-word-vectors": _Command("for the words on standard input", _print_word_vectors, ""),
    "print-sentence-vectors": _Command("for the lines on standard input", _print_sentence_vectors, ""),
    "print-ngrams": _Command("give a word's n-grams and their vectors", _print_ngrams, "WORD"),
    "nn": _Command("list the neighbours of each word", _nn, "[K]"),
    "analogies": _Command("answer A - B + C", _analogies, "[K]"),
    "dump": _Command("print args, dict, input or output", _dump, "PART"),
}
_TYPES = {"[K]": int, "[THRESHOLD]": float}


class _Program:
    """The subcommands of the original."""

    def main(self, arguments: list[str]) -> None:
        if not arguments or {"-h", "-help", "--help"} & {*arguments[:2]}:
            self._print_help()
            return
        try:
            with standard_output() as output:
                for text in self._run(*arguments):
                    output.write(text.encode("utf-8", "surrogateescape"))
                    output.flush()
        except OptionError as error:
            flags = {name: flag for flag, name in _AUTOTUNING.items()}
            raise FastvecError(f"-{flags.get(error.option, error.option)} {error.problem}") from None

    def _run(self, name: str, *words: str) -> Output:
        if (command := _COMMANDS.get(name)) is None or not words:
            raise FastvecError(self._usage(name))
        if command.usage is None:
            return command.run(list(words))
        parts = command.usage.split()
        try:
            values = [
                _TYPES.get(part, str)(word) for part, word in zip(parts[: len(words) - 1], words[1:], strict=True)
            ]
        except ValueError:
            raise FastvecError(self._usage(name)) from None
        if len(values) < sum(part not in _TYPES for part in parts):
            raise FastvecError(self._usage(name))
        return command.run(load_model(words[0]), *values)

    def _usage(self, name: str) -> str:
        if name not in _COMMANDS:
            return f"fasttext has no command {name!r}; choose from {', '.join(_COMMANDS)}"
        return f"usage: fastvec fasttext {name} {_arguments_of(_COMMANDS[name])}"

    def _print_help(self) -> None:
        print("usage: fastvec fasttext COMMAND ...\n")
        for name, command in _COMMANDS.items():
            print(f"  {name} {_arguments_of(command)}\n      {command.summary}")
        print("\nflags, with their defaults (in brackets for supervised); autotuning is refused:")
        for name, default in _FLAGS.items():
            other = f" [{SUPERVISED[name]}]" if SUPERVISED.get(name, default) != default else ""
            print(f"  -{name} {'' if default is False else default}{other}".rstrip())
        print("\nexample: fastvec fasttext supervised -input train.txt -output model -wordNgrams 2")


def _arguments_of(command: _Command) -> str:
    return "-input FILE -output PREFIX [flags]" if command.usage is None else f"MODEL {command.usage}".strip()


TOOL = _Program()
