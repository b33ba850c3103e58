"""`nilus source list` and `nilus source purge`."""

from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from airflow_provider_nilus.cli.reading import (
    AsJson,
    moment,
    print_json,
    source_id,
    whole_catalog,
)
from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.model.scheduler import Scheduler
from airflow_provider_nilus.model.viewer import Viewer

if TYPE_CHECKING:
    from airflow_provider_nilus.catalog.browse.overview import PipelineState
    from airflow_provider_nilus.catalog.purge.losses import Losses

app = typer.Typer(no_args_is_help=True, help="List the catalog's sources, or purge one.")


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List each source, with the pipelines that read it and when they last ran."""
    from airflow_provider_nilus.catalog.browse.overview import list_sources, pipeline_states
    from airflow_provider_nilus.model.paging import Page

    with whole_catalog() as view:
        states = pipeline_states(view, Scheduler())
        sources = list_sources(view, states)
    if as_json:
        print_json(Page(sources, None))
        return
    for source in sources:
        about = f"{source.kind}; tables: {source.tables:,}"
        typer.echo(f"#{source.id} {printable(source.name)}  ({about})")
        _print_pipelines([state for state in states if state.service_id == source.id])
    if unconnected := [state for state in states if state.service_id is None]:
        typer.echo("Never connected")
        _print_pipelines(unconnected)
    if not sources and not states:
        typer.echo("The catalog has no source.")


def _print_pipelines(states: "list[PipelineState]") -> None:
    for state in states:
        last_run = max((run.started_at for run in state.last_runs.values()), default=None)
        times = f"last run {_when(last_run)}, last scan {_when(state.scanned_at)}"
        typer.echo(f"  {printable(state.name)}: {times}")
    if not states:
        typer.echo("  no pipeline reads it now")


def _when(at: datetime | None) -> str:
    return moment(at) if at else "never"


@app.command()
def purge(
    source: Annotated[str | None, typer.Argument(help="A source's name or #id.")] = None,
    pipeline: Annotated[
        str | None, typer.Option(metavar="NAME", help="Forget this pipeline instead.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Remove a source from the catalog, or one pipeline with what only it saw."""
    from airflow_provider_nilus.hooks.catalog import catalog_url
    from airflow_provider_nilus.services import purging
    from airflow_provider_nilus.services.browsing import Browsing

    if (source is None) == (pipeline is None):
        raise typer.BadParameter("give either a source or --pipeline")
    viewer = Viewer("cli")
    with closing(Browsing(catalog_url())) as browsing:
        with browsing.view(viewer) as view:
            target = source_id(view, source or "") if pipeline is None else pipeline
            losses = purging.plan_purge(view, target)
        _print_losses(losses)
        if dry_run:
            typer.echo("Nothing was changed.")
            return
        name = printable(losses.name)
        if not yes:
            typer.confirm(f"Purge {name}? It cannot be undone.", abort=True)
        purging.purge(browsing, viewer, Scheduler(), target, losses.name)
    typer.echo(f"Purged {name}.")


def _print_losses(losses: "Losses") -> None:
    def counted(counts: dict[str, int]) -> list[str]:
        return [f"{what} {count:,}" for what, count in counts.items()]

    typer.echo(f"Purging {printable(losses.name)} removes")
    for title, items in (
        ("sources", losses.sources),
        ("pipelines", losses.pipelines),
        ("objects", counted(losses.rebuilt)),
        ("history", counted(losses.history)),
        ("people's edits", counted(losses.by_people)),
        ("lineage links with tables that stay, by their source", counted(losses.links_cut)),
    ):
        typer.echo(printable(f"  {title}: {', '.join(items) or 'none'}"))
    if losses.names_kept:
        typer.echo(f"Tables that stay as names in others' lineage: {losses.names_kept:,}")
    typer.echo("A pipeline that still runs will catalog its source again.")
