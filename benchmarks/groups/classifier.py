"""The text classifier's accuracy at its defaults, and its speed against fastText's own program."""

import csv
import random
import re
from collections.abc import Iterator
from pathlib import Path

import fastvec
from benchmarks.bench import FASTVEC, Bench
from benchmarks.peers.finding import FASTTEXT

Examples = list[tuple[str, list[str]]]

COPIES, COOKING_TEST = 10, 3000
_WORD_PAIRS = "-epoch", 25, "-lr", 1, "-wordNgrams", 2, "-dim", 50, "-bucket", 200_000
TUNED = {"words": _WORD_PAIRS, "characters": (*_WORD_PAIRS, "-epoch", 50, "-minn", 2, "-maxn", 5)}


def classifier(bench: Bench) -> None:
    """Accuracy on five sets with no option given, against fastText at its defaults and tuned."""
    table = bench.table("classifier", "Test set")
    model, theirs = bench.folder / "classifier.safetensors", bench.folder / "theirs"
    for name, parts in _sets(bench):
        train, test = (_write(bench.folder / f"{k}.txt", part) for k, part in enumerate(parts))
        for seed in bench.seeds:
            options = "--threads", bench.threads, "--seed", seed
            seconds = bench.time([*FASTVEC, "classifier", "train", train, "-o", model, *options])["Seconds"]
            score = fastvec.load(model).evaluate(test)["precision_at_1"]
            table.add(name, {"fastvec": score, "Seconds": seconds, "File, MB": model.stat().st_size / 2**20})
        if bench.has(FASTTEXT):
            train, test = (_write(bench.folder / f"{k}.txt", part, split=True) for k, part in enumerate(parts))
            scores = []
            for flags in ((), *TUNED.values()):
                bench.time([bench.peers.paths[FASTTEXT], "supervised", *_files(bench, train, theirs), *flags])
                scores.append(fastvec.load(theirs.with_suffix(".bin")).evaluate(test)["precision_at_1"])
            table.add(name, {"fastText's defaults": scores[0], "Its best of three": max(scores)})


def fasttext(bench: Bench) -> None:
    """`fastvec fasttext` against the original: training, and identifying languages."""
    train, test = (_emoji(bench, part) for part in ("train", "test"))
    train, test = _write(bench.folder / "train.txt", train * COPIES), _write(bench.folder / "test.txt", test)
    identifier, german = bench.data.whole("fasttext/lid.176.ftz*"), bench.data.corpus("crosslingual/dewiki.txt*")
    programs = {FASTTEXT: [bench.peers.paths.get(FASTTEXT)], "`fastvec fasttext`": [*FASTVEC, "fasttext"]}
    settings = [
        (bench.table("supervised", "Its defaults", "Seconds"), ()),
        (bench.table("supervised-bigrams", "`-wordNgrams 2`", "Seconds"), ("-wordNgrams", 2)),
    ]
    identifying, output = bench.table("identifying", "`predict-prob`", "Seconds"), bench.folder / "model"
    for seed in bench.seeds:
        for name, program in programs.items():
            for table, flags in settings:
                if bench.takes_turn(name, seed, table):
                    buckets = ("-bucket", 1000) * bench.quick
                    figures = bench.time([*program, "supervised", *_files(bench, train, output), *flags, *buckets])
                    accuracy = fastvec.load(output.with_suffix(".bin")).evaluate(test)["precision_at_1"]
                    table.add(name, figures | {"Accuracy": accuracy})
                    output.with_suffix(".bin").unlink()
            if bench.takes_turn(name, seed, identifying):
                figures = bench.time([*program, "predict-prob", identifier, german], stdout=output)
                identifying.add(name, figures | _german_share(output))
        figures = bench.time([*FASTVEC, "classifier", "predict", identifier, german], stdout=output)
        identifying.add("`classifier predict`", figures | _german_share(output))


def _files(bench: Bench, train: Path, output: Path) -> list[object]:
    return ["-input", train, "-output", output, "-thread", bench.threads, "-verbose", 0]


def _german_share(output: Path) -> dict[str, float]:
    lines = output.read_bytes().splitlines()
    return {"German, %": 100 * sum(line.startswith(b"__label__de") for line in lines) / len(lines)}


def _write(path: Path, examples: Examples, *, split: bool = False) -> Path:
    """For fastText the text is lower-cased and `split` at punctuation, and the lines are shuffled."""
    lines = [
        " ".join(
            [
                *(f"__label__{label}" for label in labels),
                *(re.findall(r"\w+|\S", text.lower()) if split else text.split()),
            ]
        )
        for text, labels in examples
    ]
    if split:
        random.Random(0).shuffle(lines)
    path.write_text("\n".join([*lines, ""]), "utf-8")
    return path


def _lines(bench: Bench, pattern: str) -> list[str]:
    return bench.data.whole(f"classify/{pattern}").read_text("utf-8").removesuffix("\n").split("\n")


def _rows(bench: Bench, pattern: str, separator: str = ",") -> list[list[str]]:
    return list(csv.reader((f"{line}\n" for line in _lines(bench, pattern)), delimiter=separator))


def _emoji(bench: Bench, part: str) -> Examples:
    texts, labels = (_lines(bench, f"tweeteval-emoji/{part}_{kind}.txt*") for kind in ("text", "labels"))
    return [(text, [label]) for text, label in zip(texts, labels, strict=True)][:: 50 if bench.quick else 1]


def _sets(bench: Bench) -> Iterator[tuple[str, list[Examples]]]:
    parts = "train", "test"
    yield "AG News", [[(" ".join(row[1:]), row[:1]) for row in _rows(bench, f"ag_news/{part}*.csv*")] for part in parts]
    if bench.quick:
        return
    yield "Banking77", [[(row[0], row[1:]) for row in _rows(bench, f"banking77/{part}.csv*")[1:]] for part in parts]
    trees = (bench.data.whole(f"sst/{part}.txt*").read_text("utf-8").splitlines() for part in parts)
    yield (
        "SST, binary",
        [
            [(" ".join(re.findall(r" ([^() ]+)\)", tree)), [str(tree[1] > "2")]) for tree in each if tree[1] != "2"]
            for each in trees
        ],
    )
    languages = sorted(folder.name for folder in (bench.data.source / "classify/sib200").glob("*_*"))
    yield (
        "SIB-200, languages",
        [
            [(row[2], [name]) for name in languages for row in _rows(bench, f"sib200/{name}/{part}.tsv*", "\t")[1:]]
            for part in parts
        ],
    )
    cooking = [
        (re.sub(r"__label__\S+", "", line), re.findall(r"__label__(\S+)", line))
        for line in _lines(bench, "cooking/cooking*")
    ]
    yield "Cooking", [cooking[:-COOKING_TEST], cooking[-COOKING_TEST:]]
