"""What the pages, the API and the command say of waste."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.observed import Observed, observed_in_source
from airflow_provider_nilus.catalog.browse.overview import source_names
from airflow_provider_nilus.catalog.browse.remembering import remembered
from airflow_provider_nilus.catalog.browse.tables import TableRef, ref_fields, table_ref
from airflow_provider_nilus.catalog.browse.tasks import TaskUse, tasks_of
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.browse.waste.columns import judge_columns
from airflow_provider_nilus.catalog.browse.waste.tables import Judged, judge_tables
from airflow_provider_nilus.catalog.browse.waste.verdicts import Reason, Verdict
from airflow_provider_nilus.catalog.bulk import select_in
from airflow_provider_nilus.catalog.tables.inventory import entities
from airflow_provider_nilus.catalog.tables.usage import table_usage
from airflow_provider_nilus.model.paging import Page, Paging
from airflow_provider_nilus.model.periods import ended_days
from airflow_provider_nilus.model.queries import Window


class Order(StrEnum):
    SIZE = "size"
    TIME = "time"


@dataclass(frozen=True)
class SourceWaste:
    """The counts are of tables and views; the last four figures are of the unused ones."""

    service_id: int
    source: str
    observed: Observed  # by any pipeline; each table has its own
    used: int
    cannot_tell: int
    reasons: dict[Reason, int]
    unused: int
    size_bytes: int | None  # of those whose size the source tells
    tasks: int
    seconds: float | None


@dataclass(frozen=True)
class IdleTable:
    table: TableRef
    verdict: Verdict
    reason: Reason | None
    observed: Observed
    row_count: int | None
    size_bytes: int | None
    writes: int  # by tasks or by anyone else
    seconds: float | None
    built_by: list[TaskUse]


@dataclass(frozen=True)
class TableColumns:
    table: TableRef
    observed: Observed
    size_bytes: int | None  # of the whole table
    used: int
    unused: list[str]
    cannot_tell: dict[Reason, list[str]]
    built_by: list[TaskUse]


@dataclass(frozen=True)
class _Assessed:
    sources: list[Judged]
    judged: dict[int, Judged]  # by table
    ranked: dict[Verdict, list[int]]  # the largest first
    seconds: dict[int, float]  # spent on building unused tables
    summary: list[SourceWaste]


@remembered(2)
def _assess(view: View, service_id: int | None, window: Window) -> _Assessed:
    found = _Assessed([], {}, {verdict: [] for verdict in Verdict}, {}, [])
    sizes: dict[int, int | None] = {}
    for source, name in source_names(view):
        if service_id not in (None, source):
            continue
        judged = judge_tables(view, source, window)
        unused = judged.sizes.keys() - judged.outcome.used - judged.outcome.doubts.keys()
        builders = _builders(view, sorted(unused), window)
        found.sources.append(judged)
        found.judged.update(dict.fromkeys(judged.sizes, judged))
        found.seconds.update((key, _seconds(tasks) or 0) for key, tasks in builders.items())
        observed = observed_in_source(view, source, window)
        found.summary.append(_summed(source, name, observed, judged, unused, builders))
        sizes |= judged.sizes
    for key in sorted(sorted(sizes), key=lambda key: -(sizes[key] or 0)):
        found.ranked[found.judged[key].outcome.verdict(key)].append(key)
    return found


def _builders(view: View, keys: Iterable[int], window: Window) -> dict[int, list[TaskUse]]:
    tasks = tasks_of(view, keys, window.first_day)
    return {key: [task for task in of if task.writes] for key, of in tasks.items()}


def _summed(
    service_id: int,
    name: str,
    observed: Observed,
    judged: Judged,
    unused: set[int],
    builders: Mapping[int, list[TaskUse]],
) -> SourceWaste:
    reasons = Counter(why for key, why in judged.outcome.doubts.items() if key in judged.sizes)
    sizes = [size for key in unused if (size := judged.sizes[key]) is not None]
    tasks = [task for of in builders.values() for task in of]
    return SourceWaste(
        service_id,
        name,
        observed,
        len(judged.sizes) - len(unused) - reasons.total(),
        reasons.total(),
        dict(reasons.most_common()),
        len(unused),
        sum(sizes) if sizes else None,
        len({(task.dag_id, task.task_id, "" if task.task_id else task.model) for task in tasks}),
        _seconds(tasks),
    )


class Waste:
    """Over so many whole days before today. A read today counts as well.

    `table_id` narrows the lists, and not the summary.
    """

    def __init__(
        self, view: View, days: int, service_id: int | None = None, table_id: int | None = None
    ) -> None:
        self.days = days
        self._table_id = table_id
        self._view = view
        self._window = ended_days(days)
        self._assessed = _assess(view, service_id, self._window)
        self._judged = self._assessed.judged

    def summary(self) -> list[SourceWaste]:
        return self._assessed.summary

    def unused(self, paging: Paging, order: Order = Order.SIZE) -> Page[IdleTable]:
        keys = self._listed(Verdict.UNUSED)
        if order is Order.TIME:
            keys.sort(key=lambda key: -self._assessed.seconds.get(key, 0))
        return self._idle(paging.cut(keys))

    def cannot_tell(self, paging: Paging, reason: Reason | None = None) -> Page[IdleTable]:
        keys = self._listed(Verdict.CANNOT_TELL)
        if reason:
            keys = [key for key in keys if self._judged[key].outcome.doubts[key] == reason]
        return self._idle(paging.cut(keys))

    def columns(self, paging: Paging) -> Page[TableColumns]:
        """Of each used table, the largest first."""
        page = paging.cut(self._listed(Verdict.USED))
        verdicts: dict[int, dict[str, tuple[Verdict, Reason | None]]] = {}
        for judged in self._assessed.sources:
            if ours := [key for key in page.items if key in judged.sizes]:
                verdicts |= judge_columns(self._view, judged, ours, self._window)
        described = self._described(page.items)
        builders = _builders(self._view, page.items, self._window)

        def row(key: int) -> TableColumns:
            judged, unsure = self._judged[key], defaultdict(list)
            for name, (_, reason) in verdicts[key].items():
                if reason:
                    unsure[reason].append(name)
            return TableColumns(
                described[key][0],
                judged.observed[key],
                judged.sizes[key],
                sum(verdict is Verdict.USED for verdict, _ in verdicts[key].values()),
                [name for name, (verdict, _) in verdicts[key].items() if verdict is Verdict.UNUSED],
                dict(unsure),
                builders.get(key, []),
            )

        return Page([row(key) for key in page.items], page.next_offset)

    def _listed(self, verdict: Verdict) -> list[int]:
        return [key for key in self._assessed.ranked[verdict] if self._table_id in (None, key)]

    def _described(self, keys: Iterable[int]) -> dict[int, tuple[TableRef, int | None]]:
        query = sa.select(*ref_fields(), entities.c.row_count)
        rows = select_in(self._view.connection, query, entities.c.id, keys)
        return {row.id: (table_ref(row), row.row_count) for row in rows}

    def _idle(self, page: Page[int]) -> Page[IdleTable]:
        used = table_usage.c
        query = sa.select(used.table_id, sa.func.sum(used.writes)).group_by(used.table_id)
        query = query.where(used.day >= self._window.first_day)
        rows = select_in(self._view.connection, query, used.table_id, page.items)
        writes = {key: int(count) for key, count in rows}
        described = self._described(page.items)
        builders = _builders(self._view, page.items, self._window)

        def row(key: int) -> IdleTable:
            judged, (table, row_count) = self._judged[key], described[key]
            tasks = builders.get(key, [])
            return IdleTable(
                table,
                judged.outcome.verdict(key),
                judged.outcome.doubts.get(key),
                judged.observed[key],
                row_count,
                judged.sizes[key],
                writes.get(key, 0),
                _seconds(tasks),
                tasks,
            )

        return Page([row(key) for key in page.items], page.next_offset)


def _seconds(tasks: Iterable[TaskUse]) -> float | None:
    """A statement's time is shared among the tables that it wrote, so it can be added up."""
    known = [task.seconds for task in tasks if task.seconds is not None]
    return sum(known) if known else None
