"""Watch a stage from other threads, which stay awake while it waits for a long statement."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import timedelta

from airflow_provider_nilus.catalog.database import Catalog
from airflow_provider_nilus.catalog.runs import replacing_run
from airflow_provider_nilus.model.errors import NilusError, ReplacedError
from airflow_provider_nilus.model.job import Job
from airflow_provider_nilus.model.progress import Progress
from airflow_provider_nilus.model.report import Report, printable
from airflow_provider_nilus.services.ticking import every

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 30.0
REPLACEMENT_SECONDS = 2.0


def logged_progress(report: Report, progress: Progress) -> AbstractContextManager[None]:
    """Work that ends within `PROGRESS_SECONDS` logs nothing."""
    began = time.monotonic()

    def log_line() -> None:
        spent = timedelta(seconds=round(time.monotonic() - began))
        log.info("%s of %s after %s: %s", report.stage, report.pipeline, spent, progress.step)

    return every(PROGRESS_SECONDS, log_line)


def refuse_if_replaced(catalog: Catalog, job: Job) -> None:
    if run_id := replacing_run(catalog, job):
        raise ReplacedError(
            f"{ReplacedError.OPENING} {printable(run_id)}, as concurrencyPolicy is Replace; "
            "what was stored so far is kept"
        )


@contextmanager
def until_replaced(
    catalog: Catalog, job: Job, progress: Progress, cancel: Callable[[], None]
) -> Iterator[None]:
    """A newer run ends the block with a `ReplacedError`, whatever cancelling made it raise."""
    if job.turn is None:
        yield
        return

    def look() -> None:
        with suppress(NilusError):  # if the catalog stays away, the stage's own writes tell
            try:
                refuse_if_replaced(catalog, job)
            except ReplacedError as error:
                progress.stopped_by = error
        if progress.stopped_by:
            cancel()  # at every look: a statement may have been on its way to the server

    with every(REPLACEMENT_SECONDS, look):
        try:
            yield
        except Exception:
            progress.raise_if_stopped()
            raise
        progress.raise_if_stopped()
