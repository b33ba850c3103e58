"""Search."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response

from airflow_provider_nilus.catalog.browse.overview import source_names
from airflow_provider_nilus.catalog.browse.search import Hit, rank, search_catalog
from airflow_provider_nilus.catalog.labels import known_labels
from airflow_provider_nilus.catalog.search.ranking import KINDS, Search
from airflow_provider_nilus.catalog.search.tokens import ANY_PII
from airflow_provider_nilus.model.figures import label_names
from airflow_provider_nilus.model.paging import Page
from airflow_provider_nilus.model.words import MOST_TYPED
from airflow_provider_nilus.web.dependencies import (
    CurrentPaging,
    CurrentView,
    SourceId,
)
from airflow_provider_nilus.web.listing import Listing
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()


def _search(
    q: Annotated[str, Query(max_length=MOST_TYPED, description="Words, or their starts.")] = "",
    service: SourceId = None,
    kind: Literal[*KINDS] | None = None,  # type: ignore[valid-type]
    pii: Annotated[str | None, Query(description="A PII label, or `any`.")] = None,
) -> Search:
    return Search(q, service, kind, pii)


CurrentSearch = Annotated[Search, Depends(_search)]


@pages.get("/search")
def search_page(
    request: Request, view: CurrentView, search: CurrentSearch, paging: CurrentPaging
) -> Response:
    return render(
        request,
        "search.html",
        search=search,
        page=search_catalog(view, search, paging),
        paging=paging,
        sources=source_names(view),
        kinds={kind: kind.replace("_", " ").capitalize() for kind in KINDS},
        pii_choices={ANY_PII: "Any PII", **label_names(known_labels(view.connection))},
    )


@api.get("/search", response_model=Page[Hit])
def search(view: CurrentView, search: CurrentSearch, listing: Listing) -> object:
    """Tables and routines, best first, with why they matched. The CSV leaves the reasons out."""
    if listing.format == "csv":
        return listing.answer("search", lambda paging: rank(view, search, paging))
    return search_catalog(view, search, listing.paging)
