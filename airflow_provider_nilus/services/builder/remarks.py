"""Problems as the page shows them: at their field and card, with a fix where one is near."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from airflow_provider_nilus.resource import Position, Problem
from airflow_provider_nilus.resource.plain import value_at
from airflow_provider_nilus.resource.problems import KeyPath, dotted
from airflow_provider_nilus.resource.tasks.graph import TASKS
from airflow_provider_nilus.resource.tasks.models import TaskKind
from airflow_provider_nilus.services.builder.draft import Draft
from airflow_provider_nilus.services.builder.operations import Operation, RenameKey, SetField

Severity = Literal["error", "warning"]

# Validation already names the nearest word, for those who read it in a terminal.
_NEAR_WORD = re.compile(r'did you mean "(.+?)"\?')
_NEAR_VARIABLE = re.compile(r"did you mean \{+ ?(\w+) ?\}+\?")
_WRONG_WORD = re.compile(r'"(.+?)"|\{(\w+)\}')
_MISSING_KEY = re.compile(r"add (\w+): ")


@dataclass(frozen=True)
class Fix:
    label: str
    operation: Operation


@dataclass(frozen=True)
class Remark:
    severity: Severity
    what: str
    fix: str
    line: int | None  # None if it is in the project file
    column: int | None
    keys: KeyPath = ()
    field: str | None = None
    card: str | None = None
    fixes: tuple[Fix, ...] = ()


def remarks_on(draft: Draft, fields: Collection[str]) -> list[Remark]:
    loaded = draft.loaded
    errors = loaded.problems
    if not errors and not loaded.pipelines:
        missing = Problem(Position(draft.path), "the text holds no pipeline", "write type: nilus")
        errors = draft.document.problems or [missing]
    return [
        *(_remark(draft, "error", problem, fields) for problem in errors),
        *(_remark(draft, "warning", problem, fields) for problem in loaded.warnings),
    ]


def _remark(draft: Draft, severity: Severity, problem: Problem, fields: Collection[str]) -> Remark:
    (path, line, column), keys = problem.position, problem.keys
    if path != draft.path:
        return Remark(severity, f"{path.name}:{line}: {problem.what}", problem.fix, None, None)
    if not (draft.is_editable and draft.holds_line(line)):
        return Remark(severity, problem.what, problem.fix, line, column)
    within = [(*keys, missing[1])] if (missing := _MISSING_KEY.match(problem.fix)) else []
    places = map(dotted, (*within, *(keys[:length] for length in range(len(keys), 0, -1))))
    field = next((place for place in places if place in fields), None)
    card = next((n.name for n in draft.graph.nodes if keys[:3] == (*TASKS, n.place)), None)
    fixes = tuple(_fixes(draft, problem))
    return Remark(severity, problem.what, problem.fix, line, column, keys, field, card, fixes)


def _fixes(draft: Draft, problem: Problem) -> Iterator[Fix]:
    keys, found = problem.keys, _WRONG_WORD.search(problem.what)
    near, variable = _NEAR_WORD.match(problem.fix), _NEAR_VARIABLE.match(problem.fix)
    if not (keys and found):
        return
    wrong, written = found[1] or found[2], value_at(draft.data, keys)
    if near and problem.what.startswith("unknown key"):
        if value_at(draft.data, (*keys[:-1], near[1])) is None:
            yield Fix(f"Rename to {near[1]}", RenameKey(keys=keys, name=near[1]))
    elif isinstance(written, str) and variable:
        value = re.sub(rf"(\{{\s*){re.escape(wrong)}(?=\s*\}})", rf"\g<1>{variable[1]}", written)
        yield Fix(f"Use {variable[1]}", SetField(keys=keys, value=value))
    elif isinstance(written, str) and near:
        if keys[-1] in tuple(TaskKind):  # a file beside it, with no folder
            wrong = wrong.rpartition("/")[2]
        before, is_there, after = written.strip().rpartition(wrong)
        if is_there and "{{" not in written:
            yield Fix(f"Use {near[1]}", SetField(keys=keys, value=before + near[1] + after))
