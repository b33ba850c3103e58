"""Changes to the tasks and their order. `task_graph` judges what comes out."""

from collections.abc import Iterable
from itertools import count

from airflow_provider_nilus.model.errors import RefusedError
from airflow_provider_nilus.model.wording import shown, suggest
from airflow_provider_nilus.resource.plain import value_at
from airflow_provider_nilus.resource.problems import KeyPath
from airflow_provider_nilus.resource.tasks.graph import GRAPH, TASKS, Edge, Node
from airflow_provider_nilus.resource.tasks.models import TaskKind
from airflow_provider_nilus.services import yaml_edits
from airflow_provider_nilus.services.builder.draft import Draft
from airflow_provider_nilus.services.builder.operations import (
    Add,
    ChooseFinalizer,
    Connection,
    Delete,
    Disconnect,
    Refusal,
    UnconfirmedError,
)
from airflow_provider_nilus.services.builder.sketch import check_task_name

FINALIZER = (*GRAPH, "finalizer")
# The stem of a new task's name, and what it runs until it is told.
_STARTERS = {
    TaskKind.SQL: ("sql", "SELECT 1"),
    TaskKind.SQL_FILE: ("sql-file", "{}.sql"),
    TaskKind.PYTHON: ("python", "{}.py"),
    TaskKind.NOTEBOOK: ("notebook", "{}.ipynb"),
}


def add(draft: Draft, asked: Add) -> tuple[Draft, str]:
    if sum(map(bool, (asked.after, asked.before, asked.finalizer))) > 1:
        raise RefusedError("a new task has one place; give after, before or finalizer")
    if asked.finalizer and draft.graph.finalizer:
        raise RefusedError(f"{shown(draft.graph.finalizer)} is the finalizer; a graph has only one")
    stem, body = _STARTERS[asked.kind]
    name = check_task_name(asked.name or _free_name(draft, "tidy" if asked.finalizer else stem))
    text, place = draft.text, len(draft.pipeline.spec.tasks)
    task: dict[str, object] = {"name": name}
    if asked.finalizer:
        text = yaml_edits.set_value(text, FINALIZER, name, draft.index)
    elif asked.before and asked.before == draft.graph.finalizer:
        task["predecessors"], place = _ends(draft), _place(draft, asked.before)
    elif asked.before:
        place = _place(draft, asked.before, "only the first stage can come before it")
        task["predecessors"] = _written(draft, place) or [_root(draft)]
        text = yaml_edits.set_value(text, _predecessors(place), [name], draft.index)
    else:
        task["predecessors"] = [_node(draft, asked.after or _root(draft)).name]
    task[asked.kind.value] = body.format(name)
    text = yaml_edits.insert(text, (*TASKS, place), task, draft.index)
    return _judged(draft, draft.with_text(text)), name


def connect(draft: Draft, source: str, target: str) -> Draft:
    _node(draft, source)
    place = _place(draft, target, "the order of the stages is fixed")
    if Edge(source, target) in draft.graph.edges:
        raise RefusedError(f"{shown(target)} already follows {shown(source)}")
    keys = (*_predecessors(place), len(_written(draft, place)))
    edited = draft.with_text(yaml_edits.insert(draft.text, keys, source, draft.index))
    return _only(draft, _judged(draft, edited), target)


def disconnect(draft: Draft, asked: Disconnect) -> Draft:
    source, target, root = asked.source, asked.target, _root(draft)
    _place(draft, target, "the order of the stages is fixed")
    if Edge(source, target) not in draft.graph.edges:
        raise RefusedError(f"{shown(target)} does not follow {shown(source)}")
    is_cut_off = _before(draft, target) == [source]
    cut = (Connection(source, target),)
    alone = f"{shown(target)} would follow nothing, and a graph has only one root"
    if is_cut_off and source == root:
        reason = f"{alone}; connect it to another task first, or delete it"
        onward = tuple(Connection(*edge) for edge in draft.graph.edges if edge.before == target)
        joins = tuple(Connection(root, edge.target) for edge in onward)
        raise UnconfirmedError(Refusal(reason, cut + onward, joins, Delete(task=target)))
    if is_cut_off and not asked.confirmed:
        reason, joins = f"{alone}; it can follow {root} instead", (Connection(root, target),)
        confirm = asked.model_copy(update={"confirmed": True})
        raise UnconfirmedError(Refusal(reason, cut, joins, confirm))
    text = _swap(draft, draft.text, source, [root] * is_cut_off, only=target)
    return _only(draft, draft.with_text(text), target)


def delete(draft: Draft, name: str) -> Draft:
    place = _place(draft, name, "spec.mode chooses the stages")
    text = _bypass(draft, name)
    if name == draft.graph.finalizer:
        text = yaml_edits.clear(text, FINALIZER, draft.index)
    return draft.with_text(yaml_edits.clear(text, (*TASKS, place), draft.index))


