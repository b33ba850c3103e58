"""`nilus plan`."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airflow_provider_nilus.cli.reading import AsJson, print_json
from airflow_provider_nilus.cli.validate import Target, load_and_report
from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.model.wording import counted

if TYPE_CHECKING:
    from airflow_provider_nilus.resource import LoadedFile, LoadedPipeline
    from airflow_provider_nilus.services.differences import Plan, SettingChange

_SIGNS = {"added": ("+", "green"), "changed": ("~", "yellow"), "removed": ("-", "red")}


def plan(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Pipeline files or folders. Default: this one."),
    ] = None,
    target: Target = None,
    against: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            exists=True,
            file_okay=False,
            help="What is deployed now: show only what would be added, changed or removed.",
        ),
    ] = None,
    as_json: AsJson = False,
    runs: Annotated[int, typer.Option(min=1, max=1000, help="How many run times to show.")] = 3,
) -> None:
    """Show each DAG's tasks, scope and next run times, or what a deploy would change."""
    paths = paths or [Path()]
    if against and any(against.resolve().parent.is_relative_to(path.resolve()) for path in paths):
        raise SettingsError(f"{against} is among the files to deploy; name their own folder")
    files = load_and_report(paths, target, err=True)
    broken = any(file.problems for file in files)
    if as_json:
        print_json(_plan(paths, files, against, target))
    elif against is None:
        for loaded in (loaded for file in files for loaded in file.pipelines):
            _print_pipeline(loaded, runs)
    elif not broken:
        _print_plan(_plan(paths, files, against, target))
    if broken:
        raise typer.Exit(1)


def _plan(
    paths: list[Path], files: "list[LoadedFile]", against: Path | None, target: str | None
) -> "Plan":
    from airflow_provider_nilus.hooks.config import chosen_target
    from airflow_provider_nilus.resource import Projects, load_paths
    from airflow_provider_nilus.services.differences import Plan, Side, compare, notes

    target = target or chosen_target()
    warnings = notes((each for file in files for each in file.warnings), Path.cwd())
    if problems := notes((each for file in files for each in file.problems), Path.cwd()):
        return Plan(target, problems=problems, warnings=warnings)
    root = paths[0] if len(paths) == 1 and paths[0].is_dir() else None
    after = Side(files, root)
    deployed = load_paths([against] if against else [], Projects(target))
    if not any(map(Path.is_dir, paths)):  # files are added to the folder, and do not replace it
        names, file_names = after.pipelines.keys(), {path.name for path in paths}
        deployed = [
            file
            if file.path.name in file_names
            else replace(file, pipelines=[p for p in file.pipelines if p.pipeline.name in names])
            for file in deployed
        ]
    for note in notes((each for file in deployed for each in file.problems), Path.cwd()):
        warnings.append(replace(note, fix="what is deployed there has no DAG now"))
        typer.echo(f"warning: {warnings[-1]}", err=True)
    return replace(compare(Side(deployed, root and against), after), warnings=warnings)


def _print_plan(plan: "Plan") -> None:
    for dag in plan.dags:
        _print_change(0, dag.change, f"DAG {dag.dag_id}")
        _print_settings(1, dag.settings)
        for task in dag.tasks:
            _print_change(1, task.change, f"task {task.task_id}")
            _print_settings(2, task.settings)
        typer.echo()
    added, changed, removed = (sum(dag.change == kind for dag in plan.dags) for kind in _SIGNS)
    typer.echo(
        f"{counted(added, 'DAG')} to add, {changed:,} to change, {removed:,} to remove, "
        f"{plan.unchanged:,} unchanged" + (f" (target {plan.target})" if plan.target else "")
    )


def _print_settings(depth: int, settings: "list[SettingChange]") -> None:
    for each in settings:
        change = "added" if each.before is None else "removed" if each.after is None else "changed"
        values = (value for value in (each.before, each.after) if value is not None)
        _print_change(depth, change, f"{each.setting}: {' -> '.join(values)}")


def _print_change(depth: int, change: str, text: str) -> None:
    (sign, colour), indent = _SIGNS[change], "    " * depth
    lines = f"\n{indent}    ".join(map(printable, text.rstrip("\n").split("\n")))
    typer.secho(f"{indent}{sign} {lines}", fg=colour, bold=not depth)


def _print_pipeline(loaded: "LoadedPipeline", runs: int) -> None:
    from airflow_provider_nilus.services.plan import describe, next_runs
    from airflow_provider_nilus.services.task_plan import task_lines

    pipeline = loaded.pipeline
    rows: dict[str, list[str]] = {}
    for label, text in describe(loaded):
        rows.setdefault(label, []).append(text)
    rows["Tasks"] = task_lines(pipeline)
    if schedule := pipeline.spec.schedule:
        times = next_runs(schedule, datetime.now(UTC), runs)
        rows["Next runs"] = [f"{time:%a %Y-%m-%d %H:%M %Z}" for time in times] or [
            "none before endOn"
        ]
    typer.echo(f"{typer.style(pipeline.name, bold=True)}  ({loaded.position.path})")
    width = max(map(len, rows))
    for label, lines in rows.items():
        typer.echo(f"  {label:{width}}  " + f"\n  {'':{width}}  ".join(lines))
    typer.echo()
