"""`nilus events`."""

from typing import TYPE_CHECKING, Annotated

import typer

from airflow_provider_nilus.cli.reading import AsJson, Limit, moment, print_json, whole_catalog
from airflow_provider_nilus.model.errors import NotFoundError
from airflow_provider_nilus.model.events import Delivery, Topic
from airflow_provider_nilus.model.paging import Paging
from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.model.wording import some

if TYPE_CHECKING:
    from airflow_provider_nilus.catalog.browse.events import Announcement


def events(
    table: Annotated[str | None, typer.Argument(help="Only this table's.")] = None,
    pipeline: Annotated[str | None, typer.Option(metavar="NAME", help="Only this one's.")] = None,
    topic: Annotated[Topic | None, typer.Option(help="Only those about this.")] = None,
    state: Annotated[Delivery | None, typer.Option(help="Only those in this state.")] = None,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List the changes that were emitted as Asset events, and those still owed."""
    from airflow_provider_nilus.catalog.browse.events import (
        announcing_pipelines,
        list_announcements,
    )
    from airflow_provider_nilus.catalog.browse.tables import find_table

    with whole_catalog() as view:
        if pipeline is not None and pipeline not in (known := announcing_pipelines(view)):
            raise NotFoundError(
                printable(f"no pipeline {pipeline} has made an inventory; there are {some(known)}")
            )
        table_id = None if table is None else find_table(view, table).id
        page = list_announcements(
            view, Paging(0, limit), pipeline=pipeline, table_id=table_id, topic=topic, state=state
        )
    if as_json:
        print_json(page)
        return
    groups: dict[str, list[Announcement]] = {}
    for item in page.items:
        groups.setdefault(_heading(item), []).append(item)
    for heading, items in groups.items():
        typer.echo(printable(heading))
        for item in items:
            name = ".".join(filter(None, [item.object.full_name, item.column]))
            detail = " -> ".join(filter(None, [item.before, item.after]))
            typer.echo(printable(f"  {item.change} {name}" + f" ({detail})" * bool(detail)))
    if not page.items:
        typer.echo("Nothing of the kind has been emitted or is owed.")
    if page.next_offset:
        typer.echo("There are more; add a filter, or raise --limit.")


def _heading(item: "Announcement") -> str:
    if item.state is Delivery.OWED:
        return f"{item.asset}: owed until the next run in Airflow"
    what = f"emitted {moment(item.emitted_at)} by" if item.emitted_at else "unconfirmed, with"
    return f"{item.asset}: {what} {item.task_id} (event {item.event_id})"
