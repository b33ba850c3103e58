"""An administrator removes a source or a pipeline."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Query, Request, Response

from airflow_provider_nilus.catalog.purge.losses import Losses
from airflow_provider_nilus.services.purging import Target, plan_purge, purge
from airflow_provider_nilus.web.dependencies import (
    CurrentCatalog,
    CurrentScheduler,
    CurrentView,
    CurrentViewer,
    SourceId,
)
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()


def _target(
    service: SourceId = None,
    pipeline: Annotated[str | None, Query(description="Or a pipeline's name.")] = None,
) -> Target:
    match service, pipeline:
        case (int() as target, None) | (None, str() as target):
            return target
    raise HTTPException(422, "give either service or pipeline")


Wanted = Annotated[Target, Depends(_target)]


@pages.get("/purge")
def purge_page(request: Request, view: CurrentView, target: Wanted) -> Response:
    losses = plan_purge(view, target)
    return render(request, "purge.html", losses=losses, is_source=isinstance(target, int))


@api.get("/purge")
def dry_run(view: CurrentView, target: Wanted) -> Losses:
    """What a purge would remove. For administrators."""
    return plan_purge(view, target)


@api.post("/purge")
def carry_out(
    catalog: CurrentCatalog,
    viewer: CurrentViewer,
    scheduler: CurrentScheduler,
    target: Wanted,
    name: Annotated[str, Body(embed=True, description="Its name, as the dry run gives it.")],
) -> Losses:
    """Remove a source, or a pipeline with what only it saw. If interrupted, send it again."""
    return purge(catalog, viewer, scheduler, target, name)
