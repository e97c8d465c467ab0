"""The flags that make a corpus of an event log or of a graph."""

import argparse
from typing import Any

import fastvec
from fastvec.cli._arguments import Arguments, CommandParser, given
from fastvec.errors import OptionError

_EVENTS = "group", "item", "order", "gap"
_WALKS = "directed", "walks", "walk_length", "p", "q", "graph_format"
_READING = "delimiter", "encoding", "errors"


def add_events(parser: CommandParser, hold_out: str) -> None:
    add = parser.add_argument_group("a table of events", argument_default=argparse.SUPPRESS).add_argument
    add("--group", metavar="NAME", help="column of the user, session or basket, by name or number (default: none)")
    add("--item", metavar="NAME", help="column of the item (default: none)")
    add("--order", metavar="NAME", help="column of the time, as numbers or ISO dates (default: the rows' order)")
    add("--gap", metavar="TIME", help="a longer pause ends a sequence: 30m, 2h, 7d, or a number (default: none)")
    add("--hold-out", type=float, metavar="X", help=f"{hold_out} (default: none)")


def add_graph(parser: CommandParser) -> None:
    add = parser.add_argument_group("a graph", argument_default=argparse.SUPPRESS).add_argument
    add("--graph", action="store_true", help="train on random walks over these edges or adjacency lists")
    add("--directed", action="store_true", help="follow an edge only from its first node")
    add("--walks", type=int, metavar="N", help="walks from each node (default: 80)")
    add("--walk-length", type=int, metavar="N", help="nodes of a walk (default: 10 to 30, by the mean degree)")
    add("--p", type=float, metavar="X", help="node2vec's return parameter; below 1 a walk steps back (default: 1)")
    add("--q", type=float, metavar="X", help="node2vec's in-out parameter; below 1 a walk moves away (default: 1)")
    add("--graph-format", metavar="NAME", help="edges or adjacency (default: by the lengths of the rows)")


def events_of(files: list[str], arguments: Arguments, part: int) -> Any:
    """None without their flags. With --hold-out, that `part` of each sequence."""
    if not (chosen := given(arguments, *_EVENTS, "hold_out")):
        return None
    for name in {"group", "item"} - chosen.keys():
        raise OptionError(name, "is needed for a table of events")
    share = chosen.pop("hold_out", None)
    events = fastvec.Sequences.from_events(files, **chosen, **given(arguments, *_READING, "memory", "temp_dir"))
    return events if share is None else events.split(share)[part]


def corpus_of(files: list[str], arguments: Arguments) -> Any:
    """The events or the walks, or else the files themselves."""
    walks, events = given(arguments, *_WALKS), given(arguments, *_EVENTS, "hold_out")
    if "graph" not in arguments:
        for name in walks:
            raise OptionError(name, "needs --graph")
    elif events:
        raise OptionError(next(iter(events)), "cannot go with --graph")
    if not events and "graph" not in arguments:
        return files
    for name in given(arguments, "cluster", "text_field", "lowercase", "tokenize"):
        raise OptionError(name, "does not apply to events or a graph")
    if events:
        return events_of(files, arguments, 0)
    return fastvec.Walks(files, format=walks.pop("graph_format", None), **walks, **given(arguments, *_READING, "seed"))
