"""Every command's help, and the names of its options."""

import argparse
import ast
import re
import shlex
from collections import defaultdict
from pathlib import Path

import pytest

import fastvec.cli
from fastvec.classic import TOOLS
from fastvec.cli import new_parser
from fastvec.cli.train import MODELS

# Leaving one of these out turns something off, so it has no default.
OFF_UNLESS_GIVEN = {"--dev", "--draw", "--next", "--top", "--pos-column", "--text-field", "--cluster", "--checkpoint"}
NAMES_INPUT = {"FILE", "DIR", "MODEL", "OUT", "PAIRS", "WORD"}


def commands(parser, *words):
    yield words, parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, child in action.choices.items():
                if name not in TOOLS:
                    yield from commands(child, *words, name)


COMMANDS = dict(commands(new_parser()))


@pytest.mark.parametrize("words", [*COMMANDS, *((tool,) for tool in TOOLS)], ids=" ".join)
def test_help_ends_with_an_example_of_the_command(cli, words):
    shown = cli(*words, "--help")
    example = shlex.split(re.split("[<>|]", shown.out.partition("example: fastvec")[2].replace("\n", " "))[0])
    assert shown.status == 0 and example and tuple(example[: len(words)]) == words
    assert words not in COMMANDS or new_parser().parse_args(example).run


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_help_gives_every_default(words):
    valued = [
        each for each in COMMANDS[words]._actions if each.option_strings and each.nargs != 0 and not each.required
    ]
    exempt = [each for each in valued if each.metavar in NAMES_INPUT or OFF_UNLESS_GIVEN & {*each.option_strings}]
    assert [each.dest for each in valued if each not in exempt and "default: " not in each.help] == []


@pytest.mark.parametrize(
    ("words", "flag", "default"),
    [
        (["train"], "--window", "5; glove, hal, svd: 10; ppmi: 2; coals, nnlm: 4; hlbl: 8; cw, huang: 3"),
        (["train"], "--negative", "5; cw, huang: 8"),
        (["lm", "train"], "--rate", "0.06; nnlm: 0.08; hlbl: 0.2"),
        (["sentiment", "train"], "--rate", "0.005; conv: 0.03; lstm: 0.05"),
        (["parser", "train"], "--hidden", "320; 2014: 200"),
        (["ner", "train"], "--epochs", "15; more for little data"),
    ],
)
def test_the_help_gives_each_model_its_own_default(words, flag, default):
    assert f"default: {default})" in COMMANDS[*words]._option_string_actions[flag].help


def test_the_help_groups_the_commands_and_explains_the_models(cli):
    assert re.search(r"^query vectors:\n  similar +list", cli("--help").out, re.MULTILINE)
    shown = cli("train", "--help").out
    assert [model for model in MODELS if not re.search(rf"^  {model} +\w+\W+\w+", shown, re.MULTILINE)] == []


@pytest.mark.parametrize("path", sorted(Path(fastvec.cli.__file__).parent.glob("*.py")), ids=lambda path: path.stem)
def test_the_command_uses_the_public_api(path):
    """Beside the public names it may use only the plumbing of files and terminals."""
    allowed = re.compile(r"fastvec(\.(classic|errors|redaction|(cli|io)(\..*)?))?")
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("fastvec"):
            assert allowed.fullmatch(node.module)
        if isinstance(node, ast.Attribute) and not node.attr.endswith("__"):
            owner = ast.unparse(node.value)
            assert owner == "self" or node.attr == "_asdict" or not node.attr.startswith("_")
            assert owner != "fastvec" or node.attr in fastvec.__all__


def test_a_short_flag_means_the_same_everywhere():
    meanings = defaultdict(set)
    for parser in COMMANDS.values():
        for action in parser._actions:
            if action.option_strings and not action.option_strings[0].startswith("--"):
                meanings[action.option_strings[0]].add(action.option_strings[-1])
    assert {flag: names for flag, names in meanings.items() if len(names) > 1} == {}
