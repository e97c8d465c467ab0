"""The README's chart: score against time, with a panel for each model and a curve for each trainer."""

from pathlib import Path
from statistics import mean

from benchmarks.peers.finding import STANFORD
from benchmarks.tables import Table
from fastvec.errors import needs_package
from fastvec.io.write import atomic_output

OWN, EQUAL, DEFAULTS = "`fastvec train`", "`fastvec word2vec`", "fastvec, its defaults"
STAND_INS, SCORE = "fastvec's stand-ins", "Score"
_TRAINERS = "gensim", STANFORD, "fastvec"  # those that run for several numbers of epochs
_BLUE, _GREY = "#1f6feb", "#57606a"


def row_name(trainer: str, epochs: int) -> str:
    return f"{trainer}, {epochs} epoch{'s' * (epochs > 1)}"


def trainer_of(row: str) -> str:
    return row.partition(",")[0]


def score(table: Table, row: str) -> float:
    return float(mean(table.rows[row][SCORE]))


def draw(panels: dict[str, Table], path: Path) -> None:
    with needs_package("matplotlib", "matplotlib"):
        from matplotlib import rc_context
        from matplotlib.figure import Figure

    figure = Figure((9, 3.4), layout="constrained")
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, table) in zip(row, panels.items(), strict=True):
        points = {name: (table.median(name, "Seconds"), score(table, name)) for name in table.rows}
        for trainer in (name for name in _TRAINERS if name in map(trainer_of, points)):
            curve = sorted(point for name, point in points.items() if trainer_of(name) == trainer)
            colour = _BLUE if trainer == "fastvec" else _GREY
            axes.plot(*zip(*curve, strict=True), "o-", color=colour, markersize=4)
            axes.annotate(trainer, curve[-1], (0, 7), textcoords="offset points", ha="center", color=colour, size=9)
        axes.set(title=title, xscale="log", xlabel="Seconds, from text to saved vectors")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.margins(0.15, 0.12)
        axes.spines[["top", "right"]].set_visible(False)
    row[0].set_ylabel("Mean of five word benchmarks")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastvec"}), atomic_output(path) as file:
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
