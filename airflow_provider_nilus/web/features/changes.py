"""The feed of schema changes."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from airflow_provider_nilus.catalog.browse.changes import NoticedChange, list_changes
from airflow_provider_nilus.catalog.browse.overview import source_names
from airflow_provider_nilus.catalog.tables.inventory import Change
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.web.dependencies import (
    CurrentPaging,
    CurrentView,
    OptionalId,
    SourceId,
)
from airflow_provider_nilus.web.listing import Listing
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()

_Fetch = Callable[[Paging], Page[NoticedChange]]


def _feed(
    view: CurrentView,
    table: OptionalId = None,
    service: SourceId = None,
    change: Change | None = None,
) -> _Fetch:
    return partial(list_changes, view, table_id=table, service_id=service, change=change)


Feed = Annotated[_Fetch, Depends(_feed)]


@pages.get("/changes")
def changes_page(
    request: Request, view: CurrentView, feed: Feed, paging: CurrentPaging
) -> Response:
    return render(
        request,
        "changes.html",
        page=feed(paging),
        paging=paging,
        sources=source_names(view),
        kinds=list(Change),
    )


@api.get("/changes", response_model=Page[NoticedChange])
def changes(feed: Feed, listing: Listing) -> Page[NoticedChange] | Response:
    """Objects and columns that were added, dropped, renamed or altered, the newest first."""
    return listing.answer("changes", feed)
