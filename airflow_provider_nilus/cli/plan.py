"""`nilus plan`."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from airflow_provider_nilus.cli.validate import Paths, load_and_report


def plan(
    paths: Paths,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="How many run times to show.")] = 3,
) -> None:
    """Show each DAG's tasks, scope and next run times, without connecting to anything."""
    from airflow_provider_nilus.services.plan import describe, next_runs
    from airflow_provider_nilus.services.task_plan import task_lines

    files = load_and_report(paths, err=True)
    now = datetime.now(UTC)
    for loaded in (loaded for file in files for loaded in file.pipelines):
        pipeline = loaded.pipeline
        rows: dict[str, list[str]] = {}
        for label, text in describe(loaded):
            rows.setdefault(label, []).append(text)
        rows["Tasks"] = task_lines(pipeline)
        if schedule := pipeline.spec.schedule:
            times = [f"{time:%a %Y-%m-%d %H:%M %Z}" for time in next_runs(schedule, now, runs)]
            rows["Next runs"] = times or ["none before endOn"]
        typer.echo(f"{typer.style(pipeline.name, bold=True)}  ({loaded.position.path})")
        width = max(map(len, rows))
        for label, lines in rows.items():
            typer.echo(f"  {label:{width}}  " + f"\n  {'':{width}}  ".join(lines))
        typer.echo()
    if any(file.problems for file in files):
        raise typer.Exit(1)
