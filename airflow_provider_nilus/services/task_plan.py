"""A pipeline's own tasks and graph settings, in words."""

import json
from collections.abc import Iterator
from hashlib import sha256

from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.resource import Pipeline
from airflow_provider_nilus.resource.durations import duration_text
from airflow_provider_nilus.resource.models import Spec
from airflow_provider_nilus.resource.tasks.graph import OUTCOME, task_graph
from airflow_provider_nilus.resource.tasks.models import Condition, Task, TaskKind
from airflow_provider_nilus.resource.tasks.settings import file_of, settled

_LONGEST_TEXT = 60
_CONDITIONS = {
    Condition.ALL_SUCCESS: "all succeeded",
    Condition.ONE_FAILED: "at least one failed",
    Condition.NONE_FAILED: "none failed",
    Condition.ALL_DONE: "all are done",
}


def task_lines(pipeline: Pipeline) -> list[str]:
    """The id of each task in the DAG, the root first."""
    graph = task_graph(pipeline)
    root, *others = (pipeline.task_id(node.name) for node in graph.nodes if not node.task)
    own = [task.name for task in pipeline.spec.tasks]
    added = [*own, OUTCOME] if own else []
    return [root, *(f"  -> {task}" for task in others), *map(pipeline.task_id, added)]


def graph_rows(spec: Spec) -> Iterator[tuple[str, str]]:
    graph = spec.graph
    for task in spec.tasks:
        yield f"Task {task.name}", printable("; ".join(_task(spec, settled(spec, task))))
    if graph.start_paused is not None:
        yield "Starts", "paused" if graph.start_paused else "unpaused"
    if graph.retries is not None:
        yield "Retries", str(graph.retries)
    if count := graph.suspend_after_failures:
        yield "Pauses", f"after {count} failed run{'s in a row' * (count > 1)}"
    for label, notifications in (("On error", graph.on_error), ("On success", graph.on_success)):
        for each in notifications:
            to = f" to {', '.join(each.to)}" if each.to else ""
            yield label, f"{each.type}{to}, through the Connection {each.connection}"
    for name, value in graph.config.items():
        yield "Config", f"{name} = {_brief(json.dumps(value))}"


def _task(spec: Spec, task: Task) -> Iterator[str]:
    yield f"{task.kind} {file_of(spec, task) or _brief(task.sql or '')}"
    if task.name == spec.graph.finalizer:
        yield "the finalizer"
    else:
        yield f"after {', '.join(task.predecessors)}, if {_CONDITIONS[task.condition]}"
    if task.check:
        yield f"only if {_brief(task.check)}"
    if task.check or task.kind in (TaskKind.SQL, TaskKind.SQL_FILE):
        yield f"on {task.connection}"
    env = task.env if task.kind is TaskKind.PYTHON else {}
    for label, values in ("arguments", task.arguments), ("env", env), ("with", task.parameters):
        if values:
            yield f"{label} {_brief(json.dumps(values))}"
    for label, duration in ("timeout", task.timeout), ("retry delay", task.retry_delay):
        if duration:
            yield f"{label} {duration_text(duration)}"
    if task.retries is not None:
        yield f"retries {task.retries}"
    if task.compute != spec.compute:
        yield f"compute {task.compute}"


def _brief(text: str) -> str:
    """A digest stands for what is cut, so that two plans differ whenever the texts do."""
    line = " ".join(text.split())
    if len(line) <= _LONGEST_TEXT and line == text.strip():
        return line
    cut = "..." * (len(line) > _LONGEST_TEXT)
    return f"{line[:_LONGEST_TEXT]}{cut} [{sha256(text.encode()).hexdigest()[:6]}]"
