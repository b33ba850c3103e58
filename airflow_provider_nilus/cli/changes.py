"""`nilus changes`."""

from typing import Annotated

import typer

from airflow_provider_nilus.cli.reading import (
    AsJson,
    Limit,
    print_json,
    source_id,
    whole_catalog,
)
from airflow_provider_nilus.model.paging import Paging
from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.model.wording import some


def changes(
    name: Annotated[str | None, typer.Argument(metavar="[TABLE]", help="Only its own.")] = None,
    source: Annotated[str | None, typer.Option(help="Only this source's.")] = None,
    limit: Limit = Paging.limit,
    as_json: AsJson = False,
) -> None:
    """List schema changes, the newest first, with the readers that each has broken."""
    from airflow_provider_nilus.catalog.browse.changes import list_changes
    from airflow_provider_nilus.catalog.browse.tables import find_table

    with whole_catalog() as view:
        page = list_changes(
            view,
            Paging(0, limit),
            table_id=find_table(view, name).id if name else None,
            service_id=source_id(view, source) if source else None,
        )
    if as_json:
        print_json(page)
        return
    for item in page.items:
        subject = ".".join(filter(None, (item.object.full_name, item.column)))
        sides = () if item.change == "redefined" else (item.before, item.after)
        detail = " -> ".join(dict.fromkeys(filter(None, sides)))
        line = f"{item.noticed_at:%Y-%m-%d %H:%M}  {item.change:<9}  {subject}  {detail}"
        typer.echo(printable(line.rstrip()))
        for verb, readers in ("broke", item.broke), ("may have broken", item.may_have_broken):
            if readers:
                typer.echo(printable(f"  {verb} {some([table.full_name for table in readers])}"))
    if not page.items:
        typer.echo("No change has been found. A source's first scan is the baseline.")
    elif page.next_offset:
        typer.echo("There are older ones; raise --limit.")
