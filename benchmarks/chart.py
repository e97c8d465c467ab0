"""The README's chart: quality against time, with a panel for each model."""

from pathlib import Path
from statistics import mean

from benchmarks.peers.finding import PEERS
from benchmarks.tables import Table
from fastvec.errors import needs_package
from fastvec.io.write import atomic_output

OWN, OWN_DEFAULTS = "`fastvec train`", "fastvec's defaults"
_LABELS = {OWN: "fastvec", OWN_DEFAULTS: "fastvec, its defaults"}
_BLUE, _GREY = "#1f6feb", "#57606a"
_ABOVE, _ABOVE_RIGHT, _LEFT = ((0, 7), "center"), ((-12, 7), "left"), ((-7, -3), "right")


def peers_in(table: Table) -> list[str]:
    return [name for name, row in table.rows.items() if name in PEERS and row]


def quality(table: Table, row: str) -> float:
    return float(mean(table.rows[row]["Google"]))


def draw(panels: dict[str, Table], path: Path) -> None:
    with needs_package("matplotlib", "matplotlib"):
        from matplotlib import rc_context
        from matplotlib.figure import Figure

    figure = Figure((9, 3.4), layout="constrained")
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (title, table) in zip(row, panels.items(), strict=True):
        names = [*(name for name in _LABELS if name in table.rows), *peers_in(table)]
        points = {name: (table.median(name, "Seconds"), quality(table, name)) for name in names}
        # The peers lie close together, so their labels point away from each other.
        sides = dict.fromkeys(peers := peers_in(table), _LEFT)
        sides[max(peers, key=lambda name: points[name][0], default="")] = _ABOVE_RIGHT
        sides[max(peers, key=lambda name: points[name][1], default="")] = _ABOVE
        for name, point in points.items():
            colour, (offset, anchor) = _BLUE if name in _LABELS else _GREY, sides.get(name, _ABOVE)
            axes.scatter(*point, color=colour)
            placing = {"textcoords": "offset points", "ha": anchor, "color": colour, "size": 9}
            axes.annotate(_LABELS.get(name, name), point, offset, **placing)
        axes.set(title=title, xscale="log", xlabel="Seconds, from text to saved vectors")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.margins(0.2, 0.25)
        axes.spines[["top", "right"]].set_visible(False)
    row[0].set_ylabel("Google analogies, %")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastvec"}), atomic_output(path) as file:
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
