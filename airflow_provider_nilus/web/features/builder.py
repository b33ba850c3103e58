"""The builder's two pages. All that they do goes through the JSON of `builder_api` and `deploy`."""

from fastapi import APIRouter, Request, Response

from airflow_provider_nilus.services.builder.templates import templates
from airflow_provider_nilus.web.dependencies import CurrentFiles
from airflow_provider_nilus.web.rendering import render

pages = APIRouter()
api = APIRouter()

_NAMES_A_DRAFT = {"template", "path", "draft"}


@pages.get("/builder")
def builder_page(request: Request, files: CurrentFiles) -> Response:
    shared = {"viewer": files.viewer, "may_deploy": files.may_deploy}
    if _NAMES_A_DRAFT & request.query_params.keys():
        return render(request, "builder.html", **shared)
    pipelines = [file for file in files.listing().files if file.kind == "pipeline"]
    sources = templates("default")  # only their titles are shown
    return render(request, "builder_start.html", files=pipelines, templates=sources, **shared)
