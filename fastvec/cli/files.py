"""`fastvec convert` and `info`."""

import fastvec
from fastvec.cli._arguments import FORMAT_HELP, Arguments, CommandParser, note_lost_subwords, print_json
from fastvec.io.terminal import printable


def declare_convert(parser: CommandParser) -> None:
    parser.runs(_convert, "convert glove.6B.300d.txt.gz -o glove.safetensors").add_vectors()
    suffixes = ".bin, .vec, .txt (GloVe), .tsv (projector) or .safetensors"
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help=suffixes)
    parser.add_argument("--format", help=FORMAT_HELP)
    meaning = "float16 or int8 makes a smaller .safetensors file (default: float32)"
    parser.add_argument("--dtype", default="float32", metavar="TYPE", help=meaning)
    parser.add_limit("keep only the first N rows")


def _convert(arguments: Arguments) -> None:
    format = fastvec.Vectors.check_output(arguments.output, format=arguments.format, inputs=[arguments.vectors])
    vectors = fastvec.Vectors.load(arguments.vectors, limit=arguments.limit)
    vectors.save(arguments.output, format=format, dtype=arguments.dtype)
    note_lost_subwords(arguments, vectors, format)


def declare_info(parser: CommandParser) -> None:
    parser.runs(_info, "info model.safetensors").add_vectors()
    parser.add_json()


def _info(arguments: Arguments) -> None:
    facts = fastvec.describe(arguments.vectors)
    if arguments.json:
        print_json(facts)
        return
    for name, value in facts.items():
        if isinstance(value, dict):
            value = [f"{option}={setting}" for option, setting in value.items()]
        parts = value if isinstance(value, list) else [value]
        print(f"{name}:", *(f"{part:.4f}" if isinstance(part, float) else printable(str(part)) for part in parts))
