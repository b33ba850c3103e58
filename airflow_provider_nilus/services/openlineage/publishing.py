"""Bring the receiver up to date with a source.

Nothing is queued. The catalog as it is now is compared with the ledger, so whatever changed it, by
a stage or by a person, is sent, and a value withheld since is not.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.opening import open_catalog
from airflow_provider_nilus.catalog.publishing.facts import service_rows
from airflow_provider_nilus.catalog.publishing.ledger import LEASE, Entry, Ledger
from airflow_provider_nilus.model.digest import digest
from airflow_provider_nilus.model.errors import NilusError
from airflow_provider_nilus.model.publishing import EventKind, Publishing
from airflow_provider_nilus.model.report import Report
from airflow_provider_nilus.services.openlineage.events import Event, events_of, withdrawn
from airflow_provider_nilus.services.openlineage.facets import LIFECYCLE
from airflow_provider_nilus.services.openlineage.names import Name
from airflow_provider_nilus.services.openlineage.receiver import Receiver
from airflow_provider_nilus.services.ticking import every

_MOST_PASSES = 5  # one for each stage of a run


@dataclass
class Outcome:
    sent: int = 0
    owed: int = 0
    error: str | None = None
    is_left_to_another: bool = False


def publish_after_stage(catalog: Catalog, settings: Publishing, report: Report) -> None:
    """Whatever goes wrong is a warning: the stage has done its work."""
    try:
        outcome = publish(catalog, settings)
    except Exception as error:
        report.warn(f"publishing to OpenLineage stopped: {_cause(error)}; the next run tries again")
        return
    report.written["OpenLineage events"] += outcome.sent
    if outcome.is_left_to_another:
        report.details["publishing"] = "left to a stage that was already at it"
    if outcome.error:
        report.warn(
            f"OpenLineage events owed: {outcome.owed:,}, as {outcome.error}; "
            "the next run sends them"
        )


def publish_all(
    catalog_url: str, settings: Publishing, *, again: bool
) -> Iterator[tuple[str, Outcome]]:
    """Each source's name and outcome."""
    with open_catalog(catalog_url, create=False) as catalog:
        for key, service in service_rows(catalog).items():
            yield service.name, publish(catalog.for_service(key), settings, again=again)


def publish(catalog: Catalog, settings: Publishing, *, again: bool = False) -> Outcome:
    """Send what is owed of the catalog's service; with `again`, what the receiver has, too."""
    ledger = Ledger(catalog)
    if not ledger.take():
        return Outcome(is_left_to_another=True)

    def renew() -> None:
        with suppress(NilusError):  # the ledger's next write tells
            ledger.renew()

    receiver = Receiver(settings)
    sent = 0
    try:
        with every(LEASE.total_seconds() / 3, renew):
            ledger.address_to(receiver.identity)
            for number in range(1, _MOST_PASSES + 1):
                outcome = _Pass(ledger, receiver, again and number == 1).run(catalog, settings)
                outcome.sent = sent = sent + outcome.sent
                if ledger.release(outcome.error, unless_asked=number < _MOST_PASSES):
                    break
    except BaseException as error:
        with suppress(NilusError):
            ledger.release(_cause(error))
        raise
    return outcome


def _cause(error: BaseException) -> str:
    return str(error) if isinstance(error, NilusError) else f"stopped by {type(error).__name__}"


