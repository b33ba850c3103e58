"""How long ago each pipeline and each source was last listed."""

from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from airflow_provider_nilus.catalog.tables.runs import pipelines, services, stage_runs
from airflow_provider_nilus.model.kinds import Stage


class Ages(NamedTuple):
    pipelines: dict[str, timedelta]
    sources: dict[tuple[str, str], timedelta]  # by kind and name; of namesakes, the oldest


def read_ages(connection: sa.Connection, now: datetime) -> Ages:
    """Since the last `metadata` stage that succeeded began. With none, since the first try."""
    runs = stage_runs.c
    succeeded = runs.finished_at.is_not(None) & runs.error.is_(None)
    last_success = sa.func.max(runs.started_at).filter(succeeded)
    since = sa.func.coalesce(last_success, sa.func.min(runs.started_at)).label("since")
    listings = sa.select(since).select_from(stage_runs).where(runs.stage == Stage.METADATA.value)
    of_pipelines = listings.join(pipelines).add_columns(pipelines.c.name).group_by(pipelines.c.id)
    of_sources = (
        listings.join(services)
        .add_columns(services.c.kind, services.c.name)
        .group_by(services.c.id)
        .order_by(since.desc())
    )
    return Ages(
        {name: now - at for at, name in connection.execute(of_pipelines)},
        {(kind, name): now - at for at, kind, name in connection.execute(of_sources)},
    )
