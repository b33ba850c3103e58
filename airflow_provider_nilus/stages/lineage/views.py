"""Edges from definitions. A view is traced again only when it or a table under it has changed."""

from collections.abc import Iterable

from airflow_provider_nilus.catalog.lineage import view_states
from airflow_provider_nilus.catalog.lineage_writes import forget_edges
from airflow_provider_nilus.catalog.lookup import KnownTable
from airflow_provider_nilus.model.batches import batches
from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.inventory import TableKind, TableName
from airflow_provider_nilus.model.lineage import Origin, Sighting, ViewState
from airflow_provider_nilus.sql.results import Outcome, Trace
from airflow_provider_nilus.sql.tracer import Tracer
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.history.feeds import TRACING_VERSION
from airflow_provider_nilus.stages.history.inventory import VIEW_KINDS, Inventory
from airflow_provider_nilus.stages.history.outcomes import Outcomes
from airflow_provider_nilus.stages.lineage.evidence import EvidenceStore, links_of

_DEFINED_KINDS = VIEW_KINDS | {TableKind.STREAMING_TABLE}
_VIEWS_AT_ONCE = 500


def trace_views(
    context: StageContext, inventory: Inventory, tracer: Tracer, outcomes: Outcomes
) -> set[TableName]:
    """Returns the views whose definition says all there is to say of their lineage."""
    report, in_scope = context.report, inventory.in_scope
    edges = _ViewEdges(context, inventory)
    views = []
    for table in in_scope.values():
        if table.kind in _DEFINED_KINDS:
            views.append(table)
        else:  # it may have taken a view's name
            edges.end(table)

    defined: set[TableName] = set()
    context.progress.begin("tracing definitions", "views", len(views))
    for batch in batches(inventory.definitions(views), _VIEWS_AT_ONCE):
        due = {}
        for view, text in batch:
            if not text:
                report.skipped["views with hidden text"] += 1
                report.warn("the source hides the text of some views; only history can trace them")
            elif edges.are_current(view, text) and not context.job.full_refresh:
                report.skipped["unchanged views"] += 1
                outcomes.note_result()
                defined.add(view.name)
            else:
                due[view.name] = text
        context.progress.advance(len(batch) - len(due))
        for name, trace in context.progress.over(tracer.trace_views(due.items())):
            outcomes.note_view(name, trace)
            if trace.outcome is not Outcome.FAILED:
                edges.replace(in_scope[name], due[name], trace)
                defined.add(name)
            elif not edges.are_current(in_scope[name], due[name]):
                edges.end(in_scope[name])
        # History may have spoken for these while their text was hidden, or they were tables.
        traced = (in_scope[name] for name in due if name in defined)
        forget_edges(context.catalog, Origin.QUERY, (v.id for v in traced if v.kind in VIEW_KINDS))
    edges.evidence.flush()
    return {name for name in defined if in_scope[name].kind in VIEW_KINDS}


class _ViewEdges:
    def __init__(self, context: StageContext, inventory: Inventory) -> None:
        self.evidence = EvidenceStore(context, inventory, Origin.VIEW)
        self._inventory = inventory
        self._now = context.started_at
        with context.catalog.read() as connection:
            self._stored = view_states(connection, (t.id for t in inventory.in_scope.values()))

    def are_current(self, view: KnownTable, text: str) -> bool:
        stored = self._stored.get(view.id)
        return stored is not None and stored == self._state(view, text, stored.tables)

    def replace(self, view: KnownTable, text: str, trace: Trace) -> None:
        now = self._now
        sighting = Sighting(now, now, frozenset())
        links = [link for write in trace.writes for link in links_of(write, sighting)]
        state = self._state(view, text, (link.source for link, _ in links))
        self.evidence.add(view.name, links, written_at=now, replaced_at=now, view=state)

    def end(self, table: KnownTable) -> None:
        if table.id in self._stored:
            self.evidence.add(table.name, (), written_at=self._now, replaced_at=self._now)

    def _state(self, view: KnownTable, text: str, tables: Iterable[TableName]) -> ViewState:
        names = tuple(sorted(set(tables)))
        under = [(t.name, t.columns_digest) for name in names for t in self._inventory.named(name)]
        own = view.name, view.columns_digest, text
        return ViewState(digest(TRACING_VERSION, own, under), names)
