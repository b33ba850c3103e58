"""`nilus waste`."""

from typing import TYPE_CHECKING, Annotated

import typer

from airflow_provider_nilus.cli.reading import (
    AsJson,
    Limit,
    print_json,
    print_page,
    source_id,
    whole_catalog,
)
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.model.periods import MOST_DAYS, USUAL_DAYS
from airflow_provider_nilus.model.report import one_line

if TYPE_CHECKING:
    from airflow_provider_nilus.catalog.browse.waste.report import (
        IdleTable,
        SourceWaste,
        TableColumns,
    )


def waste(
    table: Annotated[str | None, typer.Argument(help="List only it, with its columns.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this one.")] = None,
    days: Annotated[
        int, typer.Option(min=1, max=MOST_DAYS, help="Whole UTC days before today.")
    ] = USUAL_DAYS,
    columns: Annotated[bool, typer.Option("--columns", help="List used tables' columns.")] = False,
    cannot_tell: Annotated[
        bool, typer.Option("--cannot-tell", help="List the tables in doubt, and why.")
    ] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    """List the tables that nothing has read, directly or downstream, and what builds them."""
    from airflow_provider_nilus.catalog.browse.tables import find_table
    from airflow_provider_nilus.catalog.browse.waste.report import Waste

    paging = Paging(0, limit)
    with whole_catalog() as view:
        if table is None:
            found = Waste(view, days, None if source is None else source_id(view, source))
        else:
            named = find_table(view, table)
            found = Waste(view, days, named.service_id, named.id)
        sources, unused = found.summary(), found.unused(paging)
        unsure = found.cannot_tell(paging) if cannot_tell or table else None
        by_column = found.columns(paging) if columns or table else None
    if as_json:
        lists = {"sources": sources, "tables": unused, "cannot_tell": unsure, "columns": by_column}
        print_json({name: listed for name, listed in lists.items() if listed is not None})
        return
    for each in sources:
        _print_source(each)
    if not sources:
        typer.echo("Nothing has been scanned; `nilus run FILE` fills the catalog.")
    if unused.items and (table or not (cannot_tell or columns)):
        typer.echo("\nUnused tables")
        print_page(unused, _cells, "")
    if unsure and unsure.items:
        typer.echo("\nCannot tell")
        print_page(unsure, _cells, "")
    elif cannot_tell and sources:
        typer.echo("\nNo table is in doubt.")
    if by_column and by_column.items:
        _print_columns(by_column)
    elif columns and sources:
        typer.echo("\nNo table is known to be in use.")


def _print_source(source: "SourceWaste") -> None:
    from airflow_provider_nilus.catalog.browse.waste.verdicts import WHY

    days = source.observed
    typer.echo(one_line(f"{source.source}: {days}, from {days.first_day} to {days.last_day}"))
    costs = [_size(source.size_bytes), source.seconds and f"{_time(source.seconds)} to build"]
    cost = f" ({told})" if (told := ", ".join(part for part in costs if part)) else ""
    typer.echo(
        f"  tables: {source.used:,} used, {source.unused:,} unused{cost}, "
        f"{source.cannot_tell:,} cannot tell"
    )
    for reason, count in source.reasons.items():
        typer.echo(f"    {count:,}: {WHY[reason]}")


def _cells(row: "IdleTable") -> dict[str, str]:
    from airflow_provider_nilus.catalog.browse.waste.verdicts import WHY

    cells = {
        "Table": row.table.full_name,
        "Rows": "" if row.row_count is None else f"{row.row_count:,}",
        "Size": _size(row.size_bytes),
        "Writes": f"{row.writes:,}",
        "Time": _time(row.seconds),
        "Built by": ", ".join(task.name for task in row.built_by),
    }
    return cells | ({"Because": f"{WHY[row.reason]}; {row.observed}"} if row.reason else {})


def _print_columns(page: Page["TableColumns"]) -> None:
    from airflow_provider_nilus.catalog.browse.waste.verdicts import WHY

    for row in page.items:
        typer.echo()
        typer.echo(
            one_line(f"{row.table.full_name}: {row.used:,} of its columns used; {row.observed}")
        )
        unsure = {f"cannot tell, as {WHY[why]}": names for why, names in row.cannot_tell.items()}
        for verdict, names in ({"unused": row.unused} | unsure).items():
            if names:
                typer.echo(f"  {verdict}: {one_line(', '.join(names))}")
    if page.next_offset:
        typer.echo("There are more; raise --limit.")


def _size(size_bytes: int | None) -> str:
    import humanize

    return "" if size_bytes is None else humanize.naturalsize(size_bytes)


def _time(seconds: float | None) -> str:
    return "" if seconds is None else f"{seconds:,.1f} s"
