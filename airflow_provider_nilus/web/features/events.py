"""Asset events: what was emitted, and what is still owed."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from airflow_provider_nilus.catalog.browse.events import (
    Announcement,
    announcing_pipelines,
    list_announcements,
)
from airflow_provider_nilus.model.events import Delivery, Topic
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.web.dependencies import (
    CurrentPaging,
    CurrentView,
    OptionalId,
)
from airflow_provider_nilus.web.listing import Listing
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()

_Fetch = Callable[[Paging], Page[Announcement]]


def _feed(
    view: CurrentView,
    pipeline: str | None = None,
    table: OptionalId = None,
    topic: Topic | None = None,
    state: Delivery | None = None,
) -> _Fetch:
    return partial(
        list_announcements, view, pipeline=pipeline, table_id=table, topic=topic, state=state
    )


Feed = Annotated[_Fetch, Depends(_feed)]


@pages.get("/events")
def events_page(request: Request, view: CurrentView, feed: Feed, paging: CurrentPaging) -> Response:
    return render(
        request,
        "events.html",
        page=feed(paging),
        paging=paging,
        pipelines=announcing_pipelines(view),
        states=list(Delivery),
    )


@api.get("/events", response_model=Page[Announcement])
def events(feed: Feed, listing: Listing) -> Page[Announcement] | Response:
    """Schema changes and new PII, each with the Asset event that carries it, the newest first."""
    return listing.answer("events", feed)
