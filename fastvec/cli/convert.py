"""`fastvec convert` and `info`."""

import argparse
from typing import Any

import fastvec
from fastvec.cli._arguments import FORMAT_HELP, Commands, add_command, add_json, add_limit, add_vectors, print_json
from fastvec.errors import OptionError
from fastvec.io.terminal import printable


def register(commands: Commands) -> None:
    example = "convert glove.6B.300d.txt.gz -o glove.safetensors"
    convert = add_command(commands, "convert", "write vectors in another format", example, _convert)
    add_vectors(convert)
    convert.add_argument("second", nargs="?", metavar="OUT", help="another way to give --output")
    convert.add_argument(
        "-o", "--output", metavar="OUT", help=".bin, .vec, .txt (GloVe), .tsv (projector) or .safetensors"
    )
    convert.add_argument("--format", help=FORMAT_HELP)
    add_limit(convert, "keep only the first N rows")

    info = add_command(commands, "info", "describe a vector or model file", "info model.safetensors", _info)
    add_vectors(info)
    add_json(info)


def _convert(arguments: argparse.Namespace) -> None:
    from fastvec.vectors.writers import check_vector_output

    if (arguments.output is None) == (arguments.second is None):
        raise OptionError("output", "must be given once, with -o or after the input")
    output = arguments.second if arguments.output is None else arguments.output
    format = check_vector_output(output, arguments.format, [arguments.vectors])
    fastvec.Vectors.load(arguments.vectors, limit=arguments.limit).save(output, format=format)


def _describe(path: str) -> dict[str, Any]:
    from fastvec.io.modelfile import is_model_path, read_model

    if is_model_path(path):
        with read_model(path) as model:
            keys = model.keys()
            dim = {"dim": fastvec.Vectors._restore(model).dim} if model.has("vectors") else {}
            facts = {"kind": model.kind, "words": len(keys), **dim, "first": keys[:10], "format_version": model.version}
            return facts | {name: model.details[name] for name in ("options", "history") if name in model.details}
    vectors = fastvec.Vectors.load(path)
    return {"kind": "vectors", "words": len(vectors), "dim": vectors.dim, "first": vectors.keys[:10]}


def _info(arguments: argparse.Namespace) -> None:
    facts = _describe(arguments.vectors)
    if arguments.json:
        print_json(facts)
        return
    for name, value in facts.items():
        if isinstance(value, dict):
            value = [f"{option}={setting}" for option, setting in value.items()]
        parts = value if isinstance(value, list) else [value]
        print(f"{name}:", *(f"{part:.4f}" if isinstance(part, float) else printable(str(part)) for part in parts))
