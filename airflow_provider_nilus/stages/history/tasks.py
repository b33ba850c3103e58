"""What each task did to each table on one day. Both feeds of history are added up this way."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime

from airflow_provider_nilus.catalog.task_writes import store_tasks
from airflow_provider_nilus.model.authors import Author, Task
from airflow_provider_nilus.model.usage import TaskCounts
from airflow_provider_nilus.sql.results import Flow
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.history.hops import End, Hop, Hops
from airflow_provider_nilus.stages.history.inventory import Inventory

# Pairs of a task and a table in a day: this many for reads, and as many for writes.
MOST_PAIRS = 100_000


class TaskTally:
    def __init__(self, context: StageContext, inventory: Inventory, day: date) -> None:
        self.day = day
        self.hops = Hops(inventory)
        self._context = context
        self._inventory = inventory
        self._reads: dict[tuple[Task, int], TaskCounts] = {}
        # With the hops that must have been made for the writes to have happened.
        self._writes: dict[tuple[Task, End, tuple[str, ...]], TaskCounts] = {}
        self._is_full = False

    def add_reads(self, author: Author, table_ids: Iterable[int], runs: int, at: datetime) -> None:
        counts = TaskCounts(runs, 0, None, at, author.run_id)
        for table_id in table_ids:
            if self._has_room(key := (author.task, table_id), self._reads):
                self._reads[key] = counts.plus(self._reads.get(key))

    def add_writes(
        self,
        author: Author,
        flows: Iterable[Flow],
        runs: int,
        seconds: float | None,
        at: datetime,
    ) -> None:
        """A statement with several targets gives each an equal share of its time."""
        task = author.task
        targets = {flow.target: flow for flow in flows if flow.target}
        for flow in targets.values():
            if (end := self.hops.end_of(flow, task)) is None:
                continue
            needed = tuple(self.hops.read_by(flow)) if flow.unproven else ()
            if self._has_room(key := (task, end, needed), self._writes):
                counts = TaskCounts(0, runs, seconds and seconds / len(targets), at, author.run_id)
                self._writes[key] = counts.plus(self._writes.get(key))

    def store(self) -> None:
        tables: dict[int, dict[Task, TaskCounts]] = defaultdict(dict)
        for (task, table_id), counts in (*self._reads.items(), *self._builds()):
            tables[table_id][task] = counts.plus(tables[table_id].get(task))
        report = self._context.report
        if tables:
            ours = {table.id for table in self._inventory.in_scope.values()}
            kept = (item for item in tables.items() if item[0] in ours)
            report.written += store_tasks(self._context.catalog, self.day, kept)
        if self._is_full:
            report.warn(
                f"{self.day} has over {MOST_PAIRS:,} pairs of a task and a table, and the rest were"
                " left out; look for a query tag whose dag_id or task_id is new every time"
            )

    def _builds(self) -> Iterable[tuple[tuple[Task, int], TaskCounts]]:
        """The time spent on a hop is shared among the tables that it went into."""
        made = {end.name for _, end, _ in self._writes if isinstance(end, Hop)}
        for (task, end, needed), counts in self._writes.items():
            if needed and made.isdisjoint(needed):
                continue
            if not isinstance(end, Hop):
                yield (task, end), counts
            elif counts.seconds:
                built = self.hops.tables_built(end)
                for table_id in built:
                    share = counts._replace(writes=0, seconds=counts.seconds / len(built))
                    yield (task, table_id), share

    def _has_room(self, key: object, counted: Collection[object]) -> bool:
        has_room = len(counted) < MOST_PAIRS or key in counted
        self._is_full |= not has_room
        return has_room
