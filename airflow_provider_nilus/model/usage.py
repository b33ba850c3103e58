"""How a table was used on one day."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple, TypeVar

N = TypeVar("N", int, float)


def known_sum(first: N | None, second: N | None) -> N | None:
    """None only if neither is known."""
    return second if first is None else first + (second or 0)


class Counts(NamedTuple):
    """Each count is of statements, so a table joined to itself is read once."""

    reads: int
    writes: int
    view_reads: int  # reads of a view that lies over it
    users: int  # distinct; 0 where the source names none
    last_used_at: datetime


class ShapeCounts(NamedTuple):
    shape: str
    runs: int
    seconds: float | None
    bytes_scanned: int | None


class JoinCounts(NamedTuple):
    column_name: str
    other_table_id: int
    other_column_name: str
    runs: int


class TaskCounts(NamedTuple):
    reads: int  # direct and through views
    writes: int
    seconds: float | None  # spent on building the table
    last_used_at: datetime
    last_run_id: str | None

    def plus(self, other: "TaskCounts | None") -> "TaskCounts":
        if other is None:
            return self
        last = max(self, other, key=lambda counts: (counts.last_used_at, counts.last_run_id or ""))
        return TaskCounts(
            self.reads + other.reads,
            self.writes + other.writes,
            known_sum(self.seconds, other.seconds),
            last.last_used_at,
            last.last_run_id,
        )


class Reader(NamedTuple):
    """A user or a task. All is empty where history names neither."""

    user_name: str
    dag_id: str
    task_id: str
    model: str


class ColumnsRead(NamedTuple):
    names: tuple[str, ...]  # sorted
    is_complete: bool  # every statement was traced to its columns
    last_used_at: datetime

    def plus(self, names: tuple[str, ...], is_complete: bool, at: datetime) -> "ColumnsRead":
        both = self.names if names == self.names else tuple(sorted({*self.names, *names}))
        return ColumnsRead(both, self.is_complete and is_complete, max(self.last_used_at, at))


class TableDay(NamedTuple):
    total: Counts
    columns: Mapping[str, Counts]
    users: Mapping[str, Counts]
    shapes: tuple[ShapeCounts, ...]
    joins: tuple[JoinCounts, ...]
    uses: int  # reads that were an end in themselves
    column_uses: Mapping[str, int]
    readers: Mapping[Reader, ColumnsRead]
