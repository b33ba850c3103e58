"""What lies downstream of a table or column, and what a migration would break."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from airflow_provider_nilus.catalog.browse.impact import (
    Affected,
    AffectedTask,
    AffectedUser,
    Impact,
    impact_of,
)
from airflow_provider_nilus.catalog.browse.lineage import column_names
from airflow_provider_nilus.catalog.browse.overview import source_names
from airflow_provider_nilus.model.errors import ForbiddenError, NotFoundError
from airflow_provider_nilus.model.impact import LARGEST_MIGRATION
from airflow_provider_nilus.model.paging import Page
from airflow_provider_nilus.model.periods import MOST_DAYS, USUAL_DAYS
from airflow_provider_nilus.services.impact import Review, review_migration
from airflow_provider_nilus.services.impact_text import markdown, review_document
from airflow_provider_nilus.web.dependencies import LARGEST_ID, CurrentPaging, CurrentView, Table
from airflow_provider_nilus.web.listing import Listing
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()


class Migration(BaseModel):
    sql: str = Field(max_length=LARGEST_MIGRATION)
    service: int | None = Field(None, ge=0, le=LARGEST_ID, description="If there are several.")
    use: str = Field("", max_length=1000, description="The database or database.schema at first.")
    days: int = Field(USUAL_DAYS, ge=1, le=MOST_DAYS)


def _impact(
    view: CurrentView,
    table: Table,
    column: str = "",
    days: Annotated[int, Query(ge=1, le=MOST_DAYS)] = USUAL_DAYS,
) -> Impact:
    if column and column not in column_names(view, table.id):
        raise NotFoundError(f"the table has no column named {column}")
    return impact_of(view, table, column, days)


def _review(view: CurrentView, migration: Migration) -> Review:
    return review_migration(view, migration.sql, migration.service, migration.use, migration.days)


CurrentImpact = Annotated[Impact, Depends(_impact)]
CurrentReview = Annotated[Review, Depends(_review)]


@pages.get("/tables/{table_id}/impact")
def impact_page(
    request: Request, view: CurrentView, impact: CurrentImpact, paging: CurrentPaging
) -> Response:
    table = impact.start.table
    return render(
        request,
        "table_impact.html",
        table=table,
        impact=impact,
        columns=column_names(view, table.id),
        page=paging.cut(impact.tables),
        paging=paging,
    )


@pages.get("/impact")
def migration_page(request: Request, view: CurrentView) -> Response:
    return render(
        request, "impact.html", sources=source_names(view), days=USUAL_DAYS, most=MOST_DAYS
    )


@pages.post("/impact")
def review_page(request: Request, review: CurrentReview) -> Response:
    text = markdown(review_document(review))
    return render(request, "impact_review.html", review=review, markdown=text)


@api.get("/tables/{table_id}/impact")
def impact(found: CurrentImpact) -> Impact:
    """The tables, columns, tasks and users downstream of a table or its column, by use."""
    return found


@api.get(
    "/tables/{table_id}/impact/{part}",
    response_model=Page[Affected] | Page[AffectedTask] | Page[AffectedUser],
)
def impact_list(
    found: CurrentImpact, part: Literal["tables", "tasks", "users"], listing: Listing
) -> object:
    """One list of an impact."""
    if (items := getattr(found, part)) is None:
        raise ForbiddenError("who ran queries is shown to those who may read the DAG's audit log")
    return listing.answer(f"impact-{part}", lambda paging: paging.cut(items))


@api.post("/impact", response_model=Review)
def review(found: CurrentReview, format: Literal["json", "markdown"] = "json") -> Review | Response:
    """What a migration would break. Nothing is run or stored."""
    if format == "json":
        return found
    return PlainTextResponse(markdown(review_document(found)), media_type="text/markdown")
