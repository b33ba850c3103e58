"""Templates, and the helpers that they may call. Everything in them is escaped."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

import humanize
import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse

from airflow_provider_nilus.model import figures
from airflow_provider_nilus.model.wording import counted
from airflow_provider_nilus.web import charts
from airflow_provider_nilus.web.navigation import SECTIONS, section_of

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    zip=zip, counted=counted, charts=charts, figures=figures, sections=SECTIONS
)
_TEMPLATES.filters.update(
    number=lambda value: "" if value is None else f"{value:,}",
    size=lambda value: "" if value is None else humanize.naturalsize(value),
    words=lambda value: str(value).replace("_", " "),
    ago=lambda moment: humanize.naturaltime(datetime.now(UTC) - moment),
)


def render(
    request: Request, template: str, status_code: int = 200, /, **values: Any
) -> HTMLResponse:
    root = request.scope["root_path"]
    here = request.url.path.removeprefix(root)

    def url(path: str, /, **query: object) -> str:
        """The address of one of our paths. Empty parameters are left out."""
        given = urlencode({k: v for k, v in query.items() if v not in (None, "")}, doseq=True)
        return f"{root}{path}{'?' * bool(given)}{given}"

    def url_with(path: str = here, /, **changes: object) -> str:
        """This page's parameters with some changed, on this path or another."""
        kept = {name: request.query_params.getlist(name) for name in request.query_params}
        return url(path, **(kept | {"offset": None} | changes))

    helpers = {
        "url": url,
        "url_with": url_with,
        "here": here,
        "section": section_of(here),
        "parameters": request.query_params,
        "airflow": root.rpartition("/")[0],  # where Airflow's own pages start
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(helpers | values), status_code)
