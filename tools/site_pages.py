"""MkDocs hooks, which add the pages that come from the code and from the files at the repository's root."""

import contextlib
import inspect
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import fastvec
from fastvec.classic import TOOLS
from fastvec.cli import COMMANDS, new_parser
from fastvec.cli._arguments import CommandParser

ROOT = Path(__file__).parents[1]
ROOT_PAGES = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
    "LICENSE": "licence.md",
}
# A public name goes under the first heading that has the start of its module, and in the order of those starts.
API_SECTIONS = {
    "Training word vectors": ("embeddings.word2vec", "embeddings.glove", "embeddings", "phrases", "corpus", "cooc"),
    "Using and scoring vectors": ("vectors.vectors", "vectors", "evaluation", "formats.dictionaries"),
    "Sentence models": ("tasks",),
    "Their data and pictures": ("formats", "viz"),
    "Errors": ("errors",),
    "Files, options and hardware": ("_loading", ""),
}


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = {page: (ROOT / name).read_text("utf-8").replace("](docs/", "](") for name, page in ROOT_PAGES.items()}
    pages["commands.md"] = _commands_page()
    pages["api.md"] = _api_index()
    for name in fastvec.__all__:
        pages[f"api/{name}.md"] = f"---\ntitle: {name}\n---\n::: {getattr(fastvec, name).__module__}.{name}"
    for page, text in pages.items():
        files.append(File.generated(config, page, content=text))


def on_page_markdown(markdown: str, **_: object) -> str:
    """Links are written for GitHub, where the root's files lie outside `docs`."""
    for source, page in ROOT_PAGES.items():
        markdown = markdown.replace(f"]({source}", f"]({page}").replace(f"](../{source}", f"]({page}")
    return markdown


def on_page_content(html: str, **_: object) -> str:
    """Marks the flags that are short enough for site.css to keep on one line."""
    return re.sub(r"<code>(?=-[^<]{1,24}</code>)", '<code class="flag">', html)


def _commands_page() -> str:
    os.environ["COLUMNS"] = "96"  # argparse wraps its help to this.
    parsers = new_parser().commands
    parts = ["# Commands", "This is what `fastvec COMMAND --help` prints."]
    for title, group in COMMANDS.items():
        parts.append(f"## {title.capitalize()}")
        for name in group:
            parts += _command_sections(name, parsers[name])
    parts.append("## The original tools")
    parts.append("These stand in for the programs of [word2vec, GloVe](original-tools.md) and [fastText](fasttext.md).")
    for name in TOOLS:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            fastvec.run_tool(name, ["-help"])
        parts.append(_help_section(name, printed.getvalue()))
    return "\n\n".join(parts)


def _command_sections(name: str, parser: CommandParser) -> Iterator[str]:
    if not parser.commands:
        yield _help_section(name, parser.format_help())
    for inner, command in parser.commands.items():
        yield from _command_sections(f"{name} {inner}", command)


def _help_section(name: str, text: str) -> str:
    return f"### {name}\n\n```text\n{text.rstrip()}\n```"


def _api_index() -> str:
    unlisted = {name: getattr(fastvec, name).__module__.removeprefix("fastvec.") for name in sorted(fastvec.__all__)}
    lines = ["# Python API", "", "Import every name from `fastvec` itself. The modules inside it may move."]
    for title, starts in API_SECTIONS.items():
        lines += ["", f"## {title}", "", "| Name | Purpose |", "| --- | --- |"]
        for start in starts:
            for name in [name for name, module in unlisted.items() if module.startswith(start)]:
                lines.append(f"| [`{name}`](api/{name}.md) | {_first_sentence(getattr(fastvec, name))} |")
                del unlisted[name]
    return "\n".join(lines)


def _first_sentence(member: object) -> str:
    return re.split(r"(?<=\.)\s", inspect.getdoc(member) or "", maxsplit=1)[0].replace("\n", " ")
