import json
from datetime import datetime, timedelta

import numpy as np
import pytest

import fastvec
from fastvec import InputError, Sequences, Vectors

FIELDS = {"group": "user", "item": "item", "order": "time"}
START = 1_700_000_000
EVENTS = [("ann", "green tea", 0), ("bob", "saw", 5), ("ann", "cup", 60), ("ann", "rye, dark", 4000), ("bob", "cup", 1)]
TIMES = {
    "seconds": lambda at: START + at,
    "milliseconds": lambda at: (START + at) * 1000,
    "nanoseconds": lambda at: START * 10**9 + (at if at < 10 else at * 10**9),
    "UTC": lambda at: f"{datetime(2024, 1, 1) + timedelta(seconds=at)} UTC",
    "decimal commas": lambda at: f"{START + at},5",
    "dates": lambda at: datetime(2024, 1, 1) + timedelta(seconds=at),
    "zones": lambda at: f"{datetime(2024, 1, 1, at % 2) + timedelta(seconds=at):%FT%T}+0{at % 2}:00",
}


def log(events, time=int):
    return "User;Item;time\n" + "".join(f"{user};{item};{time(at)}\n" for user, item, at in events)


@pytest.mark.parametrize("kind", TIMES)
def test_events_are_grouped_ordered_and_cut(file, kind):
    path = file(log(EVENTS, TIMES[kind]), "log.csv")
    assert sorted(Sequences.from_events(path, **FIELDS)) == [["cup", "saw"], ["green tea", "cup", "rye, dark"]]
    for gap in ("30m", timedelta(minutes=1)):
        assert sorted(Sequences.from_events(path, **FIELDS, gap=gap)) == [
            ["cup", "saw"],
            ["green tea", "cup"],
            ["rye, dark"],
        ]
    assert ["saw", "cup"] in list(Sequences.from_events(path, group="user", item="item"))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames(library):
    columns = {"user": [7, 8, 7], "item": [3, 1, 2], "time": [datetime(2024, 1, day) for day in (3, 1, 2)]}
    frame = pytest.importorskip(library).DataFrame(columns)
    assert sorted(Sequences.from_events(frame, **FIELDS, gap="1d")) == [[1], [2, 3]]
    spans = type(frame)(columns | {"time": [timedelta(minutes=minutes) for minutes in (9, 0, 0)]})
    assert sorted(Sequences.from_events(spans, **FIELDS, gap="10m")) == [[1], [2, 3]]
    with pytest.raises(InputError, match="row 2: the item is empty"):
        Sequences.from_events(type(frame)(columns | {"item": [3, None, 2]}), **FIELDS)


def test_a_file_and_its_frame_break_ties_alike(file):
    pandas = pytest.importorskip("pandas")
    path = file(log([(user, item, 0) for user in range(-2, 20) for item in range(9)]), "log.csv")
    found = list(Sequences.from_events(path, **FIELDS))
    assert found == list(Sequences.from_events(pandas.read_csv(path, sep=";"), **FIELDS))
    assert found == list(Sequences.from_events(path, group=1, item=2, order=3))


def test_periods_keep_their_minutes():
    pandas = pytest.importorskip("pandas")
    times = pandas.PeriodIndex(["2024-01-01 12:00", "2024-01-01 09:00", "2024-01-01 09:10"], freq="min")
    frame = pandas.DataFrame({"user": 1, "item": [5, 6, 7], "time": times})
    assert list(Sequences.from_events(frame, **FIELDS, gap="30m")) == [[6, 7], [5]]


def test_neither_the_order_of_the_log_nor_the_memory_matters_and_ties_ignore_ids(file):
    random = np.random.default_rng(0)
    events = np.column_stack([np.arange(60_000) // 100, np.arange(60_000) % 100, random.integers(2, size=60_000)])
    paths = [file(log(part), f"{number}.csv") for number, part in enumerate(np.split(random.permutation(events), 3))]
    found = list(Sequences.from_events(paths, **FIELDS, memory="1M"))
    assert found == list(Sequences.from_events(file(log(events), "sorted.csv"), **FIELDS))
    assert (np.sort(found) == np.arange(100)).all() and 0.48 < (np.diff(found) > 0).mean() < 0.52
    assert len({tuple(item for item in each if item < 4) for each in found}) == 24


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("user,film,time\n1,2,3\n", "", "line 1: there is no column 'item', only 'user', 'film', 'time'"),
        (log([(1, 2, 3), (1, 2, "03/04/2024")], str), "", "line 3: the time '03/04/2024' is not an ISO date"),
        (log([(1, 2, "2024-01-01"), (1, 2, 2024)], str), "", "line 3: the time '2024'"),
        (log([(1, 2, "nan")], str), "", "line 2: the time 'nan'"),
        (log([("", 2, 3)]), "", "line 2: the group is empty"),
        (log([]), "", "holds no event"),
        (log(EVENTS), "--gap 1h", "not Unix times"),
        (log(EVENTS), "--gap soon", "--gap must be a number, or a time"),
        (log(EVENTS), "--graph", "cannot go with --graph"),
        (log(EVENTS), "--q 2", "--q needs --graph"),
        (log([(1, 2, START), (1, 3, 1000 * START)]), "--gap 1h", "have different units"),
        (log([(1, "[5, 6]", 3), (2, "[7]", 3)]), "", "line 2: the item '[5, 6]' is a list"),
    ],
    ids=range(12),
)
def test_a_mistake_is_named(cli, file, content, flags, message):
    line = f"-o v.bin --group user --item item --order time {flags}"
    assert cli("train", file(content, "log.csv"), *line.split()).failed_with(message)


def test_from_a_log_to_recommendations_and_scores(cli, file, sentences):
    events = [(user, f"item {word}", at) for user, line in enumerate(sentences[:1500]) for at, word in enumerate(line)]
    flags = file(log(events), "log.csv"), "--group", "user", "--item", "item", "--order", "time", "--hold-out", 0.2
    assert "1,500 sequences, 12,000 items" in cli("train", *flags, "-o", "v.safetensors", "--dim", 16).err
    (scores,) = json.loads(cli("evaluate", "v.safetensors", *flags, "--json").out)
    assert scores["recall"] > 95 > 60 > scores["popularity"]["recall"]
    offered = cli("recommend", "v.safetensors", "item t2w1", "unknown", "item t5w1", "item t5w2", "-n", 3)
    assert [line[:7] for line in offered.out.splitlines()] == ["item t5"] * 3 and "1 of the history's 4" in offered.err
    assert "t5w1\t" not in offered.out
    assert cli("neighbours", "v.safetensors", "--all", "-n", 2).out.count("\n") == 2 * len(
        Vectors.load("v.safetensors")
    )


def test_the_scores_of_next_items():
    vectors = Vectors([1, 2, 3, 4], [[1, 0], [4, 1], [1, 1], [-1, 0]])
    scores = fastvec.evaluate_next(vectors, Sequences([1, 3, 3, 4, 9, 2, 1], [0, 5]), topn=2)
    assert (scores["recall"], scores["mrr"]) == pytest.approx((200 / 3, 50))
    assert scores["popularity"] == pytest.approx({"recall": 200 / 3, "mrr": 50})
    assert (scores["covered"], scores["total"]) == (3, 4)
