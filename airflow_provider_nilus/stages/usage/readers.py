"""Which columns of each table each user and each task read on one day."""

from collections import defaultdict

from airflow_provider_nilus.model.authors import Task
from airflow_provider_nilus.model.queries import QueryGroup
from airflow_provider_nilus.model.usage import ColumnsRead, Reader
from airflow_provider_nilus.sql.results import Outcome, Trace
from airflow_provider_nilus.stages.history.tasks import MOST_PAIRS
from airflow_provider_nilus.stages.usage.footprints import Access, Footprint

_NO_TASK = Task("", "", "")


class ReaderTally:
    """A read through a view is the view's, since the view may hash or leave out a column."""

    def __init__(self) -> None:
        self.by_table: dict[int, dict[Reader, ColumnsRead]] = defaultdict(dict)
        self._task_pairs = 0

    def add(self, group: QueryGroup, trace: Trace, footprint: Footprint) -> None:
        readers = [Reader("", *group.author.task)] if group.author else []
        if group.user or not readers:
            readers.append(Reader(group.user or "", *_NO_TASK))
        is_complete, at = trace.outcome is Outcome.TRACED, group.last_ended_at
        for table_id, access, columns in footprint.touches:
            if access is not Access.READ:
                continue
            known = self.by_table[table_id]
            for reader in readers:
                if before := known.get(reader):
                    known[reader] = before.plus(columns, is_complete, at)
                elif self._admit(reader):
                    known[reader] = ColumnsRead(columns, is_complete, at)

    def _admit(self, reader: Reader) -> bool:
        """The tally of tasks has the same limit, and warns when it is reached."""
        is_task = bool(reader.dag_id or reader.model)
        self._task_pairs += is_task
        return not is_task or self._task_pairs <= MOST_PAIRS
