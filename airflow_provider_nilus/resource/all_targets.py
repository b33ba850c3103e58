"""Checks files under each of their project's targets."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from airflow_provider_nilus.model.wording import shown
from airflow_provider_nilus.resource.loading import LoadedFile
from airflow_provider_nilus.resource.problems import Problem
from airflow_provider_nilus.resource.project_files import Projects

_Found = dict[Problem, set[str]]  # and under which targets


def under_all_targets(load: Callable[[Projects], list[LoadedFile]]) -> list[LoadedFile]:
    """Each file with what any target finds in it, and with its pipelines if none finds a problem.

    What only some targets find names them.
    """
    first = Projects(surveying=True)
    rounds = [(first, load(first))]
    declared = [each.variables for each in first.seen() if each.variables]
    others = {name for each in declared for name in each.targets if name != each.target}
    for name in sorted(others):
        projects = Projects(name, surveying=True)
        rounds.append((projects, load(projects)))
    if not others:
        return rounds[0][1]

    problems: dict[Path, _Found] = defaultdict(lambda: defaultdict(set))
    warnings: dict[Path, _Found] = defaultdict(lambda: defaultdict(set))
    files: dict[Path, LoadedFile] = {}
    for projects, loaded in rounds:
        for file in loaded:
            files.setdefault(file.path, file)
            variables = projects.governing(file.path.parent).variables
            for found, each in ((problems, file.problems), (warnings, file.warnings)):
                for problem in each:
                    found[file.path][problem].add((variables and variables.target) or "")

    def merged(file: LoadedFile) -> LoadedFile:
        variables = first.governing(file.path.parent).variables
        targets = variables.targets if variables else ()
        return LoadedFile(
            file.path,
            file.pipelines if len(problems[file.path]) == len(file.problems) else [],
            _labelled(problems[file.path], targets),
            _labelled(warnings[file.path], targets),
        )

    return list(map(merged, files.values()))


def _labelled(found: _Found, targets: Iterable[str]) -> list[Problem]:
    def labelled(problem: Problem) -> Problem:
        names = ", ".join(map(shown, sorted(found[problem])))
        if "" in found[problem] or found[problem] >= set(targets) or names in problem.what:
            return problem
        return replace(problem, what=f"{problem.what} (for the target {names})")

    return sorted(map(labelled, found))
