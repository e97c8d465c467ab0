"""`fastvec convert`."""

import fastvec
from fastvec.cli._arguments import FORMAT_HELP, Arguments, CommandParser


def declare(parser: CommandParser) -> None:
    parser.runs(run, "convert glove.6B.300d.txt.gz -o glove.safetensors").add_vectors()
    suffixes = ".bin, .vec, .txt (GloVe), .tsv (projector) or .safetensors"
    parser.add_argument("-o", "--output", required=True, metavar="OUT", help=suffixes)
    parser.add_argument("--format", help=FORMAT_HELP)
    parser.add_limit("keep only the first N rows")


def run(arguments: Arguments) -> None:
    format = fastvec.Vectors.check_output(arguments.output, format=arguments.format, inputs=[arguments.vectors])
    fastvec.Vectors.load(arguments.vectors, limit=arguments.limit).save(arguments.output, format=format)
