"""Browse from sources down to tables and routines."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import RedirectResponse

from airflow_provider_nilus.catalog.browse.hierarchy import (
    Node,
    Place,
    list_children,
    place_at,
    place_of,
)
from airflow_provider_nilus.model.paging import Page
from airflow_provider_nilus.web.dependencies import (
    CurrentPaging,
    CurrentView,
    Id,
    SourceId,
)
from airflow_provider_nilus.web.listing import Listing
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()


def _place(
    view: CurrentView,
    service: SourceId = None,
    database: str = "",
    schema_name: Annotated[str, Query(alias="schema")] = "",
) -> Place | None:
    return None if service is None else place_at(view, service, database, schema_name)


CurrentPlace = Annotated[Place | None, Depends(_place)]
Dropped = Annotated[bool, Query(description="List and count dropped objects too.")]


@pages.get("/browse")
def browse_page(
    request: Request,
    view: CurrentView,
    place: CurrentPlace,
    paging: CurrentPaging,
    dropped: Dropped = False,
) -> Response:
    page = list_children(view, place, paging, dropped=dropped)
    return render(request, "browse.html", place=place, page=page, paging=paging, dropped=dropped)


@pages.get("/browse/{entity_id}")
def place_page(request: Request, view: CurrentView, entity_id: Id) -> Response:
    place = place_of(view, entity_id)
    if place.name:
        return render(request, "browse.html", place=place, page=None, dropped=False)
    at = {"service": place.service_id, "database": place.database, "schema": place.schema}
    return RedirectResponse(f"{request.scope['root_path']}/browse?{urlencode(at)}")


@api.get("/browse", response_model=Page[Node])
def browse(
    view: CurrentView, place: CurrentPlace, listing: Listing, dropped: Dropped = False
) -> object:
    """The sources; or what is in a source, a database or a schema."""
    return listing.answer(
        "browse", lambda paging: list_children(view, place, paging, dropped=dropped)
    )


@api.get("/browse/{entity_id}")
def place(view: CurrentView, entity_id: Id) -> Place:
    """A database, schema or routine."""
    return place_of(view, entity_id)
