"""`nilus validate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from airflow_provider_nilus.resource import LoadedFile, Problem

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Pipeline files, or folders to search.")
]


def validate(paths: Paths) -> None:
    """Check pipeline files without connecting to anything. Exit 1 if any has a problem."""
    files = load_and_report(paths)
    valid = _counted(sum(len(file.pipelines) for file in files), "valid pipeline")
    problems = len(_distinct_problems(files))
    warnings = _counted(sum(len(file.warnings) for file in files), "warning")
    typer.echo(f"{valid}, {_counted(problems, 'problem')}, {warnings}")
    if problems:
        raise typer.Exit(1)


def load_and_report(
    paths: Sequence[Path], *, err: bool = False, strict: bool = True
) -> "list[LoadedFile]":
    """Load files and folders, and print each problem and warning.

    Unless `strict`, a platform that matches no pipeline only warns: it stops no DAG either.
    """
    from airflow_provider_nilus.resource import is_project_file, load_paths
    from airflow_provider_nilus.resource.discovery.review import review
    from airflow_provider_nilus.resource.project_files import Projects

    projects = Projects()
    files = load_paths(paths, projects)
    for file in files:
        if file.path in paths and not (file.pipelines or file.problems):
            # Someone who names a file that only looks like a pipeline expects a DAG from it.
            file.problems.extend(file.warnings)
            file.warnings.clear()
    found = any(file.pipelines or file.problems or is_project_file(file.path) for file in files)
    for reviewed in filter(None, map(review, projects.seen())):
        if not strict:
            reviewed.warnings.extend(reviewed.problems)
            reviewed.problems.clear()
        files.append(reviewed)
    for problem in _distinct_problems(files):
        typer.echo(problem, err=err)
    for file in files:
        for warning in file.warnings:
            typer.echo(f"{warning.position}: warning: {warning.what}; {warning.fix}", err=err)
    if not found:
        typer.echo("No pipeline found: no YAML file here says type: nilus.", err=True)
    return files


def _distinct_problems(files: "list[LoadedFile]") -> "list[Problem]":
    """A project file's problems come with each of its pipeline files."""
    return list(dict.fromkeys(problem for file in files for problem in file.problems))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
