"""The DAGs, tasks and settings that a deploy would add, change or remove."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from enum import StrEnum
from hashlib import sha256
from itertools import zip_longest
from pathlib import Path
from typing import Any

from airflow_provider_nilus.model.discovery.wording import as_text, rule_text
from airflow_provider_nilus.resource import LoadedFile, LoadedPipeline, Problem
from airflow_provider_nilus.resource.tasks.graph import Node, task_graph
from airflow_provider_nilus.resource.tasks.settings import file_of, settled
from airflow_provider_nilus.resource.text import read_start

_Settings = dict[str, str]
_SHOWN_IN_TASKS: Any = {"spec": {"tasks": True, "bundles": True, "graph": {"task_defaults"}}}


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    REMOVED = "removed"


@dataclass(frozen=True)
class SettingChange:
    setting: str
    before: str | None  # None: not set, or at its default
    after: str | None


@dataclass(frozen=True)
class TaskChange:
    task_id: str
    change: Change
    settings: list[SettingChange]


@dataclass(frozen=True)
class DagChange:
    dag_id: str
    change: Change
    settings: list[SettingChange]
    tasks: list[TaskChange]


@dataclass(frozen=True)
class Note:
    path: str
    line: int
    column: int
    what: str
    fix: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}: {self.what}; {self.fix}"


@dataclass(frozen=True)
class Plan:
    """With problems, nothing can be deployed, and it lists no DAG."""

    target: str | None = None
    dags: list[DagChange] = field(default_factory=list)
    unchanged: int = 0
    problems: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Side:
    """What is deployed, or what would be."""

    files: Sequence[LoadedFile]
    root: Path | None  # None where the files' places in the folder are not known

    @property
    def pipelines(self) -> dict[str, LoadedPipeline]:
        return {each.pipeline.name: each for file in self.files for each in file.pipelines}


def notes(problems: Iterable[Problem], root: Path) -> list[Note]:
    return [
        Note(
            os.path.relpath(each.position.path, root),
            each.position.line,
            each.position.column,
            each.what.replace(f"{root}/", ""),
            each.fix,
        )
        for each in dict.fromkeys(problems)
    ]


def compare(before: Side, after: Side) -> Plan:
    old, new = before.pipelines, after.pipelines
    dags = []
    for name in sorted(old.keys() | new.keys()):
        was, will = old.get(name), new.get(name)
        settings = _changes(_of_dag(was, before.root), _of_dag(will, after.root))
        settings += _rule_changes(was, will)
        tasks = list(_task_changes(_tasks(was), _tasks(will)))
        if settings or tasks:
            dags.append(DagChange(name, _change(was, will), settings if will else [], tasks))
    targets = sorted({each.target for each in new.values() if each.target})
    return Plan(", ".join(targets) or None, dags, len(old.keys() | new.keys()) - len(dags))


def _change(before: object, after: object) -> Change:
    return Change.ADDED if before is None else Change.REMOVED if after is None else Change.CHANGED


def _changes(before: _Settings, after: _Settings) -> list[SettingChange]:
    both = (SettingChange(key, before.get(key), after.get(key)) for key in after | before)
    return [each for each in both if each.before != each.after]


def _task_changes(old: dict[str, _Settings], new: dict[str, _Settings]) -> Iterator[TaskChange]:
    for task_id in new | old:
        was, will = old.get(task_id), new.get(task_id)
        if was != will:
            settings = [] if will is None else _changes(was or {}, will)
            yield TaskChange(task_id, _change(was, will), settings)


def _rule_changes(was: LoadedPipeline | None, will: LoadedPipeline | None) -> list[SettingChange]:
    """As lists, since a rule's place can decide a tie. So can how it names the pipeline."""
    old, new = (
        [f"{rule_text(rule)} (in {', '.join(rule.platforms)})" for rule in each.discovery.rules]
        if each
        else []
        for each in (was, will)
    )
    return [
        SettingChange("rule", *pair)
        for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes()
        if kind != "equal"
        for pair in zip_longest(old[a:b], new[c:d])
    ]


def _of_dag(loaded: LoadedPipeline | None, root: Path | None) -> _Settings:
    if loaded is None:
        return {}
    written = loaded.pipeline.model_dump(
        mode="json", by_alias=True, exclude_defaults=True, exclude=_SHOWN_IN_TASKS
    )
    spec, baseline = written["spec"], loaded.discovery.baseline
    del spec["type"]
    return _flat(
        {
            "file": root and os.path.relpath(loaded.position.path, root),
            "description": written.get("description"),
            "tags": sorted(loaded.pipeline.tags) or None,
            **spec,
            "compute": {"": spec["compute"], **loaded.compute.as_mapping()},
            "baseline": {
                "exclude_schemas": list(loaded.discovery.exclude_schemas) or None,
                **{f"plugins.{each.name}.uses": each.uses for each in baseline.plugins},
                **{key: as_text(value) for key, value in baseline.said.items()},
            },
        }
    )


def _tasks(loaded: LoadedPipeline | None) -> dict[str, _Settings]:
    if loaded is None:
        return {}
    graph = task_graph(loaded.pipeline)
    return {
        loaded.pipeline.task_id(node.name): _flat(
            _of_task(loaded, node)
            | {"predecessors": sorted(a for a, b in graph.edges if b == node.name) or None}
        )
        for node in graph.nodes
    }


def _of_task(loaded: LoadedPipeline, node: Node) -> dict[str, Any]:
    if node.task is None:
        return {}
    spec = loaded.pipeline.spec
    task = settled(spec, node.task)
    settings = task.as_mapping() | {"name": None}
    if task.compute and task.compute != spec.compute:
        settings["compute"] = {
            "": task.compute,
            **loaded.project.profile(task.compute).as_mapping(),
        }
    else:
        settings["compute"] = None
    if file := file_of(spec, task):
        settings[str(task.kind)] = str(file)
        with suppress(OSError):
            content = read_start(loaded.folder / file)
            settings["file digest"] = sha256(content).hexdigest()[:12]
            used = (name for name in loaded.variables if name.encode() in content)
            if task.sql_file:
                settings["variables"] = {name: loaded.variables[name] for name in used}
    return settings


def _flat(values: Mapping[str, Any], under: str = "") -> _Settings:
    flat: _Settings = {}
    for key, value in values.items():
        name = f"{under}.{key}".strip(".")
        if isinstance(value, dict):
            flat |= _flat(value, name)
        elif isinstance(value, str) and not under.startswith(("graph.config", "parameters")):
            flat[name] = value
        elif value is not None:  # as JSON, in which "1" is not 1
            flat[name] = json.dumps(value, ensure_ascii=False)
    return flat
