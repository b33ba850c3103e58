"""`schedule.interval` for the scheduler.

Airflow's own timetables for a length of time start a run as soon as the DAG appears, and the times
of `DeltaTriggerTimetable` depend on that moment.
"""

from datetime import UTC, datetime, timedelta
from typing import Any, Self

import pendulum
from airflow.timetables.base import DagRunInfo, DataInterval, TimeRestriction, Timetable

from airflow_provider_nilus.model.intervals import latest_due

_INSTANT = timedelta(milliseconds=1)


class IntervalTimetable(Timetable):
    """The first run may start up to `grace_seconds` after its time."""

    def __init__(self, seconds: int, timezone: str, grace_seconds: int) -> None:
        self._settings = {"seconds": seconds, "timezone": timezone, "grace_seconds": grace_seconds}
        self._interval, self._timezone = timedelta(seconds=seconds), timezone
        self._grace = timedelta(seconds=grace_seconds)

    @property
    def summary(self) -> str:
        return f"every {pendulum.duration(seconds=self._interval.total_seconds()).in_words('en')}"

    def serialize(self) -> dict[str, Any]:
        return self._settings

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(**data)

    def infer_manual_data_interval(self, *, run_after: pendulum.DateTime) -> DataInterval:
        return DataInterval.exact(run_after)

    def next_dagrun_info(
        self, *, last_automated_data_interval: DataInterval | None, restriction: TimeRestriction
    ) -> DagRunInfo | None:
        now, last, bounds = datetime.now(UTC), last_automated_data_interval, []
        if last:
            bounds.append(self._due_after(last.end))
        if restriction.earliest:
            bounds.append(self._due_after(restriction.earliest - _INSTANT))
        if not bounds:
            bounds.append(self._due_after(now - self._grace))
        if not restriction.catchup:
            bounds.append(latest_due(self._interval, self._timezone, now))
        due = pendulum.instance(max(bounds))
        return None if restriction.latest and due > restriction.latest else DagRunInfo.exact(due)

    def _due_after(self, moment: datetime) -> datetime:
        return latest_due(self._interval, self._timezone, moment) + self._interval
