"""`nilus untraced`."""

import json
from datetime import datetime
from typing import Annotated

import typer

from airflow_provider_nilus.cli.reading import moment
from airflow_provider_nilus.model.report import one_line


def untraced(
    pipeline: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one's.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """List the views and statements that could not be traced in full, with the cause."""
    from airflow_provider_nilus.hooks.catalog import catalog_url
    from airflow_provider_nilus.services.untraced import list_untraced

    found = list_untraced(catalog_url(), pipeline)
    for name, stage, each in found:
        if as_json:
            record = {"pipeline": name, "stage": stage, **each._asdict()}
            typer.echo(json.dumps(record, default=datetime.isoformat))
            continue
        typer.echo(f"{name} {stage}: {each.outcome} ({each.cause})")
        if each.last_seen is None:
            _detail(f"view {each.subject}")
        else:
            what = f"query {each.query_id}" if each.query_id else f"statement {each.subject}"
            _detail(f"{what}, last run {moment(each.last_seen)}")
        if each.text:
            _detail(each.text)
    if not found and not as_json:
        typer.echo("No untraced view or statement is on record.")


def _detail(text: str) -> None:
    """Names may hold any character; none may steer the terminal."""
    typer.echo("  " + one_line(text))
