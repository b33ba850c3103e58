"""`nilus validate`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from airflow_provider_nilus.model.errors import SettingsError
from airflow_provider_nilus.model.wording import counted

if TYPE_CHECKING:
    from airflow_provider_nilus.resource import LoadedFile, Problem, Projects

Paths = Annotated[
    list[Path], typer.Argument(metavar="PATH...", help="Pipeline files, or folders to search.")
]
Target = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A target of the project. Default: [nilus] target."),
]


def validate(paths: Paths, target: Target = None) -> None:
    """Check pipeline files without connecting to anything. Exit 1 if any has a problem.

    With no target named, they are checked under each one.
    """
    files = load_and_report(paths, target, or_all_targets=True)
    valid = counted(sum(len(file.pipelines) for file in files), "valid pipeline")
    problems = len(_distinct_problems(files))
    warnings = counted(sum(len(file.warnings) for file in files), "warning")
    typer.echo(f"{valid}, {counted(problems, 'problem')}, {warnings}")
    if problems:
        raise typer.Exit(1)


def load_and_report(
    paths: Sequence[Path],
    target: str | None,
    *,
    err: bool = False,
    strict: bool = True,
    or_all_targets: bool = False,
) -> "list[LoadedFile]":
    """Load files and folders, and print each problem and warning.

    Unless `strict`, a platform that matches no pipeline only warns: it stops no DAG either.
    """
    from airflow_provider_nilus.hooks.config import chosen_target
    from airflow_provider_nilus.resource import Projects, is_project_file
    from airflow_provider_nilus.resource.all_targets import under_all_targets

    if target == "":  # as from an unset shell variable
        raise SettingsError("--target is empty; name a target, or leave the option out")
    target = target or chosen_target()
    load = partial(_load, paths, strict)
    files = under_all_targets(load) if or_all_targets and not target else load(Projects(target))
    found = any(
        file.pipelines
        or file.problems
        or (is_project_file(file.path) and _is_among(file.path, paths))
        for file in files
    )
    for problem in _distinct_problems(files):
        typer.echo(problem, err=err)
    for file in files:
        for warning in file.warnings:
            typer.echo(f"{warning.position}: warning: {warning.what}; {warning.fix}", err=err)
    if not found:
        typer.echo("No pipeline found: no YAML file here says type: nilus.", err=True)
    return files


def _is_among(file: Path, paths: Sequence[Path]) -> bool:
    return any(file.resolve().is_relative_to(path.resolve()) for path in paths)


def _load(paths: Sequence[Path], strict: bool, projects: "Projects") -> "list[LoadedFile]":
    from airflow_provider_nilus.resource import load_paths
    from airflow_provider_nilus.resource.discovery.review import review

    files = load_paths(paths, projects)
    for file in files:
        if file.path in paths and not (file.pipelines or file.problems):
            # Someone who names a file that only looks like a pipeline expects a DAG from it.
            file.problems.extend(file.warnings)
            file.warnings.clear()
    for reviewed in filter(None, map(review, projects.seen())):
        if not strict:
            reviewed.warnings.extend(reviewed.problems)
            reviewed.problems.clear()
        files.append(reviewed)
    return files


def _distinct_problems(files: "list[LoadedFile]") -> "list[Problem]":
    """A project file's problems come with each of its pipeline files."""
    return list(dict.fromkeys(problem for file in files for problem in file.problems))
