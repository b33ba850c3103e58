"""What nothing has read, and what cannot be judged."""

from collections import Counter
from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response

from airflow_provider_nilus.catalog.browse.overview import source_names
from airflow_provider_nilus.catalog.browse.waste.report import (
    IdleTable,
    Order,
    SourceWaste,
    TableColumns,
    Waste,
)
from airflow_provider_nilus.catalog.browse.waste.verdicts import WHY, Reason
from airflow_provider_nilus.model.paging import Page
from airflow_provider_nilus.model.periods import MOST_DAYS, USUAL_DAYS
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

_Days = Annotated[int, Query(ge=1, le=MOST_DAYS, description="Whole UTC days before today.")]


def _waste(
    view: CurrentView,
    days: _Days = USUAL_DAYS,
    service: SourceId = None,
    table: OptionalId = None,
) -> Waste:
    if table is None:
        return Waste(view, days, service)
    return Waste(view, days, view.entity(table).service_id, table)


CurrentWaste = Annotated[Waste, Depends(_waste)]


@pages.get("/waste")
def waste_page(
    request: Request,
    view: CurrentView,
    waste: CurrentWaste,
    paging: CurrentPaging,
    show: Literal["tables", "columns", "cannot-tell"] = "tables",
    order: Order = Order.SIZE,
    reason: Reason | None = None,
) -> Response:
    lists: dict[str, Callable[[], object]] = {
        "tables": lambda: waste.unused(paging, order),
        "columns": lambda: waste.columns(paging),
        "cannot-tell": lambda: waste.cannot_tell(paging, reason),
    }
    sources = waste.summary()
    reasons = sum((Counter(source.reasons) for source in sources), Counter[Reason]())
    return render(
        request,
        "waste.html",
        summary=sources,
        reasons=[(key, f"{WHY[key].capitalize()} ({n:,})") for key, n in reasons.most_common()],
        show=show,
        page=lists[show](),
        paging=paging,
        days=waste.days,
        sources=source_names(view),
        why=WHY,
    )


@api.get("/waste", response_model=Page[SourceWaste])
def summary(waste: CurrentWaste, listing: Listing) -> Page[SourceWaste] | Response:
    """For each source: the days observed, and how many tables are used, unused or in doubt."""
    return listing.answer("waste", lambda paging: paging.cut(waste.summary()))


@api.get("/waste/tables", response_model=Page[IdleTable])
def unused_tables(
    waste: CurrentWaste, listing: Listing, order: Order = Order.SIZE
) -> Page[IdleTable] | Response:
    """Tables that nothing has read, directly or downstream, and the tasks that still build them."""
    return listing.answer("unused-tables", lambda paging: waste.unused(paging, order))


@api.get("/waste/cannot-tell", response_model=Page[IdleTable])
def cannot_tell(
    waste: CurrentWaste, listing: Listing, reason: Reason | None = None
) -> Page[IdleTable] | Response:
    """Tables with no use on record that may be in use all the same, and why."""
    return listing.answer("cannot-tell", lambda paging: waste.cannot_tell(paging, reason))


@api.get("/waste/columns", response_model=Page[TableColumns])
def unused_columns(waste: CurrentWaste, listing: Listing) -> Page[TableColumns] | Response:
    """Each used table, the largest first, with its unused columns and those in doubt."""
    return listing.answer("unused-columns", waste.columns)