def rename(draft: Draft, old: str, new: str) -> Draft:
    place = _place(draft, old, "its name is fixed")
    new = check_task_name(new)
    text = yaml_edits.set_value(draft.text, (*TASKS, place, "name"), new, draft.index)
    text = _swap(draft, text, old, [new])
    if old == draft.graph.finalizer:
        text = yaml_edits.set_value(text, FINALIZER, new, draft.index)
    edited = draft.with_text(text)
    # A task whose name is refused has no node.
    is_whole = len(edited.graph.nodes) >= len(draft.graph.nodes)
    return edited if is_whole else _judged(draft, edited)


def choose_finalizer(draft: Draft, asked: ChooseFinalizer) -> Draft:
    """The one before becomes the last member, so that it still runs after all others."""
    name, former = asked.task, draft.graph.finalizer
    if name is None:
        edited = draft.with_text(yaml_edits.clear(draft.text, FINALIZER, draft.index))
    elif name == former:
        return draft
    else:
        keys: KeyPath = (
            *TASKS,
            _place(draft, name, "only a task of your own can be the finalizer"),
        )
        if value_at(draft.data, (*keys, "check")) and not asked.confirmed:
            reason = f"a finalizer always runs, so {shown(name)} would lose its check"
            confirm = asked.model_copy(update={"confirmed": True})
            raise UnconfirmedError(Refusal(reason, confirm=confirm))
        text = _bypass(draft, name)
        for key in ("predecessors", "condition", "check"):
            text = yaml_edits.remove(text, (*keys, key), draft.index)
        edited = draft.with_text(yaml_edits.set_value(text, FINALIZER, name, draft.index))
    if former and not _before(edited, former):
        ends = [end for end in _ends(edited) if end != former]
        keys = _predecessors(_place(edited, former))
        edited = edited.with_text(yaml_edits.set_value(edited.text, keys, ends, draft.index))
    return edited


def _bypass(draft: Draft, name: str) -> str:
    """Those that followed it follow what it did."""
    return _swap(draft, draft.text, name, _before(draft, name) or [_root(draft)])


def _swap(draft: Draft, text: str, old: str, new: Iterable[str], only: str | None = None) -> str:
    """Put `new` in the place of the predecessor `old`."""
    lists = {}
    for place, task in enumerate(draft.pipeline.spec.tasks):
        if old in task.predecessors and only in (None, task.name):
            others = {*task.predecessors, task.name} - {old}
            added = [name for name in new if name not in others]
            pairs = zip(task.predecessors, _written(draft, place), strict=True)
            names = (each for name, raw in pairs for each in (added if name == old else [raw]))
            lists[_predecessors(place)] = list(dict.fromkeys(names))
    return yaml_edits.set_values(text, lists, draft.index)


def _judged(before: Draft, after: Draft) -> Draft:
    """Mistakes that were there already refuse nothing."""
    known = {finding.what for finding in before.graph.refusals}
    for finding in after.graph.refusals:
        if finding.what not in known:
            raise RefusedError(finding.what)
    return after


def _only(before: Draft, after: Draft, target: str) -> Draft:
    changed = {edge.after for edge in set(before.graph.edges) ^ set(after.graph.edges)}
    if others := changed - {target}:
        raise RefusedError(
            f"{shown(min(others))} shares these predecessors through an anchor; edit the YAML"
        )
    return after


def _node(draft: Draft, name: str) -> Node:
    nodes = {node.name: node for node in draft.graph.nodes}
    if name not in nodes:
        raise RefusedError(f"{shown(name)} is no stage and no task; {suggest(name, nodes)}")
    return nodes[name]


def _place(draft: Draft, name: str, of_stages: str = "it cannot be changed") -> int:
    if (place := _node(draft, name).place) is None:
        raise RefusedError(f"{name} is a stage, and {of_stages}")
    return place


def _predecessors(place: int) -> KeyPath:
    return (*TASKS, place, "predecessors")


def _written(draft: Draft, place: int) -> list[str]:
    """With their variables."""
    names = value_at(draft.data, _predecessors(place))
    return list(names) if isinstance(names, list) else []


def _before(draft: Draft, name: str) -> list[str]:
    return [edge.before for edge in draft.graph.edges if edge.after == name != edge.before]


def _root(draft: Draft) -> str:
    return draft.graph.nodes[0].name


def _ends(draft: Draft) -> list[str]:
    followed = {draft.graph.finalizer, *(edge.before for edge in draft.graph.edges)}
    return [node.name for node in draft.graph.nodes if node.name not in followed]


def _free_name(draft: Draft, stem: str) -> str:
    taken = {task.name for task in draft.pipeline.spec.tasks}
    return next(n for n in (f"{stem}-{i}" if i > 1 else stem for i in count(1)) if n not in taken)
