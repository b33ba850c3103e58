"""People's changes to the catalog: descriptions, and verdicts on PII tags."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import UTC, datetime
from threading import Lock

from airflow_provider_nilus.catalog.browse.details import get_table
from airflow_provider_nilus.catalog.browse.edits import tables_of_columns
from airflow_provider_nilus.catalog.browse.tables import TableRef
from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.descriptions import Description, describe
from airflow_provider_nilus.catalog.labels import require_labels
from airflow_provider_nilus.catalog.tags import decide
from airflow_provider_nilus.model.tags import Verdict
from airflow_provider_nilus.model.viewer import Viewer
from airflow_provider_nilus.services.browsing import Browsing
from airflow_provider_nilus.stages.classification.flow import refresh_inherited_tags

log = logging.getLogger(__name__)

# How long a request waits for its verdicts to flow downstream, before they go on without it.
PATIENCE_SECONDS = 0.5


def describe_table(browsing: Browsing, viewer: Viewer, table_id: int, text: str) -> Description:
    with browsing.view(viewer) as view:
        table = get_table(view, table_id)
        view.require_edit([table.id])
    return _describe(browsing.catalog, viewer, table, None, text)


def describe_column(browsing: Browsing, viewer: Viewer, column_id: int, text: str) -> Description:
    with browsing.view(viewer) as view:
        table = tables_of_columns(view, [column_id])[column_id]
        view.require_edit([table.id])
    return _describe(browsing.catalog, viewer, table, column_id, text)


def _describe(
    catalog: Catalog, viewer: Viewer, table: TableRef, column_id: int | None, text: str
) -> Description:
    with catalog.for_service(table.service_id).write() as connection:
        description = Description(text.strip(), viewer.name, datetime.now(UTC))
        describe(connection, table.id, column_id, description)
    return description


def give_verdicts(browsing: Browsing, viewer: Viewer, verdicts: Sequence[Verdict]) -> bool:
    """If one is refused, none is stored. Returns whether they have reached downstream yet."""
    with browsing.view(viewer) as view:
        require_labels(view.connection, (verdict.label for verdict in verdicts))
        tables = tables_of_columns(view, {verdict.column_id for verdict in verdicts})
        view.require_edit(table.id for table in tables.values())
    by_service = defaultdict(list)
    for verdict in verdicts:
        by_service[tables[verdict.column_id].service_id].append(verdict)
    following = []
    for service_id, its_verdicts in by_service.items():
        catalog = browsing.catalog.for_service(service_id)
        with catalog.write() as connection:
            erased = decide(connection, its_verdicts, viewer.name, datetime.now(UTC))
        judged = {verdict.column_id for verdict in its_verdicts}
        following += _FOLLOW_UP.after_verdicts(catalog, judged, scrub=erased > 0)
    finished, unfinished = wait(following, PATIENCE_SECONDS)
    return not unfinished and not any(future.exception() for future in finished)


class _FollowUp:
    """Work that may outlast a request. If the process ends first, the next run flows tags."""

    def __init__(self) -> None:
        # Apart, since a scrub waits for long reads and a flow is one.
        self._scrubs = ThreadPoolExecutor(1, "nilus-scrub")
        self._flows = ThreadPoolExecutor(1, "nilus-tag-flow")
        self._queued: dict[Catalog, Future[None]] = {}
        self._judged: dict[Catalog, set[int]] = defaultdict(set)
        self._lock = Lock()

    def after_verdicts(
        self, catalog: Catalog, judged: set[int], *, scrub: bool
    ) -> list[Future[None]]:
        """One flow serves all the verdicts that were given before it starts."""
        started = [self._scrubs.submit(catalog.scrub)] if scrub else []
        with self._lock:
            self._judged[catalog] |= judged
            if catalog not in self._queued:
                self._queued[catalog] = self._flows.submit(self._flow, catalog)
                started.append(self._queued[catalog])
            flow = self._queued[catalog]
        for future in started:
            future.add_done_callback(_log_failure)
        return [*started, flow]

    def _flow(self, catalog: Catalog) -> None:
        with self._lock:
            del self._queued[catalog]
            judged = self._judged.pop(catalog)
        refresh_inherited_tags(catalog, catalog.service_id, judged)


def _log_failure(future: Future[None]) -> None:
    if error := future.exception():
        log.error("a verdict on a PII tag is stored, but following it up failed: %s", error)


_FOLLOW_UP = _FollowUp()
