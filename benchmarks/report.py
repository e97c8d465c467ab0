"""Writes the recorded results into the docs. A table stands under its mark, a line such as `<!-- table: cbow -->`."""

import re
from pathlib import Path
from typing import Any

from benchmarks import chart, records
from benchmarks.bench import BenchmarkError
from benchmarks.peers.finding import Peers
from benchmarks.tables import Table
from fastvec.io.write import atomic_output

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks/results"
HEADLINES = {"skipgram-curve": "Skip-gram", "cbow-curve": "CBOW", "glove-curve": "GloVe"}

_MARKED = re.compile(r"^(<!-- table: (\S+) -->\n\n)(?:\|.*\n)+", re.MULTILINE)


def recorded_tables(folder: Path = RESULTS) -> dict[str, Table]:
    recorded = records.read(folder)
    tables = {name: Table.from_json(each) for record in recorded.values() for name, each in record["tables"].items()}
    return tables | {"runs": _runs(recorded), "headlines": _headlines(tables)}


def rewritten(page: str, tables: dict[str, Table]) -> str:
    """A table with no record stays as it is."""
    return _MARKED.sub(lambda found: found[1] + tables[found[2]].markdown() if found[2] in tables else found[0], page)


def pages() -> list[Path]:
    return [ROOT / "README.md", ROOT / "docs/benchmarks.md"]


def require_recorded_peers(groups: list[str], peers: Peers) -> None:
    """A forgotten path must not wipe a peer from the docs."""
    for name, record in records.read(RESULTS).items():
        if name in groups and (lacking := record["peers"].keys() - peers.versions.keys()):
            raise BenchmarkError(f"{name}.json has {min(lacking)}, which is missing now; add it, or delete the record")


def publish() -> None:
    tables = recorded_tables()
    for page in pages():
        with atomic_output(page) as file:
            file.write(rewritten(page.read_text("utf-8"), tables).encode())
    if panels := _panels(tables):
        chart.draw(panels, ROOT / "docs/speed.svg")


def _panels(tables: dict[str, Table]) -> dict[str, Table]:
    return {title: tables[name] for name, title in HEADLINES.items() if name in tables}


def _runs(recorded: dict[str, dict[str, Any]]) -> Table:
    """Groups that ran under the same conditions share a row."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, record in recorded.items():
        machine = "{processor}, {instruction_set}, {threads} of {cores} cores"
        repeats = "{repeats}, {peer_repeats}" if record["peers"] else "{repeats}"
        facts = record["hardware"] | record["settings"]
        groups.setdefault((machine.format(**facts), repeats.format(**facts)), []).append(name)
    table = Table("Groups")
    for (machine, repeats), names in groups.items():
        peers = {peer: version for name in names for peer, version in recorded[name]["peers"].items()}
        named = (peer if version.startswith("sha256") else f"{peer} {version}" for peer, version in peers.items())
        cells = {"Machine": machine, "Runs of fastvec, and of a peer": repeats, "Peers": ", ".join(named)}
        table.add(", ".join(f"`{name}`" for name in names), cells)
    return table


def _headlines(tables: dict[str, Table]) -> Table:
    """Each peer at its usual epochs, and fastvec at equal settings, at the same score and at its defaults."""
    headlines = Table("Trainer")
    for title, table in _panels(tables).items():
        peer, *others = table.rows
        own = [row for row in others if chart.trainer_of(row) == "fastvec"]
        as_good = [row for row in own if chart.score(table, row) >= chart.score(table, peer)][:1]
        equal = [row for row in others if chart.trainer_of(row) == chart.EQUAL]
        for row in dict.fromkeys([peer, *equal, *as_good, chart.DEFAULTS]):
            cells = {"Time": f"{table.median(row, 'Seconds'):,.0f} s", "Speed": f"{table.speed_of(row):.0f}×"}
            headlines.add(f"{title}: {row}", cells | {chart.SCORE: f"{chart.score(table, row):.1f}"})
    return headlines
