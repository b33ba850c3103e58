"""Keep account of what the counts cannot show, so that silence is not mistaken for disuse."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date

from airflow_provider_nilus.catalog.watches import Mark, backdate, mark, watch_only
from airflow_provider_nilus.model.queries import DAY, DayCoverage, Feed
from airflow_provider_nilus.sql.results import Cause, Outcome, Trace
from airflow_provider_nilus.stages.context import StageContext
from airflow_provider_nilus.stages.history.feeds import coverage_key, covered_by
from airflow_provider_nilus.stages.history.inventory import Inventory

_WORD = re.compile(r"\w+")
_NAMES_UNSEEN = Cause.DYNAMIC, Cause.TRUNCATED


def _words(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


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
        self._by_word: dict[str, list[tuple[frozenset[str], int]]] = defaultdict(list)
        for name, table_id in self._ids.items():
            words = _words(name.name)
            self._by_word[max(words, key=len, default="")].append((words, table_id))
        self._marks: dict[tuple[Mark, date], set[int]] = defaultdict(set)
        if is_whole:
            since = _day_after(read.day for read in self._covered_before)
            watch_only(self._catalog, self._key, set(self._ids.values()), since)

    def note(self, trace: Trace, text: str, day: date) -> None:
        if trace.outcome is Outcome.TRACED or trace.cause is Cause.NOT_APPLIED:
            return
        if trace.cause in _NAMES_UNSEEN:
            self._note_unseen(day)
        words = _words(text)
        named = {
            table_id
            for word in (*words, "")
            for needed, table_id in self._by_word.get(word, ())
            if needed <= words
        }
        read = {self._ids[each.table] for each in trace.reads if each.table in self._ids}
        written = {self._ids.get(write.target) for write in trace.writes}
        self._marks["named_on", day] |= named - read - written
        self._marks["blurred_on", day] |= read

    def _note_unseen(self, day: date) -> None:
        """Some statement of that day could have read any table."""
        if ("blinded_on", day) not in self._marks:
            self._marks["blinded_on", day] = set(self._ids.values())

    def store(self) -> None:
        for (field, day), table_ids in self._marks.items():
            mark(self._catalog, self._key, table_ids, field, day)
        self._marks.clear()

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
