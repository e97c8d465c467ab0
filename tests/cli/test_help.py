"""Every command's help, and the names of its options."""

import argparse
import re
import shlex
from collections import defaultdict

import pytest

from fastvec.classic import TOOLS
from fastvec.cli import new_parser
from fastvec.tasks.constituency import model as constituency
from fastvec.tasks.kb import model as knowledge
from fastvec.tasks.ner import model as ner
from fastvec.tasks.parser import presets as syntax
from fastvec.tasks.sentiment import presets as recipes

# Leaving one of these out turns something off, so it has no default.
OFF_UNLESS_GIVEN = {"--dev", "--draw", "--next", "--top", "--pos-column", "--text-field", "--cluster"}
NAMES_INPUT = {"FILE", "DIR", "MODEL", "OUT", "PAIRS", "WORD", "V", "P"}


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
    assert [each.dest for each in valued if each not in exempt and "(default: " not in each.help] == []


@pytest.mark.parametrize(
    ("command", "schedules"),
    [
        ("ner", [ner.SCHEDULE]),
        ("kb", [knowledge.SCHEDULE]),
        ("constituency", [constituency.SCHEDULE]),
        ("parser", [recipe.schedule for recipe in syntax.PARSERS.values()]),
        ("sentiment", [recipe.schedule for recipe in recipes.SENTIMENT.values()]),
        ("relatedness", [recipe.schedule for recipe in recipes.RELATEDNESS.values()]),
    ],
)
def test_the_help_gives_the_schedules_own_numbers(command, schedules):
    for name in ("epochs", "batch", "dropout", "rate"):
        shown = COMMANDS[command, "train"]._option_string_actions[f"--{name}"].help
        assert set(map(float, re.findall(r" ([\d.]+)[;)]", shown))) == {getattr(each, name) for each in schedules}


def test_a_short_flag_means_the_same_everywhere():
    meanings = defaultdict(set)
    for parser in COMMANDS.values():
        for action in parser._actions:
            if action.option_strings and not action.option_strings[0].startswith("--"):
                meanings[action.option_strings[0]].add(action.option_strings[-1])
    assert {flag: names for flag, names in meanings.items() if len(names) > 1} == {}
