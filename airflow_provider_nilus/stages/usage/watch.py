"""Keep account of what the counts cannot show, so that silence is not mistaken for disuse."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date

from airflow_provider_nilus.catalog.watches import Mark, backdate, mark, record_feeds, watch_only
from airflow_provider_nilus.model.mentions import Mentions
from airflow_provider_nilus.model.queries import DAY, DayCoverage, Feed
from airflow_provider_nilus.sql.results import Cause, Outcome, Trace
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.history.feeds import coverage_key, covered_by
from airflow_provider_nilus.stages.history.inventory import Inventory

_NAMES_UNSEEN = Cause.DYNAMIC, Cause.TRUNCATED


def _day_after(days: Iterable[date]) -> date:
    return max((day + DAY for day in days), default=date.min)


class Watch:
    """Begin it before any day is read, and `store` before a day is recorded as covered."""

    def __init__(self, context: StageContext, inventory: Inventory) -> None:
        self._catalog = context.catalog
        self._report = context.report
        self._key = coverage_key(context, Feed.COUNTS)
        self._covered_before = covered_by(context, Feed.COUNTS)
        # A narrowed run covers no day, so it has nothing to answer for.
        is_whole = context.scope.only_tables is None
        self._ids = {name: table.id for name, table in inventory.in_scope.items() if is_whole}
        self._listed = inventory.listed
        self._mentions = Mentions((key, name.name) for name, key in self._ids.items())
        self._fed: dict[date, set[tuple[int, str, int]]] = defaultdict(set)
        self._marks: dict[tuple[Mark, date], set[int]] = defaultdict(set)
        if is_whole:
            since = _day_after(read.day for read in self._covered_before)
            watch_only(self._catalog, self._key, set(self._ids.values()), since)

    def note(self, trace: Trace, text: str, day: date) -> None:
        self._note_feeds(trace, day)
        if trace.outcome is Outcome.TRACED or trace.cause is Cause.NOT_APPLIED:
            return
        if trace.cause in _NAMES_UNSEEN:
            self._note_unseen(day)
        read = {self._ids[each.table] for each in trace.reads if each.table in self._ids}
        written = {self._ids.get(write.target) for write in trace.writes}
        self._marks["named_on", day] |= self._mentions.of(text) - read - written
        self._marks["blurred_on", day] |= read

    def _note_feeds(self, trace: Trace, day: date) -> None:
        if not trace.writes:
            return
        for read in trace.reads:
            if (source_id := self._ids.get(read.table)) is None:
                continue
            for write in [w for w in trace.writes if read.table in w.sources] or trace.writes:
                if (target := self._listed.get(write.target)) and target.id != source_id:
                    self._fed[day].update((source_id, c, target.id) for c in ("", *read.columns))

    def _note_unseen(self, day: date) -> None:
        """Some statement of that day could have read any table."""
        if ("blinded_on", day) not in self._marks:
            self._marks["blinded_on", day] = set(self._ids.values())

    def store(self) -> None:
        for (field, day), table_ids in self._marks.items():
            mark(self._catalog, self._key, table_ids, field, day)
        for day, fed in self._fed.items():
            record_feeds(self._catalog, fed, day)
        self._marks.clear()
        self._fed.clear()

    def finish(self, reads: Collection[DayCoverage]) -> None:
        """Days that were read again now speak for the tables that are new to the scope."""
        if reads and self._report.skipped["unreadable history rows"]:
            self._note_unseen(max(read.day for read in reads))
            self.store()
        again = {read.day: read for read in reads}
        not_again = (
            old.day
            for old in self._covered_before
            if old.day not in again or (old.settled and not again[old.day].settled)
        )
        backdate(self._catalog, self._key, self._ids.values(), _day_after(not_again))
