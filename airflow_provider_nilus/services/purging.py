"""Purge a source, or forget a pipeline. It is for administrators."""

import logging
from datetime import UTC, datetime, timedelta

from airflow_provider_nilus.catalog.browse.overview import pipeline_states
from airflow_provider_nilus.catalog.browse.runs import Outcome, Run
from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.purge.extent import Extent
from airflow_provider_nilus.catalog.purge.losses import Losses, losses_of
from airflow_provider_nilus.catalog.purge.removal import remove
from airflow_provider_nilus.model.errors import ForbiddenError, RefusedError
from airflow_provider_nilus.model.report import printable
from airflow_provider_nilus.model.scheduler import Scheduler
from airflow_provider_nilus.model.viewer import Viewer
from airflow_provider_nilus.services.browsing import Browsing

log = logging.getLogger(__name__)

Target = int | str  # a source's id, or a pipeline's name

# With no scheduler to ask, a run that has recorded no end is taken for killed after this long.
_MAY_STILL_RUN = timedelta(hours=1)


def plan_purge(view: View, target: Target) -> Losses:
    return losses_of(view.connection, _extent(view, target))


def purge(
    browsing: Browsing, viewer: Viewer, scheduler: Scheduler, target: Target, confirmed_name: str
) -> Losses:
    """The name is asked for as well, since an id can pass to another source after a purge."""
    with browsing.view(viewer) as view:
        extent = _extent(view, target)
        if confirmed_name != extent.name:
            raise RefusedError(
                f"nothing was purged; to confirm, give the name {printable(extent.name)}"
            )
        losses = losses_of(view.connection, extent)
        _refuse_while_running(view, scheduler, extent, losses)
    remove(browsing.catalog, extent)
    log.info("%s purged %s from the catalog", printable(viewer.name), printable(extent.name))
    return losses


def _extent(view: View, target: Target) -> Extent:
    if not view.viewer.is_administrator:
        raise ForbiddenError("only an administrator may purge")
    if isinstance(target, int):
        return Extent.of_source(view.connection, target)
    return Extent.of_pipeline(view.connection, target)


def _refuse_while_running(view: View, scheduler: Scheduler, extent: Extent, losses: Losses) -> None:
    touched = extent.service_ids | extent.shared_service_ids
    for state in pipeline_states(view, scheduler):
        if state.service_id in touched or state.name in losses.pipelines:
            for run in filter(_may_be_running, state.last_runs.values()):
                raise RefusedError(
                    f"nothing was purged, since the {run.stage} stage of {run.pipeline}, begun at "
                    f"{run.started_at:%H:%M} UTC, has not ended; try again when it has, or an "
                    "hour after its start if it was killed"
                )


def _may_be_running(run: Run) -> bool:
    is_recent = datetime.now(UTC) - run.started_at < _MAY_STILL_RUN
    return run.outcome is Outcome.RUNNING or (run.outcome is Outcome.UNFINISHED and is_recent)
