"""A table's lineage: the graph, the evidence for one edge, and the list of its edges."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from airflow_provider_nilus.catalog.browse.details import get_table
from airflow_provider_nilus.catalog.browse.lineage import Graph, lineage_graph
from airflow_provider_nilus.catalog.browse.lineage_evidence import (
    EdgeDetail,
    StoredEdge,
    edge_detail,
    list_edges,
)
from airflow_provider_nilus.catalog.browse.lineage_walk import End
from airflow_provider_nilus.model.lineage_scope import (
    MOST_BREADTH,
    MOST_DEPTH,
    Direction,
    Grain,
    Reach,
)
from airflow_provider_nilus.model.paging import Page
from airflow_provider_nilus.web.dependencies import (
    LARGEST_ID,
    CurrentPaging,
    CurrentView,
    Id,
    OptionalId,
)
from airflow_provider_nilus.web.lineage_drawing import draw
from airflow_provider_nilus.web.listing import Listing
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()

_TableId = Annotated[int, Query(ge=0, le=LARGEST_ID)]


@dataclass
class _Asked:
    table_id: Id
    direction: Direction = Reach.direction
    depth: Annotated[int, Query(ge=1, le=MOST_DEPTH)] = Reach.depth
    level: Annotated[Grain | None, Query(description="By default, columns if few tables.")] = None
    column: Annotated[str, Query(description="The name of the column to follow.")] = ""
    of: Annotated[OptionalId, Query(description="That column's table, if another.")] = None

    @property
    def chosen(self) -> End | None:
        table_id = self.table_id if self.of is None else self.of
        return End(table_id, self.column) if self.column else None


Asked = Annotated[_Asked, Depends()]


@api.get("/tables/{table_id}/lineage")
def graph(
    view: CurrentView,
    asked: Asked,
    breadth: Annotated[int, Query(ge=1, le=MOST_BREADTH)] = Reach.breadth,
) -> Graph:
    """The tables around one, their edges, and the path of a column. `more` counts the rest."""
    reach = Reach(asked.direction, asked.depth, breadth)
    root = get_table(view, asked.table_id)
    return lineage_graph(view, root, reach, asked.chosen, asked.level)


@api.get("/tables/{table_id}/lineage/edges", response_model=Page[StoredEdge])
def edges(
    view: CurrentView,
    listing: Listing,
    *,
    table_id: Id,
    direction: Direction = Direction.BOTH,
    level: Grain = Grain.TABLES,
    column: str = "",
) -> Page[StoredEdge] | Response:
    """Every edge that touches the table or its column, once for each origin and role."""
    end = End(get_table(view, table_id).id, column)
    return listing.answer("edges", lambda paging: list_edges(view, end, direction, level, paging))


@api.get("/lineage/edge")
def edge(
    view: CurrentView,
    source: _TableId,
    target: _TableId,
    source_column: str = "",
    target_column: str = "",
) -> EdgeDetail:
    """An edge's SQL, expression, role, origin and sightings."""
    return edge_detail(view, End(source, source_column), End(target, target_column))


@pages.get("/tables/{table_id}/lineage")
def graph_page(
    request: Request,
    view: CurrentView,
    asked: Asked,
    *,
    source: OptionalId = None,
    target: OptionalId = None,
    source_column: str = "",
    target_column: str = "",
) -> Response:
    found = graph(view, asked)
    ends = None
    if source is not None and target is not None:
        ends = End(source, source_column), End(target, target_column)
    return render(
        request,
        "lineage.html",
        table=found.nodes[0].table,
        asked=asked,
        graph=found,
        drawing=draw(found, asked.chosen),
        chosen_ends=ends,
        detail=ends and edge_detail(view, *ends),
        most_depth=MOST_DEPTH,
    )


@pages.get("/tables/{table_id}/lineage/edges")
def edges_page(
    request: Request,
    view: CurrentView,
    paging: CurrentPaging,
    *,
    table_id: Id,
    direction: Direction = Direction.BOTH,
    level: Grain = Grain.TABLES,
    column: str = "",
) -> Response:
    table = get_table(view, table_id)
    page = list_edges(view, End(table.id, column), direction, level, paging)
    return render(request, "lineage_edges.html", table=table, page=page, paging=paging)
