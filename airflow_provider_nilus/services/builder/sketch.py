"""As much of a pipeline as can be made out, so that one with mistakes can still be drawn."""

from typing import Any, TypeVar

from pydantic import ValidationError

from airflow_provider_nilus.model.errors import RefusedError
from airflow_provider_nilus.model.kinds import Mode, SourceKind
from airflow_provider_nilus.resource.consistency import OPTIONS, SCHEDULE
from airflow_provider_nilus.resource.explain import explain
from airflow_provider_nilus.resource.models import Pipeline, Schedule, SourceOptions, Spec
from airflow_provider_nilus.resource.plain import value_at
from airflow_provider_nilus.resource.section import Section
from airflow_provider_nilus.resource.tasks.graph import GRAPH, TASKS
from airflow_provider_nilus.resource.tasks.models import Bundle, Graph, Task, TaskKind

_S = TypeVar("_S", bound=Section)
_UNKNOWN = "unknown"


def sketch(data: object) -> Pipeline:
    """A value that is wrong is left out. Every task keeps its place and its name."""
    options = _lenient(SourceOptions, value_at(data, OPTIONS), service_type=SourceKind.DUCKDB)
    tasks, bundles = value_at(data, TASKS), _mapping(value_at(data, ("spec", "bundles")))
    schedule = _lenient(Schedule, value_at(data, SCHEDULE))
    parts = {
        "source": {"address": "dataos://unknown", "options": options},
        "schedule": schedule if schedule.crons or schedule.interval else None,
        "graph": _lenient(Graph, value_at(data, GRAPH)),
        "bundles": {name: _lenient(Bundle, each, folder=".") for name, each in bundles.items()},
        "tasks": [_task(*each) for each in enumerate(tasks if isinstance(tasks, list) else ())],
    }
    written = _mapping(value_at(data, ("spec",))) | parts
    spec = _lenient(Spec, written, type="metadata", mode=Mode.DEEP, compute="default")
    whole = _mapping(data) | {"spec": spec}
    return _lenient(Pipeline, whole, name=_UNKNOWN, version="v1alpha", type="nilus")


def _task(place: int, data: object) -> Task:
    written = _mapping(data)
    task = _lenient(Task, written, name=f"unnamed-{place + 1}")
    as_written = {
        name: written[key].strip()
        for name, key in zip(Task.model_fields, Task.file_keys(), strict=True)
        if key in ("name", *TaskKind) and isinstance(written.get(key), str) and written[key].strip()
    }
    return task.model_copy(update=as_written)


def _lenient(model: type[_S], data: object, **required: object) -> _S:
    given = required | {key: value for key, value in _mapping(data).items() if value is not None}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        wrong = {detail["loc"][0] for detail in error.errors()}
        return model.model_validate(required | {k: v for k, v in given.items() if k not in wrong})


def _mapping(data: object) -> dict[str, Any]:
    return data if isinstance(data, dict) else {}


def check_task_name(name: str) -> str:
    try:
        return Task.model_validate({"name": name}).name
    except ValidationError as error:
        [finding] = explain(error, Task)
        raise RefusedError(f"a task's {finding.what}; {finding.fix}") from None


def is_valid(model: type[Section], data: object) -> bool:
    try:
        model.model_validate(data)
    except ValidationError:
        return False
    return True
