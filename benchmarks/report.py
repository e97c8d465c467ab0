"""Writes the recorded results into the docs. A table stands under its mark, a line such as `<!-- table: cbow -->`."""

import re
from pathlib import Path
from typing import Any

from benchmarks import chart, records
from benchmarks.bench import BenchmarkError
from benchmarks.headlines import headlines
from benchmarks.peers.finding import COMPILED, Peers
from benchmarks.tables import Table
from fastvec.io.write import atomic_output

ROOT = Path(__file__).resolve().parents[1]
RESULTS = ROOT / "benchmarks/results"
PANELS = {"skipgram": "Skip-gram", "cbow": "CBOW", "glove": "GloVe"}

UNRECORDED = Table("Not recorded")

_MARKED = re.compile(r"^(<!-- table: (\S+) -->\n\n)(?:\|.*\n)+", re.MULTILINE)


def recorded_tables(folder: Path = RESULTS) -> dict[str, Table]:
    recorded = records.read(folder)
    tables = {name: Table.from_json(each) for record in recorded.values() for name, each in record["tables"].items()}
    return tables | {"runs": _runs(recorded), "peers": _peers(recorded), "headlines": headlines(tables)}


def rewritten(page: str, tables: dict[str, Table]) -> str:
    return _MARKED.sub(lambda found: found[1] + tables.get(found[2], UNRECORDED).markdown(), page)


def pages() -> list[Path]:
    return [ROOT / "README.md", ROOT / "docs/benchmarks.md"]


def require_complete_record(groups: list[str], peers: Peers, commit: str | None) -> None:
    """A record must say what ran, and a forgotten path must not wipe a peer from the docs."""
    if not commit:
        raise BenchmarkError("a published record names its commit, so commit the code first")
    if unknown := peers.versions.keys() - peers.flags.keys():
        raise BenchmarkError(f"say how {min(unknown)} was compiled, with --{COMPILED[min(unknown)]}-flags")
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
    return {title: tables[name] for name, title in PANELS.items() if name in tables}


def _runs(recorded: dict[str, dict[str, Any]]) -> Table:
    """Groups that ran under the same conditions share a row."""
    groups: dict[tuple[str, str, str], list[str]] = {}
    for name, record in recorded.items():
        machine = "{processor}, {instruction_set}, {threads} of {cores} cores"
        facts, commit = record["hardware"] | record["settings"], record["commit"]
        groups.setdefault((machine.format(**facts), commit[:7], str(facts["repeats"])), []).append(name)
    table = Table("Groups")
    for conditions, names in groups.items():
        cells = dict(zip(("Machine", "Commit", "Runs of fastvec"), conditions, strict=True))
        table.add(", ".join(f"`{name}`" for name in names), cells)
    return table


def _peers(recorded: dict[str, dict[str, Any]]) -> Table:
    """A program has a hash in place of a version, which only its record shows."""
    table = Table("Peer")
    for record in recorded.values():
        for peer, version in record["peers"].items():
            flags = record["compiler_flags"][peer]
            table.add(peer if version.startswith("sha256") else f"{peer} {version}", {"Built": flags})
    table.rows = dict(sorted(table.rows.items()))
    return table
