"""`nilus publishing status` and `nilus publishing send`."""

import sys
from typing import Annotated

import typer

from airflow_provider_nilus.cli.reading import AsJson, moment, print_json, whole_catalog
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.paging import Paging
from airflow_provider_nilus.model.report import printable

app = typer.Typer(no_args_is_help=True, help="See or send what the OpenLineage receiver is owed.")

_SET_A_RECEIVER = "set [nilus] openlineage_conn_id or openlineage_transport"
_MOST_LISTED = 10


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show what each source owed after its last attempt, and the last error."""
    from airflow_provider_nilus.catalog.browse.publishing import list_publications, owed_events

    with whole_catalog() as view:
        sources = list_publications(view, Paging(0, sys.maxsize))
        owed = owed_events(view, Paging(0, _MOST_LISTED))
    if as_json:
        print_json(sources)
        return
    for source in sources.items:
        tried = f"last tried {moment(source.tried_at)}" if source.tried_at else ""
        counts = f"{source.delivered:,} delivered, {source.owed:,} owed"
        facts = filter(None, [counts, tried, "sending now" if source.sending else ""])
        typer.echo(printable(f"{source.source}: {'; '.join(facts)}"))
        if source.error:
            typer.echo(printable(f"  last error: {source.error}"))
    if owed.items:
        typer.echo(f"Owed, the first {_MOST_LISTED}:" if owed.next_offset else "Owed:")
    for event in owed.items:
        why = f" ({event.refusal})" if event.refusal else ""
        typer.echo(printable(f"  {event.kind} {event.name}{why}"))
    if not sources.items:
        typer.echo(f"Nothing has been published; {_SET_A_RECEIVER}, and run a pipeline.")


@app.command()
def send(
    everything: Annotated[
        bool, typer.Option("--all", help="Also what was delivered, for a receiver that lost it.")
    ] = False,
) -> None:
    """Send what is owed now, without reading a source. Exit 1 if some is left."""
    from airflow_provider_nilus.hooks.catalog import catalog_url
    from airflow_provider_nilus.hooks.openlineage import publishing
    from airflow_provider_nilus.services.openlineage.publishing import publish_all

    if (settings := publishing()) is None:
        raise SettingsError(f"there is no receiver; {_SET_A_RECEIVER}")
    is_done = True
    for name, outcome in publish_all(catalog_url(), settings, again=everything):
        said = f"{outcome.sent:,} sent, {outcome.owed:,} owed"
        if outcome.is_left_to_another:
            said = "a stage is publishing it now; try again when that has finished"
        typer.echo(
            printable(f"{name}: {said}" + (f", as {outcome.error}" if outcome.error else ""))
        )
        is_done &= not outcome.error and not outcome.is_left_to_another
    if not is_done:
        raise typer.Exit(1)
