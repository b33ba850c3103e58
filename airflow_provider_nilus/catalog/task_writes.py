"""Store what tasks did to a table on one day.

Usage knows reads and writes, and lineage only writes. So the day's reads are replaced whole, and
so are its writes, each only by a read of history that saw at least as many: nothing is added up.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date

import sqlalchemy as sa

from airflow_provider_nilus.catalog.bulk import insert, select_in, weighed_batches
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.tables.usage import task_usage
from airflow_provider_nilus.model.authors import Task
from airflow_provider_nilus.model.usage import TaskCounts

Tasks = Mapping[Task, TaskCounts]


def store_tasks(catalog: Catalog, day: date, tables: Iterable[tuple[int, Tasks]]) -> Counter[str]:
    """Counts the tables whose day changed."""
    changes = 0
    of_day = task_usage.c.day == day
    for batch in weighed_batches(tables, lambda item: len(item[1])):
        with catalog.write() as connection:
            stored: dict[int, dict[Task, TaskCounts]] = defaultdict(dict)
            fields = task_usage.c["table_id", *Task._fields, *TaskCounts._fields]
            query = sa.select(*fields).where(of_day)
            for row in select_in(connection, query, task_usage.c.table_id, dict(batch)):
                stored[row.table_id][Task(*row[1:4])] = TaskCounts(*row[4:])
            best = {table_id: _best(stored[table_id], tasks) for table_id, tasks in batch}
            changed = {key: tasks for key, tasks in best.items() if tasks != stored[key]}
            if changed:
                connection.execute(
                    task_usage.delete().where(of_day, task_usage.c.table_id.in_(changed))
                )
            rows = [
                {"table_id": table_id, "day": day, **task._asdict(), **counts._asdict()}
                for table_id, tasks in changed.items()
                for task, counts in tasks.items()
            ]
            insert(connection, task_usage, rows)
        changes += len(changed)
    return Counter({"table days of tasks": changes})


def _best(stored: Tasks, new: Tasks) -> Tasks:
    readers = max(new, stored, key=lambda tasks: sum(c.reads for c in tasks.values()))
    writers = max(new, stored, key=lambda tasks: sum(c.writes for c in tasks.values()))
    best = {
        task: counts._replace(writes=0, seconds=None)
        for task, counts in readers.items()
        if counts.reads
    }
    for task, counts in writers.items():
        if counts.writes or counts.seconds:
            # Rounded, so that the order of adding does not show.
            built = counts._replace(reads=0, seconds=counts.seconds and round(counts.seconds, 3))
            best[task] = built.plus(best.get(task))
    return best
