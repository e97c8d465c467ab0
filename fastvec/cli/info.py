"""`fastvec info`."""

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, print_json
from fastvec.io.terminal import printable


def declare(parser: CommandParser) -> None:
    parser.runs(run, "info model.safetensors").add_vectors()
    parser.add_json()


def run(arguments: Arguments) -> None:
    facts = fastvec.describe(arguments.vectors)
    if arguments.json:
        print_json(facts)
        return
    for name, value in facts.items():
        if isinstance(value, dict):
            value = [f"{option}={setting}" for option, setting in value.items()]
        parts = value if isinstance(value, list) else [value]
        print(f"{name}:", *(f"{part:.4f}" if isinstance(part, float) else printable(str(part)) for part in parts))
