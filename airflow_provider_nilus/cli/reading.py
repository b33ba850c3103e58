"""What the commands that read the catalog share."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from airflow_provider_nilus.model.errors import NotFoundError
from airflow_provider_nilus.model.report import printable

if TYPE_CHECKING:
    from airflow_provider_nilus.catalog.browse.view import View

AsJson = Annotated[bool, typer.Option("--json", help="Print what the API would answer.")]


@contextmanager
def whole_catalog() -> "Iterator[View]":
    """Whoever can run the command can open the database itself, so nothing is hidden."""
    from airflow_provider_nilus.hooks.catalog import catalog_url
    from airflow_provider_nilus.model.viewer import Viewer
    from airflow_provider_nilus.services.browsing import Browsing

    with closing(Browsing(catalog_url())) as browsing, browsing.view(Viewer("cli")) as view:
        yield view


def source_id(view: "View", source: str) -> int:
    from airflow_provider_nilus.catalog.browse.overview import source_names

    sources = dict(source_names(view))
    named = [key for key, name in sources.items() if source in (name, f"#{key}")]
    if len(named) != 1:
        known = ", ".join(f"{name} (#{key})" for key, name in sources.items()) or "none"
        raise NotFoundError(
            printable(f"{source} is not the name or #id of one source; there are {known}")
        )
    return named[0]


def print_json(answer: object) -> None:
    from pydantic_core import to_jsonable_python

    typer.echo(json.dumps(to_jsonable_python(answer), indent=2))
