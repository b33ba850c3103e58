"""Turn a lineage graph into the cards and lines that its page draws."""

from collections import defaultdict
from dataclasses import dataclass

from airflow_provider_nilus.catalog.browse.lineage import Graph, More, Node, NodeColumn
from airflow_provider_nilus.catalog.browse.lineage_walk import Edge, End
from airflow_provider_nilus.model.lineage_scope import Grain
from airflow_provider_nilus.web.layers import BOX_WIDTH, Point, Wire, curve, lay_out

_HEAD = 62
_ROW = 22
_MOST_ROWS = 12
_MOST_ROOT_ROWS = 24


@dataclass(frozen=True)
class Card:
    node: Node
    rows: list[NodeColumn]
    more: list[More]

    @property
    def unshown(self) -> int:
        """Columns that a card with rows has no room for."""
        return max(self.node.column_count - len(self.rows), 0) if self.rows else 0

    @property
    def height(self) -> int:
        return self.row_top(len(self.rows) + bool(self.unshown) + len(self.more))

    def row_top(self, index: int) -> int:
        return _HEAD + index * _ROW


@dataclass(frozen=True)
class Drawing:
    cards: list[tuple[Card, Point]]
    lines: list[tuple[Edge, str]]  # each with its SVG path; the chosen column's come last
    names: dict[End, str]
    path: set[Edge]
    lit: set[End]  # the columns on the path, and their tables
    width: int = BOX_WIDTH
    head: int = _HEAD
    row: int = _ROW


def draw(graph: Graph, chosen: End | None) -> Drawing:
    lit = _ends(graph.path) | ({chosen} if chosen else set())
    linked = _ends(graph.column_edges)
    cut = defaultdict(list)
    for more in graph.more:
        cut[more.table_id].append(more)
    cards = {
        node.table.id: Card(node, _rows(graph, node, lit, linked), cut[node.table.id])
        for node in graph.nodes
    }
    ports = {End(key): _HEAD / 2 for key in cards} | {
        End(key, column.name): card.row_top(index) + _ROW / 2
        for key, card in cards.items()
        for index, column in enumerate(card.rows)
    }
    on_path = set(graph.path)
    fine = [edge for edge in graph.column_edges if edge not in on_path] + graph.path
    drawn = [edge for edge in fine if edge.source in ports and edge.target in ports]
    # The line between two tables gives way only to all the lines of their columns.
    replaced = set() if graph.column_edges_cut else _pairs(graph.column_edges)
    replaced -= _pairs(list(set(fine) - set(drawn)))
    drawn = [e for e in graph.edges if (e.source_id, e.target_id) not in replaced] + drawn

    layout = lay_out(
        {key: card.height for key, card in cards.items()},
        [Wire(e.source_id, ports[e.source], e.target_id, ports[e.target]) for e in drawn],
    )
    return Drawing(
        sorted(((cards[key], at) for key, at in layout.corners.items()), key=lambda c: c[1]),
        list(zip(drawn, map(curve, layout.routes), strict=True)),
        _names(graph),
        on_path,
        lit | {End(end.table_id) for end in lit},
    )


def _names(graph: Graph) -> dict[End, str]:
    names = {}
    for node in graph.nodes:
        names[End(node.table.id)] = table = node.table.full_name
        names |= {End(node.table.id, c.name): f"{table}.{c.name}" for c in node.columns}
    return names


def _ends(edges: list[Edge]) -> set[End]:
    return {end for edge in edges for end in (edge.source, edge.target)}


def _pairs(edges: list[Edge]) -> set[tuple[int, int]]:
    return {(edge.source_id, edge.target_id) for edge in edges}


def _rows(graph: Graph, node: Node, lit: set[End], linked: set[End]) -> list[NodeColumn]:
    """All on the path; then, while there is room, those with an edge, a tag, or neither."""
    key = node.table.id
    room = _MOST_ROWS if graph.level is Grain.COLUMNS else 0
    if key == graph.root_id:
        room = _MOST_ROOT_ROWS
    ranked = sorted(node.columns, key=lambda c: ((key, c.name) not in linked, c.pii is None))
    kept = set(ranked[:room])
    return [column for column in node.columns if column in kept or (key, column.name) in lit]
