"""The names that a pipeline's filters would choose among."""

from dataclasses import dataclass

import sqlalchemy as sa

from airflow_provider_nilus.catalog.browse.view import View
from airflow_provider_nilus.catalog.tables.inventory import Level, entities
from airflow_provider_nilus.catalog.tables.runs import pipelines, services, stage_runs
from airflow_provider_nilus.model.kinds import SourceKind

MOST_NAMES = 50_000  # of each level
_LEVELS = Level.DATABASE, Level.SCHEMA, Level.TABLE


@dataclass(frozen=True)
class CataloguedNames:
    sources: list[str]
    levels: list[list[tuple[str, ...]]]  # databases, schemas and tables
    is_partial: bool


def catalogued_names(view: View, kind: SourceKind, pipeline: str) -> CataloguedNames:
    """In the source that this pipeline has read, or else in all of its kind."""
    ours = stage_runs.c.service_id == services.c.id, view.sees_pipeline(stage_runs.c.pipeline_id)
    its_own = stage_runs.c.pipeline_id.in_(sa.select(pipelines.c.id).filter_by(name=pipeline))
    of_kind = sa.select(services.c.id, services.c.name).filter_by(kind=kind.value)
    execute = view.connection.execute
    sources = (
        execute(of_kind.where(sa.exists().where(*ours, its_own))).all()
        or execute(of_kind.where(sa.exists().where(*ours))).all()
    )
    parts = entities.c.database, entities.c.schema, entities.c.name
    levels = []
    for depth, level in enumerate(_LEVELS, 1):
        query = sa.select(*parts[:depth]).where(
            entities.c.service_id.in_([source.id for source in sources]),
            entities.c.level == level.value,
            entities.c.first_seen_at.is_not(None),
            entities.c.dropped_at.is_(None),
            view.sees(entities.c.id),
        )
        rows = execute(query.order_by(entities.c.service_id, *parts).limit(MOST_NAMES + 1))
        levels.append(list(map(tuple, rows)))
    return CataloguedNames(
        sorted(source.name for source in sources),
        [names[:MOST_NAMES] for names in levels],
        any(len(names) > MOST_NAMES for names in levels),
    )
