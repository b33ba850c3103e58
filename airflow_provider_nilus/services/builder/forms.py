"""The drawer's fields, with what the file says and what holds where it says nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from airflow_provider_nilus.resource.consistency import OPTIONS
from airflow_provider_nilus.resource.models import Pipeline
from airflow_provider_nilus.resource.plain import value_at
from airflow_provider_nilus.resource.problems import KeyPath, dotted
from airflow_provider_nilus.resource.section import Section
from airflow_provider_nilus.resource.tasks.graph import TASKS
from airflow_provider_nilus.resource.tasks.models import Task, TaskKind, TaskSettings
from airflow_provider_nilus.resource.tasks.rules import ONLY_FOR
from airflow_provider_nilus.resource.tasks.settings import settled
from airflow_provider_nilus.services.builder.draft import Draft
from airflow_provider_nilus.services.builder.shapes import Kind, Shape, shapes_of, summary_of
from airflow_provider_nilus.services.yaml_writing import flow

_PICKERS = {
    "predecessors": "tasks",
    "finalizer": "tasks",
    "compute": "compute",
    "bundle": "bundles",
}
_FILTER_PICKERS: dict[KeyPath, str] = {
    (*OPTIONS, "database_filter"): "databases",
    (*OPTIONS, "schema_filter"): "schemas",
}
_OF_MEMBERS = ("predecessors", "condition", "check")
_ESSENTIAL = ("name", *TaskKind, "connection", "arguments", "parameters", *_OF_MEMBERS)
_TITLES: dict[KeyPath, str] = {(): "Pipeline", ("spec",): "Run", OPTIONS: "Source options"}


@dataclass(slots=True)
class FormField:
    id: str
    keys: KeyPath
    label: str
    description: str
    kind: Kind
    required: bool
    value: Any  # None if the file does not set it
    default: str | None
    inherited_from: str | None
    choices: tuple[str, ...]
    picker: str | None
    line: int


@dataclass(frozen=True)
class FormGroup:
    title: str
    description: str
    fields: list[FormField]


def forms_of(draft: Draft) -> dict[str, list[FormGroup]]:
    groups = [group for group in _groups(draft, Pipeline, (), "") if group.fields]
    forms = {"pipeline": sorted(groups, key=lambda g: _is_seldom_used(g.fields[0].keys))}
    for node in draft.graph.nodes:
        if node.task and node.place is not None:
            forms[f"task:{node.name}"] = _task_groups(draft, node.task, (*TASKS, node.place))
    return forms


def _is_seldom_used(keys: KeyPath) -> bool:
    return keys[:2] in (("spec", "resources"), ("spec", "use"))


def _groups(draft: Draft, section: type[Section], keys: KeyPath, title: str) -> Iterator[FormGroup]:
    shapes = [shape for shape in shapes_of(section).values() if (*keys, shape.key) != TASKS]
    fields = [
        _field(draft, keys, shape)
        for shape in shapes
        if (not shape.section or shape.container is dict) and not _is_settled(draft, keys, shape)
    ]
    yield FormGroup(_TITLES.get(keys, title), summary_of(section), fields)
    for shape in shapes:
        if shape.section:
            for place, label in _places(draft, (*keys, shape.key), shape):
                yield from _groups(draft, shape.section, place, label)


def _places(draft: Draft, keys: KeyPath, shape: Shape) -> Iterator[tuple[KeyPath, str]]:
    """A list ends with an empty place, which makes an item when it is filled in."""
    written = value_at(draft.data, keys)
    if shape.container is None:
        yield keys, shape.label
    elif shape.container is dict:
        names = written if isinstance(written, dict) else ()
        yield from (((*keys, name), f"{shape.label}: {name}") for name in names)
    else:
        count = len(written) if isinstance(written, list) else 0
        yield from (((*keys, index), f"{shape.label} {index + 1}") for index in range(count))
        yield (*keys, count), f"{shape.label}: add one"


def _is_settled(draft: Draft, keys: KeyPath, shape: Shape) -> bool:
    """Whether it has the one value that it can have."""
    return shape.choices == (value_at(draft.data, (*keys, shape.key)),)


def _task_groups(draft: Draft, task: Task, keys: KeyPath) -> list[FormGroup]:
    written = value_at(draft.data, keys)
    fields = [
        _field(draft, keys, shape)
        for shape in shapes_of(Task).values()
        if _suits(draft, task, shape.key) or value_at(written, (shape.key,)) is not None
    ]
    _inherit(draft, task, [field for field in fields if field.keys[-1] in shapes_of(TaskSettings)])
    by_key = {field.keys[-1]: field for field in fields}
    own = [by_key.pop(key) for key in _ESSENTIAL if key in by_key]
    rest = list(by_key.values())
    return [FormGroup("Task", "", own), FormGroup("Settings", summary_of(TaskSettings), rest)]


def _suits(draft: Draft, task: Task, key: str) -> bool:
    if key in _OF_MEMBERS:
        return task.name != draft.graph.finalizer
    if key in tuple(TaskKind):
        return task.kind in (key, None)
    return key not in ONLY_FOR or task.kind in ONLY_FOR[key]


def _inherit(draft: Draft, task: Task, fields: list[FormField]) -> None:
    spec = draft.pipeline.spec
    inherited = settled(spec, Task.model_construct(name=task.name, bundle=task.bundle)).as_mapping()
    layers = {
        f"the bundle {task.bundle}": spec.bundles.get(task.bundle or ""),
        "the task defaults": spec.graph.task_defaults,
        "the graph": spec.graph,
        "the pipeline": spec,
    }
    for field in fields:
        if (value := inherited.get(key := str(field.keys[-1]))) is not None:
            attribute = shapes_of(Task)[key].attribute
            givers = (n for n, one in layers.items() if one and attribute in one.model_fields_set)
            field.default = value if isinstance(value, str) else flow(value)
            field.inherited_from = next(givers, None)


def _field(draft: Draft, under: KeyPath, shape: Shape) -> FormField:
    keys = (*under, shape.key)
    section = value_at(draft.data, under)
    kind, value = shape.kind, value_at(section, (shape.key,))
    if kind == "list" and isinstance(value, str):
        value = [value]
    elif value is not None and not _fits(kind, value):
        kind, value = "yaml", flow(value)
    return FormField(
        dotted(keys),
        keys,
        shape.label,
        shape.description,
        kind,
        shape.required and section is not None,
        value,
        shape.default,
        None,
        shape.choices,
        _FILTER_PICKERS.get(under) or _PICKERS.get(shape.key),
        draft.line(keys),
    )


def _fits(kind: Kind, value: Any) -> bool:
    if kind == "list":
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if kind == "map":
        return isinstance(value, dict) and all(isinstance(item, str) for item in value.values())
    return kind != "yaml" and isinstance(value, str)
