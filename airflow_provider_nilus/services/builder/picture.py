"""All that the builder shows of a draft, but for where the cards lie."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from airflow_provider_nilus.model.kinds import Stage
from airflow_provider_nilus.resource.consistency import SCHEDULE
from airflow_provider_nilus.resource.document import Document
from airflow_provider_nilus.resource.plain import value_at
from airflow_provider_nilus.resource.tasks.graph import TASKS, Node
from airflow_provider_nilus.resource.tasks.models import Condition
from airflow_provider_nilus.services.builder.draft import Draft
from airflow_provider_nilus.services.builder.forms import FormGroup, forms_of
from airflow_provider_nilus.services.builder.remarks import Remark, remarks_on
from airflow_provider_nilus.services.plan import next_runs

_RUNS_SHOWN = 5
_LONGEST_SUMMARY = 120
_STAGES: dict[str, str] = {
    Stage.METADATA: "Tables and columns",
    Stage.LINEAGE: "Where data comes from",
    Stage.PROFILER: "Column statistics",
    Stage.CLASSIFICATION: "Personal data",
    Stage.USAGE: "What is read",
}


@dataclass(frozen=True)
class Card:
    id: str
    role: Literal["stage", "task", "finalizer"]
    kind: str  # "stage", or the key that holds what the task runs
    summary: str
    condition: Condition | None  # None for the default
    line: int
    problems: int


@dataclass(frozen=True)
class Variable:
    name: str
    value: str


@dataclass(frozen=True)
class Pickers:
    tasks: list[str]
    compute: list[str]
    bundles: list[str]
    variables: list[Variable]
    targets: list[str]


@dataclass(frozen=True)
class NamedDocument:
    document: int
    name: str | None


@dataclass(frozen=True)
class Picture:
    text: str
    editable: bool  # False while the YAML cannot be parsed; there are then no cards or forms
    valid: bool
    name: str | None
    document: int
    documents: list[NamedDocument]
    problems: list[Remark]
    forms: dict[str, list[FormGroup]]
    next_runs: list[datetime]
    timezone: str
    target: str | None
    pickers: Pickers


def picture_of(draft: Draft) -> Picture:
    forms = forms_of(draft) if draft.is_editable else {}
    fields = {field.id for form in forms.values() for group in form for field in group.fields}
    remarks = remarks_on(draft, fields)
    errors = [remark for remark in remarks if remark.severity == "error"]
    schedule, variables = draft.pipeline.spec.schedule, draft.project.variables
    if any(error.keys[:2] == SCHEDULE for error in errors):
        schedule = None
    return Picture(
        text=draft.text,
        editable=draft.is_editable,
        valid=not errors,
        name=_name(draft.filled),
        document=draft.index,
        documents=[_named(draft, index) for index in draft.pipelines],
        problems=remarks,
        forms=forms,
        next_runs=[t.astimezone(UTC) for t in next_runs(schedule, datetime.now(UTC), _RUNS_SHOWN)],
        timezone=schedule.timezone if schedule else "UTC",
        target=variables.target if variables else None,
        pickers=Pickers(
            tasks=[node.name for node in draft.graph.nodes],
            compute=list(draft.project.settings.compute),
            bundles=list(draft.pipeline.spec.bundles),
            variables=[Variable(*pair) for pair in variables.values.items()] if variables else [],
            targets=list(variables.targets) if variables else [],
        ),
    )


def cards_of(draft: Draft, remarks: list[Remark]) -> list[Card]:
    counts = Counter(remark.card for remark in remarks)
    return [_card(draft, node, counts[node.name]) for node in draft.graph.nodes]


def _card(draft: Draft, node: Node, problems: int) -> Card:
    name, task, place = node
    if task is None or place is None:
        return Card(name, "stage", "stage", _STAGES[name], None, draft.line(("spec", "mode")), 0)
    runs = task.description or next(iter(task.bodies.values()), "")
    return Card(
        name,
        "finalizer" if name == draft.graph.finalizer else "task",
        task.kind or "sql",
        " ".join(runs.split())[:_LONGEST_SUMMARY],
        None if task.condition is Condition.ALL_SUCCESS else task.condition,
        draft.line((*TASKS, place)),
        problems,
    )


def _named(draft: Draft, index: int) -> NamedDocument:
    data = draft.data if index == draft.index else Document(draft.path, draft.chunks[index]).data
    return NamedDocument(index, _name(data))


def _name(data: object) -> str | None:
    return name if isinstance(name := value_at(data, ("name",)), str) else None
