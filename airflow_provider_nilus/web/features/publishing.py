"""What the OpenLineage receiver is owed."""

from functools import partial

from fastapi import APIRouter, Request, Response

from airflow_provider_nilus.catalog.browse.publishing import (
    OwedEvent,
    Publication,
    list_publications,
    owed_events,
)
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.web.dependencies import MOST_PER_PAGE, CurrentPaging, CurrentView
from airflow_provider_nilus.web.listing import Listing
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()


@pages.get("/publishing")
def publishing_page(request: Request, view: CurrentView, paging: CurrentPaging) -> Response:
    sources = list_publications(view, Paging(0, MOST_PER_PAGE)).items
    page = owed_events(view, paging)
    return render(request, "publishing.html", sources=sources, page=page, paging=paging)


@api.get("/publishing", response_model=Page[Publication])
def publishing(view: CurrentView, listing: Listing) -> Page[Publication] | Response:
    """For each source, how many OpenLineage events are delivered and owed, and the last error."""
    return listing.answer("publishing", partial(list_publications, view))


@api.get("/publishing/owed", response_model=Page[OwedEvent])
def owed(view: CurrentView, listing: Listing) -> Page[OwedEvent] | Response:
    """The datasets and jobs that the receiver has yet to get, those that it refused first."""
    return listing.answer("owed", partial(owed_events, view))
