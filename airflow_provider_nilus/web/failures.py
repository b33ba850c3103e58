"""A failure is JSON under the API, and a page that says what to do elsewhere."""

import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from airflow_provider_nilus.model.errors import (
    ForbiddenError,
    NilusError,
    NoCatalogError,
    NotFoundError,
    RefusedError,
    UnknownLabelError,
)
from airflow_provider_nilus.web.dependencies import API
from airflow_provider_nilus.web.rendering import render

log = logging.getLogger(__name__)

_UNAVAILABLE = "the catalog cannot be used just now; the log of the API server has the cause"


def handle_failures(app: FastAPI) -> None:
    for kind in HTTPException, RequestValidationError, NilusError:
        app.add_exception_handler(kind, _answer)


def _answer(request: Request, error: Exception) -> Response:
    status, detail = _describe(error)
    if request.url.path.removeprefix(request.scope["root_path"]).startswith(f"{API}/"):
        return JSONResponse({"detail": detail}, status)
    if isinstance(error, NoCatalogError):
        return render(request, "unscanned.html")
    return render(request, "failure.html", status, status=status, detail=detail)


def _describe(error: Exception) -> tuple[int, str]:
    match error:
        case HTTPException():
            return error.status_code, error.detail
        case RequestValidationError():
            problems = (f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}" for e in error.errors())
            return 422, "; ".join(problems)
        case UnknownLabelError():
            return 422, str(error)
        case NoCatalogError():
            return 404, "no pipeline has run yet"
        case NotFoundError():
            return 404, str(error)
        case ForbiddenError():
            return 403, str(error)
        case RefusedError():
            return 409, str(error)
    # The error's own text names the catalog's host and user, which are not for every viewer.
    log.error("%s", error)
    return 503, _UNAVAILABLE