class _Pass:
    """One look at the whole source. It goes on when the receiver stops, to note what is owed."""

    def __init__(self, ledger: Ledger, receiver: Receiver, again: bool) -> None:
        self._ledger = ledger
        self._receiver = receiver
        self._again = again
        self._outcome = Outcome()

    def run(self, catalog: Catalog, settings: Publishing) -> Outcome:
        seen: set[str] = set()
        for events in events_of(catalog, settings.namespaces, seen, self._settled):
            self._update(events)
        for entries in self._ledger.others(seen):
            self._retire(entries)
        if self._outcome.owed:
            self._outcome.error = self._receiver.stopped or self._outcome.error
        return self._outcome

    def _settled(self, bases: Mapping[str, str | None]) -> set[str]:
        known = {} if self._again else self._ledger.by_subject(bases)
        return {key for key, entry in known.items() if entry.digest and entry.basis == bases[key]}

    def _update(self, events: Mapping[str, Event]) -> None:
        known = self._ledger.by_subject(events)
        changed, unaffected = {}, []
        for key, event in events.items():
            content = digest(event._replace(basis=None))
            if self._again or key not in known or known[key].digest != content:
                about = event.kind.value, *event.name, event.table_id, event.dag_id
                changed[key] = Entry(key, *about, sorted(event.facets), content, event.basis)
            elif known[key].basis != event.basis:
                unaffected.append(known[key]._replace(basis=event.basis))
        self._ledger.record(unaffected)
        former = {
            entry.table_id: Name(entry.namespace, entry.name)
            for entry in self._ledger.of_tables(
                filter(None, (e.table_id for e in changed.values()))
            )
            if entry.kind == EventKind.DATASET and entry.subject not in events
        }
        owed, news = [], {}
        for key, entry in changed.items():
            had = known[key].facets if key in known else []
            news[key] = _as_news(events[key], had, former.get(entry.table_id))
            owed.append(entry._replace(digest=None, facets=sorted({*had, *entry.facets})))
        self._ledger.record([changed[key] for key in self._send(news, owed, known)])

    def _retire(self, entries: Mapping[str, Entry]) -> None:
        """Take back what was said under names that nothing has any more."""
        table_ids = {entry.table_id for entry in entries.values() if entry.table_id}
        namespaces = {
            (entry.table_id, entry.namespace)
            for entry in self._ledger.of_tables(table_ids)
            if entry.kind == EventKind.DATASET and entry.subject not in entries
        }
        events = {}
        for key, entry in entries.items():
            name = Name(entry.namespace, entry.name)
            if entry.kind == EventKind.JOB:
                events[key] = Event(EventKind.JOB, name, {})
            elif entry.kind == EventKind.DATASET:
                facets = {facet: withdrawn(facet) for facet in entry.facets}
                # Renamed, it is gone. Under a namespace that we left, others may still know it.
                if (entry.table_id, entry.namespace) in namespaces:
                    facets[LIFECYCLE] = {LIFECYCLE: "DROP"}
                events[key] = Event(EventKind.DATASET, name, facets)
        owed = [entries[key]._replace(digest=None) for key in events]
        # A task is Airflow's, and stays as it was last described.
        tasks = entries.keys() - events.keys()
        self._ledger.record([], forgotten=[*tasks, *self._send(events, owed, entries)])

    def _send(
        self, events: Mapping[str, Event], owed: list[Entry], known: Mapping[str, Entry]
    ) -> list[str]:
        """The subjects that arrived. All are owed first, in case we never learn what happened."""
        self._ledger.record([entry for entry in owed if entry != known.get(entry.subject)])
        outcomes = self._receiver.send(events)
        refused = [e._replace(error=why) for e in owed if (why := outcomes.get(e.subject))]
        self._ledger.record(refused)
        arrived = [key for key, why in outcomes.items() if why is None]
        self._outcome.sent += len(arrived)
        self._outcome.owed += len(events) - len(arrived)
        if refused:
            self._outcome.error = refused[-1].error
        return arrived


def _as_news(event: Event, had: list[str], former: Name | None) -> Event:
    """Receivers keep a facet until it is replaced, so one that has gone must be taken back."""
    if event.kind is not EventKind.DATASET:
        return event
    facets = {facet: withdrawn(facet) for facet in had if facet != LIFECYCLE}
    if former:
        facets[LIFECYCLE] = {LIFECYCLE: "RENAME", "previousIdentifier": former._asdict()}
    elif LIFECYCLE in had:
        facets[LIFECYCLE] = {LIFECYCLE: "CREATE"}
    return event._replace(facets=facets | event.facets)
