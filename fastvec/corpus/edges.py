"""A graph's edges, from a file of edges or of adjacency lists, an array, a SciPy matrix or a NetworkX graph."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec.corpus.names import Keys, Names, spelled
from fastvec.errors import InputError, excerpt
from fastvec.io.decoding import Decoding
from fastvec.io.paths import list_files
from fastvec.tables.frames import is_frame, is_missing
from fastvec.tables.reader import open_table
from fastvec.tables.rows import (
    GRAPH_COMMENT,
    Columns,
    Row,
    Schema,
    Table,
    find_column,
    is_filled,
    parse_score,
    plain_name,
)

FORMATS = "edges", "adjacency"

_SOURCE = re.compile(r"(source|src|from|start|head)[_ ]?(node)?[_ ]?(id)?|(node|id|user)[_ ]?[1a]")
_TARGET = re.compile(r"(target|dst|dest|destination|to|end|tail)[_ ]?(node)?[_ ]?(id)?|(node|id|user)[_ ]?[2b]")
_WEIGHT = re.compile("w|weights?|count|value")
_SEVERAL_NUMBERS = re.compile(r"[0-9]+([ \t,;]+[0-9.]+)+")
_THOUSANDS = re.compile("[1-9][0-9]{0,2},[0-9]{3}")
_NETWORKX_DATA = re.compile(r"\{(?:'weight': ?([^,}]*))?\}")
_NAME_THE_FORMAT = "say which with --graph-format edges or adjacency"
_SCHEMA = Schema(
    is_header=lambda names: bool(_header_columns(names)),
    is_data=lambda fields: len(fields) > 1,
    comment=GRAPH_COMMENT,
    spaces=True,
)


class Edges(NamedTuple):
    """The nodes are places among the `keys`."""

    sources: NDArray[np.integer]
    targets: NDArray[np.integer]
    weights: NDArray[np.float64] | None
    keys: Keys
    is_directed: bool = False


def edges_of(graph: Any, format: str | None, decoding: Decoding, delimiter: str | None) -> Edges:
    if hasattr(graph, "tocoo"):
        return _of_matrix(graph)
    if hasattr(graph, "is_directed") and hasattr(graph, "adj"):
        return _of_networkx(graph)
    paths = [graph] if isinstance(graph, str | os.PathLike) else graph
    are_paths = isinstance(paths, list | tuple) and paths and isinstance(paths[0], str | os.PathLike)
    if are_paths or is_frame(graph):
        return _joined(_tables(list_files(paths) if are_paths else [graph], decoding, delimiter), format)
    if isinstance(graph, np.ndarray) and graph.dtype.kind in "iuf" and format != "adjacency":
        return _of_array(graph)
    if not isinstance(graph, Iterable):
        raise InputError(f"expected a file, edges, a SciPy matrix or a NetworkX graph, not a {type(graph).__name__}")
    return _of_tuples(list(graph), format or "edges")


def _of_networkx(graph: Any) -> Edges:
    edges = list(graph.edges(data="weight", default=None))
    if not graph.is_directed():
        edges += [(target, source, weight) for source, target, weight in edges if source != target]
    is_weighted = any(weight is not None for *_, weight in edges)
    rows = [(*nodes, 1 if weight is None else weight) if is_weighted else nodes for *nodes, weight in edges]
    return _of_tuples(rows, "edges")._replace(is_directed=graph.is_directed())


def _of_matrix(matrix: Any) -> Edges:
    cells = matrix.tocoo()
    if len(cells.shape) != 2 or cells.shape[0] != cells.shape[1]:
        raise InputError(f"the matrix of a graph must be square, not {cells.shape}")
    weights = _checked_weights(cells.data.astype(float), "the matrix, row", cells.row)
    return Edges(cells.row, cells.col, weights, np.arange(cells.shape[0]), is_directed=True)


def _of_array(edges: NDArray[Any]) -> Edges:
    if edges.ndim != 2 or edges.shape[1] not in (2, 3):
        remedy = "transpose an edge index, and pass an adjacency matrix as a SciPy sparse one"
        raise InputError(f"edges need a row each, with two nodes and any weight, not shape {edges.shape}; {remedy}")
    with np.errstate(invalid="ignore"):
        nodes = edges[:, :2].astype(np.int64, copy=False)
    if len(wrong := np.flatnonzero((nodes != edges[:, :2]).any(axis=1))):
        raise InputError(f"the edges, row {wrong[0] + 1}: a node must be a whole number or a string")
    keys = np.union1d(np.unique(nodes[:, 0]), np.unique(nodes[:, 1]))
    numbers = range(1, len(edges) + 1)
    weights = _checked_weights(edges[:, 2].astype(float), "the edges, row", numbers) if edges.shape[1] == 3 else None
    sources, targets = (np.searchsorted(keys, column).astype(np.int32) for column in nodes.T)
    return Edges(sources, targets, weights, keys)


def _of_tuples(edges: list[Any], format: str) -> Edges:
    """Nodes that are strings stay strings."""
    rows = []
    for number, edge in enumerate(edges, 1):
        if isinstance(edge, str) or not hasattr(edge, "__len__") or (format == "edges" and len(edge) not in (2, 3)):
            raise InputError(f"the edges, row {number}: expected two nodes and any weight")
        rows.append(Row(number, ["" if is_missing(cell) else spelled(cell) for cell in edge]))
    table = Table(
        "the list of edges", [rows], None, rows[0] if rows else None, len(edges[0]) if edges else 2, unit="row"
    )
    found = _joined([table], format)
    is_text = isinstance(next(chain.from_iterable(edges)), str) and isinstance(found.keys, np.ndarray)
    return found._replace(keys=list(map(str, found.keys))) if is_text else found


def _tables(sources: list[Any], decoding: Decoding, delimiter: str | None) -> Iterator[Table]:
    for source in sources:
        with open_table(source, _SCHEMA, decoding, separator=delimiter) as table:
            yield table


def _joined(tables: Iterable[Table], format: str | None) -> Edges:
    names, name = Names(), "the graph"
    parts: list[tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.float64] | None]] = []
    for table in tables:
        name = table.name
        for numbers, (sources, targets, *cells) in _edge_blocks(table, format):
            if not (is_filled(sources) and is_filled(targets)):
                place = next(at for at, pair in enumerate(zip(sources, targets, strict=True)) if not all(pair))
                raise InputError(f"{name}, {table.unit} {numbers[place]}: a node is empty")
            weights = _parsed_weights(cells[0], f"{name}, {table.unit}", numbers, bool(table.header)) if cells else None
            parts.append((names.numbers_of(sources), names.numbers_of(targets), weights))
    if not len(names.table):
        raise InputError(f"{name} holds no edge")
    if len({weights is None for *_, weights in parts}) > 1:
        raise InputError("some of the graph's files have weights, and some have none")
    firsts, seconds, all_weights = (
        None if each[0] is None else np.concatenate(each) for each in zip(*parts, strict=True)
    )
    assert firsts is not None and seconds is not None
    return Edges(firsts.view(np.int32), seconds.view(np.int32), all_weights, names.keys())


def _edge_blocks(table: Table, format: str | None) -> Iterator[Columns]:
    """Rows of several lengths are adjacency lists. Rows of two or three fields are edges, with a weight last."""
    rows = _first_rows(table)
    if (header := table.header) and format != "adjacency":
        yield from table.columns(_header_columns(header.fields))
        return
    _require_one_separator(table, rows[:1000])
    has_colons = format != "edges" and bool(rows) and all(row.fields[0].endswith(":") for row in rows)
    widths = {len(row.fields) for row in rows}
    has_data = any(row.fields[2:] and row.fields[2].startswith("{") for row in rows)
    is_ragged = not format and len(widths) > 1 and not has_data and not _are_nearly_edges(rows)
    if format == "adjacency" or has_colons or is_ragged:
        yield from (_adjacency_block(table, batch, ":" * has_colons) for batch in table.batches)
    elif has_data:
        for batch in table.batches:
            edges = [row for row in batch if row.fields]
            cells = [[row.fields[0], "".join(row.fields[1:2]), "".join(row.fields[2:])] for row in edges]
            yield Columns([row.number for row in edges], [[each[at] for each in cells] for at in range(3)])
    elif rows:
        if table.width < 2 or (table.width > 3 and not format):
            problem = (
                "could be a node's neighbours, or an edge with further fields" if table.width > 3 else "is no edge"
            )
            raise table.error(rows[0], f"the row {problem}; {_NAME_THE_FORMAT}")
        yield from table.columns(range(min(table.width, 3)), "; for adjacency lists, pass --graph-format adjacency")


def _header_columns(names: list[str]) -> list[int]:
    """Those of the source, the target and any weight. The list is empty if the names are no header."""
    source, target, weight = (find_column(names, pattern) for pattern in (_SOURCE, _TARGET, _WEIGHT))
    if source is not None and target is not None:
        return [source, target] if weight is None else [source, target, weight]
    is_named = len(names) == 3 and weight is not None and plain_name(names[weight]) == "weight"
    return sorted(range(3), key=lambda column: column == weight) if is_named else []


def _adjacency_block(table: Table, rows: list[Row], suffix: str) -> Columns:
    _require_one_separator(table, rows[:1] + [row for row in rows if len(row.fields) == 1])
    pairs = [(row, list(filter(None, row.fields[1:]))) for row in rows if row.fields]
    numbers = list(chain.from_iterable([row.number] * len(others) for row, others in pairs))
    sources = list(chain.from_iterable([row.fields[0].removesuffix(suffix)] * len(others) for row, others in pairs))
    return Columns(numbers, [sources, list(chain.from_iterable(others for _, others in pairs))])


def _require_one_separator(table: Table, rows: list[Row]) -> None:
    """Among nodes that are numbers, a field of several numbers is no name."""
    if table.separator and any(node.isdigit() for row in rows for node in row.fields[:2]):
        for row in rows:
            for node in filter(_SEVERAL_NUMBERS.fullmatch, row.fields[:2]):
                problem = f"{excerpt(node)} holds several numbers, but the fields are separated by {table.separator!r}"
                raise table.error(row, f"{problem}; use one separator throughout, or name it with --delimiter")


def _are_nearly_edges(rows: list[Row]) -> bool:
    """A stray row among edges is a mistake, and must not make every weight a node."""
    sources = [row.fields[0] for row in rows]
    has_weights = any("." in cell and parse_score(cell) for row in rows for cell in row.fields[2:3])
    is_edge_like = len(set(sources)) < len(sources) or has_weights or any("#" in row.fields for row in rows)
    return is_edge_like and max(len(row.fields) for row in rows) <= 4


def _first_rows(table: Table) -> list[Row]:
    """They are put back, but for a header of unknown names."""
    seen = table.peek(1)
    rows = [row for row in seen if row.fields]
    if any(row.comment.startswith("%%MatrixMarket") for row in seen):
        raise InputError(f"{table.name} is a Matrix Market file; pass the result of scipy.io.mmread to fastvec.Walks")
    if rows and not table.header and not rows[0].fields[0]:
        raise table.error(rows[0], "the first column has no name; drop it if it is an index, or name source and target")
    if table.drop_unknown_header(seen):
        return rows[1:]
    if rows[2:] and table.separator and not table.header and _is_isolated(rows):
        remedy = "if it is a header, name the columns source and target"
        warnings.warn(f"{table.where(rows[0])}: read as an edge; {remedy}", stacklevel=1)
    return rows


def _is_isolated(rows: list[Row]) -> bool:
    """Whether the first row has names that never come again."""
    first = rows[0].fields
    is_name = parse_score(first[0]) is None and not first[0].endswith(":")
    return is_name and set(first[:2]).isdisjoint(chain.from_iterable(row.fields for row in rows[1:]))


def _parsed_weights(cells: Sequence[str], where: str, numbers: Sequence[int], has_header: bool) -> NDArray[np.float64]:
    try:
        weights = np.array(list(cells), np.float64)
    except ValueError:
        weights = _irregular_weights(cells, where, numbers, has_header)
    return _checked_weights(weights, where, numbers)


def _irregular_weights(
    cells: Sequence[str], where: str, numbers: Sequence[int], has_header: bool
) -> NDArray[np.float64]:
    """Those with a decimal comma, or as NetworkX writes them."""
    weights = [parse_score((data[1] or "1") if (data := _NETWORKX_DATA.fullmatch(cell)) else cell) for cell in cells]
    if None in weights:
        place = weights.index(None)
        problem = f"the weight {excerpt(cells[place])} is not a number"
        problem += "; if it is a node, pass --graph-format adjacency" * (bool(cells[place]) and not has_header)
        raise InputError(f"{where} {numbers[place]}: {problem}")
    commas, points = ([place for place, cell in enumerate(cells) if mark in cell] for mark in ",.")
    if commas and (points or all(_THOUSANDS.fullmatch(cells[place]) for place in commas)):
        place = (points or commas)[0]
        problem = f"the weight {excerpt(cells[place])} could have a decimal mark or a thousands separator"
        raise InputError(f"{where} {numbers[place]}: {problem}; write all weights as 1200 or 1.2")
    return np.array(weights, np.float64)


def _checked_weights(weights: NDArray[np.float64], where: str, numbers: Any) -> NDArray[np.float64]:
    if len(wrong := np.flatnonzero(~((weights >= 0) & (weights <= 1e299)))):
        raise InputError(f"{where} {numbers[wrong[0]]}: a weight must be from 0 to 1e299, not {weights[wrong[0]]:g}")
    return weights
