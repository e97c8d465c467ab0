"""The labels of a graph's nodes: a node and then one label or several on each row."""

import re
from collections.abc import Mapping
from typing import Any

from fastvec.errors import InputError
from fastvec.io.read import MAX_VOCABULARY, SizeLimit
from fastvec.tables.reader import open_table
from fastvec.tables.rows import GRAPH_COMMENT, Schema, find_column, find_columns

_LABEL = re.compile("labels?|class|category|group|community|target|subject")
_NODE = re.compile(r"(node|item|user)?[_ ]?(id)?|name")
_SCHEMA = Schema(
    is_header=lambda names: None not in (find_column(names, _NODE), find_column(names, _LABEL)),
    is_data=lambda fields: len(fields) > 1,
    comment=GRAPH_COMMENT,
    spaces=True,
)


def read_node_labels(given: Any) -> dict[str, list[str]]:
    """From a file, a DataFrame or a mapping. A node may have several rows."""
    found: dict[str, list[str]] = {}
    if isinstance(given, Mapping):
        for key, labels in given.items():
            found[str(key)] = list(map(str, labels if isinstance(labels, list | tuple | set) else [labels]))
    else:
        with open_table(given, _SCHEMA, limit=SizeLimit(MAX_VOCABULARY)) as table:
            names = table.header.fields if table.header else []
            node_column, label_columns = find_column(names, _NODE) or 0, find_columns(names, _LABEL)
            for row in table.rows():
                if names and len(row.fields) != table.width:
                    raise table.wrong_width(row)
                cells = [row.fields[column] for column in label_columns] if names else row.fields[1:]
                if not (node := row.fields[node_column]):
                    raise table.error(row, "the node is empty")
                found.setdefault(node, []).extend(filter(None, cells))
    if not any(found.values()):
        raise InputError("no node has a label; expected a node and its labels on each row")
    return {node: list(dict.fromkeys(labels)) for node, labels in found.items() if labels}
