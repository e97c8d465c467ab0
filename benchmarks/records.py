"""A group's results as JSON, with the machine, the versions and the settings that gave them."""

import json
import os
import platform
import re
import subprocess
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import fastvec
from benchmarks.bench import Bench
from fastvec._runtime.hardware import instruction_set, usable_cores
from fastvec.io.write import atomic_output

SETTINGS = ("quick", "threads", "repeats", "peer_repeats", "given_epochs")


def hardware() -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    return {
        "processor": named[1] if named else platform.machine(),
        "cores": usable_cores(),
        "instruction_set": instruction_set(),
        "memory_gb": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30),
        "system": platform.system(),
    }


def clean_commit(root: Path) -> str | None:
    """The last commit that changed the code that a benchmark runs, unless that code has changed since."""
    code = "fastvec", "csrc", "setup.py", "benchmarks", ":!benchmarks/results"
    try:
        changed, commit = (
            subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True, check=True).stdout.strip()
            for arguments in (("status", "--porcelain", "--", *code), ("log", "-1", "--format=%H", "--", *code))
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return None if changed else commit


def write(path: Path, bench: Bench, commit: str | None) -> None:
    record = {
        "date": date.today().isoformat(),
        "commit": commit,
        "hardware": hardware(),
        "versions": {"fastvec": fastvec.__version__, "Python": platform.python_version(), "NumPy": version("numpy")},
        "peers": {name: bench.peers.versions[name] for name in sorted(bench.peers_used)},
        "compiler_flags": {name: bench.peers.flags.get(name) for name in sorted(bench.peers_used)},
        "settings": {name: getattr(bench, name) for name in SETTINGS},
        "bytes_of_data": bench.data.sizes,
        "tables": {name: table.to_json() for name, table in bench.tables.items()},
    }
    text = json.dumps(record, indent=1, ensure_ascii=False)
    cell_by_cell = re.sub(r'\{\s+"median".*?\}', lambda cell: json.dumps(json.loads(cell[0])), text, flags=re.DOTALL)
    with atomic_output(path) as file:
        file.write(f"{cell_by_cell}\n".encode())


def read(folder: Path) -> dict[str, dict[str, Any]]:
    return {path.stem: json.loads(path.read_text("utf-8")) for path in sorted(folder.glob("*.json"))}
