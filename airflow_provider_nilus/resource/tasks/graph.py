"""A pipeline as nodes and edges, with the reasons why they cannot be a DAG, if any."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.model.wording import one_of, shown, suggest
from airflow_provider_nilus.resource.models import Pipeline
from airflow_provider_nilus.resource.problems import Finding
from airflow_provider_nilus.resource.tasks.models import Task

TASKS = ("spec", "tasks")
GRAPH = ("spec", "graph")
OUTCOME = "outcome"  # the task that gives a run its state
MAX_TASKS = 200
_MAX_ID_LENGTH = 250
_TAKEN_NAMES = (*Stage, OUTCOME)


class Node(NamedTuple):
    name: str
    task: Task | None = None  # None for a stage
    place: int | None = None  # in spec.tasks


class Edge(NamedTuple):
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class TaskGraph:
    """With refusals, it holds as much as can be drawn."""

    nodes: tuple[Node, ...]  # the root, the other stages, then the tasks as the file lists them
    edges: tuple[Edge, ...]
    finalizer: str | None  # a node with no edges, which follows all others
    refusals: tuple[Finding, ...]


def task_graph(pipeline: Pipeline) -> TaskGraph:
    spec, (root, *others) = pipeline.spec, (stage.value for stage in pipeline.stages)
    nodes = {name: Node(name) for name in (root, *others)}
    refusals = []
    if len(spec.tasks) > MAX_TASKS:
        refusals.append(Finding(TASKS, f"there are over {MAX_TASKS} tasks", "use fewer", True))
        return TaskGraph(tuple(nodes.values()), (), None, tuple(refusals))
    own = {}
    for place, task in enumerate(spec.tasks):
        if fault := _fault_of_name(pipeline, task.name, nodes):
            refusals.append(Finding((*TASKS, place, "name"), fault, "rename the task"))
        else:
            nodes[task.name], own[place] = Node(task.name, task, place), task

    finalizer = spec.graph.finalizer
    tasks = [task.name for task in own.values()]
    if finalizer and finalizer not in tasks:
        fix = suggest(finalizer, tasks) if tasks else "add it there"
        what = f"the finalizer {shown(finalizer)} is not in spec.tasks"
        refusals.append(Finding((*GRAPH, "finalizer"), what, fix))
        finalizer = None

    members = [name for name in nodes if name != finalizer]
    edges = [Edge(root, stage) for stage in others]
    for place, task in own.items():
        if task.name == finalizer:
            refusals += _as_member(task, place)
        else:
            refusals += _on_predecessors(pipeline, task, place, members)
            known = (name for name in dict.fromkeys(task.predecessors) if name in members)
            edges += (Edge(name, task.name) for name in known)
    refusals += _loop(edges, own)
    return TaskGraph(tuple(nodes.values()), tuple(edges), finalizer, tuple(refusals))


def _fault_of_name(pipeline: Pipeline, name: str, nodes: dict[str, Node]) -> str | None:
    if name.lower() in _TAKEN_NAMES:
        return f"a task cannot be named {one_of(_TAKEN_NAMES)}, which are the pipeline's own"
    if name in nodes:
        return f"the task name {shown(name)} is used twice"
    if len(pipeline.task_id(name)) > _MAX_ID_LENGTH:
        return f"with the pipeline's name, this task's id has over {_MAX_ID_LENGTH} characters"
    return None


def _as_member(finalizer: Task, place: int) -> Iterator[Finding]:
    for key in ("predecessors", "condition", "check"):
        if key in finalizer.model_fields_set and getattr(finalizer, key):
            what = f"the finalizer {shown(finalizer.name)} always runs last, so it takes no {key}"
            yield Finding((*TASKS, place, key), what, "remove the key", at_key=True)


def _on_predecessors(
    pipeline: Pipeline, task: Task, place: int, members: list[str]
) -> Iterator[Finding]:
    keys, spec = (*TASKS, place, "predecessors"), pipeline.spec
    if not task.predecessors:
        yield Finding(
            keys,
            f"{shown(task.name)} follows nothing, and a graph has only one root",
            f"add predecessors: [{members[0]}], or make it spec.graph.finalizer",
        )
    for index, name in enumerate(task.predecessors):
        if name in members:
            continue
        fix = suggest(name, (member for member in members if member != task.name))
        if name == spec.graph.finalizer:
            what = f"nothing can follow the finalizer {shown(name)}"
        elif name in tuple(Stage):
            what = f"a {spec.mode} {spec.source.options.service_type} pipeline has no {name} stage"
        else:
            what = f"the predecessor {shown(name)} is no stage and no task"
        yield Finding((*keys, index), what, fix)


def _loop(edges: list[Edge], own: dict[int, Task]) -> Iterator[Finding]:
    order: TopologicalSorter[str] = TopologicalSorter()
    for before, after in edges:
        order.add(after, before)
    try:
        order.prepare()
    except CycleError as error:
        loop = error.args[1]
        place, task = next(item for item in own.items() if item[1].name == loop[-1])
        yield Finding(
            (*TASKS, place, "predecessors", task.predecessors.index(loop[-2])),
            f"this makes a loop: {' -> '.join(loop)}",
            "remove one of these predecessors",
        )
