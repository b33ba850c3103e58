"""The first page, and its twin on a DAG's tab."""

from fastapi import APIRouter, Request, Response

from airflow_provider_nilus.catalog.browse import overview
from airflow_provider_nilus.catalog.browse.overview import PipelineState, Source, UsedTable
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.model.periods import USUAL_DAYS
from airflow_provider_nilus.model.scheduler import Scheduler
from airflow_provider_nilus.web.dependencies import CurrentScheduler, CurrentView
from airflow_provider_nilus.web.listing import Listing
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()

_MOST_USED = Paging(limit=10)


@pages.get("/")
def home(request: Request, view: CurrentView, scheduler: CurrentScheduler) -> Response:
    return _overview(request, view, scheduler, None)


@pages.get("/dags/{dag_id}")
def dag_tab(
    request: Request, view: CurrentView, scheduler: CurrentScheduler, dag_id: str
) -> Response:
    return _overview(request, view, scheduler, dag_id)


def _overview(request: Request, view: View, scheduler: Scheduler, dag_id: str | None) -> Response:
    states = overview.pipeline_states(view, scheduler, dag_id)
    return render(
        request,
        "overview.html",
        dag_id=dag_id,
        may_purge=view.viewer.is_administrator and dag_id is None,
        states=states,
        sources=overview.list_sources(view, states, dag_id),
        most_used=overview.most_used(view, _MOST_USED, dag_id).items,
        usage_days=USUAL_DAYS,
    )


@api.get("/sources", response_model=Page[Source])
def sources(
    view: CurrentView, scheduler: CurrentScheduler, listing: Listing, dag_id: str | None = None
) -> Page[Source] | Response:
    """Sources, with what they hold and when they were last scanned."""
    found = overview.list_sources(view, overview.pipeline_states(view, scheduler, dag_id), dag_id)
    return listing.answer("sources", lambda paging: paging.cut(found))


@api.get("/pipelines", response_model=Page[PipelineState])
def pipelines(
    view: CurrentView, scheduler: CurrentScheduler, listing: Listing, dag_id: str | None = None
) -> Page[PipelineState] | Response:
    """Pipelines, with the last run of each stage and whether they are overdue."""
    found = overview.pipeline_states(view, scheduler, dag_id)
    return listing.answer("pipelines", lambda paging: paging.cut(found))


@api.get("/most-used", response_model=Page[UsedTable])
def most_used(
    view: CurrentView, listing: Listing, dag_id: str | None = None
) -> Page[UsedTable] | Response:
    """Tables by their reads in the last 30 days, direct and through views."""
    return listing.answer("most-used", lambda paging: overview.most_used(view, paging, dag_id))
