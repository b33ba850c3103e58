"""`nilus search`."""

from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from airflow_provider_nilus.catalog.browse.search import Hit, Marked


def search(
    words: Annotated[list[str] | None, typer.Argument(help="Words, or their starts.")] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Only in this one.")] = None,
    kind: Annotated[str | None, typer.Option(help="Such as table or view.")] = None,
    pii: Annotated[str | None, typer.Option(metavar="LABEL", help="A label, or any.")] = None,
    limit: Limit = 20,
    as_json: AsJson = False,
) -> None:
    """Find tables and routines by their names, columns, comments and tags."""
    from airflow_provider_nilus.catalog.browse.search import search_catalog
    from airflow_provider_nilus.catalog.search.ranking import Search

    with whole_catalog() as view:
        service_id = None if source is None else source_id(view, source)
        wanted = Search(" ".join(words or ()), service_id, kind, pii)
        page = search_catalog(view, wanted, Paging(0, limit))
    if as_json:
        print_json(page)
        return
    for hit in page.items:
        _print(hit)
    if not page.items:
        typer.echo("Nothing found. Every word must match; try fewer or shorter ones.")
    if page.next_offset:
        typer.echo("There are more; add a word, or raise --limit.")


def _print(hit: "Hit") -> None:
    labels = [f"PII: {', '.join(hit.pii)}"] if hit.pii else []
    about = "; ".join([hit.table.kind.replace("_", " "), printable(hit.source), *labels])
    typer.echo(f"{_styled(hit.place)}.{_styled(hit.name)}  ({about})")
    for excerpt in hit.excerpts:
        typer.echo(f"  {_styled(excerpt)}")
    if hit.columns:
        columns = [
            _styled(column.name) + (f" ({_styled(column.excerpt)})" if column.excerpt else "")
            for column in hit.columns
        ]
        more = f" and {hit.more_columns} more" if hit.more_columns else ""
        typer.echo(f"  columns: {', '.join(columns)}{more}")


def _styled(marked: "Marked") -> str:
    return "".join(
        typer.style(printable(text), bold=True) if matched else printable(text)
        for text, matched in marked.pieces()
    )
