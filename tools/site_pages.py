"""MkDocs hooks, which add the pages that come from the code and from the files at the repository's root."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fastvec
from fastvec.classic import TOOLS
from fastvec.cli import COMMANDS, new_parser
from fastvec.cli._arguments import CommandParser

ROOT = Path(__file__).parents[1]
MOVED = {"README.md": "index.md", "CHANGELOG.md": "changelog.md", "CONTRIBUTING.md": "contributing.md"}
MOVED["LICENSE"] = "licence.md"
# The first heading whose prefix fits takes a public name's module.
API_SECTIONS = {
    "Training word vectors": ("embeddings", "phrases", "cooccurrence", "corpus"),
    "Using and scoring vectors": ("vectors", "evaluation"),
    "Sentence models": ("tasks", "formats", "viz"),
    "Errors": ("errors",),
    "Files, options and hardware": ("",),
}


def commands_page() -> str:
    os.environ["COLUMNS"] = "100"  # argparse wraps its help to this.
    parsers = new_parser().commands
    parts = ["# Commands\n\nThis is what `fastvec COMMAND --help` prints."]
    for title, group in COMMANDS.items():
        parts.append(f"## {title.capitalize()}")
        for name in group:
            parts += _helps(name, parsers[name])
    tools = ", ".join(f"`{name}`" for name in TOOLS)
    parts.append(f"## The original tools\n\n{tools} take [their originals' flags](original-tools.md).")
    return "\n\n".join(parts)


def _helps(name: str, parser: CommandParser) -> Iterator[str]:
    if not parser.commands:
        yield f"### {name}\n\n```text\n{parser.format_help()}```"
    for inner, command in parser.commands.items():
        yield from _helps(f"{name} {inner}", command)


def api_page() -> str:
    sections: dict[str, list[str]] = {title: [] for title in API_SECTIONS}
    for name in sorted(fastvec.__all__, key=str.lower):
        module = getattr(fastvec, name).__module__
        fitting = (
            title for title, starts in API_SECTIONS.items() if module.removeprefix("fastvec.").startswith(starts)
        )
        sections[next(fitting)].append(f"::: {module}.{name}")
    parts = ["# Python API\n\nImport every name from `fastvec` itself. The modules inside it may move."]
    for title, directives in sections.items():
        parts += [f"## {title}", *directives]
    return "\n\n".join(parts)


def moved_page(name: str) -> str:
    text = (ROOT / name).read_text("utf-8").replace("](docs/", "](")
    return re.sub(r"\]\(([A-Z]+\.md|LICENSE)", lambda link: f"]({MOVED[link[1]]}", text)


def on_files(files: Any, config: Any) -> None:
    from mkdocs.structure.files import File

    pages = {page: moved_page(name) for name, page in MOVED.items()}
    for page, text in (pages | {"commands.md": commands_page(), "api.md": api_page()}).items():
        files.append(File.generated(config, page, content=text))
