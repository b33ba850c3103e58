"""What a task ends up with, once its bundle and the graph have had their say."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from airflow_provider_nilus.resource.models import Spec
from airflow_provider_nilus.resource.problems import KeyPath
from airflow_provider_nilus.resource.tasks.graph import GRAPH, TASKS
from airflow_provider_nilus.resource.tasks.models import Notification, Task, TaskKind, TaskSettings

_DEFAULT_TIMEOUT = timedelta(hours=1)


def settled(spec: Spec, task: Task) -> Task:
    """The task with every setting that it inherits. `env` is merged, name by name."""
    values = {"timeout": _DEFAULT_TIMEOUT, "retries": spec.graph.retries, "compute": spec.compute}
    env: dict[str, str] = {}
    for layer in filter(
        None, (spec.graph.task_defaults, spec.bundles.get(task.bundle or ""), task)
    ):
        values |= {k: v for k, v in layer if k in TaskSettings.model_fields and v is not None}
        env |= layer.env
    return task.model_copy(update=values | {"env": env})


def folder_of(spec: Spec, task: Task) -> Path:
    """Where its path starts, from the pipeline file's folder."""
    return Path(spec.bundles[task.bundle].folder if task.bundle else "")


def file_of(spec: Spec, task: Task) -> Path | None:
    """The file that it runs, from the pipeline file's folder."""
    if task.kind is None or task.kind is TaskKind.SQL:
        return None
    return folder_of(spec, task) / task.bodies[task.kind]


def written_settings(spec: Spec) -> Iterator[tuple[KeyPath, TaskSettings]]:
    """Each place in the file that can hold a task's settings."""
    yield (*GRAPH, "taskDefaults"), spec.graph.task_defaults
    yield from ((("spec", "bundles", name), bundle) for name, bundle in spec.bundles.items())
    yield from (((*TASKS, place), task) for place, task in enumerate(spec.tasks))


def written_notifications(spec: Spec) -> Iterator[tuple[KeyPath, Notification]]:
    for key, listed in (("onError", spec.graph.on_error), ("onSuccess", spec.graph.on_success)):
        yield from (((*GRAPH, key, place), each) for place, each in enumerate(listed))
