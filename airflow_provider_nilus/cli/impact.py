"""`nilus impact`."""

from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from airflow_provider_nilus.cli.reading import AsJson, print_json, source_id, whole_catalog
from airflow_provider_nilus.model.errors import NilusError
from airflow_provider_nilus.model.impact import LARGEST_MIGRATION, Verdict
from airflow_provider_nilus.model.periods import MOST_DAYS, USUAL_DAYS
from airflow_provider_nilus.model.report import printable

if TYPE_CHECKING:
    from airflow_provider_nilus.services.impact import Review

# 2 is taken: it means a mistake in the command line.
_EXIT_CODES = {Verdict.SAFE: 0, Verdict.BREAKS: 1, Verdict.UNKNOWN: 3}


def impact(
    name: Annotated[
        str | None, typer.Argument(metavar="[TABLE[.COLUMN]]", help="Or its last parts.")
    ] = None,
    *,
    sql: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(metavar="FILE", help="Check this migration instead; - is standard input."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="The migration's source, if there are several.")
    ] = None,
    use: Annotated[
        str, typer.Option(metavar="DATABASE[.SCHEMA]", help="Where the migration starts.")
    ] = "",
    days: Annotated[int, typer.Option(min=1, max=MOST_DAYS, help="Of usage.")] = USUAL_DAYS,
    as_markdown: Annotated[bool, typer.Option("--markdown", help="For a pull request.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show all that lies downstream of a table or column, or what a migration would break.

    With --sql, the exit code is 0 if nothing in use would break, 1 if something would, and 3 if
    that cannot be told.
    """
    if (name is None) == (sql is None):
        raise typer.BadParameter("give either a table or --sql")
    if as_json and as_markdown:
        raise typer.BadParameter("give either --json or --markdown")
    if name is not None and (source or use):
        raise typer.BadParameter("--source and --use go with --sql; give a longer name instead")

    from airflow_provider_nilus.catalog.browse.impact import impact_of
    from airflow_provider_nilus.services import impact_text
    from airflow_provider_nilus.services.lineage_tree import find_start

    answer: object
    if sql is None:
        with whole_catalog() as view:
            table, start = find_start(view, name or "")
            answer = found = impact_of(view, table, start.column, days)
        document, code = impact_text.impact_document(found, start.column), 0
    else:
        answer = review = _review(sql, source, use, days)
        document, code = impact_text.review_document(review), _EXIT_CODES[review.verdict]
    if as_json:
        print_json(answer)
    else:
        typer.echo((impact_text.markdown if as_markdown else impact_text.plain)(document))
    raise typer.Exit(code)


def _review(file: BinaryIO, source: str | None, use: str, days: int) -> "Review":
    from airflow_provider_nilus.services.impact import review_migration

    try:
        text = _text_of(file)
        with whole_catalog() as view:
            service_id = source_id(view, source) if source else None
            return review_migration(view, text, service_id, use, days)
    except NilusError as error:
        typer.echo(printable(str(error)), err=True)
        raise typer.Exit(_EXIT_CODES[Verdict.UNKNOWN]) from None


def _text_of(file: BinaryIO) -> str:
    data = file.read(LARGEST_MIGRATION + 1)
    if len(data) > LARGEST_MIGRATION:
        raise NilusError(f"the migration is over {LARGEST_MIGRATION:,} bytes; check it in parts")
    try:
        return data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NilusError(f"line {line} of the migration is not UTF-8; save it as that") from None
